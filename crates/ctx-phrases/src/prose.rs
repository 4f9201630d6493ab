//! Which places in a text are English prose that the author wrote in their own voice.

use std::ops::Range;

use ctx_core::Text;
use ctx_text::layout::{BlockKind, blocks};
use ctx_text::lists::List;
use ctx_text::terms::{is_english, is_foreign};

use crate::spans::Spans;
use crate::tokens::{head, next_token, previous_tokens, tail};

static NAMES_NEXT: List = List::new("names-next");
static NAMES_PREVIOUS: List = List::new("names-previous");

/// Whether these words may be reworded: they stand free in a paragraph or list item, in English,
/// and are not quoted, code, or themselves being talked about.
pub fn is_editable(text: &Text, range: &Range<usize>) -> bool {
    let (before, after) = (tail(&text[..range.start]), head(&text[range.end..]));
    stands_free(before, after)
        && !is_mentioned(before, after)
        && !text.has_marker(range.clone())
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
        .is_some_and(|word| NAMES_NEXT.holds(word))
        || NAMES_PREVIOUS.holds(next_token(after))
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
    let is_notable = |byte: &u8| {
        matches!(byte, b'"' | b'\'' | b'`' | b'[' | b'{' | b'*' | b'_' | b'$' | b'\\' | 0xc2 | 0xe2)
    };
    let mut at = block.start;
    while let Some(start) =
        text.as_bytes()[at..].iter().position(is_notable).map(|start| at + start)
    {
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
