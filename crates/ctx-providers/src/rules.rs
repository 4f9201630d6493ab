//! The one table of providers' rules on history: what may change, and what a change costs.

use crate::model_id::Family;

/// How a model treats a history that changed ahead of its signed reasoning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It accepts it. Reasoning only has to stay exact, and with its call.
    Free,
    /// It rejects the request or discards the reasoning. Earlier turns may change only when the
    /// user speaks, and all reasoning up to then goes for good.
    Bound,
}

/// Where a provider keeps cache entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Entries {
    /// Any unchanged prefix is a hit.
    Anywhere,
    /// Only where an earlier request ended.
    AtRequestEnds,
    /// Only where an earlier request put a marker. With no marker nothing is cached.
    AtMarkers,
}

pub(crate) struct Rules {
    pub binding: Binding,
    pub entries: Entries,
    /// The fewest tokens that are cached.
    pub minimum: usize,
    /// The price of a write with the long lifetime, as a multiple of the input price.
    pub long_write: Option<f64>,
    /// Whether cached input may cost a quarter of the full price or less.
    pub is_cheap: bool,
}

impl Rules {
    /// A model that we cannot name, such as an alias or an ARN, gets the strictest rules.
    pub fn of(family: Family, id: &str) -> Self {
        use Binding::{Bound, Free};
        use Entries::{Anywhere, AtMarkers, AtRequestEnds};
        let is_dear = |generation| generation < 3 || id.starts_with("o3-mini");
        let (binding, entries, minimum, long_write, is_cheap) = match family {
            Family::Claude(version) => {
                let binding = if version.is_some_and(|it| it <= (5, 0)) { Free } else { Bound };
                (binding, AtMarkers, claude_minimum(version, id), Some(2.0), true)
            }
            Family::Gpt { version, .. } if version < (4, 1) => (Free, Anywhere, 1024, None, false),
            Family::Gpt { version, .. } if version < (5, 6) => (Free, Anywhere, 1024, None, true),
            Family::Gpt { version, .. } if version < (6, 2) => {
                (Free, AtRequestEnds, 1024, Some(2.5), true)
            }
            Family::Gpt { .. } => (Bound, AtRequestEnds, 1024, Some(2.5), true),
            Family::Reasoning(generation) => (Free, Anywhere, 1024, None, !is_dear(generation)),
            Family::Embedding => (Free, Anywhere, 1024, None, false),
            Family::Gemini(Some((..=2, _))) => (Free, Anywhere, 2048, None, true),
            Family::Gemini(Some((3, _))) => (Free, Anywhere, 4096, None, true),
            Family::Gemini(_) => (Bound, Anywhere, 4096, None, true),
            _ => (Bound, AtRequestEnds, 0, Some(2.0), true),
        };
        Self { binding, entries, minimum, long_write, is_cheap }
    }
}

fn claude_minimum(version: Option<(u8, u8)>, id: &str) -> usize {
    let is = |line| id.contains(line);
    match version {
        Some((4, 5)) if is("haiku") => 4096,
        Some((4, 5 | 6)) if is("opus") => 4096,
        Some((4, 7)) => 2048,
        Some((5, 0)) if is("sonnet") => 1024,
        Some((5.., _)) => 512,
        _ => 1024,
    }
}
