//! A fidelity study: what a compressor saves on your requests, and what it loses.
//!
//! Read each request into an [`Original`], get a [`Score`] for each compressor, and add the scores
//! to that compressor's [`Tally`]. No model is called, so every measure is a proxy.
//!
//! ```
//! use ctx_report::eval::{Billing, Original, Tally};
//! use ctxpress::{ContextManager, Settings};
//!
//! let manager = ContextManager::new(Settings::default())?;
//! let original = Original::read(r#"["Is port 8443 open on db_primary?"]"#, &manager)?;
//! let mut tally = Tally::new("theirs", Billing::AsSent, 5);
//! tally.add(original.score_output(r#"["Is port open on db_primary?"]"#));
//! let summary = tally.summary();
//! assert_eq!((summary.facts, summary.facts_lost), (2, 1));
//! assert_eq!(summary.worst[0].examples, ["8443"]);
//! # Ok::<(), ctxpress::Error>(())
//! ```

mod bill;
mod contracts;
mod facts;
mod snapshot;
mod soft;
mod table;
mod tally;

use ctx_wire::Body;
use ctxpress::stage::Role;
use ctxpress::tokens::Model;
use ctxpress::{Compressed, ContextManager, Error};

use self::bill::{Costs, Entries, Prefixes, Tariff};
pub use self::contracts::Breach;
use self::facts::Facts;
use self::snapshot::Snapshot;
pub use self::table::table;
pub use self::tally::{Bill, Item, Summary, Tally};

/// How requests make up a bill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Billing {
    /// Each request is the last of a conversation with a cache of its own, and the requests that
    /// led up to it are billed too, up to the last `steps`. In mode off each has to be compressed.
    Replay {
        /// The most requests to bill for one conversation.
        steps: usize,
    },
    /// The requests are a log: all that was sent, in order, to one cache.
    AsSent,
}

/// A request as it came.
pub struct Original {
    source: String,
    model: Option<String>,
    request: Snapshot,
    dialogue: String,
    facts: Facts,
    prefixes: Prefixes,
    tariff: Tariff,
}

/// How one output compares with its request.
#[derive(Clone, Debug)]
pub struct Score {
    /// Tokens in.
    pub tokens_before: usize,
    /// Tokens out.
    pub tokens_after: usize,
    /// How many distinct critical facts the request has outside its system text.
    pub facts: usize,
    /// Those that are gone.
    pub facts_lost: Vec<String>,
    /// 100 × (1 − TF-IDF cosine).
    pub soft_loss: f64,
    /// The contracts that the output breaks.
    pub breaches: Vec<Breach>,
    /// Why there is no output. The request is then scored as if sent unchanged.
    pub failure: Option<String>,
    tariff: Tariff,
    /// The request and its output, for a bill that spans requests.
    sent: [Prefixes; 2],
    /// The bill of its own conversation, without and with compression.
    replayed: Option<Costs>,
}

impl Original {
    /// Reads a request in any format. The manager gives the prices, and the model if it names one.
    ///
    /// # Errors
    /// When the request cannot be read.
    pub fn read(request: &str, manager: &ContextManager) -> Result<Self, Error> {
        let body = Body::open(request)?;
        let model = manager.model().map(String::from).or_else(|| body.model().map(String::from));
        let snapshot = Snapshot::read(body, &Model::named(model.as_deref()))?;
        let dialogue = snapshot.text(|turn| turn.role != Role::System);
        Ok(Self {
            source: request.into(),
            facts: Facts::of(&dialogue),
            prefixes: Prefixes::of(&snapshot, &snapshot.turns, model.as_deref()),
            tariff: Tariff::of(manager.prices(), model.as_deref()),
            request: snapshot,
            dialogue,
            model,
        })
    }

    /// The last `most` requests of its conversation, oldest first, ending with itself.
    pub fn steps(&self, most: usize) -> impl Iterator<Item = String> {
        let body = Body::open(&self.source).expect("it has been read before");
        self.last_steps(most).iter().map(move |(_, messages)| body.first(*messages))
    }

    fn last_steps(&self, most: usize) -> &[(usize, usize)] {
        &self.request.steps[self.request.steps.len().saturating_sub(most)..]
    }

    /// Compresses the request and scores the result.
    pub fn score(&self, manager: &ContextManager, billing: Billing) -> Score {
        let (mut score, compressed) = match manager.compress(&self.source) {
            Ok(compressed) => (self.score_output(&compressed.request), Some(compressed)),
            Err(error) => (self.judge(Err(error)), None),
        };
        if let Billing::Replay { steps } = billing {
            score.replayed = Some(self.replay(manager, compressed, steps));
        }
        score
    }

    /// Scores what any tool made of the request: a whole body, or just its message list.
    pub fn score_output(&self, output: &str) -> Score {
        self.judge(self.request.read_output(output).map_err(Error::from))
    }

    fn judge(&self, output: Result<Snapshot, Error>) -> Score {
        let after = output.as_ref().unwrap_or(&self.request);
        let everything = after.text(|_| true) + after.system.as_deref().unwrap_or_default();
        Score {
            tokens_before: self.request.tokens(),
            tokens_after: after.tokens(),
            facts: self.facts.len(),
            facts_lost: self.facts.missing_from(&everything),
            soft_loss: soft::soft_loss(
                &self.dialogue,
                &after.text(|turn| turn.role != Role::System),
            ),
            breaches: contracts::breaches(&self.request, after),
            tariff: self.tariff.clone(),
            sent: [self.prefixes.clone(), Prefixes::of(after, &after.turns, self.model.as_deref())],
            replayed: None,
            failure: output.err().map(|error| error.to_string()),
        }
    }

    fn replay(&self, manager: &ContextManager, last: Option<Compressed>, most: usize) -> Costs {
        // One request more than is billed fills the caches, where the conversation has one.
        let steps = self.last_steps(most.saturating_add(1));
        let body = Body::open(&self.source).expect("it has been read before");
        let lifetime = last.as_ref().and_then(|it| it.stats.cache.lifetime);
        // Reading each output back would count all of it again, for the same figures.
        let read = |it: Compressed| {
            let prefixes = Prefixes::of(&self.request, &it.after, self.model.as_deref());
            (prefixes.marked(lifetime), it.after, it.stable_since.unwrap_or(usize::MAX))
        };
        // Between compactions each request is the start of the next, so few have to be compressed.
        let (mut later, mut sent) = (last.map(read), Vec::new());
        for &(turns, messages) in steps.iter().rev() {
            if !sent.is_empty() && later.as_ref().is_none_or(|(.., since)| turns <= *since) {
                later = manager.compress(&body.first(messages)).ok().map(read);
            }
            sent.push(later.as_ref().map_or_else(
                || self.prefixes.first(turns),
                |(all, after, _)| all.first(after.partition_point(|turn| turn.origin < turns)),
            ));
        }
        let (mut entries, mut total) = (Entries::default(), Costs::default());
        for (number, ((turns, _), sent)) in steps.iter().zip(sent.iter().rev()).enumerate() {
            let costs = entries.send([&self.prefixes.first(*turns), sent], &self.tariff);
            if number > 0 || steps.len() <= most {
                total = bill::add(total, costs, 1.0);
            }
        }
        total
    }
}
