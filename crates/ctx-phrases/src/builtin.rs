//! The dictionaries that `cargo xtask dict` generates, and the option that chooses one.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use ctx_core::{HIGH, OptionKind, OptionSpec, Options, StageError, Text, Value};
use ctx_text::lists::Matcher;

use crate::entry::{Entry, parse_entries, typed_entry};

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

static PARSED: [[OnceLock<Matcher<Entry>>; 2]; BUILT_IN.len()] =
    [const { [const { OnceLock::new() }; 2] }; BUILT_IN.len()];

/// Where the long forms of the stock dictionaries start. Most short texts have none, and finding
/// those forms is much quicker than parsing their entries.
fn stock_places(text: &Text) -> &[usize] {
    struct Places(Vec<usize>);
    static LONG_FORMS: LazyLock<Matcher<&str>> = LazyLock::new(|| {
        let stock = BUILT_IN.iter().zip(CONTENTS).filter(|(name, _)| STOCK.contains(name));
        let lines = stock.flat_map(|(_, contents)| contents).flat_map(|content| content.lines());
        let entries = lines.filter(|line| !line.starts_with('#'));
        let long_forms = entries.filter_map(|line| Some(line[..line.find('>')? - 1].trim_end()));
        let mut long_forms: Vec<_> = long_forms.collect();
        long_forms.sort();
        long_forms.dedup();
        Matcher::new(long_forms)
    });
    let find = |text: &str| {
        let mut places = Vec::new();
        LONG_FORMS.find(text, |range, _| places.push(range.start));
        places.dedup();
        Places(places)
    };
    &text.analysis(find).0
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
pub struct Choice {
    source: Source,
    /// People notice when their spelling comes back changed, so only the strongest preset does that.
    respells: bool,
}

enum Source {
    BuiltIn(usize),
    Own(Box<Matcher<Entry>>),
}

impl Choice {
    /// Reads the option that [`dictionary_option`] declares.
    ///
    /// # Errors
    /// An unknown name, or a bad line of a file.
    pub fn new(options: &Options) -> Result<Self, StageError> {
        let source = if let Value::File { path, content } = options.value("dictionary") {
            let content = content.replace("\r\n", "\n").replace('\r', "\n");
            let entries =
                parse_entries(path, &content, typed_entry).map_err(|error| error.to_string());
            entries.map(|entries| Source::Own(Box::new(Matcher::new(entries))))
        } else {
            let name = options.text("dictionary");
            BUILT_IN.iter().position(|known| *known == name).map(Source::BuiltIn).ok_or_else(|| {
                format!("no dictionary is called {name:?}; give a path or {}", BUILT_IN.join(", "))
            })
        };
        Ok(Self { source: source.map_err(StageError)?, respells: options.aggressiveness >= HIGH })
    }

    /// The entries for this encoding. Built-in ones are parsed on first use.
    fn entries(&self, encoding: &str) -> &Matcher<Entry> {
        let column = usize::from(encoding == "cl100k_base");
        match &self.source {
            Source::Own(entries) => entries,
            &Source::BuiltIn(row) => PARSED[row][column].get_or_init(|| {
                let entries = parse_entries(BUILT_IN[row], CONTENTS[row][column], Entry::parse);
                Matcher::new(entries.expect("the generator writes only entries that it has parsed"))
            }),
        }
    }

    /// Visits each place where a long form stands and its conditions hold, in order, and at one
    /// place the longest first.
    pub(crate) fn find(
        &self,
        encoding: &str,
        text: &Text,
        mut visit: impl FnMut(Range<usize>, &Entry),
    ) {
        let mut check = |range, entry: &Entry| {
            if (self.respells || !entry.respells()) && entry.applies(text, &range) {
                visit(range, entry);
            }
        };
        match self.source {
            Source::BuiltIn(row) if STOCK.contains(&BUILT_IN[row]) => {
                stock_places(text)
                    .iter()
                    .for_each(|&at| self.entries(encoding).at(text, at, &mut check));
            }
            _ => self.entries(encoding).find(text, check),
        }
    }
}
