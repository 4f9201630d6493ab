//! Pointers name a passage by its own words, and by enough of them to fit no other.

use std::ops::Range;

use crate::record::Record;
use crate::unit::Unit;

/// The fewest bytes quoted from the start and from the end of a passage.
const OPENING: usize = 12;
const ENDING: usize = 8;

/// The most bytes quoted from a code block.
const LONGEST_CODE: usize = 160;

/// The list marker that goes inside the pointer for this run. Left outside, it would make several
/// items read as one.
pub fn marker<'u>(record: &Record<'_>, source: usize, run: &'u [Unit<'_>]) -> &'u str {
    let has_items = run[1..].iter().any(|unit| !unit.marker().is_empty());
    let is_same = record.units(source..source + 1).all(|unit| unit.marker() == run[0].marker());
    if has_items && is_same { run[0].marker() } else { "" }
}

/// What a pointer calls these entries of the record, if they can be named without doubt.
pub fn name(record: &mut Record<'_>, source: Range<usize>, marker: &str) -> Option<String> {
    let shared = record.shared_opening(source.start);
    let mut units = record.units(source.clone());
    let first = units.next()?;
    if first.is_code {
        return name_code(first.text, shared, record.is_latest_code(first.text));
    }
    let opening = &first.text[..break_after(first.text, OPENING.max(shared + 1))];
    let Some(last) = units.next_back() else {
        return Some(format!("above: {opening}…"));
    };
    let ending = &last.text[break_before(last.text, ENDING)..];
    // A reader stops at the first place where the ending stands.
    let is_first = |ending: &&str| {
        record.units(source.clone()).map(|unit| unit.text.matches(ending).count()).sum::<usize>()
            == 1
    };
    let longer = &last.text[break_before(last.text, 4 * ENDING)..];
    let ending = [ending, longer, last.text].into_iter().find(is_first)?;
    Some(format!("above: {marker}{opening} … {ending}"))
}

fn name_code(code: &str, shared: usize, is_latest: bool) -> Option<String> {
    let is_fenced = code.trim_start().starts_with(['`', '~']);
    // Without fences, a reader may not take the same lines for the previous block.
    if is_latest && is_fenced {
        return Some("the previous code block".into());
    }
    let body = if is_fenced { code.find('\n')? + 1 } else { 0 };
    let end = break_after(code, (body + 2 * OPENING).max(shared + 1));
    let opening = code[body..end].split_whitespace().collect::<Vec<_>>().join(" ");
    (end - body <= LONGEST_CODE && end < code.len()).then(|| format!("the code above: {opening}…"))
}

/// Whether a quotation may stop or start at this character. Chinese and Japanese have no spaces.
fn is_break(c: char) -> bool {
    c.is_whitespace() || ('\u{3000}'..='\u{9fff}').contains(&c)
}

/// The first break at least `least` bytes into the text, or its end.
fn break_after(text: &str, least: usize) -> usize {
    let from = text.ceil_char_boundary(least);
    text[from..].find(is_break).map_or(text.len(), |at| from + at)
}

/// The start of the last word that lies at least `least` bytes before the text's end.
fn break_before(text: &str, least: usize) -> usize {
    let head = &text[..text.floor_char_boundary(text.len().saturating_sub(least))];
    text.len() - text[head.rfind(is_break).unwrap_or(0)..].trim_start().len()
}
