//! Ids for runs of dropped turns. A single text's id comes from `ctx_core::marker`.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::hash::Hasher;
use std::ops::Range;

use ctx_core::Turn;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// An id's last digits are its run's length, up to this, so that few runs have to be tried.
const LENGTHS: usize = 1000;
/// The base of a rolling hash. A plain sum would confuse runs with the same turns in another order.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Ids that depend on a run's content alone, not on where it stands.
pub struct RunIds<'a> {
    turns: Cow<'a, [Turn]>,
    /// The rolling hash of the turns up to each origin.
    sums: OnceCell<Vec<u64>>,
}

impl<'a> RunIds<'a> {
    pub fn new(turns: impl Into<Cow<'a, [Turn]>>) -> Self {
        Self { turns: turns.into(), sums: OnceCell::new() }
    }

    /// The id of the turns with these origins.
    pub fn of(&self, run: Range<usize>) -> String {
        let (letter, number) = self.head(run.clone());
        format!("{letter}{number:08}{:03}", run.len() % LENGTHS)
    }

    /// The letter and the number that open a run's id.
    fn head(&self, run: Range<usize>) -> (char, u64) {
        let sums = self.sums.get_or_init(|| {
            let sums = self.turns.iter().scan(0u64, |sum, turn| {
                *sum = sum.wrapping_mul(BASE).wrapping_add(hash(turn));
                Some(*sum)
            });
            [0].into_iter().chain(sums).collect()
        });
        let ahead = sums[run.start].wrapping_mul(BASE.wrapping_pow(run.len() as u32));
        let hash = xxh3_64(&sums[run.end].wrapping_sub(ahead).to_le_bytes());
        (char::from(b'a' + (hash % 26) as u8), hash / 26 % 100_000_000)
    }

    /// The runs ahead of the origin `before` that have this id.
    pub fn find(&self, id: &str, before: usize) -> Vec<Range<usize>> {
        let Some(length) = id.get(9..).filter(|it| it.len() == 3).and_then(|it| it.parse().ok())
        else {
            return Vec::new();
        };
        let before = before.min(self.turns.len());
        let lengths = (length..=before).step_by(LENGTHS).filter(|length| *length > 0);
        let runs = lengths.flat_map(|length| (0..=before - length).map(move |at| at..at + length));
        // Spelling every run's id would take far longer.
        let number = id.get(1..9).and_then(|digits| digits.parse().ok());
        runs.filter(|run| Some(self.head(run.clone()).1) == number && self.of(run.clone()) == id)
            .collect()
    }
}

fn hash(turn: &Turn) -> u64 {
    let mut hasher = Xxh3Default::new();
    let calls = turn.calls.iter().flat_map(|call| [&*call.name, &*call.arguments]);
    for text in turn.parts.iter().map(|part| &*part.text).chain(calls) {
        hasher.write(text.as_bytes());
        hasher.write_u8(0xff);
    }
    hasher.write_u8(turn.role as u8);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use ctx_core::Role;

    use super::*;

    #[test]
    fn runs_share_an_id_only_when_their_turns_come_in_the_same_order() {
        let (call, pass, fail) = (Role::Assistant, Role::User, Role::Tool);
        let roles = [call, pass, call, fail, call, pass, call, fail];
        let turns: Vec<_> = (0..).zip(roles).map(|(at, role)| Turn::empty(at, role)).collect();
        let ids = RunIds::new(turns);
        assert_eq!(ids.find(&ids.of(0..4), usize::MAX), [0..4, 4..8]);
    }
}
