//! A request that has been read, and the way back to JSON.

use std::ops::Range;

use ctx_core::Turn;
use smallvec::SmallVec;

use crate::json::quoted;

/// How a turn's signed reasoning limits edits to the turns ahead of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signed {
    /// It must stay with its turn: Gemini's signatures and OpenAI's reasoning items.
    Loose,
    /// Claude's thinking, which newer models bind to every earlier byte.
    Bound {
        /// What removing it saves, or `None` if it cannot be removed.
        removable_tokens: Option<usize>,
    },
}

/// Where a turn stands in the source.
#[derive(Default)]
pub(crate) struct Layout {
    pub messages: Range<usize>,
    pub parts: SmallVec<[Range<usize>; 1]>,
    pub signed: Option<Signed>,
    pub compacts: bool,
    /// What to cut to remove its thinking blocks.
    thinking: Vec<Range<usize>>,
}

impl Layout {
    pub fn starting_at(message: usize) -> Self {
        Self { messages: message..message, ..Self::default() }
    }

    pub fn sign(&mut self, signed: Option<Signed>) {
        self.signed = match (self.signed, signed) {
            (
                Some(Signed::Bound { removable_tokens: a }),
                Some(Signed::Bound { removable_tokens: b }),
            ) => Some(Signed::Bound { removable_tokens: a.zip(b).map(|(a, b)| a + b) }),
            (held @ Some(Signed::Bound { .. }), _) => held,
            (held, new) => new.or(held),
        };
    }

    /// Notes the blocks at the ascending positions `thinking`, each with one of its commas.
    pub fn add_thinking(&mut self, blocks: &[Range<usize>], thinking: &[usize], tokens: usize) {
        let last_kept = (0..blocks.len()).rfind(|index| thinking.binary_search(index).is_err());
        self.sign(Some(Signed::Bound { removable_tokens: last_kept.map(|_| tokens) }));
        let Some(last_kept) = last_kept else { return };
        self.thinking.extend(thinking.iter().map(|&index| match index < last_kept {
            true => blocks[index].start..blocks[index + 1].start,
            false => blocks[index - 1].end..blocks[index].end,
        }));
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
    /// Whether it asks the provider to cache.
    pub has_cache_markers: bool,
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

    /// The positions in the message list of the turn with this origin.
    pub fn messages(&self, origin: usize) -> Range<usize> {
        self.layouts[origin].messages.clone()
    }

    /// The request with these turns in place of its own, and without the removable thinking of
    /// turns whose origin is below `thinking_from`. The last turn must be among them.
    pub fn write(&self, turns: &[Turn], thinking_from: usize) -> String {
        let mut splices: Vec<(Range<usize>, String)> = Vec::new();
        let mut next_message = 0;
        for turn in turns {
            let layout = &self.layouts[turn.origin];
            let dropped =
                self.message_starts[next_message]..self.message_starts[layout.messages.start];
            splices.extend((!dropped.is_empty()).then(|| (dropped, String::new())));
            next_message = layout.messages.end;
            let originals = &self.turns[turn.origin].parts;
            for ((part, original), span) in turn.parts.iter().zip(originals).zip(&layout.parts) {
                if !part.text.same(&original.text) {
                    let is_object = part.output.as_ref().is_some_and(|output| output.object);
                    let json = if is_object { part.text.to_string() } else { quoted(&part.text) };
                    splices.push((span.clone(), json));
                }
            }
            if turn.origin < thinking_from {
                splices.extend(layout.thinking.iter().map(|span| (span.clone(), String::new())));
            }
        }
        splices.sort_by_key(|(span, _)| span.start);
        let mut out = String::with_capacity(self.source.len());
        let mut from = 0;
        for (span, json) in splices {
            out.push_str(&self.source[from..span.start]);
            out.push_str(&json);
            from = span.end;
        }
        out + &self.source[from..]
    }
}
