use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Request;
use axum::http::{self, request::Builder};
use axum::response::Response;
use ctx_proxy::{Config, Proxy};
use ctxpress::stage::Stage;
use ctxpress::{CacheMode, ContextManager, Settings, StageInfo};
use futures_util::FutureExt;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

pub const CHAT: &str = "/v1/chat/completions";

/// A request that reached the upstream, and the means to answer it.
pub struct Call {
    pub request: http::Request<Bytes>,
    pub reply: oneshot::Sender<Response>,
}

/// A proxy, and an upstream that the test plays.
pub struct Rig {
    pub address: SocketAddr,
    pub calls: mpsc::UnboundedReceiver<Call>,
    pub shutdown: Option<oneshot::Sender<()>>,
    pub served: JoinHandle<std::io::Result<()>>,
}

pub async fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Turns a hang into a failure.
pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("it never happened")
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    soon(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// The head of a request or response, or nothing if the connection closes.
pub async fn head(stream: &mut BufReader<TcpStream>) -> String {
    let mut head = String::new();
    while soon(stream.read_line(&mut head)).await.unwrap() > 2 {}
    head
}

impl Rig {
    pub async fn start() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn with(configure: impl FnOnce(&mut Config)) -> Self {
        Self::of(&ContextManager::new(Settings::default()).unwrap(), configure).await
    }

    pub async fn of(manager: &ContextManager, configure: impl FnOnce(&mut Config)) -> Self {
        let (sender, calls) = mpsc::unbounded_channel();
        let upstream = Router::new().fallback(async move |request: Request| {
            let (head, body) = request.into_parts();
            let request =
                http::Request::from_parts(head, to_bytes(body, usize::MAX).await.unwrap());
            let (reply, replied) = oneshot::channel();
            sender.send(Call { request, reply }).ok();
            replied.await.unwrap_or_default()
        });
        let (listener, address) = listen().await;
        tokio::spawn(axum::serve(listener, upstream).into_future());

        let mut config = Config::new(format!("http://{address}").parse().unwrap());
        configure(&mut config);
        let proxy = Proxy::new(manager, config).unwrap();
        let (listener, address) = listen().await;
        let (shutdown, signal) = oneshot::channel();
        let served = tokio::spawn(proxy.serve(listener, signal.map(drop)));
        Self { address, calls, shutdown: Some(shutdown), served }
    }

    pub fn get(&self, path: &str) -> Builder {
        http::Request::get(format!("http://{}{path}", self.address))
    }

    pub fn post(&self, path: &str) -> Builder {
        self.get(path).method("POST")
    }

    /// What the upstream received, and what the client got of its reply.
    pub async fn exchange(
        &mut self,
        request: Builder,
        body: impl Into<Body>,
        reply: Response,
    ) -> (http::Request<Bytes>, Response) {
        let response = tokio::spawn(send(request, body.into()));
        let call = soon(self.calls.recv()).await.unwrap();
        call.reply.send(reply).unwrap();
        (call.request, response.await.unwrap())
    }

    pub async fn forwarded(
        &mut self,
        request: Builder,
        body: impl Into<Body>,
    ) -> (http::Request<Bytes>, Response) {
        self.exchange(request, body, Response::default()).await
    }

    /// The value of one series, or 0.
    pub async fn metric(&self, series: &str) -> usize {
        let page = text(send(self.get("/metrics"), Body::empty()).await).await;
        let value = page.lines().find_map(|line| line.strip_prefix(&format!("ctxpress_{series} ")));
        value.map_or(0.0, |value| value.parse::<f64>().unwrap()).round() as usize
    }

    /// Waits for a series to have this value.
    pub async fn reaches(&self, series: &str, value: usize) {
        eventually(async || self.metric(series).await == value).await;
    }
}

pub async fn send(request: Builder, body: impl Into<Body>) -> Response {
    let client = Client::builder(TokioExecutor::new()).build_http::<Body>();
    soon(client.request(request.body(body.into()).unwrap())).await.unwrap().map(Body::new)
}

pub async fn text(response: Response) -> String {
    String::from_utf8(to_bytes(response.into_body(), usize::MAX).await.unwrap().into()).unwrap()
}

pub fn number(response: &Response, header: &str) -> usize {
    response.headers()[header].to_str().unwrap().parse().unwrap()
}

/// A tool's result that every preset shrinks.
pub fn orders() -> String {
    let order = |id| json!({"order_id": id, "status": "shipped", "total_cents": id * 37});
    serde_json::to_string_pretty(&(1..30).map(order).collect::<Vec<_>>()).unwrap()
}

pub fn chat() -> String {
    let function = json!({"name": "list_orders", "arguments": "{}"});
    let messages = json!([
        {"role": "user", "content": "Which orders have shipped?"},
        {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
        {"role": "tool", "tool_call_id": "c1", "content": orders()},
    ]);
    json!({"model": "gpt-4o", "messages": messages}).to_string()
}

/// What the library makes of a request in cache-stable mode.
pub fn compressed(request: &str, preset: Option<&str>) -> String {
    let (cache, preset) = (Some(CacheMode::Stable), preset.map(Into::into));
    let manager = ContextManager::new(Settings { cache, preset, ..Settings::default() }).unwrap();
    let output = manager.compress(request).unwrap().request;
    assert_ne!(output, request, "the fixture must be compressible");
    output
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// A manager whose own preset, and no other, runs these stages, in this order.
pub fn manager_with<S: Stage + Clone + 'static>(
    stages: &[S],
) -> (ContextManager, tempfile::TempPath) {
    let names: Vec<String> = (0..stages.len()).map(|index| format!("ours{index}")).collect();
    let file = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&file, format!("[presets.ours]\nstages = {names:?}\n")).unwrap();
    let info =
        |(name, stage): (&String, S)| StageInfo::new(name, move |_| Ok(Box::new(stage.clone())));
    let stages = names.iter().zip(stages.iter().cloned()).map(info).collect();
    let (config, preset) = (Some(file.to_path_buf()), Some("ours".into()));
    let settings = Settings { config, preset, ..Settings::default() };
    (ContextManager::with_stages(settings, stages).unwrap(), file)
}
