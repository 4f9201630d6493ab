//! Posts JSON, with retries, inside one deadline.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use crate::LlmError;

const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Any longer means no limit, and could overflow the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Endpoint {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    timeout: Duration,
}

struct Failure {
    error: LlmError,
    /// How long to wait before trying again, if that could help.
    retry_in: Option<Duration>,
}

impl Endpoint {
    pub fn new(url: Uri, headers: HeaderMap, timeout: Duration) -> Self {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto);
        let mut config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            // A redirect would take the key and the conversation to another host.
            .max_redirects(0)
            .user_agent(concat!("ctxpress/", env!("CARGO_PKG_VERSION")));
        if url.host().is_some_and(is_loopback) {
            config = config.proxy(None);
        }
        Self { agent: config.build().into(), url, headers, timeout: timeout.min(LONGEST_TIMEOUT) }
    }

    pub fn post(&self, body: &Value) -> Result<Value, LlmError> {
        let body = body.to_string();
        let started = Instant::now();
        let time_left = || self.timeout.saturating_sub(started.elapsed());
        let mut retries = 0;
        loop {
            match self.attempt(&body, time_left(), FIRST_BACKOFF * 2u32.pow(retries)) {
                Ok(reply) => return Ok(reply),
                Err(Failure { retry_in: Some(wait), .. })
                    if retries < RETRIES && wait < time_left() =>
                {
                    std::thread::sleep(wait);
                    retries += 1;
                }
                Err(failure) => return Err(failure.error),
            }
        }
    }

    fn attempt(&self, body: &str, time: Duration, backoff: Duration) -> Result<Value, Failure> {
        let mut request = self.agent.post(&self.url).config().timeout_global(Some(time)).build();
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let unreachable = |error| match error {
            ureq::Error::Timeout(_) => Failure { error: LlmError::Timeout, retry_in: None },
            _ => {
                Failure { error: LlmError::Connection(error.to_string()), retry_in: Some(backoff) }
            }
        };
        let mut response = request.send(body).map_err(unreachable)?;
        let reply =
            serde_json::from_slice(&response.body_mut().read_to_vec().map_err(unreachable)?);
        if response.status().is_success() {
            return reply.map_err(|_| Failure { error: LlmError::Malformed, retry_in: None });
        }
        let reply = reply.unwrap_or_default();
        let code = error_code(&reply);
        let retry = should_retry(&response, code.as_deref());
        Err(Failure {
            error: LlmError::Status { status: response.status().as_u16(), code },
            retry_in: retry.then(|| requested_wait(response.headers(), &reply).unwrap_or(backoff)),
        })
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// The provider's name for an error. Its message is left out, since it may quote the key or the text.
fn error_code(reply: &Value) -> Option<String> {
    let is_name = |code: &&str| {
        (1..=40).contains(&code.len()) && code.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_')
    };
    let mut codes =
        ["code", "status", "type"].into_iter().filter_map(|k| reply["error"][k].as_str());
    codes.find(is_name).map(str::to_owned)
}

fn should_retry<B>(response: &Response<B>, code: Option<&str>) -> bool {
    match response.headers().get("x-should-retry") {
        Some(advice) => advice == "true",
        None if code == Some("insufficient_quota") => false,
        None => matches!(response.status().as_u16(), 408 | 409 | 429 | 500..),
    }
}

fn requested_wait(headers: &HeaderMap, reply: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |number: &str| Duration::try_from_secs_f64(number.parse().ok()?).ok();
    let until = |date| {
        let date = httpdate::parse_http_date(date).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    let gemini = || {
        let mut details = reply["error"]["details"].as_array()?.iter();
        seconds(details.find_map(|detail| detail["retryDelay"].as_str())?.strip_suffix('s')?)
    };
    let milliseconds = header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000);
    milliseconds
        .or_else(|| header("retry-after").and_then(|value| seconds(value).or_else(|| until(value))))
        .or_else(gemini)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_way_to_ask_for_a_wait_is_understood() {
        let wait = |name: &'static str, value: &str| {
            let mut headers = HeaderMap::new();
            headers.insert(name, value.parse().unwrap());
            requested_wait(&headers, &Value::Null)
        };
        assert_eq!(wait("retry-after", "7"), Some(Duration::from_secs(7)));
        assert_eq!(wait("retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert_eq!(wait("retry-after", "-1"), None);
        let gemini = json!({"error": {"details": [{}, {"retryDelay": "1.5s"}]}});
        assert_eq!(requested_wait(&HeaderMap::new(), &gemini), Some(Duration::from_millis(1500)));
    }
}
