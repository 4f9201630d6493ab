//! One passage, and the splices that leave some of its sentences.

use std::ops::Range;

use ctx_core::{Amount, Splice, Text, marker};
use ctx_value::{Form, Unit, units};

use crate::layout::Span;
use crate::tuning::LONGEST_CHAIN;

/// What stays of a passage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    /// A flag for each of its units.
    Units(Vec<bool>),
    All,
}

impl Keep {
    pub fn has(&self, unit: usize) -> bool {
        match self {
            Self::Nothing => false,
            Self::Units(flags) => flags[unit],
            Self::All => true,
        }
    }
}

pub struct Passage {
    pub span: Span,
    pub title: String,
    /// Its text without escapes. The tokens are estimated, since only plans use them.
    pub body: Text,
    pub label_tokens: f32,
    /// Whether it must stay as it is.
    pub is_fixed: bool,
    /// Its place in the retriever's order, from 0.
    pub rank: usize,
    /// The retriever's score, from 0 for the lowest to 1 for the highest, or 0 if there is none.
    pub score: f32,
    /// The end of each escape, in `body` and in the span's body.
    escapes: Vec<(usize, usize)>,
}

impl Passage {
    pub fn new(text: &str, span: Span, tokens_per_byte: f32) -> Self {
        let read = |range: &Range<usize>| match span.is_quoted {
            true => unescape(&text[range.clone()]),
            false => (text[range.clone()].to_owned(), Vec::new()),
        };
        let (body, escapes) = read(&span.body);
        let tokens = (span.body.len() as f32 * tokens_per_byte).ceil() as usize;
        Self {
            title: span.labels.iter().map(|label| read(label).0 + "\n").collect(),
            body: Text::new(body, tokens),
            label_tokens: (span.whole.len() - span.body.len()) as f32 * tokens_per_byte,
            is_fixed: false,
            rank: usize::MAX,
            score: 0.0,
            escapes,
            span,
        }
    }

    /// Its sentences, items and rows. Most passages stay or go whole, and are never split.
    pub fn units(&self) -> &[Unit] {
        units(&self.body, Form::Prose)
    }

    pub fn text(&self, unit: usize) -> &str {
        &self.body[self.units()[unit].range.clone()]
    }

    pub fn tokens(&self, unit: usize) -> f32 {
        self.body.tokens() as f32 * (self.text(unit).len() + 1) as f32
            / self.body.len().max(1) as f32
    }

    /// A unit and those without which it would be misread.
    pub fn with_context(&self, unit: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(unit), |&at| self.units()[at].parent).take(LONGEST_CHAIN)
    }

    /// Where in the prompt each run of the chosen units stands, with its estimated tokens.
    pub fn runs(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<(Range<usize>, f32)> {
        let units = self.units();
        let positions: Vec<usize> = (0..units.len()).filter(|&unit| is_chosen(unit)).collect();
        let run = |run: &[usize]| {
            let [start, end] = [units[run[0]].range.start, units[run[run.len() - 1]].range.end];
            let tokens = run.iter().map(|&unit| self.tokens(unit)).sum();
            (self.in_prompt(start)..self.in_prompt(end), tokens)
        };
        positions.chunk_by(|unit, next| unit + 1 == *next).map(run).collect()
    }

    /// The gaps that leave only what is kept. None is made that would save less than its marker
    /// takes, or that would part a tag from its end.
    pub fn gaps(&self, keep: &Keep, recall: bool) -> Vec<Splice> {
        let ranges = match keep {
            Keep::All => Vec::new(),
            Keep::Nothing => vec![self.span.whole.clone()],
            Keep::Units(_) if self.body.contains("</") => Vec::new(),
            Keep::Units(flags) => {
                let runs = self.runs(|unit| !flags[unit]).into_iter();
                let least = 2.0 * marker::tokens(recall) as f32;
                runs.filter(|(_, tokens)| *tokens > least).map(|(range, _)| range).collect()
            }
        };
        ranges.into_iter().map(|range| Splice::gap(range, Amount::Words)).collect()
    }

    fn in_prompt(&self, at: usize) -> usize {
        let passed = self.escapes.partition_point(|&(end, _)| end <= at);
        let (end, raw_end) = self.escapes[..passed].last().copied().unwrap_or_default();
        self.span.body.start + raw_end + (at - end)
    }
}

/// The text of a JSON or Python string, and where each escape ends in it and in the string.
fn unescape(raw: &str) -> (String, Vec<(usize, usize)>) {
    let (mut text, mut escapes, mut rest) = (String::with_capacity(raw.len()), Vec::new(), raw);
    while let Some((plain, escape)) = rest.split_once('\\') {
        let mut letters = escape.chars();
        let first = letters.next().unwrap_or('\\');
        let digits = match first {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => 0,
        };
        let code = letters.as_str().get(..digits).and_then(|hex| u32::from_str_radix(hex, 16).ok());
        rest = &letters.as_str()[if code.is_some() { digits } else { 0 }..];
        text.push_str(plain);
        text.push(match (first, code) {
            // Half of a surrogate pair is no part of a word.
            (_, Some(code)) => char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER),
            ('n', _) => '\n',
            ('r' | 't' | 'b' | 'f', _) => ' ',
            _ => first,
        });
        escapes.push((text.len(), raw.len() - rest.len()));
    }
    (text + rest, escapes)
}
