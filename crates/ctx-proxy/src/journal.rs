//! What happened to each request, for its response's headers, the metrics, the totals and the log.

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use axum::http::{HeaderMap, HeaderValue, StatusCode};
use ctxpress::Stats;
use serde_json::json;

use crate::config::{Config, Policy};
use crate::error::Error;
use crate::failure::Failure;
use crate::headers;
use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::recorder::owner_only;
use crate::route::Api;
use crate::totals::{Bill, Ledger};
use crate::usage::Usage;

/// A model's name is the client's text, so the log takes only so much of it.
const MAX_MODEL_CHARS: usize = 128;

pub(crate) struct Journal {
    pub metrics: Metrics,
    pub ledger: Ledger,
    pub notices: Notices,
    log: Option<File>,
    is_shadow: bool,
    serial: AtomicU64,
}

impl Journal {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let open = |path: &std::path::PathBuf| {
            let file = owner_only().append(true).create(true).open(path);
            file.map_err(|cause| Error::File { path: path.clone(), cause })
        };
        Ok(Self {
            metrics: Metrics::new(),
            ledger: Ledger::new(),
            notices: Notices::new(config.notify),
            log: config.log.as_ref().map(open).transpose()?,
            is_shadow: config.policy == Policy::Shadow,
            serial: AtomicU64::new(0),
        })
    }

    pub fn open(self: &Arc<Self>) -> Entry {
        Entry {
            journal: self.clone(),
            serial: self.serial.fetch_add(1, Relaxed),
            time: SystemTime::now(),
            started: Instant::now(),
            upstream: None,
            api: None,
            outcome: "abandoned",
            reason: None,
            stats: None,
            bill: None,
            usd: None,
            status: None,
            is_relayed: false,
            usage: Arc::default(),
        }
    }
}

/// One request. Dropping it writes its line of the log, so that one that is abandoned gets one too.
pub(crate) struct Entry {
    journal: Arc<Journal>,
    serial: u64,
    time: SystemTime,
    started: Instant,
    pub upstream: Option<String>,
    pub api: Option<Api>,
    outcome: &'static str,
    reason: Option<&'static str>,
    stats: Option<Stats>,
    /// In tokens at the input price.
    bill: Option<Bill>,
    usd: Option<Bill>,
    status: Option<StatusCode>,
    is_relayed: bool,
    usage: Arc<OnceLock<Usage>>,
}

impl Entry {
    /// Sorts by time, and is a file name on every system.
    pub fn id(&self) -> String {
        let time = humantime::format_rfc3339_millis(self.time).to_string();
        let time = time.replace(['-', ':', '.'], "");
        format!("{time}-{}-{:06}", std::process::id(), self.serial)
    }

    /// The API, if the provider charges for the request.
    pub fn billed_api(&self) -> Option<Api> {
        self.api.filter(|api| *api != Api::Count)
    }

    pub fn compressed(&mut self, stats: Stats, bill: &ctxpress::Bill, took: Duration) {
        let Journal { metrics, is_shadow, .. } = &*self.journal;
        self.api.inspect(|api| metrics.compression(*api, &stats, !is_shadow, took));
        if let Some(budget) = stats.token_budget.filter(|budget| stats.tokens_after > *budget) {
            let smallest = stats.tokens_after;
            let what =
                format!("went over the budget: {smallest} tokens is the least, not {budget}");
            self.blame("over_budget");
            self.tell("over_budget", &what);
        }
        self.stats = Some(stats);
        self.bill = Some(Bill { without: bill.before, with: bill.after });
        self.usd =
            bill.before_usd.zip(bill.after_usd).map(|(without, with)| Bill { without, with });
    }

    /// Notes what becomes of the request, once that is known.
    pub fn settle(&mut self, outcome: &'static str) {
        self.outcome = outcome;
        self.journal.metrics.request(self.api, outcome);
        if self.billed_api().is_some() {
            self.journal.ledger.update(|totals| {
                totals.requests += 1;
                totals.uncompressed += u64::from(self.stats.is_none());
            });
        }
    }

    /// Notes what went wrong.
    pub fn blame(&mut self, reason: &'static str) {
        self.journal.metrics.failure(reason);
        self.reason = Some(reason);
    }

    /// Says what happened, unless that has been said of this API and reason.
    pub fn tell(&self, reason: &'static str, what: &str) {
        let api = self.api.map_or(String::new(), |api| format!(" ({})", api.name()));
        self.journal.notices.once(reason, &api, || format!("a request{api} {what}"));
    }

    /// Notes that the proxy itself answers, with this failure.
    pub fn failed(&mut self, failure: &Failure) {
        let (status, reason) = failure.kind();
        self.status = Some(status);
        self.blame(reason);
        // The client follows the 426 with a request that is compressed.
        if !matches!(failure, Failure::WebSocket) {
            self.tell(reason, &format!("got a {}: {}", status.as_u16(), failure.discreet()));
        }
    }

    /// Notes the upstream's answer. Only a request that it accepts is billed.
    pub fn answered(&mut self, status: StatusCode, took: Duration) {
        let Journal { metrics, ledger, .. } = &*self.journal;
        (self.status, self.is_relayed) = (Some(status), true);
        metrics.response(status, took);
        metrics.open_responses.inc();
        let (Some(api), Some(stats)) = (self.accepted_api(), &self.stats) else { return };
        let (bill, usd) = (self.bill.unwrap_or_default(), self.usd);
        metrics.bill(api, bill, usd);
        ledger.update(|totals| {
            totals.tokens_before += stats.tokens_before as u64;
            totals.tokens_after += stats.tokens_after as u64;
            totals.bill += bill;
            totals.usd += usd.unwrap_or_default();
            totals.unpriced += u64::from(usd.is_none());
        });
    }

    fn accepted_api(&self) -> Option<Api> {
        self.billed_api().filter(|_| self.status.is_some_and(|status| status.is_success()))
    }

    /// Takes the usage that the response reports, if it should have any.
    pub fn usage_sink(&self) -> Option<impl FnMut(Usage) + Send + use<>> {
        let (api, slot) = (self.accepted_api()?, self.usage.clone());
        Some(move |mut usage: Usage| {
            // These leave the cache out of their input count.
            if matches!(api, Api::Anthropic | Api::Converse) {
                usage.input += usage.cached + usage.written;
            }
            slot.get_or_init(|| usage);
        })
    }

    pub fn write_headers(&self, headers: &mut HeaderMap) {
        headers.insert(headers::OUTCOME, HeaderValue::from_static(self.outcome));
        if let Some(reason) = self.reason {
            headers.insert(headers::REASON, HeaderValue::from_static(reason));
        }
        if let Some(stats) = &self.stats {
            headers.insert(headers::TOKENS_BEFORE, stats.tokens_before.into());
            headers.insert(headers::TOKENS_AFTER, stats.tokens_after.into());
        }
    }

    fn log_line(&self) -> String {
        let stats = self.stats.as_ref();
        let model = stats.and_then(|stats| stats.model.as_ref());
        let line = json!({
            "id": self.id(),
            "time": humantime::format_rfc3339_millis(self.time).to_string(),
            "upstream": self.upstream,
            "api": self.api.map(Api::name),
            "model": model.map(|name| name.chars().take(MAX_MODEL_CHARS).collect::<String>()),
            "outcome": self.outcome,
            "reason": self.reason,
            "status": self.status.map(|status| status.as_u16()),
            "tokens_before": stats.map(|stats| stats.tokens_before),
            "tokens_after": stats.map(|stats| stats.tokens_after),
            "compactions": stats.map(|stats| stats.compactions),
            "bill_tokens": self.bill,
            "bill_usd": self.usd,
            "usage": self.usage.get().filter(|usage| usage.input > 0),
            "compress_ms": stats.map(|stats| stats.elapsed_ms),
            "total_ms": self.started.elapsed().as_secs_f64() * 1e3,
        });
        format!("{line}\n")
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let Journal { metrics, ledger, notices, log, .. } = &*self.journal;
        if self.outcome == "abandoned" {
            metrics.request(self.api, self.outcome);
        }
        if let Some((api, &usage)) = self.api.zip(self.usage.get()) {
            metrics.usage(api, usage);
            ledger.update(|totals| totals.usage += usage);
        }
        // The file is open for appending, so one write keeps a line whole.
        if let Some(Err(error)) =
            log.as_ref().map(|mut log| log.write_all(self.log_line().as_bytes()))
        {
            notices.once("log", "", || format!("cannot write the log: {error}"));
        }
        if self.is_relayed {
            metrics.open_responses.dec();
        }
    }
}
