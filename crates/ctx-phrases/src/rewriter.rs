//! Collects the swaps for one text, and keeps only those that pay.

use std::cell::OnceCell;
use std::ops::Range;

use ctx_core::{Role, Splice, Text, View};

use crate::builtin::Choice;
use crate::pasted::pasted_from;
use crate::prose::{has_code, is_editable};
use crate::spans::Spans;
use crate::subject::Authored;
use crate::tokens::{head, tail};

/// The swaps for one text. They must be offered in order; one that overlaps an earlier one, or text
/// that the user protected, is ignored.
pub struct Rewriter<'a> {
    view: &'a View<'a>,
    text: &'a Text,
    protected: OnceCell<Spans>,
    swaps: Vec<Splice>,
    saves: bool,
    spares_pasted: bool,
}

impl<'a> Rewriter<'a> {
    /// Starts with no swaps.
    pub fn new(view: &'a View<'a>, text: &'a Text) -> Self {
        Self {
            view,
            text,
            protected: OnceCell::new(),
            swaps: Vec::new(),
            saves: false,
            spares_pasted: false,
        }
    }

    /// For changes of wording, which also leave alone what a user has pasted.
    pub fn of_own_words(view: &'a View<'a>, authored: &Authored<'a>) -> Self {
        let spares_pasted = authored.turn.role == Role::User;
        Self { spares_pasted, ..Self::new(view, &authored.part.text) }
    }

    fn is_free(&self, range: &Range<usize>) -> bool {
        let protected = self.protected.get_or_init(|| {
            let mut spans = (self.view.protected)(self.text);
            let pasted = self.spares_pasted.then(|| pasted_from(self.text)).flatten();
            spans.extend(pasted.map(|start| start..self.text.len()));
            Spans::new(spans)
        });
        self.swaps.last().is_none_or(|last| last.range.end <= range.start)
            && !protected.overlaps(range)
    }

    /// Makes a swap that the caller knows to save tokens.
    pub fn replace(&mut self, range: Range<usize>, replacement: impl Into<String>) {
        if self.is_free(&range) {
            self.swaps.push(Splice::text(range, replacement));
            self.saves = true;
        }
    }

    /// Makes a swap if it saves tokens where it stands, or if it is `plain` and costs none.
    pub fn offer(&mut self, range: Range<usize>, replacement: String, plain: bool) {
        if !self.is_free(&range) {
            return;
        }
        // No token crosses a space, so the words that the swap touches are context enough.
        let (before, after) = (tail(&self.text[..range.start]), head(&self.text[range.end..]));
        let before = &before[before.rfind(' ').unwrap_or(0)..];
        let after = &after[..after.find(' ').unwrap_or(after.len())];
        let old =
            (self.view.count)(&self.text[range.start - before.len()..range.end + after.len()]);
        let new = (self.view.count)(&[before, &replacement, after].concat());
        if new < old || (plain && new == old) {
            self.saves |= new < old;
            self.swaps.push(Splice::text(range, replacement));
        }
    }

    /// Offers the swaps of a dictionary that lie within this range.
    pub fn apply(&mut self, dictionary: &Choice, within: Range<usize>) {
        let text = self.text;
        dictionary.find(self.view.encoding, text, |range, entry| {
            if within.start <= range.start
                && range.end <= within.end
                && (entry.long.contains([' ', ',']) || !has_code(text))
                && is_editable(text, &range)
                && let Some((range, replacement)) = entry.swap(text, range)
            {
                self.offer(range, replacement, entry.is_plain());
            }
        });
    }

    /// The swaps, or none unless one of them saves something.
    pub fn finish(self) -> Vec<Splice> {
        if self.saves { self.swaps } else { Vec::new() }
    }
}
