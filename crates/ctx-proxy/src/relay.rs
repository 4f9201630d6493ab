//! One request's way through the proxy.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, UPGRADE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::sync::watch;

use crate::body::{Held, hold};
use crate::compressor::{Compressor, Output};
use crate::failure::Failure;
use crate::metrics::Metrics;
use crate::route::{Api, Route};
use crate::upstream::Client;
use crate::usage::Tap;
use crate::{Config, Policy, headers};

pub(crate) struct Relay {
    pub config: Config,
    pub client: Client,
    pub compressor: Compressor,
    pub metrics: Arc<Metrics>,
    /// Each open WebSocket holds a receiver, so that shutdown can wait for them.
    pub tunnels: watch::Sender<()>,
}

/// What was done to a request, for its response's headers and the metrics.
#[derive(Default)]
struct Report {
    api: Option<Api>,
    outcome: &'static str,
    reason: Option<&'static str>,
    tokens: Option<(usize, usize)>,
}

impl Report {
    fn write(&self, headers: &mut HeaderMap) {
        headers.insert(headers::OUTCOME, HeaderValue::from_static(self.outcome));
        if let Some(reason) = self.reason {
            headers.insert(headers::REASON, HeaderValue::from_static(reason));
        }
        if let Some((before, after)) = self.tokens {
            headers.insert(headers::TOKENS_BEFORE, before.into());
            headers.insert(headers::TOKENS_AFTER, after.into());
        }
    }
}

/// Handles every path that is not the proxy's own.
pub(crate) async fn relay(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    let mut report = Report::default();
    let prepared = relay.prepare(request, &mut report).await;
    if prepared.is_err() {
        report.outcome = "refused";
    }
    relay.metrics.request(report.api, report.outcome);
    let response = match prepared {
        Ok(request) => relay.forward(request, report.api).await,
        Err(failure) => Err(failure),
    };
    let mut response = response.unwrap_or_else(|failure| {
        relay.note(&failure, &mut report);
        failure.into_response()
    });
    report.write(response.headers_mut());
    response
}

/// Handles `POST /v1/compress`.
pub(crate) async fn compress_only(
    State(relay): State<Arc<Relay>>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Failure> {
    let manager = relay.compressor.manager(&headers)?;
    let Held::Whole(body) = hold(body, relay.config.max_body).await? else {
        return Err(Failure::TooLarge(relay.config.max_body));
    };
    let output = relay.compressor.compress(manager, &headers, body, None).await?;
    let Output { request, stats, .. } = output;
    let stats = serde_json::to_string(&stats).or(Err(Failure::Panic))?;
    // The request is spliced in as text, so that its key order and number spelling survive.
    let request = request.trim_start_matches('\u{feff}');
    let answer = format!(r#"{{"request":{request},"stats":{stats}}}"#);
    Ok(([(CONTENT_TYPE, "application/json")], answer))
}

impl Relay {
    /// Aims the request at the upstream and, if it is a conversation, compresses it.
    async fn prepare(&self, request: Request, report: &mut Report) -> Result<Request, Failure> {
        let (mut head, mut body) = request.into_parts();
        if head.method == Method::CONNECT {
            return Err(Failure::BadRequest("this is a reverse proxy: use it as the base URL"));
        }
        head.uri = self.config.upstream.target(&head.uri)?;
        report.outcome = "passed";
        if let Some(route) = Route::of(head.uri.path()).filter(|_| head.method == Method::POST) {
            report.api = Some(route.api);
            body = self.conversation(route, &mut head, body, report).await?;
        }
        Ok(Request::from_parts(head, body))
    }

    /// The body to forward in place of this one.
    async fn conversation(
        &self,
        route: Route,
        head: &mut Parts,
        body: Body,
        report: &mut Report,
    ) -> Result<Body, Failure> {
        let Config { policy, max_body, .. } = self.config;
        let bypassed = headers::wants_bypass(&head.headers)?.then_some("bypassed");
        if let Some(exemption) = bypassed.or(headers::is_signed(head).then_some("signed")) {
            report.outcome = exemption;
            return if policy == Policy::Strict {
                Err(Failure::Exempt(exemption))
            } else {
                Ok(body)
            };
        }
        let manager = self.compressor.manager(&head.headers)?;
        let original = match hold(body, max_body).await? {
            Held::Whole(bytes) => bytes,
            Held::TooLarge(body) => return self.fail(Failure::TooLarge(max_body), body, report),
        };

        let started = Instant::now();
        let job = self.compressor.compress(manager, &head.headers, original.clone(), route.model);
        let Output { request, stats, changed } = match job.await {
            Ok(output) => output,
            Err(failure) => return self.fail(failure, original.into(), report),
        };
        self.metrics.compression(route.api, &stats, policy != Policy::Shadow, started.elapsed());
        report.tokens = Some((stats.tokens_before, stats.tokens_after));
        if policy == Policy::Shadow || !changed {
            report.outcome = if policy == Policy::Shadow { "shadow" } else { "unchanged" };
            return Ok(original.into());
        }
        report.outcome = "compressed";
        head.headers.remove(CONTENT_ENCODING);
        head.headers.insert(CONTENT_LENGTH, request.len().into());
        Ok(request.into())
    }

    /// Falls back on the original body, unless the proxy is strict.
    fn fail(&self, failure: Failure, original: Body, report: &mut Report) -> Result<Body, Failure> {
        if self.config.policy == Policy::Strict {
            return Err(failure);
        }
        report.outcome = "failed";
        self.note(&failure, report);
        Ok(original)
    }

    fn note(&self, failure: &Failure, report: &mut Report) {
        let (_, reason) = failure.kind();
        self.metrics.failure(reason);
        report.reason = Some(reason);
    }

    async fn forward(&self, mut request: Request, api: Option<Api>) -> Result<Response, Failure> {
        let websocket =
            headers::wants_websocket(request.headers()).then(|| hyper::upgrade::on(&mut request));
        *request.version_mut() = Version::HTTP_11;
        headers::remove_hop_by_hop(request.headers_mut());
        headers::remove_own(request.headers_mut());
        if websocket.is_some() {
            offer_websocket(request.headers_mut());
        }

        let started = Instant::now();
        let mut response = self.client.send(request).await?;
        self.metrics.response(response.status(), started.elapsed());
        *response.version_mut() = Version::HTTP_11;
        headers::remove_hop_by_hop(response.headers_mut());
        if let (Some(client), StatusCode::SWITCHING_PROTOCOLS) = (websocket, response.status()) {
            offer_websocket(response.headers_mut());
            tokio::spawn(tunnel(
                client,
                hyper::upgrade::on(&mut response),
                self.tunnels.subscribe(),
            ));
        }
        let (head, body) = response.into_parts();
        let body = Body::new(Tap::new(&head, body, api, self.metrics.clone()));
        Ok(Response::from_parts(head, body))
    }
}

fn offer_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

async fn tunnel(client: OnUpgrade, upstream: OnUpgrade, _open: watch::Receiver<()>) {
    if let Ok((client, upstream)) = tokio::try_join!(client, upstream) {
        let (mut client, mut upstream) = (TokioIo::new(client), TokioIo::new(upstream));
        // Either side breaking off is the end of the tunnel, and the other sees it close.
        tokio::io::copy_bidirectional(&mut client, &mut upstream).await.ok();
    }
}
