//! A ctxpress plugin for support threads. Mail clients quote the whole thread under each reply, so
//! a thread's size grows with the square of its length.

#![forbid(unsafe_code)]

mod mail;
mod thread;

use ctx_plugin::{Descriptor, Edits, Kind, OptionKind, OptionSpec, Phase, Stage, StageError, View};

use thread::Thread;

/// The stage, for a program that would rather link it in.
pub const QUOTED_REPLY: Descriptor = Descriptor {
    name: "quoted_reply",
    summary: "Removes quoted e-mail history that stands in an earlier turn, and repeated signatures.",
    example: (
        "It ships on Monday.\n\n> Could you tell me when my order will leave the warehouse?",
        "It ships on Monday.\n\n> [quoted above]",
    ),
    keeps: "Quoted text that no earlier turn holds, quotes that are answered in line, code and tool output.",
    loses: "Which earlier message was quoted.",
    options: &[
        OptionSpec::new(
            "signatures",
            OptionKind::Bool(true),
            "Also remove a signature that repeats the sender's last one.",
        ),
        OptionSpec::new(
            "marker",
            OptionKind::Text(std::borrow::Cow::Borrowed("> [quoted above]")),
            "The line that stands for removed history.",
        ),
    ],
    build: |options| {
        let marker = options.text("marker").to_owned();
        Ok(Box::new(QuotedReply { signatures: options.bool("signatures"), marker }))
    },
};

ctx_plugin::export!(QUOTED_REPLY);

struct QuotedReply {
    signatures: bool,
    marker: String,
}

impl Stage for QuotedReply {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let mut thread = Thread::new(&self.marker, self.signatures);
        let mails = view.parts().filter(|(_, _, part)| part.output.is_none());
        let shortened =
            mails.filter_map(|(id, turn, part)| Some((id, thread.add(turn.role, &part.text)?)));
        Ok(shortened.filter(|(id, _)| view.can_edit(*id)).collect())
    }

    /// It relies on earlier turns, so it has to run after any stage that thins them.
    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::Reference
    }
}
