//! To be written.

use ctx_core::{Descriptor, Edits, Stage, StageError, View, inventory};

inventory::submit!(Descriptor {
    name: "number_normalize",
    summary: "",
    example: ("", ""),
    keeps: "",
    loses: "",
    options: &[],
    build: |_| Ok(Box::new(Unwritten)),
});

struct Unwritten;

impl Stage for Unwritten {
    fn run(&self, _: &View<'_>) -> Result<Edits, StageError> {
        Ok(Edits::default())
    }
}
