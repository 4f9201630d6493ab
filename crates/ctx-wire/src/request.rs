//! A request that has been read, and the way back to JSON.

use std::ops::Range;

use ctx_core::{Role, Tool, Turn};
use ctx_providers::Lifetime;
use smallvec::SmallVec;

use crate::json::{Json, quoted};
use crate::object::is_structure;
use crate::reasoning::{self, Signed};

/// Where a turn stands in the source.
#[derive(Default)]
pub(crate) struct Layout {
    pub messages: Range<usize>,
    pub parts: SmallVec<[Range<usize>; 1]>,
    pub signed: Option<Signed>,
    pub compacts: bool,
    /// Whether the provider ignores, and does not bill, the turns ahead of it.
    pub ends_billing: bool,
    /// The share of its tokens that is reasoning.
    pub reasoning_tokens: usize,
    /// The parts that are declared to be JSON, each with the word `json` that says so.
    pub json_types: Vec<(usize, Range<usize>)>,
    /// What to cut to remove its thinking blocks.
    thinking: Vec<Range<usize>>,
}

impl Layout {
    pub fn starting_at(message: usize) -> Self {
        Self { messages: message..message, ..Self::default() }
    }

    pub fn sign(&mut self, signed: Option<Signed>) {
        self.signed = self.signed.into_iter().chain(signed).reduce(Signed::and);
    }

    /// Notes that the blocks at the ascending positions `thinking` are Claude's thinking.
    pub fn add_thinking(&mut self, blocks: &[Range<usize>], thinking: &[usize], tokens: usize) {
        self.add_removals(reasoning::removals(blocks, thinking), tokens);
    }

    /// Notes thinking that these cuts remove, or that cannot be removed.
    pub fn add_removals(&mut self, cuts: Option<Vec<Range<usize>>>, tokens: usize) {
        self.sign(Some(Signed::Bound { removable_tokens: cuts.as_ref().map(|_| tokens) }));
        self.thinking.extend(cuts.into_iter().flatten());
    }
}

/// A request as turns, with what is needed to write it back.
pub struct Request<'a> {
    /// The turns as they came.
    pub turns: Vec<Turn>,
    /// Tokens outside the message list: system text, tool schemas and the start of the reply.
    pub overhead: usize,
    /// Whether it offers tools.
    pub has_tools: bool,
    /// The tools that the model has been shown.
    pub tools: Vec<Tool<'a>>,
    /// The longest lifetime that its cache markers ask for, if it has any.
    pub cache_lifetime: Option<Lifetime>,
    /// Whether it tells Claude to drop thinking that a changed history has made stale.
    pub drops_stale_thinking: bool,
    /// The fields and types that were counted without being understood, or cannot be measured.
    pub unread: Vec<String>,
    pub(crate) bills_earlier_reasoning: bool,
    pub(crate) may_be_cleared: bool,
    pub(crate) source: &'a str,
    pub(crate) message_starts: Vec<usize>,
    pub(crate) layouts: Vec<Layout>,
}

impl Request<'_> {
    /// The signed reasoning in the turn with this origin.
    pub fn signed(&self, origin: usize) -> Option<Signed> {
        self.layouts[origin].signed
    }

    /// The origins of the turns ahead of which the model may see nothing: each compaction, or
    /// every turn if the provider has leave to clear old ones.
    pub fn horizons(&self) -> Vec<usize> {
        let hides = |&origin: &usize| self.may_be_cleared || self.layouts[origin].compacts;
        (0..self.layouts.len()).filter(hides).collect()
    }

    /// Whether a compaction opens it, so that the client has dropped turns that were sent before.
    pub fn opens_with_compaction(&self) -> bool {
        let spoken = self.turns.iter().filter(|turn| turn.role != Role::System);
        spoken.take(2).any(|turn| self.layouts[turn.origin].compacts)
    }

    /// The positions in the message list of the turn with this origin.
    pub fn messages(&self, origin: usize) -> Range<usize> {
        self.layouts[origin].messages.clone()
    }

    /// The bytes of the source that go with the messages and the thinking that these turns lack, in
    /// order. Each range holds whole items of a list.
    pub fn removed(&self, turns: &[Turn]) -> Vec<Range<usize>> {
        let (mut removed, mut next_message) = (Vec::new(), 0);
        for turn in turns {
            let layout = &self.layouts[turn.origin];
            let dropped =
                self.message_starts[next_message]..self.message_starts[layout.messages.start];
            removed.extend((!dropped.is_empty()).then_some(dropped));
            removed.extend(layout.thinking.iter().filter(|_| turn.reasoning_removed).cloned());
            next_message = layout.messages.end;
        }
        removed.sort_by_key(|span| span.start);
        removed
    }

    /// The request with these turns in place of its own. The last turn must be among them.
    pub fn write(&self, turns: &[Turn]) -> String {
        let removed = self.removed(turns).into_iter().map(|span| (span, String::new()));
        let mut splices: Vec<(Range<usize>, String)> = removed.collect();
        for turn in turns {
            let layout = &self.layouts[turn.origin];
            let originals = &self.turns[turn.origin].parts;
            let parts = turn.parts.iter().zip(originals).zip(&layout.parts).enumerate();
            for (index, ((part, _), span)) in parts.filter(|(_, ((a, b), _))| !a.text.same(&b.text))
            {
                // A result that came as JSON stays JSON if it can.
                let is_json = part.output.as_ref().is_some_and(|output| output.object)
                    || (!Json(&self.source[span.clone()]).is_string() && is_structure(&part.text));
                let json = if is_json { part.text.to_string() } else { quoted(&part.text) };
                splices.push((span.clone(), json));
                let declared = layout.json_types.binary_search_by_key(&index, |(part, _)| *part);
                if let (Ok(at), false) = (declared, is_json) {
                    splices.push((layout.json_types[at].1.clone(), "text".into()));
                }
            }
        }
        splices.sort_by_key(|(span, _)| span.start);
        spliced(self.source, splices)
    }
}

/// The source with each of these ascending spans replaced.
pub(crate) fn spliced(
    source: &str,
    splices: impl IntoIterator<Item = (Range<usize>, String)>,
) -> String {
    let mut out = String::with_capacity(source.len());
    let mut from = 0;
    for (span, json) in splices {
        out.push_str(&source[from..span.start]);
        out.push_str(&json);
        from = span.end;
    }
    out + &source[from..]
}
