//! Accepts connections, and sees that each of them ends.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::sleep;
use tower_service::Service;

/// How long a connection that has served a request waits for the next one's head. It is over the
/// minute for which load balancers commonly expect to reuse a connection.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// The most that is read from a client at once, and so the largest head.
const READ_BUFFER: usize = 128 << 10;
/// The pause after a failed accept, which mostly means that no file can be opened just now.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// Never returns. Each connection holds a receiver of `stopping`, and winds up once that is true.
pub(crate) async fn accept(
    listener: TcpListener,
    router: Router,
    patience: Duration,
    stopping: &watch::Sender<bool>,
) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(serve(stream, router.clone(), patience, stopping.subscribe()));
            }
            Err(_) => sleep(ACCEPT_PAUSE).await,
        }
    }
}

async fn serve(
    stream: TcpStream,
    router: Router,
    patience: Duration,
    mut stopping: watch::Receiver<bool>,
) {
    // Without this, a stream's small events would wait for one another's acknowledgements.
    stream.set_nodelay(true).ok();
    let has_asked = watch::Sender::new(false);
    let service = service_fn(|request| {
        has_asked.send_replace(true);
        router.clone().call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(KEEP_ALIVE.max(patience));
    http.max_buf_size(READ_BUFFER);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    let stalled = async {
        sleep(patience).await;
        if *has_asked.borrow() {
            std::future::pending().await
        }
    };
    tokio::select! {
        _ = &mut connection => return,
        () = stalled => return,
        _ = stopping.wait_for(|stopping| *stopping) => {}
    }
    // hyper would wait for the rest of a first request's head.
    if *has_asked.borrow() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
    }
}
