//! Opens connections to upstreams, directly or through `HTTPS_PROXY`.

use std::env;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::BoxError;
use axum::http::Uri;
use axum::http::uri::Scheme;
use futures_util::future::BoxFuture;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

use crate::error::Error;
use crate::upstream::is_loopback;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Connector {
    tcp: HttpConnector,
    proxies: Arc<Matcher>,
}

impl Connector {
    pub fn from_env() -> Self {
        let variable = |name: &str| {
            let mut values = [name, &name.to_lowercase()].map(env::var).into_iter().flatten();
            values.find(|value| !value.is_empty()).unwrap_or_default()
        };
        Self::new(&variable("HTTPS_PROXY"), &variable("NO_PROXY"))
    }

    fn new(https_proxy: &str, no_proxy: &str) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(TCP_KEEPALIVE));
        // A value that cannot be read must not mean a direct connection, so it becomes one that
        // `proxy_for` refuses.
        let matcher = |url: &str| Matcher::builder().https(url).no(no_proxy).build_strict();
        let proxies = matcher(https_proxy).or_else(|_| matcher("socks5://unreadable"));
        Self { tcp, proxies: Arc::new(proxies.expect("the stand-in is valid")) }
    }

    /// The proxy to go through, if any.
    pub fn proxy_for(&self, target: &Uri) -> Result<Option<Intercept>, Error> {
        match self.proxies.intercept(target).filter(|_| !target.host().is_some_and(is_loopback)) {
            Some(proxy) if proxy.uri().scheme() != Some(&Scheme::HTTP) => Err(Error::BadHttpsProxy),
            proxy => Ok(proxy),
        }
    }

    async fn connect(mut self, target: Uri) -> Result<Link, BoxError> {
        let stream = match self.proxy_for(&target)? {
            None => self.tcp.call(target).await?,
            Some(proxy) => {
                let mut tunnel = Tunnel::new(proxy.uri().clone(), self.tcp);
                if let Some(credentials) = proxy.basic_auth() {
                    tunnel = tunnel.with_auth(credentials.clone());
                }
                tunnel.call(target).await?
            }
        };
        Ok(Link { stream, has_answered: HasAnswered::default() })
    }
}

impl Service<Uri> for Connector {
    type Response = Link;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Link, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        let connecting = tokio::time::timeout(CONNECT_TIMEOUT, self.clone().connect(target));
        Box::pin(async { connecting.await.or(Err("no connection in time"))? })
    }
}

/// Whether a connection has carried a response. Its responses and errors each hold a copy.
#[derive(Clone, Default)]
pub(crate) struct HasAnswered(pub Arc<AtomicBool>);

/// A TCP stream with a [`HasAnswered`].
pub(crate) struct Link {
    stream: TokioIo<TcpStream>,
    has_answered: HasAnswered,
}

impl Connection for Link {
    fn connected(&self) -> Connected {
        Connected::new().extra(self.has_answered.clone())
    }
}

impl Read for Link {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl Write for Link {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    // Otherwise hyper would copy each body into a buffer that lives as long as the connection.
    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_remote_https_upstreams_go_through_the_proxy() {
        let connector = Connector::new("gate.test:3128", ".inside.test");
        let is_proxied = |url: &str| connector.proxy_for(&url.parse().unwrap()).unwrap().is_some();
        assert!(is_proxied("https://a.test"));
        for url in ["https://127.0.0.1:9", "https://localhost", "https://a.inside.test", "http://a"]
        {
            assert!(!is_proxied(url), "{url}");
        }
    }

    #[test]
    fn an_unusable_proxy_is_an_error_only_where_it_would_be_used() {
        for proxy in ["socks5://gate.test", "ftp://gate.test", "not a url"] {
            let connector = Connector::new(proxy, "");
            assert!(connector.proxy_for(&"https://a.test".parse().unwrap()).is_err(), "{proxy}");
            assert!(connector.proxy_for(&"https://localhost".parse().unwrap()).is_ok());
        }
    }
}
