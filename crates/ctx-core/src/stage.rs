use serde::{Deserialize, Serialize};

use crate::{Edits, Kind, PartId, View};

/// One step of the pipeline. It does no I/O, reads no clock and does not depend on hash order.
pub trait Stage: Send + Sync {
    /// Proposes edits to the conversation.
    ///
    /// # Errors
    /// An error fails the whole request.
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError>;

    /// When it runs, for a request of this kind with cache-stable mode on or off.
    fn phase(&self, _kind: Kind, _stable: bool) -> Phase {
        Phase::Rewrite
    }

    /// In cache-stable mode, the [thinned](crate::Part::thinned) parts that the user's latest words
    /// turn out to need. A `History` stage is asked each time the user speaks, and the parts come
    /// back as they were before any such stage, at the price of a rewritten cache. What each lacks
    /// is in its [pieces](crate::Text::pieces).
    fn needed(&self, _view: &View<'_>) -> Vec<PartId> {
        Vec::new()
    }

    /// Whether it may edit parts that are [open to passage cuts only](crate::Part::only_passages).
    fn cuts_passages(&self) -> bool {
        false
    }
}

/// What a stage's edits depend on, which decides when they may be made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// The edit to a turn depends only on its own [step](crate::steps) and those before it, so it
    /// is the same in every later request. The stage runs once a request. It cannot edit file reads.
    #[default]
    Rewrite,
    /// Thins what has grown old. In cache-stable mode it runs many times, on ever longer prefixes
    /// that keep its earlier edits, and these reach the output only when they repay the cache.
    History,
    /// Brings the turns within [`View::budget`], or as near as it can. It runs only when they exceed it.
    Budget,
    /// Like `Rewrite`, but the new text points to or relies on earlier text. These stages run
    /// last, so that what they point to stays. They cannot drop turns, and can replace a file read
    /// only when an identical one comes before it.
    Reference,
}

/// Why a stage could not be built or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StageError(pub String);
