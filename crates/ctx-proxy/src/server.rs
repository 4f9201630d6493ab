//! Start-up, the proxy's own paths, and shutdown.

use std::io;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post};
use ctxpress::ContextManager;
use futures_util::FutureExt;
use tokio::net::TcpListener;
use tokio::sync::{oneshot, watch};

use crate::client::Client;
use crate::compressor::Compressor;
use crate::config::{Config, Policy};
use crate::error::Error;
use crate::journal::Journal;
use crate::relay::{self, Relay};
use crate::totals::Ledger;
use crate::{dashboard, listener, metrics};

/// A proxy that is ready to serve.
pub struct Proxy(Arc<Relay>);

impl Proxy {
    /// Builds every pipeline that a request can ask for. A cache mode of `auto` becomes `stable`.
    pub fn new(manager: &ContextManager, config: Config) -> Result<Self, Error> {
        let journal = Arc::new(Journal::new(&config)?);
        Ok(Self(Arc::new(Relay {
            client: Client::new(&config)?,
            compressor: Compressor::new(manager, &config, journal.clone())?,
            journal,
            stopping: watch::Sender::new(false),
            config,
        })))
    }

    /// Its running totals.
    pub fn ledger(&self) -> Ledger {
        self.0.journal.ledger.clone()
    }

    /// Serves on a runtime of its own until the process is interrupted or terminated, then lets
    /// open streams finish. A second signal ends them. `ready` is called once signals are caught.
    pub fn run(self, listener: std::net::TcpListener, ready: impl FnOnce()) -> io::Result<()> {
        // Each stream takes two files, and the usual soft limit is 1,024 or less.
        rlimit::increase_nofile_limit(u64::MAX).ok();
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

    /// Serves on a runtime of its own while `work` runs on this thread, then lets open streams
    /// finish. Signals are left to the caller.
    pub fn run_during<T>(
        self,
        listener: std::net::TcpListener,
        work: impl FnOnce() -> T,
    ) -> io::Result<T> {
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Runtime::new()?;
        let listener = runtime.block_on(async { TcpListener::from_std(listener) })?;
        let (stop, stopped) = oneshot::channel::<()>();
        let served = runtime.spawn(self.serve(listener, stopped.map(drop)));
        let result = work();
        drop(stop);
        runtime.block_on(served).ok();
        runtime.shutdown_background();
        Ok(result)
    }

    /// Serves until `shutdown` completes and then until open streams end, for at most
    /// [`Config::drain`].
    pub async fn serve(
        self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> io::Result<()> {
        let Relay { config, compressor, stopping, .. } = &*self.0;
        tokio::select! {
            () = listener::accept(listener, self.router(), config.client_timeout, stopping) => {}
            () = compressor.lanes.give_memory_back() => {}
            () = shutdown => {}
        }
        stopping.send_replace(true);
        tokio::time::timeout(config.drain, stopping.closed()).await.ok();
        Ok(())
    }

    fn router(&self) -> Router {
        let metrics = async |State(relay): State<Arc<Relay>>| {
            ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], relay.journal.metrics.render())
        };
        let dashboard = async |State(relay): State<Arc<Relay>>| {
            let is_shadow = relay.config.policy == Policy::Shadow;
            (dashboard::HEADERS, dashboard::page(&relay.journal.ledger.timeline(), is_shadow))
        };
        Router::new()
            .route("/healthz", get(async || "ok\n"))
            .route("/metrics", get(metrics))
            .route("/dashboard", get(dashboard))
            .route("/v1/compress", post(relay::compress_only))
            .fallback(relay::relay)
            .with_state(self.0.clone())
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
