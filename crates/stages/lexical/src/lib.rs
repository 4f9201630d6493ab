//! Swaps single words for cheaper ones. The words are in `xtask/lists/lexical.txt`.

use ctx_core::{Descriptor, inventory};
use ctx_phrases::{DictionaryStage, NEVER_REWORDED, dictionary_option};

inventory::submit!(Descriptor {
    name: "lexical",
    summary: "Swaps a word for one that means the same and takes fewer tokens.",
    example: (
        "We oftentimes have to prioritise the backlog.",
        "We often have to prioritize the backlog."
    ),
    keeps: NEVER_REWORDED,
    loses: "Register and, from 0.7, British spelling.",
    options: &[dictionary_option("lexical")],
    build: DictionaryStage::build,
});
