//! Removes courtesies and phrases that say nothing.
//!
//! Hedges, intensifiers, commitments and answers look like filler and are not: "apparently",
//! "just the logs", "Will do." and "Absolutely." all stay.

mod courtesy;

use ctx_core::{Descriptor, Edits, Kind, Role, Splice, Stage, StageError, View, inventory};
use ctx_phrases::{Authored, Choice, Rewriter, authored, dictionary_option};

inventory::submit!(Descriptor {
    name: "filler",
    summary: "Removes courtesies at the edges of a turn, and phrases that say nothing.",
    example: (
        "Great question! It is worth noting that the fee is 3%. I hope this helps!",
        "The fee is 3%.",
    ),
    keeps: "Hedges, commitments, yes and no answers, a turn that is all courtesy, retrieved \
            passages, and all that `lexical` keeps.",
    loses: "Politeness.",
    options: &[dictionary_option("filler")],
    build: |options| Ok(Box::new(Filler(Choice::new(options)?))),
});

struct Filler(Choice);

impl Filler {
    fn strip(&self, view: &View<'_>, authored: &Authored<'_>) -> Vec<Splice> {
        let text = &authored.part.text;
        let mut rewriter = Rewriter::of_own_words(view, authored);
        let (opening, closing) = courtesy::edges(view, authored);
        if let Some((range, replacement)) = opening {
            rewriter.replace(range, replacement);
        }
        let end = closing.as_ref().map_or(text.len(), |range| range.start);
        if authored.may_reword() {
            rewriter.apply(&self.0, 0..end);
        }
        if let Some(range) = closing {
            rewriter.replace(range, "");
        }
        rewriter.finish()
    }
}

impl Stage for Filler {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let has_reply = || view.turns.iter().any(|turn| turn.role == Role::Assistant);
        if view.kind == Kind::RagDoc && !has_reply() {
            return Ok(Edits::default());
        }
        let is_passage =
            |text: &Authored| view.kind == Kind::RagDoc && text.turn.role == Role::User;
        let texts = authored(view).into_iter().filter(|text| text.is_open && !is_passage(text));
        Ok(Edits::of_splices(texts.map(|text| (text.id, self.strip(view, &text)))))
    }
}
