//! Contracts verbs. The pairs are in `xtask/lists/contractions.txt`.

use ctx_core::{Descriptor, inventory};
use ctx_phrases::{DictionaryStage, NEVER_REWORDED, dictionary_option};

inventory::submit!(Descriptor {
    name: "contractions",
    summary: "Contracts verbs where that saves a token, which in cl100k_base it never does.",
    example: ("We do not know if it is open.", "We don't know if it's open."),
    keeps: NEVER_REWORDED,
    loses: "Formality, and the stress on a written-out \"not\".",
    options: &[dictionary_option("contractions")],
    build: DictionaryStage::build,
});
