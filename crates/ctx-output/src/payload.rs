//! What kind of text a tool returned.

use ctx_core::Text;
use memchr::memmem;

use crate::gutter::{has_gutter, numbered};
use crate::signs::finding;
use ctx_text::layout;

/// A kind of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload {
    /// It opens and closes like JSON or JSON Lines. It may still fail to parse.
    Json,
    /// A whole web page.
    Html,
    /// It holds a unified diff.
    Diff,
    /// Paths, alone or ahead of the lines that a search found.
    Listing,
    /// Source code, or any file with numbered lines.
    Code,
    /// Sentences.
    Prose,
    /// Any other lines: logs, build and test output, rows.
    Log,
}

/// How many lines decide. They are spread over the text.
const SAMPLE: usize = 48;

const PARAGRAPH_BYTES: usize = 240;

/// The kind of a text, worked out once.
pub fn payload(text: &Text) -> Payload {
    *text.analysis(classify)
}

/// The kind of a string.
pub fn classify(text: &str) -> Payload {
    let text = text.trim_start_matches('\u{feff}').trim_ascii_end();
    if looks_like_json(text.trim_ascii_start()) {
        return Payload::Json;
    }
    if looks_like_page(text.trim_ascii_start()) {
        return Payload::Html;
    }
    if memmem::find(text.as_bytes(), b"\n@@ -").is_some() || text.starts_with("@@ -") {
        return Payload::Diff;
    }
    if is_numbered(text) {
        return Payload::Code;
    }
    let (mut lines, mut paths, mut code, mut bytes, mut prose) = (0, 0, 0, 0, 0);
    let stride = memchr::memchr_iter(b'\n', text.as_bytes()).count() / SAMPLE + 1;
    let filled = layout::line_texts(text).filter(|line| !line.trim_ascii().is_empty());
    for (at, line) in filled.enumerate() {
        // A few paragraphs can outweigh all the short lines around them, so none is skipped.
        if line.len() > PARAGRAPH_BYTES || at % stride == 0 {
            let weight =
                if line.len() > PARAGRAPH_BYTES { line.len() } else { line.len() * stride };
            bytes += weight;
            prose += if is_prose_line(line) { weight } else { 0 };
        }
        if at % stride != 0 {
            continue;
        }
        lines += 1;
        let is_grouped = line.ends_with('}') && line.contains(',') && !line.contains([' ', '"']);
        if is_grouped || is_listed(line) {
            paths += 1;
        } else if is_code_line(line) || is_numbered_match(line) {
            code += 1;
        }
    }
    match () {
        () if paths * 3 > lines * 2 => Payload::Listing,
        () if code * 5 > lines * 2 => Payload::Code,
        () if prose * 2 >= bytes => Payload::Prose,
        () => Payload::Log,
    }
}

/// Whether a text is a file's numbered lines. A linter's `12:5` is no gutter, nor is a column of ids.
pub(crate) fn is_numbered(text: &str) -> bool {
    let is_data = |line: crate::Numbered<'_>| match line.separator.trim_matches(' ') {
        ":" => line.text.starts_with(|c: char| c.is_ascii_digit()),
        divider => line.text.trim_ascii_start().matches(divider).nth(1).is_some(),
    };
    has_gutter(text) && !text.lines().take(60).filter_map(numbered).all(is_data)
}

/// Whether a line is a path, alone or ahead of a match or its context. A test's id and a finding are neither.
fn is_listed(line: &str) -> bool {
    let (path, rest) = without_drive(line).split_once(':').unwrap_or((without_drive(line), ""));
    let is_context = || {
        let first_word = line.split([' ', '\t']).next().unwrap_or(line);
        let numbered =
            first_word.match_indices('-').find(|(at, _)| is_numbered_match(&line[at + 1..]));
        numbered.is_some_and(|(at, _)| line[..at].contains('.') && is_path(&line[..at]))
    };
    (is_path(path) && !rest.starts_with(':') && finding(line).is_none()) || is_context()
}

/// `12:text` or `12-text`, as a search of one file prints them.
fn is_numbered_match(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < line.len()
        && rest.strip_prefix([':', '-']).is_some_and(|text| !text.starts_with(char::is_numeric))
}

fn without_drive(path: &str) -> &str {
    match path.as_bytes() {
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..] => &path[2..],
        _ => path,
    }
}

fn looks_like_json(text: &str) -> bool {
    let second = text.get(1..).and_then(|rest| rest.trim_ascii_start().bytes().next());
    match (text.bytes().next(), second, text.bytes().next_back()) {
        (Some(b'{'), Some(b'"' | b'}'), Some(b'}')) => true,
        (Some(b'['), Some(second), Some(b']')) => b"{[]\"-0123456789tfn".contains(&second),
        _ => false,
    }
}

fn looks_like_page(text: &str) -> bool {
    let head = &text.as_bytes()[..text.len().min(1024)];
    let has = |tag: &[u8]| head.windows(tag.len()).any(|window| window.eq_ignore_ascii_case(tag));
    text.starts_with('<') && (has(b"<!doctype html") || has(b"<html") || has(b"<body"))
}

/// Whether a word looks like the path of a file or a directory.
pub fn is_path(word: &str) -> bool {
    let word = without_drive(word.trim_ascii_end());
    let has_extension = || {
        word.rsplit_once('.').is_some_and(|(_, extension)| {
            extension.len() <= 10
                && extension.starts_with(|c: char| c.is_ascii_alphabetic())
                && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        })
    };
    word.len() <= 1024
        && !word.bytes().any(
            |byte| matches!(byte, 0..=b' ' | b'"' | b'\'' | b'*' | b',' | b':'..=b'>' | b'{'..=b'}'),
        )
        && (word.contains(['/', '\\']) || has_extension())
        && word.contains(char::is_alphabetic)
}

/// Whether a line looks like source code.
pub fn is_code_line(line: &str) -> bool {
    let code = line.trim_ascii();
    let first = code.split([' ', '(']).next().unwrap_or_default();
    let indented = line.starts_with([' ', '\t']);
    let keyword = matches!(
        first,
        "def"
            | "class"
            | "import"
            | "return"
            | "fn"
            | "pub"
            | "let"
            | "const"
            | "var"
            | "func"
            | "function"
            | "public"
            | "private"
            | "#include"
            | "#define"
            | "elif"
            | "else:"
            | "try:"
            | "except"
            | "raise"
            | "//"
            | "/*"
            | "\"\"\""
    );
    let opens_block = matches!(first, "if" | "for" | "while" | "with") && code.ends_with(':');
    let assigns = code[first.len()..].starts_with(" = ");
    let calls = first != "at" && code[first.len()..].starts_with('(') && code.ends_with(')');
    keyword
        || opens_block
        || assigns
        || calls
        || code.ends_with([';', '{', '(', '['])
        || code.starts_with(['}', ')'])
        || (first == "from" && code.contains(" import "))
        || (indented && code.ends_with(','))
}

/// Whether a line is mostly words, as a sentence is.
pub fn is_prose_line(line: &str) -> bool {
    let line = line.trim_ascii();
    let head = &line.as_bytes()[..line.len().min(240)];
    // Sums of bytes, which the compiler vectorises. `head` is too short to overflow them.
    let (mut wordy, mut spaces, mut wide) = (0u8, 0u8, 0u8);
    for &byte in head {
        let letter = (byte | 0x20).wrapping_sub(b'a') < 26;
        wordy +=
            u8::from(letter | (byte >= 0x80) | (byte == b' ') | (byte == b',') | (byte == b'\''));
        spaces += u8::from(byte == b' ');
        wide += u8::from(byte.wrapping_sub(0xe3) < 11);
    }
    let (wordy, words) = (usize::from(wordy), spaces + wide / 2);
    let stops = line.ends_with(['.', '!', '?', ':', '。', '！', '？']) && !line.ends_with("..");
    wordy * 100 >= head.len() * 86 && words >= if stops { 3 } else { 8 }
}
