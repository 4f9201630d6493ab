//! Where two texts differ, in the pieces that a reader would point to. Only a stage that gives a
//! whole new text, such as a plugin, leaves that to be found.
//!
//! Sentences and lines are matched first, and words only inside the runs that differ. Matching
//! words alone would pick an "a" here and a "the" there out of sentences that were removed whole.

use std::ops::Range;
use std::sync::LazyLock;

use ctx_text::layout::sentences;
use imara_diff::{Algorithm, Diff, InternedInput};
use regex::Regex;

/// Past this many pieces a run counts as replaced whole. With Myers's own cut-offs that bounds the
/// cost by size, and not by a clock, so the result is the same on every run.
const MOST_PIECES: usize = 300_000;
/// A run that falls into more word edits than this, with little between them, reads better whole.
const MANY_EDITS: usize = 8;
const LITTLE_BETWEEN: usize = 16;

/// Bytes of the old text, and the bytes of the new text that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    if old == new {
        return Vec::new();
    }
    let whole = Hunk { old: 0..old.len(), new: 0..new.len() };
    let runs = compare(old, new, &whole, sentence_starts);
    runs.into_iter().flat_map(|run| refine(old, new, run)).collect()
}

fn refine(old: &str, new: &str, run: Hunk) -> Vec<Hunk> {
    if run.old.is_empty() || run.new.is_empty() {
        return vec![run];
    }
    let edits = compare(old, new, &run, word_starts);
    let kept = run.old.len() - edits.iter().map(|edit| edit.old.len()).sum::<usize>();
    let is_shredded = edits.len() > MANY_EDITS && kept < edits.len() * LITTLE_BETWEEN;
    // A short summary shares a word with what it replaces only by chance.
    let is_chance = edits.len() > 1 && kept * 2 < run.new.len() && kept * 8 < run.old.len();
    if is_shredded || is_chance { vec![run] } else { edits }
}

/// The differences inside `run`, with both sides cut into pieces by `starts`.
fn compare(old: &str, new: &str, run: &Hunk, starts: fn(&str) -> Vec<usize>) -> Vec<Hunk> {
    let bounds = |text: &str, range: &Range<usize>| -> Vec<usize> {
        let inner = starts(&text[range.clone()]).into_iter().map(|at| range.start + at);
        let mut bounds: Vec<_> =
            [range.start].into_iter().chain(inner).chain([range.end]).collect();
        bounds.dedup();
        bounds
    };
    let (old_bounds, new_bounds) = (bounds(old, &run.old), bounds(new, &run.new));
    if old_bounds.len() + new_bounds.len() > MOST_PIECES {
        return vec![run.clone()];
    }
    let mut input = InternedInput::default();
    input.update_before(old_bounds.windows(2).map(|pair| &old[pair[0]..pair[1]]));
    input.update_after(new_bounds.windows(2).map(|pair| &new[pair[0]..pair[1]]));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let bytes = |bounds: &[usize], pieces: Range<u32>| {
        bounds[pieces.start as usize]..bounds[pieces.end as usize]
    };
    let mut hunks: Vec<Hunk> = diff
        .hunks()
        .map(|hunk| Hunk {
            old: bytes(&old_bounds, hunk.before),
            new: bytes(&new_bounds, hunk.after),
        })
        .collect();
    // A space or a bracket that both sides happen to share does not make one edit two.
    hunks.dedup_by(|next, hunk| {
        let touches = !old[hunk.old.end..next.old.start].contains(char::is_alphanumeric);
        if touches {
            (hunk.old.end, hunk.new.end) = (next.old.end, next.new.end);
        }
        touches
    });
    hunks
}

fn sentence_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut at) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        starts.push(at);
        starts.extend(sentences(line).iter().skip(1).map(|sentence| at + sentence.start));
        at += line.len();
    }
    starts
}

fn word_starts(text: &str) -> Vec<usize> {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        // A colour code, blanks, a word of a script with spaces, or any one character.
        Regex::new(r"\x1b\[[0-?]*[@-~]|[ \t]+|[0-9A-Za-zÀ-\x{1fff}]+|(?s:.)")
            .expect("the pattern is valid")
    });
    PIECE.find_iter(text).map(|piece| piece.start()).take(MOST_PIECES + 1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edits<'a>(old: &'a str, new: &'a str) -> Vec<(&'a str, &'a str)> {
        hunks(old, new).into_iter().map(|hunk| (&old[hunk.old], &new[hunk.new])).collect()
    }

    #[test]
    fn a_swapped_phrase_is_one_edit() {
        assert_eq!(
            edits("Go at this point in time, Jo.", "Go now, Jo."),
            [("at this point in time", "now")]
        );
    }

    #[test]
    fn a_removed_sentence_goes_whole_though_it_shares_words() {
        let old = "The pump is new. The pump is loud at night. The valve is loud.";
        let new = "The pump is new. The valve is loud.";
        let [(removed, added)] = edits(old, new)[..] else { panic!("expected one edit") };
        assert_eq!((removed.trim(), added.trim()), ("The pump is loud at night.", ""));
    }

    #[test]
    fn a_colour_code_is_no_part_of_the_next_word() {
        assert_eq!(edits("a \x1b[0;32mpassed", "a passed"), [("\x1b[0;32m", "")]);
    }

    #[test]
    fn too_many_pieces_are_replaced_whole() {
        let (old, new) = ("a,b;".repeat(MOST_PIECES), "b,a;".repeat(MOST_PIECES));
        assert_eq!(hunks(&old, &new), [Hunk { old: 0..old.len(), new: 0..new.len() }]);
    }
}
