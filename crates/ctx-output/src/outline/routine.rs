//! Long series of lines that report nothing amiss. Rows of data are never routine: the agent asked
//! for them.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::{Line, Need};
use crate::vocabulary::{PASSES, ROUTINE_LEVELS, STEPS, has};

/// A kind of line that occurs less often than this is rare.
const MIN_SERIES: usize = 6;

/// What a routine line reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    /// A test that passed.
    Test,
    /// Another check that passed, a build's step or an `INFO` record.
    Work,
}

/// Marks all but the first and the last line of each series, and returns each line's series.
pub(super) fn mark(lines: &[Line<'_>], needs: &mut [Need]) -> Vec<Option<(Routine, u64)>> {
    let is_calm = |line: &&Line<'_>| !line.signs.warning && !line.signs.failure && !line.is_opaque;
    let mut kinds: Vec<_> =
        lines.iter().map(|line| kind(Some(line).filter(is_calm)?.text)).collect();
    let mut series: FxHashMap<_, (usize, usize, usize)> = FxHashMap::default();
    for (at, kind) in kinds.iter().enumerate().filter_map(|(at, kind)| Some((at, (*kind)?))) {
        let (count, _, last) = series.entry(kind).or_insert((0, at, at));
        (*count, *last) = (*count + 1, at);
    }
    for (at, slot) in kinds.iter_mut().enumerate() {
        let Some(kind) = slot.filter(|kind| series[kind].0 >= MIN_SERIES) else {
            *slot = None;
            continue;
        };
        let (_, first, last) = series[&kind];
        if at != first && at != last {
            needs[at] = Need::Routine(kind.0);
        }
    }
    kinds
}

/// Whether most of a text's lines are plainly log records.
pub fn is_log(text: &str) -> bool {
    let is_record = |line: &&str| has_time(line) || kind(line).is_some();
    text.lines().take(64).filter(is_record).count() * 2 > text.lines().take(64).count()
}

fn has_time(line: &str) -> bool {
    let head = &line.as_bytes()[..line.len().min(40)];
    head.windows(6)
        .any(|w| w[0].is_ascii_digit() && w[1] == b':' && w[2].is_ascii_digit() && w[4] == b':')
}

/// What a line reports if it is routine, and what it has in common with the others of its series.
fn kind(line: &str) -> Option<(Routine, u64)> {
    let words = || line.split_ascii_whitespace();
    let verb = words().take(4).map(letters).find(|word| !word.is_empty())?;
    let is_row = line.contains('|') || (line.contains('\t') && !line.starts_with("ok "));
    let is_pass =
        |word: &&str| word.starts_with(['o', 'O', 'P', '✓', '✔', '√']) && has(PASSES, word);
    let is_level =
        |word: &str| word.starts_with(['I', 'D', 'T', 'i', 'd', 'l']) && has(ROUTINE_LEVELS, word);
    let passes = || words().take(2).chain(words().rev().take(3)).find(is_pass);
    let mut hasher = FxHasher::default();
    let mut routine = Routine::Work;
    if line.starts_with("=== RUN ") {
        routine = Routine::Test;
    } else if let Some(word) = passes().filter(|_| !is_row) {
        routine = if is_test(line, word) { Routine::Test } else { Routine::Work };
        routine.hash(&mut hasher);
        PASSES.len().hash(&mut hasher);
    } else if !is_row && verb.starts_with(char::is_uppercase) && has(STEPS, verb) {
        verb.hash(&mut hasher);
    } else if words().take(6).map(letters).any(is_level) {
        let is_value = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || c == '/');
        words().filter(|word| !is_value(word)).for_each(|word| word.hash(&mut hasher));
    } else {
        return None;
    }
    Some((routine, hasher.finish()))
}

/// Whether a line that passes with this word is a test runner's. `ok` alone may be any check's.
fn is_test(line: &str, word: &str) -> bool {
    // TAP calls a skipped test "ok" too.
    let is_tap = line
        .trim_ascii_start()
        .strip_prefix("ok ")
        .is_some_and(|rest| rest.starts_with(char::is_numeric));
    let is_ticked = line.trim_ascii_start().starts_with(['✓', '✔', '√']);
    let names_test = ["test", "Test", "spec"].iter().any(|name| line.contains(name));
    (names_test || is_tap || is_ticked || word == "PASSED")
        && !line.contains("# SKIP")
        && !line.contains("# TODO")
}

fn letters(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_ascii_punctuation() || c.is_ascii_digit())
}
