//! What keeps one client from costing the others their time or memory.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use ctxpress::stage::{Edits, Stage, StageError, View};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use crate::harness::{
    CHAT, Rig, chat, eventually, gzip, head, listen, manager_with, send, soon, text,
};

const MB: usize = 1 << 20;

/// A request of two messages and at least this size, which is quick to compress.
fn large(size: usize) -> String {
    let messages =
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]);
    format!(r#"{{"messages":{messages},"extra":"{}"}}"#, "A".repeat(size))
}

/// Holds up requests from [`large`], as long work would, while the test has the gate shut.
#[derive(Clone, Default)]
struct Slow {
    gate: Arc<RwLock<()>>,
    entered: Arc<AtomicUsize>,
}

impl Stage for Slow {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        if view.turns.len() == 2 {
            self.entered.fetch_add(1, SeqCst);
            drop(self.gate.read());
        }
        Ok(Edits::default())
    }
}

impl Slow {
    /// Shuts the gate until the sender is dropped.
    async fn shut(&self) -> std::sync::mpsc::Sender<()> {
        let (gate, (open, opened)) = (self.gate.clone(), std::sync::mpsc::channel());
        std::thread::spawn(move || (gate.write(), opened.recv()).1);
        eventually(async || self.gate.try_read().is_err()).await;
        open
    }
}

fn post_many(rig: &Rig, count: usize, coding: &str, body: &[u8]) -> JoinSet<Response> {
    let post = || send(rig.post(CHAT).header("content-encoding", coding), body.to_vec());
    (0..count).map(|_| post()).collect()
}

fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}

#[tokio::test]
async fn a_small_request_does_not_wait_for_large_ones_even_if_they_come_small() {
    let body = large(3 * MB);
    for (coding, body) in [("identity", body.as_bytes()), ("gzip", &gzip(&body))] {
        let slow = Slow::default();
        let (manager, _file) = manager_with(std::slice::from_ref(&slow));
        let mut rig = Rig::of(&manager, |config| config.max_in_flight = 2048 * MB).await;
        let _shut = slow.shut().await;
        let _clients = post_many(&rig, cores() * 2 + 1, coding, body);
        eventually(async || slow.entered.load(SeqCst) == cores()).await;
        assert_eq!(rig.forwarded(rig.post(CHAT), chat()).await.0.body(), &chat());
    }
}

#[tokio::test]
async fn work_stops_when_its_client_has_left() {
    let (first, second) = (Slow::default(), Slow::default());
    let (manager, _file) = manager_with(&[first.clone(), second.clone()]);
    let mut rig = Rig::of(&manager, |_| {}).await;
    let (shut, count) = (first.shut().await, cores() + 3);
    let clients = post_many(&rig, count, "identity", large(MB / 4).as_bytes());
    rig.reaches("held_bytes", count * large(MB / 4).len()).await;
    eventually(async || first.entered.load(SeqCst) == cores()).await;
    drop(clients);
    rig.reaches(r#"requests_total{api="chat",outcome="abandoned"}"#, count).await;
    drop(shut);
    rig.forwarded(rig.post(CHAT), large(MB / 4)).await;
    assert_eq!(first.entered.load(SeqCst), cores() + 1, "those that waited must not start");
    assert_eq!(second.entered.load(SeqCst), 1, "those that had started must not go on");
}

#[tokio::test]
async fn bytes_in_flight_are_bounded_and_every_request_gets_through() {
    let (slow, body) = (Slow::default(), large(3 * MB));
    let (manager, _file) = manager_with(std::slice::from_ref(&slow));
    let mut rig = Rig::of(&manager, |config| config.max_in_flight = 8 * MB).await;
    let shut = slow.shut().await;
    let clients = post_many(&rig, 12, "identity", body.as_bytes());
    eventually(async || slow.entered.load(SeqCst) > 0).await;
    assert_eq!(rig.forwarded(rig.post(CHAT), chat()).await.0.body(), &chat());
    drop(shut);
    for _ in 0..12 {
        assert!(rig.metric("held_bytes").await <= 4 * MB + body.len());
        assert_eq!(soon(rig.calls.recv()).await.unwrap().request.body().len(), body.len());
    }
    assert!(clients.join_all().await.iter().all(|response| response.status() == 200));
    rig.reaches("held_bytes", 0).await;
}

async fn connect_and_send(rig: &Rig, bytes: &str) -> BufReader<TcpStream> {
    let mut client = BufReader::new(TcpStream::connect(rig.address).await.unwrap());
    client.write_all(bytes.as_bytes()).await.unwrap();
    client
}

#[tokio::test]
async fn a_size_that_is_only_declared_holds_no_one_up() {
    let mut rig = Rig::with(|config| config.max_in_flight = 8 * MB).await;
    let start = format!("POST {CHAT} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{{", 100 * MB);
    let _stalled = [connect_and_send(&rig, &start).await, connect_and_send(&rig, &start).await];
    rig.reaches("held_bytes", 2).await;
    assert_eq!(rig.forwarded(rig.post(CHAT), large(9 * MB)).await.1.status(), 200);
    assert_eq!(rig.metric(r#"failures_total{reason="client_timeout"}"#).await, 0);
}

#[tokio::test]
async fn a_client_that_stalls_is_dropped_but_a_slow_answer_is_not() {
    let patience = Duration::from_millis(500);
    let mut rig = Rig::with(|config| config.client_timeout = patience).await;
    let patient = tokio::spawn(send(rig.post(CHAT), chat()));
    let call = soon(rig.calls.recv()).await.unwrap();
    assert_eq!(head(&mut connect_and_send(&rig, "POST /v1/chat").await).await, "");
    let half_body = format!("POST {CHAT} HTTP/1.1\r\ncontent-length: 9\r\n\r\n{{");
    assert!(head(&mut connect_and_send(&rig, &half_body).await).await.starts_with("HTTP/1.1 408"));
    call.reply.send(Response::new("Late.".into())).unwrap();
    assert_eq!(text(patient.await.unwrap()).await, "Late.");
}

#[tokio::test]
async fn half_a_request_line_does_not_hold_up_shutdown() {
    let mut rig = Rig::with(|config| config.client_timeout = Duration::from_secs(600)).await;
    let _first = connect_and_send(&rig, "POST /v1/chat").await;
    let mut later = connect_and_send(&rig, "GET /healthz HTTP/1.1\r\n\r\nPOST /v1/chat").await;
    assert!(head(&mut later).await.starts_with("HTTP/1.1 200"));
    drop(rig.shutdown.take());
    soon(rig.served).await.unwrap().unwrap();
}

/// A proxy whose upstream the test plays by the byte.
async fn raw_upstream() -> (Rig, TcpListener) {
    let (upstream, address) = listen().await;
    (Rig::with(|c| c.upstreams = format!("http://{address}").parse().unwrap()).await, upstream)
}

async fn accept(upstream: &TcpListener) -> BufReader<TcpStream> {
    BufReader::new(soon(upstream.accept()).await.unwrap().0)
}

/// Reads a request whose body is `[]`, and answers it.
async fn answer(connection: &mut BufReader<TcpStream>) {
    head(connection).await;
    let mut body = [0; 2];
    soon(connection.read_exact(&mut body)).await.unwrap();
    assert_eq!(&body, b"[]");
    connection.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n").await.unwrap();
}

#[tokio::test]
async fn an_idle_connection_that_closes_as_it_is_reused_costs_no_request() {
    for path in [CHAT, "/v1/embeddings"] {
        let (rig, upstream) = raw_upstream().await;
        let client = tokio::spawn(send(rig.post(path), "[]"));
        let mut idle = accept(&upstream).await;
        answer(&mut idle).await;
        assert_eq!(client.await.unwrap().status(), 200);

        let client = tokio::spawn(send(rig.post(path), "[]"));
        soon(idle.get_ref().peek(&mut [0])).await.unwrap();
        drop(idle);
        answer(&mut accept(&upstream).await).await;
        assert_eq!(client.await.unwrap().status(), 200);
    }
}

#[tokio::test]
async fn a_request_that_may_have_been_worked_on_is_not_sent_again() {
    let (rig, upstream) = raw_upstream().await;
    let client = tokio::spawn(send(rig.post(CHAT), "[]"));
    head(&mut accept(&upstream).await).await;
    assert_eq!(client.await.unwrap().status(), 502, "on a new connection");

    let client = tokio::spawn(send(rig.post(CHAT), "[]"));
    let mut reused = accept(&upstream).await;
    answer(&mut reused).await;
    client.await.unwrap();
    let client = tokio::spawn(send(rig.post(CHAT), Body::from("[]")));
    head(&mut reused).await;
    tokio::time::sleep(Duration::from_millis(1500)).await;
    drop(reused);
    assert_eq!(client.await.unwrap().status(), 502, "long after it was sent");
}
