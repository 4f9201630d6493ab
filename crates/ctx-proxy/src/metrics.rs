//! What `/metrics` shows. Label values come from fixed lists, never from a request.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use axum::http::StatusCode;
use ctxpress::Stats;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use crate::route::Api;
use crate::totals::Bill;
use crate::usage::Usage;

pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Counters<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Counter>;
type Sums = Family<[(&'static str, &'static str); 2], Counter<f64, AtomicU64>>;

pub(crate) struct Metrics {
    requests: Counters<2>,
    failures: Counters<1>,
    tokens_before: Counters<1>,
    tokens_after: Counters<1>,
    tokens_saved: Counters<1>,
    shadow_tokens_saved: Counters<1>,
    provider_input: Counters<1>,
    provider_cached: Counters<1>,
    provider_written: Counters<1>,
    bill_tokens: Sums,
    bill_usd: Sums,
    responses: Family<[(&'static str, u16); 1], Counter>,
    compress_seconds: Histogram,
    upstream_seconds: Histogram,
    pub open_responses: Gauge,
    pub held_bytes: Gauge,
    registry: Registry,
}

impl Metrics {
    pub fn new() -> Self {
        fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
            registry.register(name, help, metric.clone());
            metric
        }
        let mut registry = Registry::with_prefix("ctxpress");
        let mut counters = |name, help| add(&mut registry, name, help, Counters::<1>::default());
        let seconds = |least| Histogram::new(exponential_buckets(least, 2.0, 15));
        Self {
            failures: counters("failures", "Failures to compress or to relay"),
            tokens_before: counters("tokens_before", "Tokens received"),
            tokens_after: counters("tokens_after", "Tokens forwarded"),
            tokens_saved: counters("tokens_saved", "Tokens removed"),
            shadow_tokens_saved: counters("shadow_tokens_saved", "Tokens that could be removed"),
            provider_input: counters(
                "provider_input_tokens",
                "Input tokens reported, cached or not",
            ),
            provider_cached: counters("provider_cached_tokens", "Cache reads reported"),
            provider_written: counters("provider_cache_write_tokens", "Cache writes reported"),
            requests: add(&mut registry, "requests", "Requests received", Family::default()),
            bill_tokens: add(
                &mut registry,
                "estimated_bill_tokens",
                "The input bill after caching, in tokens at the input price",
                Family::default(),
            ),
            bill_usd: add(
                &mut registry,
                "estimated_bill_usd",
                "The input bill after caching, for models with a price",
                Family::default(),
            ),
            responses: add(
                &mut registry,
                "upstream_responses",
                "Upstream answers",
                Family::default(),
            ),
            compress_seconds: add(&mut registry, "compress_seconds", "Time added", seconds(0.0005)),
            upstream_seconds: add(
                &mut registry,
                "upstream_seconds",
                "Time to headers",
                seconds(0.01),
            ),
            open_responses: add(&mut registry, "open_responses", "Being relayed", Gauge::default()),
            held_bytes: add(&mut registry, "held_bytes", "Bodies in memory", Gauge::default()),
            registry,
        }
    }

    pub fn request(&self, api: Option<Api>, outcome: &'static str) {
        let api = api.map_or("other", Api::name);
        self.requests.get_or_create(&[("api", api), ("outcome", outcome)]).inc();
    }

    pub fn failure(&self, reason: &'static str) {
        self.failures.get_or_create(&[("reason", reason)]).inc();
    }

    pub fn compression(&self, api: Api, stats: &Stats, applied: bool, took: Duration) {
        self.compress_seconds.observe(took.as_secs_f64());
        if api == Api::Count {
            return;
        }
        let (before, after) = (stats.tokens_before as u64, stats.tokens_after as u64);
        let saved = if applied { &self.tokens_saved } else { &self.shadow_tokens_saved };
        increase(&self.tokens_before, api, before);
        increase(&self.tokens_after, api, if applied { after } else { before });
        increase(saved, api, before.saturating_sub(after));
    }

    pub fn response(&self, status: StatusCode, took: Duration) {
        self.responses.get_or_create(&[("status", status.as_u16())]).inc();
        self.upstream_seconds.observe(took.as_secs_f64());
    }

    pub fn bill(&self, api: Api, tokens: Bill, usd: Option<Bill>) {
        for (sums, bill) in [(&self.bill_tokens, tokens), (&self.bill_usd, usd.unwrap_or_default())]
        {
            for (side, amount) in [("without", bill.without), ("with", bill.with)] {
                sums.get_or_create(&[("api", api.name()), ("ctxpress", side)]).inc_by(amount);
            }
        }
    }

    pub fn usage(&self, api: Api, Usage { input, cached, written }: Usage) {
        increase(&self.provider_input, api, input);
        increase(&self.provider_cached, api, cached);
        increase(&self.provider_written, api, written);
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("writing to a string cannot fail");
        text
    }
}

fn increase(counters: &Counters<1>, api: Api, by: u64) {
    counters.get_or_create(&[("api", api.name())]).inc_by(by);
}
