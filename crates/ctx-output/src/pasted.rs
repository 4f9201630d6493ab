//! Offers stages the same machine text whether a tool returned it or a user pasted it.

use std::ops::Range;

use ctx_core::{Edits, Role, Text, ToolOutput, View};
use memchr::memmem;

use super::{Payload, classify, json, payload};
use ctx_text::layout::{BlockKind, blocks, is_foreign};
use ctx_text::splice;

/// Fence languages that hold data. Any other holds code.
const DATA_FENCES: [&str; 11] =
    ["", "json", "jsonl", "ndjson", "log", "logs", "text", "txt", "console", "output", "html"];

/// Starts of words that ask for work on the text itself, for which it must stay as it is.
const EXACT_WORDS: &str = "edit valid invalid format reformat pretty indent minif lint syntax pars \
    regex convert transform translat rewrit modif chang updat replac renam insert append delet \
    remov sort merg correct exact verbatim copy whitespace escap encod line column position \
    character byte checksum hash signature differ colo";

/// Parts of the keys under which results hold what a command printed or a server sent.
const OUTPUT_KEYS: [&str; 6] = ["output", "stdout", "stderr", "log", "result", "html"];

/// How much of the user's own words, at each end of a message, is searched for the request.
const REQUEST_BYTES: usize = 600;

/// Machine text that a stage may rewrite.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// A whole result, or a pasted block without its fences.
    pub text: &'a str,
    /// Its kind.
    pub payload: Payload,
    /// The tool output that it is, or `None` if a user pasted it.
    pub output: Option<&'a ToolOutput>,
    /// What the user wrote around a pasted block, in lower case.
    pub request: &'a str,
}

impl Found<'_> {
    /// Whether a word of the request starts with one of these, which spaces divide.
    pub fn request_has(&self, starts: &str) -> bool {
        let opens_word = |at: usize| !self.request[..at].ends_with(char::is_alphabetic);
        starts
            .split(' ')
            .any(|start| memmem::find_iter(self.request.as_bytes(), start).any(opens_word))
    }
}

/// Offers `rewrite` each editable result and each block of data that a user pasted.
///
/// A JSON result that it leaves alone is offered again as the output that it encloses, if any.
/// File reads and the model's own replies are never offered. Nor is text that the user wants
/// edited, validated or converted.
pub fn rewrite_payloads(
    view: &View<'_>,
    mut rewrite: impl FnMut(Found<'_>) -> Option<String>,
) -> Edits {
    let system = view.turns.first().filter(|turn| turn.role == Role::System);
    let system = system.and_then(|turn| turn.parts.first()).map_or("", |part| &part.text);
    view.rewrite(|turn, part| match &part.output {
        Some(output) => {
            let (text, output) = (&part.text, Some(output));
            let found = Found { text, payload: payload(text), output, request: "" };
            rewrite(found).or_else(|| {
                let Enclosed(Some((range, inner, payload))) =
                    text.analysis(|_| find_enclosed(text))
                else {
                    return None;
                };
                let new = serde_json::to_string(&rewrite(Found {
                    text: inner,
                    payload: *payload,
                    ..found
                })?)
                .ok()?;
                Some([&text[..range.start], &new, &text[range.end..]].concat())
            })
        }
        None if turn.role == Role::User => rewrite_pasted(&part.text, system, &mut rewrite),
        None => None,
    })
}

/// The string that makes up most of a JSON result, as in `{"exit_code":1,"stdout":"…"}`.
struct Enclosed(Option<(Range<usize>, String, Payload)>);

fn find_enclosed(text: &Text) -> Enclosed {
    let has_lines = || text.matches("\\n").nth(3).is_some();
    let root = (payload(text) == Payload::Json && has_lines()).then(|| json::parse(text)).flatten();
    let (mut key, mut node) = ("", root.as_ref());
    while let Some(outer) = node.filter(|node| !node.raw.starts_with('"')) {
        let members = outer.members().iter().map(|(key, value)| (json::name(key), value));
        let mut inner = members.chain(outer.items().iter().map(|item| (key, item)));
        let dominant = inner.find(|(_, value)| value.raw.len() * 3 > text.len() * 2);
        (key, node) = (dominant.map_or("", |found| found.0), dominant.map(|found| found.1));
    }
    let key = key.to_ascii_lowercase();
    let output = node.filter(|_| OUTPUT_KEYS.iter().any(|known| key.contains(known)));
    Enclosed(output.and_then(|node| {
        let inner = node.string()?.into_owned();
        let payload = classify(&inner);
        (payload != Payload::Json).then(|| (node.span_in(text), inner, payload))
    }))
}

struct Pasted(Vec<(Range<usize>, Payload)>);

fn rewrite_pasted(
    text: &Text,
    system: &str,
    rewrite: &mut impl FnMut(Found<'_>) -> Option<String>,
) -> Option<String> {
    let Pasted(pasted) = text.analysis(|_| find_pasted(text));
    let (before, after) = (&text[..pasted.first()?.0.start], &text[pasted.last()?.0.end..]);
    let before = before
        .trim_end()
        .rsplit_once("```")
        .filter(|(_, language)| !language.contains([' ', '\n']))
        .map_or(before, |(words, _)| words);
    // A message that is only data gets its instructions from the system prompt.
    let bare = [before, after].iter().all(|words| words.is_ascii() && !words.contains(' '));
    let mut request = format!("{} {}", ends(if bare { system } else { before }), ends(after));
    for pair in pasted.windows(2) {
        request.extend([" ", &ends(&text[pair[0].0.end..pair[1].0.start])]);
    }
    let asked = Found { text: "", payload: Payload::Prose, output: None, request: &request };
    let swaps = pasted.iter().filter_map(|(range, payload)| {
        let found = Found { text: &text[range.clone()], payload: *payload, ..asked };
        Some((range.clone(), rewrite(found)?))
    });
    let swaps: Vec<_> = swaps.collect();
    // The words are English, so a request in another language might ask for anything.
    let must_stay = || asked.request_has(EXACT_WORDS) || is_foreign(&request);
    (!swaps.is_empty() && !must_stay()).then(|| splice(text, &swaps))
}

fn ends(text: &str) -> String {
    let head = text.floor_char_boundary(REQUEST_BYTES);
    let tail = text.floor_char_boundary(text.len().saturating_sub(REQUEST_BYTES)).max(head);
    [&text[..head], &text[tail..]].concat().to_ascii_lowercase()
}

fn find_pasted(text: &Text) -> Pasted {
    let whole = text.trim_ascii();
    if whole.starts_with(['{', '[', '<'])
        && whole.ends_with(['}', ']', '>'])
        && matches!(payload(text), Payload::Json | Payload::Html)
    {
        return Pasted(vec![(0..text.len(), payload(text))]);
    }
    let code = blocks(text).iter().filter(|block| block.kind == BlockKind::Code);
    let data = code.filter_map(|block| inside_fences(text, block.range.clone()));
    Pasted(data.map(|range| (range.clone(), classify(&text[range]))).collect())
}

fn inside_fences(text: &str, block: Range<usize>) -> Option<Range<usize>> {
    let body = &text[block.clone()];
    if !body.trim_start().starts_with("```") && !body.trim_start().starts_with("~~~") {
        return Some(block);
    }
    let (opening, rest) = body.split_once('\n')?;
    let (inside, closing) = rest.rsplit_once('\n')?;
    let language = opening.trim_matches(['`', '~', ' ', '\r']);
    let closed = closing.trim().len() >= 3 && closing.trim_matches(['`', '~', ' ']).is_empty();
    let start = block.start + opening.len() + 1;
    let holds_data = DATA_FENCES.iter().any(|known| known.eq_ignore_ascii_case(language));
    (closed && holds_data).then(|| start..start + inside.trim_end_matches('\r').len())
}
