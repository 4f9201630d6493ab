//! Which places in a text are English prose that the author wrote in their own voice.

use std::ops::Range;

use ctx_core::Text;
use ctx_text::layout::marks::{any_of, marks};
use ctx_text::layout::{BlockKind, blocks, is_english, is_foreign, list_marker};

use crate::is_among;
use crate::spans::Spans;

/// Words that make the words after them, or those before them, a label or an identifier.
const NAMES_NEXT: &str = "word|words|phrase|term|expression|called|named|labelled|labeled|titled|\
    spelled|says|reads|call|calling|invoke|type|click";
const NAMES_PREVIOUS: &str = "means|mean|vs|versus|function|method|field|column|flag|parameter|\
    variable|command|module|property|attribute|button";

/// The bytes on each side of a place that decide its language, or hold the words around it.
pub(crate) const REACH: usize = 120;

/// The last [`REACH`] bytes of a text. Looking no further keeps the work for each hit constant.
pub(crate) fn tail(before: &str) -> &str {
    &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..]
}

/// The first [`REACH`] bytes of a text.
pub(crate) fn head(after: &str) -> &str {
    &after[..after.floor_char_boundary(REACH)]
}

fn in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '\'' | '’')
}

/// The word or comma that comes next. Any other punctuation, and the end of a line, is `.`.
pub fn next_token(after: &str) -> &str {
    let rest = head(after).trim_start_matches(' ');
    match rest.len() - rest.trim_start_matches(in_word).len() {
        0 if rest.starts_with(',') => ",",
        0 => ".",
        length => &rest[..length],
    }
}

/// The words and commas before a place, nearest first, up to any other punctuation.
pub fn previous_tokens(before: &str) -> impl Iterator<Item = &str> {
    let mut rest = tail(before);
    std::iter::from_fn(move || {
        let trimmed = rest.trim_end_matches([' ', '-']);
        rest = trimmed.strip_suffix(',').unwrap_or_else(|| trimmed.trim_end_matches(in_word));
        (rest.len() < trimmed.len()).then(|| &trimmed[rest.len()..])
    })
}

/// Whether a sentence starts right after this text.
pub fn starts_sentence(before: &str) -> bool {
    let (above, line) = tail(before).rsplit_once('\n').unwrap_or(("", tail(before)));
    let closed =
        |text: &str| text.trim_end_matches([' ', '\r', '*']).ends_with(['.', '!', '?', ':']);
    if line.trim().is_empty() {
        return closed(above) || !above.trim_end_matches([' ', '\r']).ends_with(in_word);
    }
    closed(line) || list_marker(line) == Some(line.len())
}

/// Whether these words may be reworded: they stand free in a paragraph or list item, in English,
/// and are not quoted, code, or themselves being talked about.
pub fn is_editable(text: &Text, range: &Range<usize>) -> bool {
    let (before, after) = (tail(&text[..range.start]), head(&text[range.end..]));
    stands_free(before, after)
        && !is_mentioned(before, after)
        && !is_verbatim(text, range)
        && in_english(text, before, after)
}

/// Whether the words are not joined to others, as in a path, an address or a compound.
fn stands_free(before: &str, after: &str) -> bool {
    let before = before.strip_suffix('(').unwrap_or(before);
    let after = after.trim_start_matches([',', '.', ';', ':', '!', '?', ')']);
    before.chars().next_back().is_none_or(char::is_whitespace)
        && after.chars().next().is_none_or(char::is_whitespace)
}

fn is_mentioned(before: &str, after: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before);
    previous_tokens(before.trim_end_matches([' ', ':']))
        .next()
        .is_some_and(|word| is_among(word, NAMES_NEXT))
        || is_among(next_token(after), NAMES_PREVIOUS)
        || memchr::memchr_iter(b':', line.as_bytes()).any(|colon| {
            ["rror", "xception", "arning"].iter().any(|label| line[..colon].ends_with(label))
        })
}

struct HasCode(bool);

/// Whether the text shows code, so that any single word of its prose may be an identifier.
pub(crate) fn has_code(text: &Text) -> bool {
    let has_block = || blocks(text).iter().any(|block| block.kind == BlockKind::Code);
    text.analysis(|string| HasCode(string.contains('`') || has_block())).0
}

struct English(bool);

fn in_english(text: &Text, before: &str, after: &str) -> bool {
    // The phrase is left out, or it would vouch for itself.
    let line = [before.rsplit('\n').next(), after.split('\n').next()];
    let around = line.map(Option::unwrap_or_default).join(" ");
    is_english(&around)
        || (!is_foreign(&around) && text.analysis(|text| English(is_english(text))).0)
}

struct Verbatim(Spans);

/// Whether any of this range lies outside paragraphs and list items, or inside quotation marks,
/// inline code, emphasis, brackets, a formula or markup.
pub fn is_verbatim(text: &Text, range: &Range<usize>) -> bool {
    text.analysis(|_| Verbatim(verbatim_spans(text))).0.overlaps(range)
}

fn verbatim_spans(text: &Text) -> Spans {
    let mut spans = Vec::from_iter(tagged(text));
    let mut quote = None;
    for block in blocks(text) {
        if matches!(block.kind, BlockKind::Paragraph | BlockKind::ListItem) {
            inline_spans(text, block.range.clone(), &mut quote, &mut spans);
        } else {
            spans.push(block.range.clone());
        }
    }
    spans.extend(quote.map(|start| start..text.len()));
    Spans::new(spans)
}

/// From the first tag to the last closing tag: people wrap pasted material in tags.
fn tagged(text: &str) -> Option<Range<usize>> {
    let start = memchr::memchr(b'<', text.as_bytes())?;
    let mut tags = memchr::memrchr_iter(b'<', text.as_bytes());
    Some(start..tags.find(|&at| text[at..].starts_with("</"))?)
}

/// Adds a block's spans. A double quotation may run on into later blocks, so `quote` holds its start.
fn inline_spans(
    text: &str,
    block: Range<usize>,
    quote: &mut Option<usize>,
    spans: &mut Vec<Range<usize>>,
) {
    let text = &text[..block.end];
    let mut notable = marks(text.as_bytes(), |[byte]| any_of(byte, b"\"'`[{*_$\\\xc2\xe2"));
    let mut at = block.start;
    while let Some(start) = notable.next_from(at) {
        let Some(mark) = text[start..].chars().next() else { break };
        at = start + mark.len_utf8();
        let rest = &text[at..];
        let after_word = text[..start].ends_with(char::is_alphanumeric);
        let opens = !after_word && rest.starts_with(|next: char| !next.is_whitespace());
        let length = match mark {
            '"' | '“' | '”' | '„' | '«' | '»' => {
                at += rest.len() - rest.trim_start_matches(mark).len();
                match *quote {
                    Some(opened) if !(opens && rest.starts_with(char::is_alphabetic)) => {
                        spans.push(opened..at);
                        *quote = None;
                    }
                    // After a digit it means inches or seconds.
                    None if !text[..start].ends_with(char::is_numeric) => *quote = Some(start),
                    _ => {}
                }
                continue;
            }
            '`' | '*' | '_' if opens || mark == '`' => {
                let run = &text[start..text.len() - rest.trim_start_matches(mark).len()];
                at = start + run.len();
                through(&text[at..], &run[..run.len().min(2)])
            }
            '\'' | '‘' if opens => single_quotation(rest),
            '$' if opens && !rest.starts_with(char::is_numeric) => through(rest, "$"),
            '\\' if rest.starts_with('(') => through(rest, "\\)"),
            '[' => through(rest, "]"),
            '{' => through(rest, "}"),
            _ => continue,
        };
        at += length;
        spans.push(start..at);
    }
}

/// The length up to and including `closer`, or all of `rest` if it never comes.
fn through(rest: &str, closer: &str) -> usize {
    let mut places = memchr::memchr_iter(closer.as_bytes()[0], rest.as_bytes());
    places.find(|&at| rest[at..].starts_with(closer)).map_or(rest.len(), |at| at + closer.len())
}

fn single_quotation(rest: &str) -> usize {
    let ends = rest.match_indices(['\'', '’']).map(|(at, mark)| at + mark.len());
    ends.into_iter()
        .find(|&end| !rest[end..].starts_with(char::is_alphanumeric))
        .unwrap_or(rest.len())
}
