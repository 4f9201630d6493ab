//! What the latest request sends, and how much of it the provider has cached.

use ctx_core::{Turn, total_tokens};

#[derive(Default)]
pub struct Sent {
    /// The turns, before references.
    pub turns: Vec<Turn>,
    pub tokens: usize,
    /// The origin of the newest step's first turn.
    pub newest: usize,
    /// Turns with a lower origin are as the previous request had them.
    pub unchanged_below: usize,
    /// Where earlier requests ended whose bytes still stand: the origin of the turn that followed.
    pub request_ends: Vec<usize>,
    /// How many requests have changed what an earlier one sent.
    pub compactions: usize,
    /// The origin of the first turn of the last step that did.
    pub compacted_at: usize,
    /// Whether any turn differs from how it arrived.
    pub is_edited: bool,
}

impl Sent {
    pub fn append(&mut self, step: &[Turn]) {
        self.newest = step[0].origin;
        self.unchanged_below = self.newest;
        self.request_ends.extend((!self.turns.is_empty()).then_some(self.newest));
        self.tokens += total_tokens(step);
        self.turns.extend_from_slice(step);
    }

    /// The position of the first turn with this origin or a later one.
    pub fn position(&self, origin: usize) -> usize {
        position(&self.turns, origin)
    }

    /// Sends `turns` in place of all from position `at` on.
    pub fn replace_from(&mut self, at: usize, turns: &[Turn]) {
        let old = &self.turns[at..];
        let same = old.iter().zip(turns).take_while(|(old, new)| is_same(old, new)).count();
        let (Some(old), Some(new)) = (old.get(same), turns.get(same)) else { return };
        // The marker for a gap may stand in the turn ahead of it.
        let has_gap = old.gap.turns + new.gap.turns > 0;
        let first = self.turns[(at + same).saturating_sub(usize::from(has_gap))].origin;
        if first < self.newest && self.unchanged_below == self.newest {
            self.compactions += 1;
            self.compacted_at = self.newest;
        }
        self.unchanged_below = self.unchanged_below.min(first);
        self.request_ends.truncate(self.request_ends.partition_point(|end| *end <= first));
        self.tokens = self.tokens - total_tokens(&self.turns[at..]) + total_tokens(turns);
        self.turns.truncate(at);
        self.turns.extend_from_slice(turns);
        self.is_edited = true;
    }
}

pub fn position(turns: &[Turn], origin: usize) -> usize {
    turns.partition_point(|turn| turn.origin < origin)
}

pub fn has_same_texts(a: &Turn, b: &Turn) -> bool {
    a.parts.iter().zip(&b.parts).all(|(a, b)| a.text.same(&b.text))
}

fn is_same(a: &Turn, b: &Turn) -> bool {
    (a.origin, a.gap, a.reasoning_removed) == (b.origin, b.gap, b.reasoning_removed)
        && a.record.as_deref() == b.record.as_deref()
        && has_same_texts(a, b)
}
