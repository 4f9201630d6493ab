//! The dictionaries that `cargo xtask dict` generates, and the option that chooses one.

use std::sync::OnceLock;

use ctx_core::{OptionKind, OptionSpec, Options, StageError, Value};
use ctx_text::layout::marks::{any_of, marks};

use crate::{Dictionary, Entry, parse_entries};

macro_rules! built_in {
    ($($name:literal),*) => {
        /// The names of the built-in dictionaries.
        pub const BUILT_IN: &[&str] = &[$($name),*];

        const CONTENTS: &[[&str; 2]] = &[$([
            include_str!(concat!("../dictionaries/", $name, ".o200k_base.txt")),
            include_str!(concat!("../dictionaries/", $name, ".cl100k_base.txt")),
        ]),*];
    };
}

built_in!("abbrev", "contractions", "filler", "lexical", "wordy_phrases");

/// Those that the presets use. They share one scan of each text, which the common words of the
/// others would slow down.
const STOCK: [&str; 3] = ["abbrev", "filler", "lexical"];

static PARSED: [[OnceLock<Dictionary>; 2]; BUILT_IN.len()] =
    [const { [const { OnceLock::new() }; 2] }; BUILT_IN.len()];

/// The long forms of the stock dictionaries. Finding them is much quicker than parsing.
pub(crate) fn phrases<'a>() -> impl Iterator<Item = &'a str> {
    let stock = BUILT_IN.iter().zip(CONTENTS).filter(|(name, _)| STOCK.contains(name));
    let entries = stock.flat_map(|(_, contents)| contents).flat_map(|content| {
        let arrows =
            marks(content.as_bytes(), |[dash, tip]| any_of(dash, b"-") & any_of(tip, b">"));
        arrows.filter_map(|arrow| content[..arrow].rsplit('\n').next())
    });
    entries.filter(|long| !long.starts_with('#')).map(str::trim_ascii_end)
}

/// Declares a stage's `dictionary` option.
pub const fn dictionary_option(default: &'static str) -> OptionSpec {
    OptionSpec::new(
        "dictionary",
        OptionKind::Dictionary(std::borrow::Cow::Borrowed(default)),
        "A built-in dictionary's name, or the path of a file of `long -> short` lines.",
    )
}

/// The dictionary that a stage was told to use.
pub struct Choice(Source);

enum Source {
    BuiltIn(usize),
    Own(Dictionary),
}

impl Choice {
    /// Reads the option that [`dictionary_option`] declares.
    ///
    /// # Errors
    /// An unknown name, or a bad line of a file.
    pub fn new(options: &Options) -> Result<Self, StageError> {
        let source = if let Value::File { path, content } = options.value("dictionary") {
            Dictionary::parse(path, content).map(Source::Own).map_err(|error| error.to_string())
        } else {
            let name = options.text("dictionary");
            BUILT_IN.iter().position(|known| *known == name).map(Source::BuiltIn).ok_or_else(|| {
                format!("no dictionary is called {name:?}; give a path or {}", BUILT_IN.join(", "))
            })
        };
        source.map(Self).map_err(StageError)
    }

    /// The dictionary for this encoding. A built-in one is parsed on first use.
    pub fn get(&self, encoding: &str) -> &Dictionary {
        let column = usize::from(encoding == "cl100k_base");
        match &self.0 {
            Source::Own(dictionary) => dictionary,
            &Source::BuiltIn(row) => PARSED[row][column].get_or_init(|| {
                parse_entries(BUILT_IN[row], CONTENTS[row][column], Entry::parse)
                    .map(if STOCK.contains(&BUILT_IN[row]) {
                        Dictionary::stock
                    } else {
                        Dictionary::new
                    })
                    .expect("the generator writes only entries that it has parsed")
            }),
        }
    }
}
