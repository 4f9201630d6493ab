//! A plugin that reports what it sees, and panics on request. The tests build it as its own crate.

use ctx_plugin::{Descriptor, Edits, Kind, OptionKind, OptionSpec, Phase, Stage, StageError, View};

struct Probe;

impl Stage for Probe {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let text = &view.turns[0].parts[0].text;
        assert!(!text.contains("panic"), "asked to");
        let seen = (view.kind, view.stable, view.frozen, view.budget, view.encoding, view.turns);
        let services = ((view.count)(text), (view.protected)(text));
        Ok(Edits {
            warnings: vec![format!("{seen:?}"), format!("{services:?}")],
            ..Edits::default()
        })
    }

    fn phase(&self, kind: Kind, stable: bool) -> Phase {
        if kind == Kind::RagDoc && stable { Phase::History } else { Phase::Rewrite }
    }
}

ctx_plugin::export!(Descriptor {
    name: "probe",
    summary: "For tests.",
    example: ("", ""),
    keeps: "",
    loses: "",
    options: &[OptionSpec::new("unbuildable", OptionKind::Bool(false), "Panic while building.")],
    build: |options| {
        assert!(!options.bool("unbuildable"), "cannot be built");
        Ok(Box::new(Probe))
    },
});
