//! Shortens long forms. They are listed in `xtask/lists/abbrev.txt`.

use ctx_core::{Descriptor, inventory};
use ctx_phrases::{DictionaryStage, NEVER_REWORDED, dictionary_option};

inventory::submit!(Descriptor {
    name: "abbrev",
    summary: "Replaces long forms with short ones and well-known acronyms.",
    example: (
        "We cache it in order to spare the application programming interface.",
        "We cache it to spare the API."
    ),
    keeps: NEVER_REWORDED,
    loses: "Register.",
    options: &[dictionary_option("abbrev")],
    build: DictionaryStage::build,
});
