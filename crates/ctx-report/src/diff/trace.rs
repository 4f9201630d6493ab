//! Follows one text through its edits, so that each byte is put down to the stage that moved it.

use super::hunks::hunks;
use super::{Fate, Span};

/// The original text and the current one, interleaved.
pub struct Trace<'a> {
    spans: Vec<Span<'a>>,
    original: &'a str,
    current: &'a str,
}

impl<'a> Trace<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { spans: vec![Span { text, fate: Fate::Kept }], original: text, current: text }
    }

    /// Notes that `stage` turned the current text into `new`.
    pub fn edit(&mut self, stage: &'a str, new: &'a str) {
        let mut unread = std::mem::take(&mut self.spans);
        unread.reverse();
        let mut at = 0;
        for hunk in hunks(self.current, new) {
            self.carry(&mut unread, hunk.old.start - at, None);
            self.carry(&mut unread, hunk.old.len(), Some(stage));
            self.spans.push(Span { text: &new[hunk.new], fate: Fate::Added(stage) });
            at = hunk.old.end;
        }
        self.spans.extend(unread.into_iter().rev());
        self.spans.retain(|span| !span.text.is_empty());
        self.current = new;
    }

    /// Moves `length` bytes of the current text over from `unread`, a stack, along with the
    /// removed text among them.
    fn carry(&mut self, unread: &mut Vec<Span<'a>>, mut length: usize, remover: Option<&'a str>) {
        let whole = length;
        while length > 0 {
            let span = unread.pop().expect("hunks lie within the current text");
            if let Fate::Removed(_) = span.fate {
                // An edit inside a passage that then went whole made no difference.
                let fate = remover.filter(|_| length < whole).map_or(span.fate, Fate::Removed);
                self.spans.push(Span { fate, ..span });
                continue;
            }
            let (text, rest) = span.text.split_at(length.min(span.text.len()));
            unread.extend((!rest.is_empty()).then_some(Span { text: rest, ..span }));
            length -= text.len();
            match (remover, span.fate) {
                (None, fate) => self.spans.push(Span { text, fate }),
                (Some(stage), Fate::Kept) => {
                    self.spans.push(Span { text, fate: Fate::Removed(stage) })
                }
                // What one stage wrote and another removed is in neither request.
                (Some(_), _) => {}
            }
        }
    }

    /// The spans, with neighbours from the original joined where they share a fate.
    pub fn into_spans(self) -> Vec<Span<'a>> {
        let (mut joined, mut at) = (Vec::new(), 0);
        for run in self.spans.chunk_by(|a, b| a.fate == b.fate) {
            if let Fate::Added(_) = run[0].fate {
                joined.extend(run);
                continue;
            }
            let end = at + run.iter().map(|span| span.text.len()).sum::<usize>();
            joined.push(Span { text: &self.original[at..end], fate: run[0].fate });
            at = end;
        }
        joined
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn each_edit_keeps_its_own_stage() {
        let mut trace = Trace::new("Well, we utilize it. It is old.");
        trace.edit("lexical", "Well, we use it. It is old.");
        trace.edit("trim", "Well, we use it. ");
        let edits = trace.into_spans().into_iter().filter(|span| span.fate != Fate::Kept);
        let expected = [
            ("utilize", Fate::Removed("lexical")),
            ("use", Fate::Added("lexical")),
            ("It is old.", Fate::Removed("trim")),
        ];
        assert_eq!(edits.map(|span| (span.text, span.fate)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_passage_that_goes_whole_takes_its_earlier_edits_along() {
        let mut trace = Trace::new("Go. We utilize it.");
        trace.edit("lexical", "Go. We use it.");
        trace.edit("trim", "Go. ");
        assert_eq!(
            trace.into_spans()[1..],
            [Span { text: "We utilize it.", fate: Fate::Removed("trim") }]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn spans_spell_both_texts(texts in prop::collection::vec("(a|Be|é|語| |\\. |\n|\r\n|,){0,40}", 2..5)) {
            let mut trace = Trace::new(&texts[0]);
            texts[1..].iter().for_each(|text| trace.edit("s", text));
            let spans = trace.into_spans();
            let without = |fate| -> String {
                spans.iter().filter(|span| span.fate != fate).map(|span| span.text).collect()
            };
            prop_assert_eq!(&without(Fate::Added("s")), &texts[0]);
            prop_assert_eq!(&without(Fate::Removed("s")), &texts[texts.len() - 1]);
        }
    }
}
