//! Shortens wordy phrases. They are listed in `xtask/lists/wordy_phrases.txt`.

use ctx_core::{Descriptor, inventory};
use ctx_phrases::{DictionaryStage, NEVER_REWORDED, dictionary_option};

inventory::submit!(Descriptor {
    name: "wordy_phrases",
    summary: "Shortens wordy phrases, including some that are too free for `abbrev`.",
    example: (
        "The delay will have an impact on the vast majority of our users.",
        "The delay will affect most of our users."
    ),
    keeps: NEVER_REWORDED,
    loses: "Tone and emphasis.",
    options: &[dictionary_option("wordy_phrases")],
    build: DictionaryStage::build,
});
