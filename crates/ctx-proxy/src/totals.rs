//! Running totals, and how they grew.

use std::ops::AddAssign;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::usage::Usage;

/// The history is thinned to between half this many points and this many.
const MAX_POINTS: usize = 400;

/// An estimated input bill, after prompt caching.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bill {
    /// For the requests as they came.
    pub without: f64,
    /// For the requests as compressed.
    pub with: f64,
}

impl Bill {
    /// The difference, which is negative until a rewrite of the cache has been repaid.
    pub fn saved(self) -> f64 {
        self.without - self.with
    }

    /// The same, as a percentage.
    pub fn percent_saved(self) -> f64 {
        if self.without > 0.0 { 100.0 * self.saved() / self.without } else { 0.0 }
    }

    /// An amount of US dollars, with enough digits for a few requests to show.
    pub fn dollars(amount: f64) -> String {
        let (sign, size) = (if amount < 0.0 { "-" } else { "" }, amount.abs());
        let digits = if size < 1.0 { 4 } else { 2 };
        format!("{sign}${size:.digits$}")
    }
}

impl AddAssign for Bill {
    fn add_assign(&mut self, other: Self) {
        self.without += other.without;
        self.with += other.with;
    }
}

/// Sums over conversation requests. Tokens and bills cover those that the upstream accepted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// Requests received. Token-count calls are left out.
    pub requests: u64,
    /// Those that were not compressed: bypassed, signed, failed or refused.
    pub uncompressed: u64,
    /// Those whose model has no price, and so are not in [`Self::usd`].
    pub unpriced: u64,
    /// Tokens as they came.
    pub tokens_before: u64,
    /// Tokens as compressed.
    pub tokens_after: u64,
    /// The bill, in tokens at the input price.
    pub bill: Bill,
    /// The bill, in US dollars.
    pub usd: Bill,
    /// What the providers reported.
    pub usage: Usage,
}

impl Totals {
    /// Tokens removed.
    pub fn tokens_saved(&self) -> u64 {
        self.tokens_before.saturating_sub(self.tokens_after)
    }

    /// Whether every request in [`Self::bill`] is in [`Self::usd`] too.
    pub fn is_priced(&self) -> bool {
        self.unpriced == 0 && self.usd.without > 0.0
    }
}

/// A handle on a proxy's totals, which outlives the proxy.
#[derive(Clone)]
pub struct Ledger(Arc<Mutex<History>>);

struct History {
    started: Instant,
    totals: Totals,
    /// The totals as each period that saw a change left them, with the time of that change.
    points: Vec<(Duration, Totals)>,
    period: Duration,
}

impl Ledger {
    pub(crate) fn new() -> Self {
        let (started, period) = (Instant::now(), Duration::from_millis(10));
        let history = History { started, totals: Totals::default(), points: Vec::new(), period };
        Self(Arc::new(Mutex::new(history)))
    }

    /// The totals so far.
    pub fn totals(&self) -> Totals {
        self.history().totals
    }

    pub(crate) fn update(&self, change: impl FnOnce(&mut Totals)) {
        let mut history = self.history();
        change(&mut history.totals);
        let now = history.started.elapsed();
        history.mark(now);
    }

    /// The totals over time, from the start until now.
    pub(crate) fn timeline(&self) -> Vec<(Duration, Totals)> {
        let history = self.history();
        let (first, last) = (Default::default(), (history.started.elapsed(), history.totals));
        [&[first], &history.points[..], &[last]].concat()
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl History {
    fn mark(&mut self, now: Duration) {
        let slot = |at: Duration, period: Duration| at.as_millis() / period.as_millis();
        self.points.pop_if(|(at, _)| slot(*at, self.period) == slot(now, self.period));
        self.points.push((now, self.totals));
        while self.points.len() > MAX_POINTS {
            self.period *= 2;
            self.points.reverse();
            self.points.dedup_by_key(|(at, _)| slot(*at, self.period));
            self.points.reverse();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_history_is_thinned_evenly() {
        let ledger = Ledger::new();
        let mut history = ledger.history();
        for second in 1..=50_000 {
            history.totals.requests = second;
            history.mark(Duration::from_secs(second));
        }
        let points = &history.points;
        assert!((MAX_POINTS / 2..=MAX_POINTS).contains(&points.len()));
        assert!(points.iter().all(|(at, totals)| at.as_secs() == totals.requests));
        assert!(points[0].1.requests < 500 && points[points.len() - 1].1.requests == 50_000);
    }
}
