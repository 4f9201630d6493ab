//! A failure is more than its error line: which test, what was expected, and where it happened.

use ctx_text::layout::{indent, line_texts};
use rustc_hash::FxHashSet;

use super::Line;
use crate::Payload;
use crate::signs::finding;
use crate::vocabulary::{DETAILS, FAILURE_LABELS, LIBRARY_DIRECTORIES, has, opens_with};

/// Later failures mostly follow from the first. They keep their own line and their details.
const FAILURES_WITH_BLOCK: usize = 12;
/// The most lines that stay after an error line, and ahead of it.
const BLOCK_LINES: usize = 8;
const LEAD_LINES: usize = 3;
/// How far after an error line what was expected and received may stand.
const DETAIL_REACH: usize = 30;
/// A longer line beside an error is data.
const LONGEST_CONTEXT: usize = 300;
/// How many stay of the findings that name no error, the kinds of warning, and a trace's packages.
const FINDINGS: usize = 12;
const WARNINGS: usize = 3;
const FRAME_ORIGINS: usize = 12;

/// `KeyError: x`, `E   assert`, `a.c:3: error: y`: failures even among code.
pub(super) fn is_labelled(line: &str) -> bool {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    (first.starts_with(['E', 'F', 'T', 'e', 'f']) && has(FAILURE_LABELS, first))
        || first.ends_with("Error:")
        || first.ends_with("Exception:")
        || first.starts_with("error[")
        || (first.ends_with(':')
            && (rest.starts_with("error") || rest.starts_with("FAILED") || finding(line).is_some()))
        || (first.is_empty() && is_marked_failing(line.trim_ascii_start()))
}

/// Whether any line is plainly a failure's.
pub(super) fn has_report(text: &str) -> bool {
    line_texts(text).any(is_labelled)
}

/// How test runners and linters mark a failure in an indented report.
fn is_marked_failing(body: &str) -> bool {
    body.starts_with(['●', '✕', '✗', '✖', '×'])
        || body.starts_with("--- FAIL")
        || body.split_once(' ').is_some_and(|(first, rest)| {
            first.ends_with("Error:")
                || (first.starts_with(char::is_numeric) && rest.trim_ascii().starts_with("error "))
        })
}

/// Keeps each distinct error line with its block.
pub(super) fn blocks(
    lines: &[Line<'_>],
    parents: &[Option<usize>],
    kind: Payload,
    is_document: bool,
    keep: &mut impl FnMut(usize),
) {
    let (mut seen, mut warnings, mut origins) =
        (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
    let (mut blocks, mut findings, mut last_failure) = (0, 0, None);
    for (at, line) in lines.iter().enumerate() {
        let body = line.text.trim_ascii();
        let distance = last_failure.map(|failure| at - failure);
        let stays = if line.signs.failure {
            last_failure = Some(at);
            let is_new = seen.insert((parents[at], body));
            let reports = !is_document && (kind == Payload::Log || is_labelled(line.text));
            if is_new && reports && blocks < FAILURES_WITH_BLOCK {
                // An error's own further lines make one failure.
                blocks += usize::from(distance.is_none_or(|distance| distance > 2));
                lead(lines, at).chain(block(lines, at)).for_each(&mut *keep);
            }
            is_new
        } else if is_document {
            false
        } else if line.signs.warning {
            let words =
                body.split(' ').filter(|word| word.bytes().all(|b| b.is_ascii_alphabetic()));
            warnings.len() < WARNINGS && warnings.insert(words.take(6).collect::<String>())
        } else if let Some(origin) = distance.and_then(|_| frame_origin(body)) {
            origins.len() < FRAME_ORIGINS && origins.insert(origin)
        } else if distance.is_some_and(|distance| distance <= DETAIL_REACH) && is_detail(body) {
            body.len() <= LONGEST_CONTEXT
        } else {
            findings < FINDINGS && finding(body).inspect(|_| findings += 1).is_some()
        };
        if stays {
            keep(at);
        }
    }
}

fn is_detail(body: &str) -> bool {
    body.starts_with("> ")
        || body.starts_with("--> ")
        || opens_with(body.trim_start_matches(['-', '+', ' ']), DETAILS)
}

/// The line ahead of an error, which may be the step that failed, and those before it that are
/// indented: the frame that raised it, or a test's own message.
fn lead(lines: &[Line<'_>], error: usize) -> impl Iterator<Item = usize> {
    let belongs = move |at: &usize| {
        let text = lines[*at].text;
        let is_inner = indent(text) > indent(lines[error].text);
        (is_inner || (*at + 1 == error && !text.is_empty())) && text.len() <= LONGEST_CONTEXT
    };
    (0..error).rev().take(LEAD_LINES).take_while(belongs)
}

/// The line after an error, and those that are indented under it or quote its source or a diff.
fn block(lines: &[Line<'_>], error: usize) -> impl Iterator<Item = usize> {
    let (first, depth) = (lines[error].text, indent(lines[error].text));
    let opening = move |text: &str| text.trim_ascii_start().bytes().next().map(|b| b.max(b'9'));
    let belongs = move |at: &usize| {
        let text = lines[*at].text;
        let quotes = text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(" |");
        let is_difference = text.starts_with(['-', '+', '?']) && !text.starts_with("--");
        // The next record of a log or row of a table opens as this one does.
        let goes_on = *at == error + 1 && opening(text) != opening(first) && first.ends_with(':');
        indent(text) > depth || quotes || is_difference || goes_on
    };
    let below = (error + 1..lines.len()).take(2 * BLOCK_LINES);
    let below =
        below.filter(|at| !lines[*at].text.is_empty()).take_while(belongs).take(BLOCK_LINES);
    below.filter(move |at| {
        let text = lines[*at].text;
        let is_later_frame = *at > error + 2 && frame_origin(text.trim_ascii()).is_some();
        text.len() <= LONGEST_CONTEXT && !is_later_frame && !first.starts_with("Traceback")
    })
}

/// The package or directory of a stack frame. One frame of each shows the application's own among
/// those of its libraries.
fn frame_origin(body: &str) -> Option<&str> {
    let place = match body.strip_prefix("File \"") {
        Some(rest) => rest.split('"').next()?,
        None if matches!(body.as_bytes(), [b'#', b'0'..=b'9', ..]) => body.split_once(" in ")?.1,
        None => body.strip_prefix("at ").filter(|rest| rest.contains([':', '(']))?,
    };
    if let Some(library) = LIBRARY_DIRECTORIES.into_iter().find(|name| place.contains(name)) {
        return Some(library);
    }
    let location = place.rsplit(['(', ' ']).next()?;
    let package = || place.match_indices('.').nth(1).map_or("", |(end, _)| &place[..end]);
    Some(location.rsplit_once(['/', '\\']).map_or_else(package, |(directory, _)| directory))
}
