//! Offers stages the same machine text whether a tool returned it or a user pasted it.

use std::ops::Range;

use ctx_core::{Edits, Role, Splice, Text, ToolOutput, View};
use memchr::memmem;

use crate::json::{self, Node, Shape};
use crate::{Payload, classify, payload};
use ctx_text::layout::{BlockKind, blocks, is_foreign};

/// Fence languages that hold data. Any other holds code.
const DATA_FENCES: [&str; 11] =
    ["", "json", "jsonl", "ndjson", "log", "logs", "text", "txt", "console", "output", "html"];

/// Starts of words that ask for work on the text itself, for which it must stay as it is.
const EXACT_WORDS: &str = "edit valid invalid format reformat pretty indent minif lint syntax pars \
    regex convert transform translat rewrit modif chang updat replac renam insert append delet \
    remov sort merg correct exact verbatim copy whitespace escap encod line column position \
    character byte checksum hash signature differ colo";

/// Parts of the keys under which results hold what a command printed or a server sent.
const OUTPUT_KEYS: [&str; 5] = ["output", "stdout", "stderr", "log", "result"];

/// A shorter string in a JSON result has too little to give.
const MIN_ENCLOSED_BYTES: usize = 160;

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
    /// Where the markers of earlier cuts are in it.
    pub markers: &'a [Range<usize>],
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

/// Offers `edit` each editable result and each block of data that a user pasted.
///
/// A JSON result that it leaves alone is offered again as the output and pages that it encloses.
/// File reads and the model's own replies are never offered. Nor is text that the user wants
/// edited, validated or converted.
pub fn splice_payloads(view: &View<'_>, mut edit: impl FnMut(Found<'_>) -> Vec<Splice>) -> Edits {
    let system = view.turns.first().filter(|turn| turn.role == Role::System);
    let system = system.and_then(|turn| turn.parts.first()).map_or("", |part| &part.text);
    view.splice(|turn, part| match &part.output {
        Some(output) => {
            let (text, output) = (&part.text, Some(output));
            let markers: Vec<_> = text.gaps().map(|(range, _)| range).collect();
            let found =
                Found { text, payload: payload(text), output, request: "", markers: &markers };
            let mut splices = edit(found);
            let enclosed = if splices.is_empty() { enclosed(text) } else { &[] };
            for Enclosed { span, inner, payload } in enclosed {
                let edits = edit(Found { text: inner, payload: *payload, markers: &[], ..found });
                let edits = json::within_string(&text[span.clone()], inner, edits);
                splices.extend(edits.map(|splice| splice.shifted(span.start)));
            }
            splices
        }
        None if turn.role == Role::User => {
            edit_pasted(&part.text, system, &mut edit).unwrap_or_default()
        }
        None => Vec::new(),
    })
}

/// Like [`splice_payloads`], for a function that loses nothing and returns the whole new text.
pub fn rewrite_payloads(
    view: &View<'_>,
    mut rewrite: impl FnMut(Found<'_>) -> Option<String>,
) -> Edits {
    let whole = |found: Found<'_>| {
        Vec::from_iter(rewrite(found).map(|new| Splice::text(0..found.text.len(), new)))
    };
    let edits = splice_payloads(view, whole).splice.into_iter();
    edits.map(|(id, splices)| (id, applied(&view.part(id).text, splices))).collect()
}

/// A text after splices that lose nothing.
pub fn applied(text: &str, splices: Vec<Splice>) -> String {
    let new = Text::new(text.to_owned(), 0).spliced(splices, false, |_| 0);
    new.as_deref().unwrap_or(text).to_owned()
}

/// A string of a JSON result that holds a page, or output as in `{"exit_code":1,"stdout":"…"}`.
struct Enclosed {
    span: Range<usize>,
    inner: String,
    payload: Payload,
}

fn enclosed(text: &Text) -> &[Enclosed] {
    text.analysis(|_| {
        let mut found = Vec::new();
        let may_enclose =
            || text.matches("\\n").nth(3).is_some() || text.contains("</") || text.contains("<\\/");
        let root = (payload(text) == Payload::Json && may_enclose()).then(|| json::parse(text));
        root.flatten().inspect(|root| find_enclosed(text, "", root, &mut found));
        found
    })
    .as_slice()
}

fn find_enclosed(text: &Text, key: &str, node: &Node<'_>, found: &mut Vec<Enclosed>) {
    match &node.shape {
        _ if node.raw.len() < MIN_ENCLOSED_BYTES => {}
        Shape::Array(items) => items.iter().for_each(|item| find_enclosed(text, key, item, found)),
        Shape::Object(members) if json::names_file(members) => {}
        Shape::Object(members) => {
            members.iter().for_each(|(key, value)| find_enclosed(text, key, value, found));
        }
        Shape::Scalar => {
            let (span, key) = (node.span_in(text), key.to_ascii_lowercase());
            let is_output = OUTPUT_KEYS.iter().any(|known| key.contains(known));
            let is_open = (is_output || node.raw.contains('<')) && !text.has_marker(span.clone());
            let Some(inner) = is_open.then(|| node.string()).flatten() else { return };
            let payload = classify(&inner);
            if payload == Payload::Html || (is_output && payload != Payload::Json) {
                found.push(Enclosed { span, inner: inner.into_owned(), payload });
            }
        }
    }
}

struct Pasted(Vec<(Range<usize>, Payload)>);

fn edit_pasted(
    text: &Text,
    system: &str,
    edit: &mut impl FnMut(Found<'_>) -> Vec<Splice>,
) -> Option<Vec<Splice>> {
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
    let asked =
        Found { text: "", payload: Payload::Prose, output: None, request: &request, markers: &[] };
    let swaps = pasted.iter().filter(|(range, _)| !text.has_marker(range.clone()));
    let swaps = swaps.flat_map(|(range, payload)| {
        let found = Found { text: &text[range.clone()], payload: *payload, ..asked };
        edit(found).into_iter().map(|splice| splice.shifted(range.start))
    });
    let swaps: Vec<_> = swaps.collect();
    // The words are English, so a request in another language might ask for anything.
    let must_stay = || asked.request_has(EXACT_WORDS) || is_foreign(&request);
    (!swaps.is_empty() && !must_stay()).then_some(swaps)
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
