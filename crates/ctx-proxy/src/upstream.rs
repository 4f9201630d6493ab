//! The connection to the one server that the proxy talks to.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::uri::{Authority, Scheme};
use axum::http::{Request, Response, Uri};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};

use crate::Error;
use crate::failure::Failure;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Under the minute after which load balancers commonly forget an idle connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// An `http` or `https` URL, with an optional path that is put ahead of each request's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Upstream {
    scheme: Scheme,
    authority: Authority,
    prefix: String,
}

impl FromStr for Upstream {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self, Error> {
        let parse = || {
            let uri: Uri = url.parse().ok()?;
            let scheme =
                uri.scheme().filter(|s| [Scheme::HTTP, Scheme::HTTPS].contains(s))?.clone();
            let authority = uri.authority()?.clone();
            // This fails for a user name and for a port that is not a number.
            let is_plain = authority.as_str() == authority.host()
                || (authority.port().is_some() && !authority.as_str().contains('@'));
            let prefix = uri.path().trim_end_matches('/').to_owned();
            (is_plain && !authority.host().is_empty() && !url.contains(['?', '#']))
                .then_some(Self { scheme, authority, prefix })
        };
        parse().ok_or(Error::BadUpstream)
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.prefix)
    }
}

impl Upstream {
    /// Where a request goes. Only its path and query count, never a host that it names.
    pub(crate) fn target(&self, requested: &Uri) -> Result<Uri, Failure> {
        let not_a_path = || Failure::BadRequest("the request's target must be a path");
        let path = requested.path_and_query().map(|path| path.as_str());
        let path = path.filter(|path| path.starts_with('/')).ok_or_else(not_a_path)?;
        // People give `/v1` both here and in the client's base URL.
        let has_prefix = path.strip_prefix(&self.prefix).is_some_and(|rest| rest.starts_with('/'));
        let prefix = if has_prefix { "" } else { &self.prefix };
        let target = Uri::builder().scheme(self.scheme.clone()).authority(self.authority.clone());
        target.path_and_query(format!("{prefix}{path}")).build().map_err(|_| not_a_path())
    }
}

/// Follows no redirects, adds no headers but `Host`, and decodes nothing.
pub(crate) struct Client {
    pool: legacy::Client<HttpsConnector<HttpConnector>, Body>,
    timeout: Option<Duration>,
}

impl Client {
    pub fn new(upstream: &Upstream, timeout: Option<Duration>) -> Result<Self, Error> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.set_keepalive(Some(IDLE_TIMEOUT));

        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls_error = |error: &dyn fmt::Display| Error::Tls(error.to_string());
        let tls = if upstream.scheme == Scheme::HTTPS {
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
        let pool = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(tls.https_or_http().enable_http1().wrap_connector(tcp));
        Ok(Self { pool, timeout })
    }

    /// Dropping the future, or the response's body, closes the connection and so cancels the call.
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Incoming>, Failure> {
        let response = self.pool.request(request);
        let response = match self.timeout {
            Some(limit) => tokio::time::timeout(limit, response).await.or(Err(Failure::Timeout))?,
            None => response.await,
        };
        response.map_err(|error| {
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
            Failure::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_chooses_only_the_path() {
        for (upstream, requested, target) in [
            ("https://a.test/", "/v1/x?k=%20", "https://a.test/v1/x?k=%20"),
            ("https://a.test", "http://b.test/x", "https://a.test/x"),
            ("https://a.test", "//b.test/x", "https://a.test//b.test/x"),
            ("http://a.test:81/v1", "/v1/x", "http://a.test:81/v1/x"),
            ("http://a.test:81/v1", "/v1beta/x", "http://a.test:81/v1/v1beta/x"),
        ] {
            let upstream: Upstream = upstream.parse().unwrap();
            assert_eq!(upstream.target(&requested.parse().unwrap()).unwrap(), target);
        }
        let upstream: Upstream = "http://a.test".parse().unwrap();
        for requested in ["*", "b.test:443"] {
            assert!(upstream.target(&requested.parse().unwrap()).is_err(), "{requested}");
        }
    }

    #[test]
    fn unusable_urls_are_refused() {
        for url in ["", "a.test", "ftp://a.test", "http://u:1@a.test", "http://a/?k", "http://a:x"]
        {
            assert!(url.parse::<Upstream>().is_err(), "{url}");
        }
    }
}
