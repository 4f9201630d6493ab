//! Listening, the proxy's own paths, and shutdown.

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use ctxpress::ContextManager;
use futures_util::FutureExt;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};

use crate::compressor::Compressor;
use crate::metrics::{self, Metrics};
use crate::relay::{self, Relay};
use crate::upstream::Client;
use crate::{Config, Error};

/// A proxy that is ready to serve.
pub struct Proxy(Arc<Relay>);

impl Proxy {
    /// Builds every pipeline that a request can ask for. A cache mode of `auto` becomes `stable`.
    pub fn new(manager: &ContextManager, config: Config) -> Result<Self, Error> {
        Ok(Self(Arc::new(Relay {
            client: Client::new(&config.upstream, config.timeout)?,
            compressor: Compressor::new(manager, &config)?,
            metrics: Arc::new(Metrics::new()),
            tunnels: watch::Sender::new(()),
            config,
        })))
    }

    /// Serves on a runtime of its own until the process is interrupted or terminated, then lets
    /// open streams finish. A second signal ends them. `ready` is called once signals are caught.
    pub fn run(self, listener: std::net::TcpListener, ready: impl FnOnce()) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let result = runtime.block_on(async {
            let mut signals = Signals::new()?;
            let (stop, stopped) = oneshot::channel();
            let second_signal = async {
                signals.next().await;
                stop.send(()).ok();
                signals.next().await;
            };
            ready();
            tokio::select! {
                result = self.serve(TcpListener::from_std(listener)?, stopped.map(drop)) => result,
                () = second_signal => Ok(()),
            }
        });
        runtime.shutdown_background();
        result
    }

    /// Serves until `shutdown` completes and then until open streams end, for at most
    /// [`Config::drain`].
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> io::Result<()> {
        let render = async |State(relay): State<Arc<Relay>>| {
            ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], relay.metrics.render())
        };
        let router = Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/metrics", get(render))
            .route("/v1/compress", post(relay::compress_only))
            .fallback(relay::relay)
            .with_state(self.0.clone());
        // Without this, a stream's small events would wait for one another's acknowledgements.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));

        let (stop, stopped) = oneshot::channel();
        let served = async {
            axum::serve(listener, router).with_graceful_shutdown(stopped.map(drop)).await?;
            self.0.tunnels.closed().await;
            Ok(())
        };
        let overdue = async {
            shutdown.await;
            stop.send(()).ok();
            tokio::time::sleep(self.0.config.drain).await;
        };
        tokio::select! {
            result = served => result,
            () = overdue => Ok(()),
        }
    }
}

#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Signals {
    #[cfg(unix)]
    fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    #[cfg(windows)]
    fn new() -> io::Result<Self> {
        use tokio::signal::windows::{ctrl_break, ctrl_c};
        Ok(Self(ctrl_c()?, ctrl_break()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
