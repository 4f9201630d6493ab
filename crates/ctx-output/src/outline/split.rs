//! Splits output into the entries that stay or go whole.

use std::ops::Range;

use ctx_text::layout::{lines, sentences};

use crate::Payload;

/// A longer line is split, or it could only stay or go whole.
const LONGEST_LINE: usize = 1200;
const LONGEST_PIECE: usize = 400;

/// Each entry's range, and whether it is a hunk or a later piece of a line.
pub(super) fn entries(text: &str, kind: Payload) -> Vec<(Range<usize>, bool)> {
    let mut entries: Vec<(Range<usize>, bool)> = Vec::new();
    let mut in_hunk = false;
    for range in lines(text) {
        let line = &text[range.clone()];
        let opens_file =
            || line.starts_with("--- ") && text[range.end..].trim_ascii_start().starts_with("+++ ");
        in_hunk = in_hunk
            && (line.is_empty() || line.starts_with([' ', '+', '-', '\\']))
            && !opens_file();
        match entries.last_mut() {
            // Half a hunk would not apply, and would misstate the change.
            Some((hunk, _)) if in_hunk => {
                hunk.end = if line.is_empty() { hunk.end } else { range.end }
            }
            _ if kind == Payload::Diff && line.starts_with("@@ -") => {
                in_hunk = true;
                entries.push((range, true));
            }
            _ if line.len() > LONGEST_LINE => {
                entries.extend(pieces(text, range).into_iter().zip(0..).map(|(p, n)| (p, n > 0)));
            }
            _ => entries.push((range, false)),
        }
    }
    entries
}

/// Whether a line of a diff says which file or commit the next hunks change, or how.
pub(super) fn is_file_header(line: &str) -> bool {
    let starts = ["diff ", "--- ", "+++ ", "new file", "deleted file", "rename ", "commit "];
    starts.iter().any(|start| line.starts_with(start))
}

/// Splits a long run of text at its sentences, and those still too long at a space or a comma.
/// No piece ends inside an escape of a JSON string.
pub fn pieces(text: &str, run: Range<usize>) -> Vec<Range<usize>> {
    let mut pieces = Vec::new();
    for sentence in sentences(&text[run.clone()]) {
        let (mut start, end) = (run.start + sentence.start, run.start + sentence.end);
        while start < end {
            let piece = &text[start..start + piece_length(&text[start..end])];
            let from = start + piece.len() - piece.trim_start().len();
            pieces.extend(Some(from..from + piece.trim().len()).filter(|piece| !piece.is_empty()));
            start += piece.len();
        }
    }
    pieces
}

fn piece_length(text: &str) -> usize {
    if text.len() <= LONGEST_PIECE {
        return text.len();
    }
    let head = &text[..text.floor_char_boundary(LONGEST_PIECE)];
    let after = |mark: &str| head.rfind(mark).map(|at| at + mark.len());
    let length = ["\\n", "},", ", ", " ", ","].into_iter().find_map(after).unwrap_or(head.len());
    // An escape and the two halves of a surrogate pair must stay together.
    let splits_escape = |&at: &usize| {
        let bytes = &text.as_bytes()[at.saturating_sub(6)..at];
        bytes.contains(&b'\\') && !bytes.ends_with(b"\\n") || bytes.ends_with(b"\\\\n")
    };
    let safe = |at: &usize| text.is_char_boundary(*at) && !splits_escape(at);
    (length..text.len()).find(safe).unwrap_or(text.len())
}
