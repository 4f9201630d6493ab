//! Replaces passage text that already stands earlier in the request with a pointer to it.
//!
//! Retrieval returns the same passage from two sources, and neighbouring windows that overlap. The
//! pointer stays where the text stood, under its own source label, because which source says a
//! thing is information too.

mod document;
mod finder;
mod pointer;

use ctx_core::{Descriptor, Edits, Kind, Phase, Role, Stage, StageError, View, inventory, steps};

use document::{Document, Duty};
use finder::Finder;

inventory::submit!(Descriptor {
    name: "dedup",
    summary: "Replaces repeated passages and the overlap between windows with a pointer to the first copy.",
    example: (
        "[1] Ferries leave the north pier every hour in summer, and bicycles travel free of charge on the lower deck if there is room.\n\n\
         [2] Ferries leave the north pier every hour in summer, and bicycles travel free of charge on the lower deck if there is room.",
        "[1] Ferries leave the north pier every hour in summer, and bicycles travel free of charge on the lower deck if there is room.\n\n\
         [2] [same as above: \"Ferries leave the north … if there is room.\"]",
    ),
    keeps: "Source labels, headings, code, tables, the user's question, the model's replies, and any sentence that differs from its earlier copy in a word.",
    loses: "Nothing.",
    options: &[],
    build: |_| Ok(Box::new(Dedup)),
});

struct Dedup;

impl Stage for Dedup {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        // The user's last turn ahead of each reply holds the request.
        let mut duties = vec![Duty::Passages; view.turns.len()];
        for step in steps(view.turns) {
            if let Some(request) = step.clone().rfind(|&turn| view.turns[turn].is_human()) {
                duties[request] = if step.start == 0 { Duty::Request } else { Duty::FollowUp };
            }
        }
        let mut finder = Finder::new(view);
        let parts = view.parts().filter(|(_, _, part)| part.file().is_none());
        let edits = parts.map(|(id, turn, part)| {
            // A model copies the markers that it finds in its own replies.
            let editable = view.can_edit(id) && turn.role != Role::Assistant;
            let duty = if editable { duties[id.turn] } else { Duty::Source };
            (id, finder.read(Document::new(id, part, duty)))
        });
        Ok(Edits::of_splices(edits))
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }
}
