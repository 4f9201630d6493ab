//! What the words of one line of output report.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::vocabulary::{FAILURE_BULLETS, FAILURES, NOTICES, TALLIES, WARNINGS};

/// What a line reports.
#[derive(Clone, Copy, Default)]
pub(crate) struct Signs {
    pub failure: bool,
    pub warning: bool,
    /// That output was cut or put elsewhere, or how a command ended.
    pub notice: bool,
    /// A count of tests, findings or the like.
    pub tally: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Failure,
    Warning,
    Notice,
    Tally,
}

static MATCHER: LazyLock<(AhoCorasick, Vec<Sign>)> = LazyLock::new(|| {
    let lists = [
        (FAILURES, Sign::Failure),
        (WARNINGS, Sign::Warning),
        (NOTICES, Sign::Notice),
        (TALLIES, Sign::Tally),
    ];
    let entries = lists.iter().flat_map(|(list, sign)| list.split(',').map(|word| (word, *sign)));
    let (words, signs): (Vec<_>, _) = entries.unzip();
    let matcher = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(words);
    (matcher.expect("a few short patterns fit"), signs)
});

fn each_sign(line: &str) -> impl Iterator<Item = Sign> {
    let (matcher, signs) = &*MATCHER;
    let bytes = line.as_bytes();
    let in_word =
        |at: usize| bytes.get(at).is_some_and(|b| b.is_ascii_alphanumeric() || *b == b'_');
    let words = matcher.find_iter(line).filter_map(move |found| {
        let (start, end, sign) = (found.start(), found.end(), signs[found.pattern()]);
        let ends_a_type =
            matches!(&bytes[start..end], b"Error" | b"Exception" | b"Failure" | b"Warning");
        let opens = match sign {
            Sign::Tally => matches!(bytes[..start], [.., b'0'..=b'9', b' ']),
            _ => start == 0 || !in_word(start - 1) || ends_a_type,
        };
        (!bytes[start].is_ascii() || (opens && !in_word(end))).then_some(sign)
    });
    let body = line.trim_ascii_start();
    let has_bullet = FAILURE_BULLETS.iter().any(|bullet| body.starts_with(bullet));
    has_bullet.then_some(Sign::Failure).into_iter().chain(words)
}

pub(crate) fn signs(line: &str) -> Signs {
    let mut signs = Signs::default();
    each_sign(line).for_each(|sign| match sign {
        Sign::Failure => signs.failure = true,
        Sign::Warning => signs.warning = true,
        Sign::Notice => signs.notice = true,
        Sign::Tally => signs.tally = true,
    });
    signs
}

/// Whether a line of output reports a failure. It errs towards yes: "0 errors" counts.
pub fn is_error_line(line: &str) -> bool {
    each_sign(line).any(|sign| sign == Sign::Failure)
}

/// Splits a compiler's or a linter's finding, `src/a.c:3:9: message`, into its file, its position
/// and its message. A search result has no column, or no space after it.
pub fn finding(line: &str) -> Option<(&str, &str, &str)> {
    let (place, message) = line.split_once(' ')?;
    let place = place.strip_suffix(':')?;
    let is_position = |c: char| c.is_ascii_digit() || matches!(c, ':' | '(' | ',' | ')');
    let (file, position) = place.split_at(place.trim_end_matches(is_position).len());
    let numbers = position.split([':', '(', ',', ')']).filter(|number| !number.is_empty()).count();
    let has_level = ["error", "warning", "note"].iter().any(|level| message.starts_with(level));
    let is_finding = (numbers == 2 || numbers == 1 && has_level) && !message.starts_with(' ');
    (is_finding && position.starts_with([':', '(']) && crate::is_path(file))
        .then_some((file, position, message))
}
