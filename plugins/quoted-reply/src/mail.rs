//! One message as paragraphs, each at its depth of quotation.

use std::ops::Range;

const SIGN_OFFS: [&str; 12] = [
    "all the best",
    "best",
    "best regards",
    "best wishes",
    "cheers",
    "kind regards",
    "many thanks",
    "regards",
    "sincerely",
    "thank you",
    "thanks",
    "warm regards",
];
/// The most lines in a signature.
const SIGNATURE_LINES: usize = 12;

pub(crate) struct Paragraph<'a> {
    /// From the start of its first line to before its last line break.
    pub(crate) bytes: Range<usize>,
    /// How many `>` open each line.
    pub(crate) depth: usize,
    /// The lines without those.
    pub(crate) lines: Vec<&'a str>,
    pub(crate) is_code: bool,
}

impl Paragraph<'_> {
    /// Its words, however a mail client wrapped them.
    pub(crate) fn words(&self) -> String {
        normalised(&self.lines)
    }

    /// Whether it is a line such as `On Monday, Support wrote:`.
    pub(crate) fn introduces_quote(&self) -> bool {
        self.lines.len() <= 2 && self.lines.last().is_some_and(|line| line.ends_with(':'))
    }

    fn opens_signature(&self) -> bool {
        opens_signature(self.lines[0]) && !self.is_code
    }
}

pub(crate) fn normalised(lines: &[&str]) -> String {
    lines.iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>().join(" ")
}

fn opens_signature(line: &str) -> bool {
    let bare = line.trim_end_matches([',', '!']);
    line == "--" || SIGN_OFFS.iter().any(|sign_off| sign_off.eq_ignore_ascii_case(bare))
}

pub(crate) fn paragraphs(text: &str) -> Vec<Paragraph<'_>> {
    let mut found: Vec<Paragraph<'_>> = Vec::new();
    let (mut start, mut continues, mut fenced) = (0, false, false);
    for raw in text.split_inclusive('\n') {
        let bytes = start..start + raw.trim_end_matches(['\r', '\n']).len();
        start += raw.len();
        let is_fence = raw.starts_with("```") || raw.starts_with("~~~");
        let is_code = fenced || is_fence;
        fenced ^= is_fence;
        let is_quoted = !is_code && raw.starts_with('>');
        let unquoted = if is_quoted { raw.trim_start_matches(['>', ' ']) } else { raw };
        let depth = raw[..raw.len() - unquoted.len()].matches('>').count();
        let line = unquoted.trim();
        match found.last_mut() {
            _ if line.is_empty() => {}
            Some(open) if continues && open.depth == depth && !opens_signature(line) => {
                open.bytes.end = bytes.end;
                open.lines.push(line);
                open.is_code |= is_code;
            }
            _ => found.push(Paragraph { bytes, depth, lines: vec![line], is_code }),
        }
        continues = !line.is_empty();
    }
    found
}

/// The sender's signature: from a sign-off or `--` to the end of the sender's own words.
pub(crate) fn signature(paragraphs: &[Paragraph<'_>]) -> Option<Range<usize>> {
    let mut end = paragraphs.iter().rposition(|paragraph| paragraph.depth == 0)? + 1;
    if end < paragraphs.len() && paragraphs[end - 1].introduces_quote() {
        end -= 1;
    }
    let (mut lines, mut start) = (0, None);
    // The first paragraph is the message, even if it only says "Thanks".
    for index in (1..end).rev().take_while(|&index| paragraphs[index].depth == 0) {
        let paragraph = &paragraphs[index];
        lines += paragraph.lines.len();
        if lines > SIGNATURE_LINES || (start.is_some() && !paragraph.opens_signature()) {
            break;
        }
        if paragraph.opens_signature() && lines > 1 {
            start = Some(index);
        }
    }
    Some(start?..end)
}
