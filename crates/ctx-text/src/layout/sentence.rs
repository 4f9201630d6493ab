//! Sentence boundaries. In doubt there is none: two sentences kept together cost a few tokens,
//! whereas half a sentence can say the opposite of the whole.

use std::ops::Range;

use super::line::list_marker;
use crate::lists::List;
use crate::scan::{any_of, between, marks};

static ABBREVIATIONS: List = List::new("abbreviation");
static BEFORE_NUMBER: List = List::new("abbreviation-before-number");
static BEFORE_ORDINAL: List = List::new("article-before-ordinal");

/// How far ahead, in bytes, the end of a quotation, bracket or inline code is looked for.
const ENCLOSURE_REACH: usize = 400;

/// After this many brackets that never close, a line's others are not followed up.
const MOST_UNCLOSED: usize = 8;

/// Lines at least this long that stop in mid-sentence are taken to be hard-wrapped.
const WRAP_WIDTH: usize = 60;

/// The sentences of some prose, in order, without the white space between them. A list marker
/// belongs to the sentence after it. Nothing splits inside quotes, brackets or inline code.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    each_sentence(text, |sentence| found.push(sentence));
    found
}

/// Visits the [`sentences`] of some prose without collecting them.
pub fn each_sentence(text: &str, mut found: impl FnMut(Range<usize>)) {
    visit_sentences(text, &mut found);
}

fn visit_sentences(text: &str, found: &mut dyn FnMut(Range<usize>)) {
    // What can end a sentence or open an enclosure, or starts a character which can.
    let mut notable =
        marks(text.as_bytes(), |[byte]| any_of(byte, b".!?\n\"`(\xef") | between(byte, 0xe2, 0xe3));
    let mut unclosed = 0;
    let (mut start, mut at) = (0, list_marker(text).unwrap_or(0));
    while let Some(mark_at) = notable.next_from(at) {
        let Some(mark) = text[mark_at..].chars().next() else { break };
        at = mark_at + mark.len_utf8();
        let ends = match mark {
            '\n' => {
                unclosed = 0;
                let ends = line_ends_sentence(&text[start..mark_at], &text[at..]);
                if ends {
                    push_trimmed(found, text, start..mark_at);
                    start = at;
                    let line = text[at..].split('\n').next().unwrap_or("");
                    at += list_marker(line).unwrap_or(0);
                }
                false
            }
            '。' | '！' | '？' => {
                at = after_closers(text, at);
                true
            }
            '.' | '!' | '?' if at == text.len() => break,
            '.' | '!' | '?' => {
                at = after_closers(text, at);
                starts_sentence(&text[at..], mark)
                    && !belongs_to_word(mark, &text[start..mark_at], &text[at..])
            }
            _ => match closers(mark)
                .filter(|_| unclosed < MOST_UNCLOSED)
                .map(|c| enclosed(c, &text[at..]))
            {
                Some(Some((inner, length))) => {
                    at += length;
                    mark != '`'
                        && inner.ends_with(['.', '!', '?', '。'])
                        && starts_sentence(&text[at..], '.')
                }
                Some(None) => {
                    unclosed += 1;
                    false
                }
                None => false,
            },
        };
        if ends {
            push_trimmed(found, text, start..at);
            start = at;
        }
    }
    push_trimmed(found, text, start..text.len());
}

fn push_trimmed(found: &mut dyn FnMut(Range<usize>), text: &str, range: Range<usize>) {
    let rest = text[range.clone()].trim_start();
    if !rest.is_empty() {
        let start = range.end - rest.len();
        found(start..start + rest.trim_end().len());
    }
}

fn closers(opener: char) -> Option<&'static [char]> {
    Some(match opener {
        '"' => &['"'],
        '`' => &['`'],
        '(' => &[')'],
        '“' => &['”'],
        '„' => &['“', '”'],
        '「' => &['」'],
        '（' => &['）'],
        _ => return None,
    })
}

/// What stands before one of the closers on this line, and the length up to and including it.
fn enclosed<'a>(closers: &[char], rest: &'a str) -> Option<(&'a str, usize)> {
    let near = &rest[..rest.floor_char_boundary(ENCLOSURE_REACH)];
    let firsts = marks(near.as_bytes(), |[byte]| any_of(byte, b"\n\"`)\xe2\xe3\xef"));
    let mut found = firsts.filter_map(|at| Some((at, near[at..].chars().next()?)));
    let (end, closer) = found.find(|(_, c)| *c == '\n' || closers.contains(c))?;
    (closer != '\n').then(|| (&rest[..end], end + closer.len_utf8()))
}

#[inline]
fn after_closers(text: &str, at: usize) -> usize {
    if text[at..].starts_with(' ') {
        return at;
    }
    let closes = |c| {
        matches!(c, '.' | '!' | '?' | '"' | '\'' | ')' | '*' | '_')
            || matches!(c, '！' | '？' | '”' | '’' | '»' | '」' | '）')
    };
    text.len() - text[at..].trim_start_matches(closes).len()
}

#[inline]
fn starts_sentence(rest: &str, mark: char) -> bool {
    if let [b' ', b'A'..=b'Z', ..] = rest.as_bytes() {
        return true;
    }
    let next = rest.trim_start_matches([' ', '\t', '\u{a0}']);
    next.len() < rest.len()
        && next.starts_with(|first: char| {
            !(first.is_whitespace()
                || matches!(first, ',' | ';' | ':' | '-' | '–' | '—')
                || mark == '.' && first.is_lowercase())
        })
}

fn line_ends_sentence(before: &str, after: &str) -> bool {
    let last = before.trim_end_matches(|c: char| c != '\n' && c.is_whitespace());
    if !last.ends_with(|last: char| last.is_alphanumeric() || last == ',') {
        return true;
    }
    let line = last.rsplit('\n').next().unwrap_or(last);
    let next = after.split('\n').next().unwrap_or(after).trim();
    let wrapped = next.starts_with(char::is_lowercase) || line.len() >= WRAP_WIDTH;
    !wrapped || next.is_empty() || list_marker(next).is_some()
}

/// Whether the mark between these is part of an abbreviation, or of a name such as "Yahoo!".
fn belongs_to_word(mark: char, before: &str, after: &str) -> bool {
    if mark == '.' {
        return ends_in_abbreviation(before, after);
    }
    let last_word = || &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    after.trim_start().starts_with(char::is_lowercase)
        && last_word().starts_with(char::is_uppercase)
}

/// Whether the full stop between these belongs to the word before it.
fn ends_in_abbreviation(before: &str, after: &str) -> bool {
    let stem = before.trim_end_matches(char::is_alphanumeric);
    let word = &before[stem.len()..];
    let next = after.trim_start();
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()) {
        let opens = stem.trim_end_matches(['*', '#', ' ']).is_empty() || stem.ends_with(": ");
        let article = stem.trim_end().rsplit(' ').next().unwrap_or("");
        return word.len() <= 2 && (opens || BEFORE_ORDINAL.holds(article));
    }
    let mut letters = word.chars();
    let is_initial = letters.next().is_some() && letters.next().is_none();
    (is_initial && !stem.ends_with(['\'', '’', '°', '/']))
        || ABBREVIATIONS.holds_exactly(word)
        || (next.starts_with(char::is_numeric) && BEFORE_NUMBER.holds_exactly(word))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn boundaries_fall_at_the_bars() {
        for marked in [
            "Dr. J. R. Smith paid $3.50, e.g. in the U.S. Army.| It's true!| Is it?",
            "1. Run `a. B` first.| He said \"Stop. Now.\"| Then (see p. 3. Or not) he left.",
            "Am 3. Oktober kam z. B. Hr. Weber.| Er blieb.",
            "¿Vino el Sr. Ruiz?| ¡Sí!| Llegó ayer.",
            "今天下雨。|他说：“别去。好吗？”我没去！|明日は「晴れ。」です。",
            "A line that was\r\nwrapped.|\r\nTitle|\n2. Next one",
            "Yahoo! is a firm.| It won!| that is old",
            "**Bold.**| See example.com/a.B for more.",
        ] {
            let text = marked.replace('|', "");
            let found: Vec<_> = sentences(&text).into_iter().map(|range| &text[range]).collect();
            assert_eq!(found, marked.split('|').map(str::trim).collect::<Vec<_>>());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn sentences_cover_all_but_blanks(text in "[a-cA-C1 \n.!\"`()“”。、é-]{0,60}") {
            let mut covered = 0;
            for sentence in sentences(&text) {
                prop_assert!(text[covered..sentence.start].trim().is_empty());
                covered = sentence.end;
            }
            prop_assert!(text[covered..].trim().is_empty());
        }
    }
}
