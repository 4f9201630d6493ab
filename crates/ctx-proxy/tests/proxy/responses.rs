//! What comes back, and how connections end.

use std::io;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, to_bytes};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::harness::{CHAT, Rig, chat, head, listen, send, soon, text};

type Events = UnboundedSender<io::Result<&'static str>>;

/// A stream whose first event has arrived while the upstream has yet to write the second.
async fn open_stream(rig: &mut Rig) -> (Events, BodyDataStream) {
    let (events, mut queued) = unbounded_channel();
    let body = Body::from_stream(stream::poll_fn(move |context| queued.poll_recv(context)));
    events.send(Ok("data: 1\n\n")).unwrap();
    let (_, response) = rig.exchange(rig.post(CHAT), chat(), Response::new(body)).await;
    let mut received = response.into_body().into_data_stream();
    assert_eq!(soon(received.next()).await.unwrap().unwrap(), "data: 1\n\n");
    (events, received)
}

#[tokio::test]
async fn hanging_up_mid_stream_cancels_the_call() {
    let mut rig = Rig::start().await;
    let (events, received) = open_stream(&mut rig).await;
    assert_eq!(rig.metric("open_responses").await, 1);
    drop(received);
    soon(events.closed()).await;
    assert_eq!(rig.metric("open_responses").await, 0);
}

#[tokio::test]
async fn hanging_up_before_the_answer_cancels_the_call() {
    let mut rig = Rig::start().await;
    let client = tokio::spawn(send(rig.post(CHAT), chat()));
    let mut call = soon(rig.calls.recv()).await.unwrap();
    client.abort();
    soon(call.reply.closed()).await;
}

#[tokio::test]
async fn a_stream_that_dies_does_not_look_complete() {
    let mut rig = Rig::start().await;
    let (events, mut received) = open_stream(&mut rig).await;
    events.send(Err(io::ErrorKind::Other.into())).unwrap();
    assert!(soon(received.next()).await.unwrap().is_err());
    assert_eq!(rig.metric(r#"failures_total{reason="upstream_broke_off"}"#).await, 1);
}

#[tokio::test]
async fn shutdown_lets_a_stream_finish() {
    let mut rig = Rig::start().await;
    let (events, mut received) = open_stream(&mut rig).await;
    drop(rig.shutdown.take());
    soon(async {
        while TcpStream::connect(rig.address).await.is_ok() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
    assert!(!rig.served.is_finished());
    events.send(Ok("data: 2\n\n")).unwrap();
    drop(events);
    assert_eq!(received.next().await.unwrap().unwrap(), "data: 2\n\n");
    assert!(received.next().await.is_none());
    soon(rig.served).await.unwrap().unwrap();
}

#[tokio::test]
async fn shutdown_does_not_wait_for_ever() {
    let mut rig = Rig::with(|config| config.drain = Duration::ZERO).await;
    let _stream = open_stream(&mut rig).await;
    drop(rig.shutdown.take());
    soon(rig.served).await.unwrap().unwrap();
}

#[tokio::test]
async fn errors_and_redirects_come_back_as_they_are() {
    let mut rig = Rig::start().await;
    for (status, name, value) in [(429, "retry-after", "7"), (307, "location", "/elsewhere")] {
        let reply = Response::builder().status(status).header(name, value).body("As sent.".into());
        let (_, response) = rig.exchange(rig.post(CHAT), chat(), reply.unwrap()).await;
        assert_eq!(response.status(), status);
        assert_eq!(response.headers()[name], value);
        assert_eq!(text(response).await, "As sent.");
        assert!(rig.calls.try_recv().is_err());
    }
}

#[tokio::test]
async fn a_slow_upstream_is_a_504() {
    let rig = Rig::with(|config| config.timeout = Some(Duration::from_millis(50))).await;
    assert_eq!(send(rig.post(CHAT), chat()).await.status(), 504);
}

#[tokio::test]
async fn an_upstream_that_is_down_is_a_502_without_the_key() {
    // Bound but not listening: connections are refused, and no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let upstream = format!("http://{}", socket.local_addr().unwrap());
    let rig = Rig::with(|config| config.upstreams = upstream.parse().unwrap()).await;
    let response = send(rig.post("/v1beta/models?key=secret"), Body::empty()).await;
    assert_eq!(response.status(), 502);
    let body = text(response).await;
    assert!(body.contains("upstream_unreachable") && !body.contains("secret"), "{body}");
}

#[tokio::test]
async fn usage_is_read_from_an_encoded_response_that_stays_encoded() {
    let usage = r#"{"usage":{"input_tokens":5,"cache_read_input_tokens":900}}"#;
    // Brotli: a header for one stored block, the block, and an empty last block.
    let header = ((usage.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    let brotli = [&header[..3], usage.as_bytes(), &[3]].concat();
    let gzip = flate2::read::GzEncoder::new(usage.as_bytes(), flate2::Compression::fast());
    let gzip = io::Read::bytes(io::BufReader::new(gzip)).collect::<Result<_, _>>().unwrap();
    let zstd = zstd::encode_all(usage.as_bytes(), 1).unwrap();
    for (coding, encoded) in [("br", brotli), ("gzip", gzip), ("zstd", zstd)] {
        let mut rig = Rig::start().await;
        let reply = Response::builder().header("content-encoding", coding);
        let reply = reply.body(encoded.clone().into()).unwrap();
        let (_, response) = rig.exchange(rig.post("/v1/messages"), chat(), reply).await;
        assert_eq!(to_bytes(response.into_body(), 1000).await.unwrap(), encoded);
        assert_eq!(rig.metric(r#"provider_cached_tokens_total{api="anthropic"}"#).await, 900);
        assert_eq!(rig.metric(r#"provider_input_tokens_total{api="anthropic"}"#).await, 905);
    }
}

#[tokio::test]
async fn a_websocket_is_tunnelled() {
    const UPGRADE: &str = "connection: Upgrade\r\nupgrade: websocket\r\n";
    let (upstream, address) = listen().await;
    let rig = Rig::with(|c| c.upstreams = format!("http://{address}").parse().unwrap()).await;

    let mut client = BufReader::new(TcpStream::connect(rig.address).await.unwrap());
    let request = format!("GET /v1/realtime HTTP/1.1\r\n{UPGRADE}sec-websocket-key: k\r\n\r\n");
    client.write_all(request.as_bytes()).await.unwrap();
    let mut server = BufReader::new(soon(upstream.accept()).await.unwrap().0);
    let seen = head(&mut server).await;
    assert!(seen.contains("upgrade: websocket") && seen.contains("sec-websocket-key: k"), "{seen}");

    let reply = format!("HTTP/1.1 101 Switching Protocols\r\n{UPGRADE}\r\nS");
    server.write_all(reply.as_bytes()).await.unwrap();
    assert!(head(&mut client).await.starts_with("HTTP/1.1 101"));
    assert_eq!(soon(client.read_u8()).await.unwrap(), b'S');
    client.write_all(b"C").await.unwrap();
    assert_eq!(soon(server.read_u8()).await.unwrap(), b'C');
}

#[tokio::test]
async fn a_conversation_over_a_websocket_is_told_to_use_http_unless_it_is_bypassed() {
    let mut rig = Rig::start().await;
    let upgrade = |rig: &Rig| {
        rig.get("/v1/responses").header("connection", "upgrade").header("upgrade", "websocket")
    };
    assert_eq!(send(upgrade(&rig), Body::empty()).await.status(), 426);
    assert!(rig.calls.try_recv().is_err());
    let (seen, _) = rig.forwarded(upgrade(&rig).header("x-ctxpress-bypass", "1"), ()).await;
    assert_eq!(seen.headers()["upgrade"], "websocket");
}

#[tokio::test]
async fn usage_is_read_in_each_providers_terms() {
    let mut rig = Rig::start().await;
    for (path, api, usage) in [
        ("/model/m/converse", "converse", r#"{"inputTokens":100,"cacheReadInputTokens":800}"#),
        (
            "/v1beta/interactions",
            "interactions",
            r#"{"total_input_tokens":900,"total_cached_tokens":800}"#,
        ),
        (
            "/v1/messages",
            "anthropic",
            r#"{"input_tokens":40,"iterations":[{"input_tokens":60,"cache_read_input_tokens":800},
                {"input_tokens":40}]}"#,
        ),
    ] {
        let (_, response) = rig.exchange(rig.post(path), chat(), Response::new(usage.into())).await;
        text(response).await;
        rig.reaches(&format!(r#"provider_input_tokens_total{{api="{api}"}}"#), 900).await;
        rig.reaches(&format!(r#"provider_cached_tokens_total{{api="{api}"}}"#), 800).await;
    }
}
