//! What a thread has said so far, and what a new message repeats of it.

use std::collections::HashMap;
use std::ops::Range;

use ctx_plugin::Role;

use crate::mail::{Paragraph, normalised, paragraphs, signature};

pub(crate) struct Thread<'a> {
    marker: &'a str,
    removes_signatures: bool,
    /// Each earlier paragraph and line, with the least depth at which it stood.
    said: HashMap<String, usize>,
    /// The last message's own words, without its signature.
    last_message: String,
    /// The user's and the other side's last signature. A different one means a different person.
    signatures: [Option<String>; 2],
}

impl<'a> Thread<'a> {
    pub(crate) fn new(marker: &'a str, removes_signatures: bool) -> Self {
        Self {
            marker,
            removes_signatures,
            said: HashMap::new(),
            last_message: String::new(),
            signatures: [None, None],
        }
    }

    /// Takes the next message, and returns it shortened if it repeats anything.
    pub(crate) fn add(&mut self, role: Role, text: &str) -> Option<String> {
        let paragraphs = paragraphs(text);
        let signed = signature(&paragraphs);
        let body = &paragraphs[..signed.as_ref().map_or(paragraphs.len(), |signed| signed.start)];

        let mut cuts = self.repeated_quotes(&paragraphs, signed.as_ref());
        if let Some(signed) = signed.filter(|_| role != Role::System) {
            let words = Some(words_of(&paragraphs[signed.clone()]));
            let last = &mut self.signatures[usize::from(role == Role::User)];
            if self.removes_signatures && *last == words {
                cuts.push((
                    paragraphs[signed.start - 1].bytes.end..paragraphs[signed.end - 1].bytes.end,
                    "",
                ));
            }
            *last = words;
        }

        let own =
            body.iter().filter(|paragraph| paragraph.depth == 0 && !paragraph.introduces_quote());
        self.last_message = words_of(own);
        for paragraph in &paragraphs {
            let lines = paragraph.lines.iter().map(|line| normalised(&[line]));
            for words in lines.chain([paragraph.words()]) {
                let depth = self.said.entry(words).or_insert(paragraph.depth);
                *depth = paragraph.depth.min(*depth);
            }
        }

        cuts.sort_by_key(|(bytes, _)| bytes.start);
        let (mut shortened, mut copied) = (String::new(), 0);
        for (bytes, replacement) in cuts {
            shortened.extend([&text[copied..bytes.start], replacement]);
            copied = bytes.end;
        }
        (copied > 0).then(|| shortened + &text[copied..])
    }

    fn repeated_quotes(
        &self,
        paragraphs: &[Paragraph<'_>],
        signed: Option<&Range<usize>>,
    ) -> Vec<(Range<usize>, &'a str)> {
        let (mut cuts, mut end) = (Vec::new(), 0);
        for quote in paragraphs.chunk_by(|a, b| (a.depth > 0) == (b.depth > 0)) {
            end += quote.len();
            // An answer below a quote needs it, unless the quote is simply the whole last message.
            let ends_mail = end == paragraphs.len() || signed == Some(&(end..paragraphs.len()));
            if quote[0].depth == 0 || !(ends_mail || self.holds_last_message(quote)) {
                continue;
            }
            let marked: Vec<_> = quote
                .iter()
                .map(|paragraph| (self.was_said(paragraph), &paragraph.bytes))
                .collect();
            for run in marked.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0) {
                cuts.push((run[0].1.start..run[run.len() - 1].1.end, self.marker));
            }
        }
        cuts
    }

    fn holds_last_message(&self, quote: &[Paragraph<'_>]) -> bool {
        let outermost =
            quote.iter().filter(|paragraph| paragraph.depth == 1 && !paragraph.introduces_quote());
        !self.last_message.is_empty() && words_of(outermost).starts_with(&self.last_message)
    }

    /// Quoting adds a `>`. Text that recurs at the same depth may be a prompt or a Markdown quote.
    fn was_said(&self, paragraph: &Paragraph<'_>) -> bool {
        let known =
            |words: String| self.said.get(&words).is_some_and(|&depth| depth < paragraph.depth);
        known(paragraph.words()) || paragraph.lines.iter().all(|line| known(normalised(&[line])))
    }
}

fn words_of<'p>(paragraphs: impl IntoIterator<Item = &'p Paragraph<'p>>) -> String {
    paragraphs.into_iter().map(Paragraph::words).collect::<Vec<_>>().join(" ")
}
