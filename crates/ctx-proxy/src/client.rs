//! Sends requests upstream. It follows no redirects, adds no header but `Host`, and decodes nothing.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{Extensions, Request, Response};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use tokio::time::timeout;

use crate::config::Config;
use crate::connector::{Connector, HasAnswered};
use crate::error::Error;
use crate::failure::Failure;
use crate::intake::Payload;

/// Under the minute after which load balancers commonly forget an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// An upstream may close an idle connection just as a request is put on it. That shows within a
/// round trip, whereas a later close may follow work that is billed.
const IDLE_CLOSE_WINDOW: Duration = Duration::from_secs(1);
/// The largest body that is kept for a second try. Beside a longer upload, a handshake costs little.
pub(crate) const MAX_RESENT: usize = 2 << 20;

type Pool = legacy::Client<HttpsConnector<Connector>, Body>;

pub(crate) struct Client {
    reusing: Pool,
    /// Opens a connection for each request, so that no idle close can fail it.
    fresh: Pool,
    timeout: Option<Duration>,
}

impl Client {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let connector = Connector::from_env();
        for (_, upstream) in config.upstreams.iter() {
            connector.proxy_for(&upstream.to_string().parse().or(Err(Error::BadUpstream))?)?;
        }
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls_error = |error: &dyn Display| Error::Tls(error.to_string());
        let tls = if config.upstreams.need_tls() {
            let tls = HttpsConnectorBuilder::new().with_provider_and_platform_verifier(crypto);
            tls.map_err(|error| tls_error(&error))?
        } else {
            // A plain upstream must work on a machine that has no root certificates.
            let tls =
                ClientConfig::builder_with_provider(crypto).with_safe_default_protocol_versions();
            let tls = tls.map_err(|error| tls_error(&error))?;
            let tls = tls.with_root_certificates(RootCertStore::empty()).with_no_client_auth();
            HttpsConnectorBuilder::new().with_tls_config(tls)
        };
        let connector = tls.https_or_http().enable_http1().wrap_connector(connector);
        let mut pool = legacy::Client::builder(TokioExecutor::new());
        pool.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_TIMEOUT);
        Ok(Self {
            reusing: pool.build(connector.clone()),
            fresh: pool.pool_max_idle_per_host(0).build(connector),
            timeout: config.timeout,
        })
    }

    /// Dropping the future, or the response's body, closes the connection and so cancels the call.
    pub async fn send(&self, head: Parts, body: Payload) -> Result<Response<Incoming>, Failure> {
        let response = async {
            match body {
                Payload::Whole(body) if body.len() <= MAX_RESENT => self.reuse(head, body).await,
                body => self.fresh.request(Request::from_parts(head, body.into())).await,
            }
        };
        let response = match self.timeout {
            Some(limit) => timeout(limit, response).await.or(Err(Failure::Timeout))?,
            None => response.await,
        };
        let response = response.map_err(|error| {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
            Failure::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
        })?;
        if let Some(HasAnswered(flag)) = response.extensions().get() {
            flag.store(true, Relaxed);
        }
        Ok(response)
    }

    /// Tries an idle connection, and a new one if that turns out to be closed.
    async fn reuse(&self, head: Parts, body: Bytes) -> Result<Response<Incoming>, legacy::Error> {
        let mut first =
            self.reusing.request(Request::from_parts(head.clone(), body.clone().into()));
        match timeout(IDLE_CLOSE_WINDOW, &mut first).await {
            Ok(Err(error)) if is_idle_close(&error) => {
                self.fresh.request(Request::from_parts(head, body.into())).await
            }
            Ok(result) => result,
            Err(_) => {
                drop(body);
                first.await
            }
        }
    }
}

fn is_idle_close(error: &legacy::Error) -> bool {
    let mut extras = Extensions::new();
    error.connect_info().inspect(|connection| connection.get_extras(&mut extras));
    let cause = std::error::Error::source(error).and_then(|cause| cause.downcast_ref());
    extras.get().is_some_and(|HasAnswered(flag)| flag.load(Relaxed))
        && !cause.is_some_and(hyper::Error::is_parse)
}
