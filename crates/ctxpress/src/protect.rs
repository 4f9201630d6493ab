//! What users pin.

use std::collections::BTreeSet;
use std::ops::Range;

use ctx_core::{Role, Turn};
use ctx_wire::Request;
use regex::Regex;
use serde::{Deserialize, Serialize};

/// What no stage may change or drop.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protection {
    /// Messages by position in the request's list, from 0.
    pub messages: Vec<usize>,
    /// Every message of these roles. `Tool` covers tool results in every format.
    pub roles: Vec<Role>,
    /// The results of the tools with these names.
    pub tools: Vec<String>,
    /// Regular expressions. Each match stays verbatim; the text around it may change.
    pub patterns: Vec<String>,
}

impl Protection {
    pub(crate) fn extend(&mut self, other: &Self) {
        self.messages.extend(&other.messages);
        self.roles.extend(&other.roles);
        self.tools.extend_from_slice(&other.tools);
        self.patterns.extend_from_slice(&other.patterns);
    }

    /// Locks the parts that this protects and the first `frozen` messages, and pins their turns.
    pub(crate) fn pin(&self, turns: &mut [Turn], request: &Request<'_>, frozen: usize) {
        for turn in turns {
            let messages = request.messages(turn.origin);
            let whole =
                messages.start < frozen || self.messages.iter().any(|at| messages.contains(at));
            turn.pinned |= whole || (turn.parts.is_empty() && self.roles.contains(&turn.role));
            for part in &mut turn.parts {
                let role = if part.output.is_some() { Role::Tool } else { turn.role };
                let call = part.output.as_ref().and_then(|output| output.call.as_ref());
                let by_tool = call.is_some_and(|call| self.tools.contains(&call.name));
                if whole || by_tool || self.roles.contains(&role) {
                    (part.locked, part.only_passages, turn.pinned) = (true, false, true);
                }
            }
        }
    }
}

/// Compiled [`Protection::patterns`].
#[derive(Default)]
pub(crate) struct Patterns(pub Vec<Regex>);

impl Patterns {
    /// Every match, ordered by its start.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.0.iter().flat_map(|pattern| pattern.find_iter(text));
        let mut spans: Vec<_> =
            matches.filter(|found| !found.is_empty()).map(|found| found.range()).collect();
        spans.sort_by_key(|span| span.start);
        spans
    }

    /// Whether all that is protected in `old` still stands in `new`.
    pub fn survive(&self, old: &str, new: &str) -> bool {
        let matches = |text| -> BTreeSet<&str> {
            self.spans(text).into_iter().map(|span| &(text as &str)[span]).collect()
        };
        self.0.is_empty() || matches(old).difference(&matches(new)).all(|lost| new.contains(lost))
    }
}
