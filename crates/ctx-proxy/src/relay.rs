//! One request's way through the proxy.

use std::sync::Arc;
use std::time::Instant;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{CONNECTION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, UPGRADE};
use axum::http::request::Parts;
use axum::http::{self, HeaderMap, HeaderValue, Method, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::sync::watch;

use crate::client::{Client, MAX_RESENT};
use crate::compressor::{Compressor, Order, Output};
use crate::config::{Config, Policy};
use crate::failure::Failure;
use crate::headers;
use crate::intake::{self, Intake, Payload};
use crate::journal::{Entry, Journal};
use crate::route::{Api, Route};
use crate::tap::Tap;

pub(crate) struct Relay {
    pub config: Config,
    pub client: Client,
    pub compressor: Compressor,
    pub journal: Arc<Journal>,
    /// Each open connection and WebSocket holds a receiver, so that shutdown can wait for them.
    pub stopping: watch::Sender<bool>,
}

/// The body to forward, and the outcome that it stands for.
type Prepared = Result<(Payload, &'static str), Failure>;

/// Handles every path that is not the proxy's own.
pub(crate) async fn relay(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    let mut entry = relay.journal.open();
    let (mut head, body) = request.into_parts();
    let prepared = relay.prepare(&mut head, body, &mut entry).await;
    entry.settle(prepared.as_ref().map_or("refused", |(_, outcome)| outcome));
    let answer = match prepared {
        Ok((payload, _)) => relay.forward(head, payload, &mut entry).await,
        Err(failure) => Err(failure),
    };
    match answer {
        Ok(response) => {
            let (mut head, body) = response.into_parts();
            entry.write_headers(&mut head.headers);
            let body = Body::new(Tap::new(&head, body, entry));
            Response::from_parts(head, body)
        }
        Err(failure) => {
            entry.failed(&failure);
            let mut response = failure.into_response();
            entry.write_headers(response.headers_mut());
            response
        }
    }
}

/// Handles `POST /v1/compress`.
pub(crate) async fn compress_only(
    State(relay): State<Arc<Relay>>,
    headers: HeaderMap,
    body: Body,
) -> Result<impl IntoResponse, Failure> {
    let (manager, max_body) = (relay.compressor.manager(&headers)?, relay.config.max_body);
    let Intake::Held(mut held) = relay.take(body, max_body).await? else {
        return Err(Failure::TooLarge(max_body));
    };
    let manager = manager.with(|settings| settings.best_effort = false)?;
    let order = Order { manager, model: None, record_as: None };
    let Output { request, stats, .. } =
        relay.compressor.compress(order, &headers, &mut held).await?;
    let stats = serde_json::to_string(&stats).or(Err(Failure::Panic))?;
    // The request is spliced in as text, so that its key order and number spelling survive.
    let request = request.trim_start_matches('\u{feff}');
    held.bytes = format!(r#"{{"request":{request},"stats":{stats}}}"#).into();
    Ok(([(CONTENT_TYPE, "application/json")], Bytes::from_owner(held)))
}

impl Relay {
    /// Aims the request at its upstream and, if it is a conversation, compresses it.
    async fn prepare(&self, head: &mut Parts, body: Body, entry: &mut Entry) -> Prepared {
        if head.method == Method::CONNECT {
            return Err(Failure::BadRequest("this is a reverse proxy: use it as the base URL"));
        }
        let (name, target) = self.config.upstreams.target(&head.uri, &head.headers)?;
        (entry.upstream, head.uri) = (name.map(Into::into), target);
        let route = Route::of(head.uri.path());
        if headers::wants_websocket(&head.headers) {
            let may_tunnel =
                headers::wants_bypass(&head.headers)? && self.config.policy != Policy::Strict;
            if route.is_some_and(|route| route.api == Api::Responses) && !may_tunnel {
                return Err(Failure::WebSocket);
            }
            self.journal.notices.passed("WebSocket", head.uri.path());
        } else if head.method == Method::POST {
            if let Some(route) = route {
                entry.api = Some(route.api);
                return self.conversation(route, head, body, entry).await;
            }
            self.journal.notices.passed("POST", head.uri.path());
        }
        Ok((self.untouched(body).await?, "passed"))
    }

    async fn conversation(
        &self,
        route: Route,
        head: &mut Parts,
        body: Body,
        entry: &mut Entry,
    ) -> Prepared {
        let Config { policy, max_body, .. } = self.config;
        let bypassed = headers::wants_bypass(&head.headers)?;
        let exemption = bypassed.then_some(("bypassed", "it has the header x-ctxpress-bypass"));
        let signed = ("signed", "a change would break the signature on its body");
        if let Some((outcome, why)) = exemption.or(headers::is_signed(head).then_some(signed)) {
            if policy == Policy::Strict {
                return Err(Failure::Exempt(outcome));
            }
            entry.tell(outcome, &format!("was not compressed: {why}"));
            return Ok((self.untouched(body).await?, outcome));
        }
        let manager = self.compressor.manager(&head.headers)?;
        let mut held = match self.take(body, max_body).await? {
            Intake::Held(held) => held,
            Intake::TooLarge(body) => return self.fail(Failure::TooLarge(max_body), body, entry),
        };

        let started = Instant::now();
        let record_as = self.config.record.as_ref().and(entry.billed_api()).map(|_| entry.id());
        let order = Order { manager, model: route.model, record_as };
        let Output { request, stats, bill, changed } =
            match self.compressor.compress(order, &head.headers, &mut held).await {
                Ok(output) => output,
                Err(failure) => return self.fail(failure, held.into(), entry),
            };
        entry.compressed(stats, &bill, started.elapsed());
        if policy == Policy::Shadow || !changed {
            return Ok((
                held.into(),
                if policy == Policy::Shadow { "shadow" } else { "unchanged" },
            ));
        }
        head.headers.remove(CONTENT_ENCODING);
        head.headers.insert(CONTENT_LENGTH, request.len().into());
        held.bytes = request.into();
        Ok((held.into(), "compressed"))
    }

    /// Falls back on the original body, unless the proxy is strict.
    fn fail(&self, failure: Failure, original: Payload, entry: &mut Entry) -> Prepared {
        if self.config.policy == Policy::Strict {
            return Err(failure);
        }
        let (_, reason) = failure.kind();
        entry.blame(reason);
        entry.tell(reason, &format!("was not compressed: {}", failure.discreet()));
        Ok((original, "failed"))
    }

    async fn take(&self, body: Body, limit: usize) -> Result<Intake, Failure> {
        intake::take(body, limit, self.config.client_timeout, &self.compressor.lanes).await
    }

    /// A body that goes as it is. A short one is held all the same, so that it can be sent again.
    async fn untouched(&self, body: Body) -> Result<Payload, Failure> {
        if body.size_hint().exact().is_none() {
            return Ok(Payload::Stream(body));
        }
        Ok(match self.take(body, MAX_RESENT).await? {
            Intake::Held(held) => held.into(),
            Intake::TooLarge(payload) => payload,
        })
    }

    async fn forward(
        &self,
        mut head: Parts,
        payload: Payload,
        entry: &mut Entry,
    ) -> Result<http::Response<Incoming>, Failure> {
        let upgrade = head.extensions.remove::<OnUpgrade>();
        let websocket = upgrade.filter(|_| headers::wants_websocket(&head.headers));
        head.version = Version::HTTP_11;
        headers::remove_hop_by_hop(&mut head.headers);
        headers::remove_own(&mut head.headers);
        if websocket.is_some() {
            offer_websocket(&mut head.headers);
        }

        let started = Instant::now();
        let mut response = self.client.send(head, payload).await?;
        entry.answered(response.status(), started.elapsed());
        *response.version_mut() = Version::HTTP_11;
        headers::remove_hop_by_hop(response.headers_mut());
        if let (Some(client), StatusCode::SWITCHING_PROTOCOLS) = (websocket, response.status()) {
            offer_websocket(response.headers_mut());
            let upstream = hyper::upgrade::on(&mut response);
            tokio::spawn(tunnel(client, upstream, self.stopping.subscribe()));
        }
        Ok(response)
    }
}

fn offer_websocket(headers: &mut HeaderMap) {
    headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
}

async fn tunnel(client: OnUpgrade, upstream: OnUpgrade, _open: watch::Receiver<bool>) {
    if let Ok((client, upstream)) = tokio::try_join!(client, upstream) {
        let (mut client, mut upstream) = (TokioIo::new(client), TokioIo::new(upstream));
        // Either side breaking off is the end of the tunnel, and the other sees it close.
        tokio::io::copy_bidirectional(&mut client, &mut upstream).await.ok();
    }
}
