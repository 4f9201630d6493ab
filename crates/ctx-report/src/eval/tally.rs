//! Adds up the scores of one compressor.

use std::collections::BTreeMap;

use serde::Serialize;

use super::bill::{self, Costs, Entries};
use super::{Billing, Breach, Score};
use crate::show::percent;

/// Lost facts quoted for each of the worst requests.
const EXAMPLES: usize = 5;

/// One compressor's results. Percentages run from 0 to 100.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// The preset or the output file.
    pub name: String,
    /// Requests scored.
    pub requests: usize,
    /// Their tokens.
    pub tokens_before: usize,
    /// The tokens of their outputs.
    pub tokens_after: usize,
    /// Tokens saved, of all tokens.
    pub saved_pct: f64,
    /// The mean of each request's saving.
    pub saved_mean_pct: f64,
    /// Critical facts, distinct within each request.
    pub facts: usize,
    /// Those that are gone.
    pub facts_lost: usize,
    /// Facts lost, of all facts.
    pub facts_lost_pct: f64,
    /// The mean loss of the requests that have facts.
    pub facts_lost_mean_pct: f64,
    /// Their median loss.
    pub facts_lost_median_pct: f64,
    /// The mean of 100 × (1 − TF-IDF cosine).
    pub soft_loss_mean: f64,
    /// Outputs that break a contract.
    pub broken: usize,
    /// How many outputs break each.
    pub breaches: BTreeMap<Breach, usize>,
    /// Requests with no output that can be read. They count as sent unchanged.
    pub failed: usize,
    /// The bill for input. Another tool's output cannot be replayed, and has one only as a log.
    pub bill: Option<Bill>,
    /// The worst requests: failed or broken ones first, then by facts lost, then by soft loss.
    pub worst: Vec<Item>,
}

/// What input costs with the provider's cache.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bill {
    /// Without compression, in tokens at the full price.
    pub before: f64,
    /// With it.
    pub after: f64,
    /// The saving: of dollars if they are known, or else of tokens. Negative if the bill rises.
    pub saved_pct: f64,
    /// `before` in US dollars, if every request's model has a price.
    pub before_usd: Option<f64>,
    /// `after` in US dollars.
    pub after_usd: Option<f64>,
    /// What `saved_pct` would be with `--add-cache-markers`, where that would cache more.
    pub saved_with_markers_pct: Option<f64>,
}

/// A request worth a look.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    /// Its position among the requests, from 1.
    pub request: usize,
    /// Its saving.
    pub saved_pct: f64,
    /// Its critical facts.
    pub facts: usize,
    /// How many are gone.
    pub facts_lost: usize,
    /// The first few of those.
    pub examples: Vec<String>,
    /// Its soft loss.
    pub soft_loss: f64,
    /// The contracts that its output breaks.
    pub breaches: Vec<Breach>,
    /// Why it has no output.
    pub failure: Option<String>,
}

impl Item {
    fn badness(&self) -> (bool, bool, usize, f64) {
        (!self.breaches.is_empty(), self.failure.is_some(), self.facts_lost, self.soft_loss)
    }
}

/// Running totals for one compressor. Add scores in the order of the requests.
#[derive(Debug)]
pub struct Tally {
    /// Means are held as sums until the end.
    totals: Summary,
    fact_losses: Vec<f64>,
    most_worst: usize,
    /// The caches of a log, without and with compression.
    log: Option<Entries>,
    bills: Option<Costs>,
    dollars: Option<Costs>,
}

impl Tally {
    /// An empty tally that remembers the `worst` worst requests.
    pub fn new(name: &str, billing: Billing, worst: usize) -> Self {
        Self {
            totals: Summary { name: name.into(), ..Summary::default() },
            fact_losses: Vec::new(),
            most_worst: worst,
            log: (billing == Billing::AsSent).then(Default::default),
            bills: Some(Costs::default()),
            dollars: Some(Costs::default()),
        }
    }

    /// Adds the next request's score.
    pub fn add(&mut self, score: Score) {
        self.bill(&score);
        let totals = &mut self.totals;
        let saved_pct = saving(score.tokens_before as f64, score.tokens_after as f64);
        totals.requests += 1;
        totals.tokens_before += score.tokens_before;
        totals.tokens_after += score.tokens_after;
        totals.saved_mean_pct += saved_pct;
        totals.facts += score.facts;
        totals.facts_lost += score.facts_lost.len();
        totals.soft_loss_mean += score.soft_loss;
        totals.broken += usize::from(!score.breaches.is_empty());
        totals.failed += usize::from(score.failure.is_some());
        score.breaches.iter().for_each(|breach| *totals.breaches.entry(*breach).or_default() += 1);
        if score.facts > 0 {
            self.fact_losses.push(percent(score.facts_lost.len() as f64, score.facts as f64));
        }
        let item = Item {
            request: totals.requests,
            saved_pct,
            facts: score.facts,
            facts_lost: score.facts_lost.len(),
            examples: score.facts_lost.into_iter().take(EXAMPLES).collect(),
            soft_loss: score.soft_loss,
            breaches: score.breaches,
            failure: score.failure,
        };
        if item.badness() > Default::default() {
            let rank = totals.worst.partition_point(|other| other.badness() >= item.badness());
            totals.worst.insert(rank, item);
            totals.worst.truncate(self.most_worst);
        }
    }

    fn bill(&mut self, score: &Score) {
        let costs = match &mut self.log {
            Some(entries) => Some(entries.send(score.sent.each_ref(), &score.tariff)),
            None => score.replayed,
        };
        let add = |sums: Option<Costs>, price: Option<f64>| Some(bill::add(sums?, costs?, price?));
        self.bills = add(self.bills, Some(1.0));
        self.dollars = add(self.dollars, score.tariff.usd_per_token);
    }

    /// The results so far.
    pub fn summary(&self) -> Summary {
        let totals = &self.totals;
        let mean = |sum: f64, count: usize| sum / count.max(1) as f64;
        let mut losses = self.fact_losses.clone();
        losses.sort_by(f64::total_cmp);
        let middle =
            &losses[losses.len().saturating_sub(1) / 2..losses.len().min(losses.len() / 2 + 1)];
        let bill = self.bills.map(|bills @ [before, after, _]| {
            let [billed_before, billed_after, marked] = self.dollars.unwrap_or(bills);
            Bill {
                before,
                after,
                saved_pct: saving(billed_before, billed_after),
                before_usd: self.dollars.map(|[before, ..]| before),
                after_usd: self.dollars.map(|[_, after, _]| after),
                saved_with_markers_pct: (marked < billed_after)
                    .then(|| saving(billed_before, marked)),
            }
        });
        let average =
            |values: &[f64]| mean(values.iter().fold(0.0, |sum, value| sum + value), values.len());
        Summary {
            saved_pct: saving(totals.tokens_before as f64, totals.tokens_after as f64),
            saved_mean_pct: mean(totals.saved_mean_pct, totals.requests),
            facts_lost_pct: percent(totals.facts_lost as f64, totals.facts as f64),
            facts_lost_mean_pct: average(&losses),
            facts_lost_median_pct: average(middle),
            soft_loss_mean: mean(totals.soft_loss_mean, totals.requests),
            bill,
            ..totals.clone()
        }
    }
}

fn saving(before: f64, after: f64) -> f64 {
    percent(before - after, before)
}
