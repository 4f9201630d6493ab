//! Finds the passages in a text. Whatever is not surely a passage is the prompt's own, and stays.
//!
//! Passages are the long strings of some [`data`], or elements with [`tags`]. Otherwise the text is
//! read as [`line`]s: the [`frame`] of instructions around the passages is set aside, and the rest
//! is [`split`] at the strongest separator that repeats.

mod data;
mod frame;
mod line;
mod split;
mod tags;

use std::ops::Range;

use ctx_value::trimmed;

use crate::tuning::FEWEST_PASSAGES;

/// A paragraph longer than this is a passage, even if it ends in a question.
pub const LONGEST_REQUEST: usize = 700;
/// A labelled text up to this long is one passage. A longer one may be a whole document.
const LONGEST_UNDIVIDED: usize = 1500;

/// What a text may hold beside its passages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The user's request.
    Request,
    /// Instructions, anywhere. Only passages that are marked as such count.
    System,
    /// Nothing, unless it is a short remark: it is a user's turn between others.
    Between,
    /// Nothing: it is a tool's result.
    Result,
}

/// How surely a span is a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// A lone sentence among the user's turns, which may be an instruction.
    Remark,
    /// Prose with nothing to say what it is.
    Unmarked,
    /// A label, a tag, a header or a list of results says so.
    Marked,
}

/// Where a passage stands in its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// What goes when nothing of it is needed.
    pub whole: Range<usize>,
    /// Its sentences.
    pub body: Range<usize>,
    /// Its source and title. They are part of the whole, except in data.
    pub labels: Vec<Range<usize>>,
    /// Whether it is the inside of a string literal, with backslash escapes.
    pub is_quoted: bool,
    pub certainty: Certainty,
}

impl Span {
    fn new(whole: Range<usize>, body: Range<usize>, certainty: Certainty) -> Self {
        let labels = [whole.start..body.start, body.end..whole.end];
        let labels = labels.into_iter().filter(|label| !label.is_empty()).collect();
        Self { whole, body, labels, is_quoted: false, certainty }
    }
}

#[derive(Debug, Default)]
pub struct Layout {
    pub spans: Vec<Span>,
    /// Data that is neither a passage nor part of the request, such as titles and addresses.
    data: Vec<Range<usize>>,
}

impl Layout {
    pub fn of(text: &str, place: Place) -> Self {
        let listed = data::strings(text);
        let bytes: usize = listed.data.iter().map(Range::len).sum();
        if listed.spans.len() >= FEWEST_PASSAGES || 2 * bytes > text.len() {
            return listed;
        }
        let spans = tags::elements(text, place);
        let spans = spans.unwrap_or_else(|| frame::passages(text, 0..text.len(), place, false));
        Self { spans, data: Vec::new() }
    }

    /// A text that is known to be one passage, with its label if it has one.
    pub fn single(text: &str) -> Self {
        let all = trimmed(text, 0..text.len());
        let labelled = split::labelled(text, &line::read(text, all.clone()), Certainty::Marked);
        let span = labelled.filter(|span| span.whole == all);
        let span = span.unwrap_or_else(|| Span::new(all.clone(), all, Certainty::Marked));
        Self { spans: vec![span], data: Vec::new() }
    }

    /// Splits each passage further, for a request that has too few of them to compare.
    pub fn subdivide(&mut self, text: &str) {
        let pieces = std::mem::take(&mut self.spans).into_iter().flat_map(|span| {
            let may_be_many =
                span.whole.start == span.body.start || span.body.len() > LONGEST_UNDIVIDED;
            // A source that is named after the text belongs to the last piece. A closing tag does not.
            let is_element = text[span.whole.clone()].ends_with('>');
            let range = span.body.start..if is_element { span.body.end } else { span.whole.end };
            let pieces = match may_be_many && !span.is_quoted {
                true => split::divide(text, &line::read(text, range), span.certainty),
                false => Vec::new(),
            };
            if pieces.len() > 1 { pieces } else { vec![span] }
        });
        self.spans = pieces.collect();
    }

    /// The text around the passages, as paragraphs.
    pub fn request(&self, text: &str) -> String {
        let wholes = self.spans.iter().map(|span| &span.whole);
        let mut others: Vec<_> = wholes.chain(&self.data).cloned().collect();
        others.sort_by_key(|range| range.start);
        let (mut request, mut from) = (String::new(), 0);
        for range in others.into_iter().chain(std::iter::once(text.len()..text.len())) {
            let between = text[from..range.start.max(from)].trim();
            if between.contains(char::is_alphanumeric) {
                request.extend([between, "\n\n"]);
            }
            from = from.max(range.end);
        }
        request
    }
}
