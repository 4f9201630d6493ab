//! A bounded loopback benchmark: `cargo run --release -p ctx-proxy --example bench [PRESET]`.
//!
//! It starts an upstream and two copies of the proxy, each copy in a process of its own, and exits
//! with a failure if a target is missed.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::Request;
use axum::routing::post;
use axum::serve::ListenerExt;
use ctx_proxy::{Config, Proxy};
use ctxpress::{ContextManager, Settings};
use futures_util::{StreamExt, stream};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use serde_json::{Value, json};
use tokio::sync::Barrier;
use tokio::task::JoinSet;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;
type Client = legacy::Client<HttpConnector, Body>;

const TIME_LIMIT: Duration = Duration::from_secs(300);
const LATENCY_SAMPLES: usize = 200;
const CROWD: usize = 16;
const STREAMS: usize = 200;
const EVENTS: usize = 20;
const EVENT: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"word\"}}]}\n\n";
const REQUESTS: usize = 20_000;
const CLIENTS: usize = 4;
const STEPS: usize = 40;

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [_serve, upstream, preset] = &arguments[..] {
        let settings = Settings { preset: Some(preset.clone()), ..Settings::default() };
        let proxy = Proxy::new(&ContextManager::new(settings)?, Config::new(upstream.parse()?))?;
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        let address = listener.local_addr()?;
        proxy.run(listener, || println!("http://{address}"))?;
        return Ok(ExitCode::SUCCESS);
    }
    let preset = arguments.first().map_or("medium", String::as_str);
    let bounded = async { tokio::time::timeout(TIME_LIMIT, measure(preset)).await };
    let met = tokio::runtime::Runtime::new()?.block_on(bounded)??;
    Ok(if met { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn measure(preset: &str) -> Result<bool> {
    let upstream = start_upstream().await?;
    let (first, second) = (Copy::start(&upstream, preset)?, Copy::start(&upstream, preset)?);
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    let client = legacy::Client::builder(TokioExecutor::new()).build(connector);
    println!("preset {preset}");
    let results = [
        latency(&client, &upstream, &first.url, steps_to_reach(100_000), 3.0).await?,
        latency(&client, &upstream, &first.url, 200, 5.0).await?,
        crowding(&client, &first.url).await?,
        streams(&client, &first.url).await?,
        memory(&client, &second).await?,
        agreement(&client, [&first.url, &second.url]).await?,
    ];
    Ok(!results.contains(&false))
}

fn report(met: bool, line: &str) -> bool {
    println!("{} {line}", if met { "ok    " } else { "MISSED" });
    met
}

fn steps_to_reach(bytes: usize) -> usize {
    bytes.div_ceil(conversation(0, 100).len() / 100)
}

async fn latency(
    client: &Client,
    upstream: &str,
    proxy: &str,
    steps: usize,
    target_ms: f64,
) -> Result<bool> {
    let (mut direct, mut proxied) = (Vec::new(), Vec::new());
    for seed in 0..LATENCY_SAMPLES {
        let body = conversation(seed, steps);
        for (base, times) in [(upstream, &mut direct), (proxy, &mut proxied)] {
            let started = Instant::now();
            call(client, base, "sink", body.clone()).await?;
            times.push(started.elapsed().as_secs_f64() * 1000.0);
        }
    }
    direct.sort_by(f64::total_cmp);
    proxied.sort_by(f64::total_cmp);
    let added = |percent: usize| {
        let rank = LATENCY_SAMPLES * percent / 100;
        proxied[rank] - direct[rank]
    };
    let (size, median, tail) = (conversation(0, steps).len() / 1000, added(50), added(95));
    let line = format!("{steps} steps, {size} KB: {median:.2} ms added, p95 {tail:.2} ms");
    Ok(report(median < target_ms, &line))
}

/// Sends small requests for as long as some large ones take.
async fn crowding(client: &Client, proxy: &str) -> Result<bool> {
    let (large, small) = (conversation(0, steps_to_reach(5_000_000)), conversation(1, 1));
    let mut crowd = JoinSet::new();
    for _ in 0..CROWD {
        let (client, proxy, body) = (client.clone(), proxy.to_owned(), large.clone());
        crowd.spawn(async move { call(&client, &proxy, "sink", body).await });
    }
    let mut slowest = 0.0_f64;
    while !crowd.is_empty() {
        let started = Instant::now();
        call(client, proxy, "sink", small.clone()).await?;
        slowest = slowest.max(started.elapsed().as_secs_f64() * 1000.0);
        crowd.try_join_next().transpose()?.transpose()?;
    }
    let line = format!("small requests beside {CROWD} of 5 MB: the slowest took {slowest:.1} ms");
    Ok(report(slowest < 50.0, &line))
}

async fn streams(client: &Client, proxy: &str) -> Result<bool> {
    let mut tasks = JoinSet::new();
    for seed in 0..STREAMS {
        let (client, proxy) = (client.clone(), proxy.to_owned());
        tasks.spawn(async move { call(&client, &proxy, "stream", conversation(seed, 4)).await });
    }
    let is_whole = |body: &&Result<Bytes>| body.as_ref().is_ok_and(|b| *b == EVENT.repeat(EVENTS));
    let errors = STREAMS - tasks.join_all().await.iter().filter(is_whole).count();
    Ok(report(errors == 0, &format!("{STREAMS} concurrent streams: {errors} errors")))
}

async fn memory(client: &Client, proxy: &Copy) -> Result<bool> {
    const ROUNDS: usize = 10;
    let mut resident = Vec::new();
    for round in 0..ROUNDS {
        let mut tasks = JoinSet::<Result<()>>::new();
        for worker in 0..CLIENTS {
            let (client, url) = (client.clone(), proxy.url.clone());
            let seeds = round * REQUESTS / ROUNDS..(round + 1) * REQUESTS / ROUNDS;
            tasks.spawn(async move {
                for seed in seeds.skip(worker).step_by(CLIENTS) {
                    call(&client, &url, "sink", conversation(seed, 4)).await?;
                }
                Ok(())
            });
        }
        tasks.join_all().await.into_iter().collect::<Result<()>>()?;
        resident.push(proxy.resident_megabytes()?);
    }
    let (early, late) = (resident[1], resident[ROUNDS - 1]);
    let line = format!("{REQUESTS} distinct requests: MB resident at each tenth {resident:.1?}");
    Ok(report(late <= early * 1.1, &line))
}

/// Serves one conversation from each copy in turn, and asks the other copy for the same step.
async fn agreement(client: &Client, copies: [&str; 2]) -> Result<bool> {
    let (mut differing, mut compressed) = (0, 0);
    for step in 1..=STEPS {
        let body = conversation(7, step);
        let sent = call(client, copies[step % 2], "echo", body.clone()).await?;
        let other = call(client, copies[1 - step % 2], "echo", body.clone()).await?;
        differing += usize::from(sent != other);
        compressed += usize::from(sent.len() < body.len());
    }
    let line = format!("two copies, {STEPS} steps: {compressed} compressed, {differing} differ");
    Ok(report(differing == 0 && compressed > 0, &line))
}

async fn call(client: &Client, base: &str, behaviour: &str, body: Bytes) -> Result<Bytes> {
    let request =
        Request::post(format!("{base}/{behaviour}/chat/completions")).body(body.into())?;
    let response = client.request(request).await?;
    // Failing open would be fast, and would measure nothing.
    if !response.status().is_success() || response.headers().contains_key("x-ctxpress-reason") {
        return Err(format!("a request failed: {response:?}").into());
    }
    Ok(to_bytes(Body::new(response.into_body()), usize::MAX).await?)
}

async fn start_upstream() -> Result<String> {
    // No stream gets its second event until all have had their first, so all are open at once.
    let all_open = Arc::new(Barrier::new(STREAMS));
    let events = async move |_: Bytes| {
        Body::from_stream(stream::iter(0..EVENTS).then(move |event| {
            let all_open = all_open.clone();
            async move {
                if event == 1 {
                    all_open.wait().await;
                }
                tokio::time::sleep(Duration::from_millis(10)).await;
                Ok::<_, std::io::Error>(EVENT)
            }
        }))
    };
    let router = Router::new()
        .route("/sink/chat/completions", post(async |_: Bytes| r#"{"usage":{"prompt_tokens":9}}"#))
        .route("/echo/chat/completions", post(async |body: Bytes| body))
        .route("/stream/chat/completions", post(events))
        .layer(DefaultBodyLimit::disable());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(url)
}

struct Copy {
    process: Child,
    url: String,
}

impl Copy {
    fn start(upstream: &str, preset: &str) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let process = command.args(["serve", upstream, preset]).stdout(Stdio::piped()).spawn()?;
        let mut copy = Self { process, url: String::new() };
        let output = copy.process.stdout.take().ok_or("no output")?;
        copy.url = BufReader::new(output).lines().next().ok_or("the proxy did not start")??;
        Ok(copy)
    }

    fn resident_megabytes(&self) -> Result<f64> {
        let ps = Command::new("ps")
            .args(["-o", "rss=", "-p", &self.process.id().to_string()])
            .output()?;
        Ok(str::from_utf8(&ps.stdout)?.trim().parse::<f64>()? / 1024.0)
    }
}

impl Drop for Copy {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// An agent's request, with records, logs, source files and prose. Each seed gives other text.
fn conversation(seed: usize, steps: usize) -> Bytes {
    let mut messages = vec![
        json!({"role": "system", "content": "You maintain the billing service."}),
        json!({"role": "user", "content": "Some invoices are sent twice. Find out why, and fix it."}),
    ];
    for step in 0..steps {
        let (name, arguments, result) = tool_call(seed, step);
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let id = format!("call_{step}");
        let thought =
            format!("That does not explain invoice {}. I will try {name} next.", seed + step);
        let calls = json!([{"id": id, "type": "function", "function": function}]);
        messages.push(json!({"role": "assistant", "content": thought, "tool_calls": calls}));
        messages.push(json!({"role": "tool", "tool_call_id": id, "content": result}));
    }
    json!({"model": "gpt-5.4", "messages": messages}).to_string().into()
}

fn tool_call(seed: usize, step: usize) -> (&'static str, Value, String) {
    const NOUNS: [&str; 7] =
        ["ledger", "customer", "retry", "queue", "mailer", "refund", "account"];
    let rows = (0..24).map(|row| {
        let number = (seed % 100_000 * 7919 + step * 104_729 + row * row * 31) % 1_000_003;
        (row, number, NOUNS[number % 7], NOUNS[number / 7 % 7])
    });
    match step % 4 {
        0 => {
            let records = rows.map(|(_, n, a, _)| json!({"id": n, "source": a, "currency": "EUR"}));
            ("list_invoices", json!({"page": step}), format!("{:#}", records.collect::<Value>()))
        }
        1 => {
            let lines = rows.map(|(row, n, a, b)| {
                format!(
                    "2026-03-04T10:{:02}:{row:02}Z INFO {a}: passed job {n} to {b}\n",
                    step % 60
                )
            });
            ("run", json!({"command": "journalctl -u billing"}), lines.collect())
        }
        2 => {
            let lines =
                rows.map(|(_, n, a, b)| format!("def {a}_{n}({b}):\n    return {b}.send({n})\n\n"));
            ("read_file", json!({"path": format!("billing/job_{step}.py")}), lines.collect())
        }
        _ => {
            let lines = rows.map(|(_, n, a, b)| {
                format!("In order to settle case {n}, the {a} has to wait until the {b} is ready. ")
            });
            ("search_docs", json!({"query": "duplicate invoices"}), lines.collect())
        }
    }
}
