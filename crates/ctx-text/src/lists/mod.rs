//! Word lists, which are data: `lists/` has a file for each language. `docs/languages.md` gives the
//! format.
//!
//! A [`List`] holds its entries in all languages, since people mix them. So an entry must not be a
//! common word of another language, and a cut that relies on a list first asks whether the list
//! [`knows`](List::knows) the text's language.
//!
//! ```
//! use ctx_text::lists::List;
//!
//! static DENIAL: List = List::new("denial");
//! assert!(DENIAL.is_in("That ISN’T so.") && DENIAL.is_in("Это не так."));
//! ```

mod files;
mod matcher;

use std::ops::Range;
use std::sync::OnceLock;

pub use files::Language;
pub use matcher::{Matcher, Phrase, capitalise};

static CLAUSE_OPENERS: List = List::new("clause-opener");

/// How many bytes [`List::strip_end`] looks back, which is more than the entries that it is used for have.
const LONGEST_ENDING: usize = 32;

struct Entry {
    text: &'static str,
    /// Which of a [`List`]'s lists it is from.
    list: usize,
    value: Option<&'static str>,
    opens_clause: bool,
    is_stem: bool,
}

impl Entry {
    fn new(written: &'static str, list: usize) -> Self {
        let (marked, value) = match written.bytes().position(|byte| byte == b'=') {
            Some(at) => (written[..at].trim_ascii(), Some(written[at + 1..].trim_ascii())),
            None => (written, None),
        };
        let (opens_clause, is_stem) = (marked.starts_with('^'), marked.ends_with('~'));
        let text = &marked[usize::from(opens_clause)..marked.len() - usize::from(is_stem)];
        Self { text, list, value, opens_clause, is_stem }
    }
}

impl Phrase for Entry {
    fn text(&self) -> &str {
        self.text
    }

    fn is_stem(&self) -> bool {
        self.is_stem
    }
}

/// A word list, or `N` that are looked for in one pass. It is indexed on first use.
pub struct List<const N: usize = 1> {
    names: [&'static str; N],
    matcher: OnceLock<Matcher<Entry>>,
}

impl List {
    /// The list that has this name in the files.
    pub const fn new(name: &'static str) -> Self {
        Self::several([name])
    }
}

impl<const N: usize> List<N> {
    /// The lists that have these names in the files.
    pub const fn several(names: [&'static str; N]) -> Self {
        Self { names, matcher: OnceLock::new() }
    }

    fn matcher(&self) -> &Matcher<Entry> {
        self.matcher.get_or_init(|| {
            let mut entries = Vec::new();
            for (list, name) in self.names.iter().enumerate() {
                let before = entries.len();
                let written = Language::all().flat_map(|language| language.entries(name));
                entries.extend(written.map(|written| Entry::new(written, list)));
                assert!(entries.len() > before, "no file has a list called {name}");
            }
            Matcher::new(entries)
        })
    }

    /// Whether this language has entries in each of the lists.
    pub fn knows(&self, language: Language) -> bool {
        let has = |list: &&str| language.sections().iter().any(|(name, _)| name == list);
        language != Language::OTHER && self.names.iter().all(has)
    }

    /// Visits each entry in the text, in order, with its place and the position of its list.
    pub fn find(&self, text: &str, mut visit: impl FnMut(Range<usize>, usize)) {
        self.matcher().find(text, |range, entry| {
            if !entry.opens_clause || opens_clause(&text[..range.start]) {
                visit(range, entry.list);
            }
        });
    }

    /// For each list, whether the text has an entry of it.
    pub fn which_in(&self, text: &str) -> [bool; N] {
        let mut found = [false; N];
        self.find(text, |_, list| found[list] = true);
        found
    }

    /// Whether the text has an entry.
    pub fn is_in(&self, text: &str) -> bool {
        self.which_in(text).contains(&true)
    }

    /// For each list, whether the text opens with an entry of it.
    pub fn which_open(&self, text: &str) -> [bool; N] {
        let mut found = [false; N];
        self.matcher().at(text, 0, &mut |_, entry| found[entry.list] = true);
        found
    }

    /// Whether the text opens with an entry.
    pub fn opens(&self, text: &str) -> bool {
        self.strip(text).is_some()
    }

    /// What follows the longest entry that the text opens with.
    pub fn strip<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut end = None;
        self.matcher().at(text, 0, &mut |range, _| end = end.max(Some(range.end)));
        end.map(|end| &text[end..])
    }

    /// What stands ahead of the longest entry that the text ends with.
    pub fn strip_end<'t>(&self, text: &'t str) -> Option<&'t str> {
        let from = text.floor_char_boundary(text.len().saturating_sub(LONGEST_ENDING));
        let mut start = None;
        self.matcher().find(&text[from..], |range, _| {
            start = start.or((from + range.end == text.len()).then_some(from + range.start));
        });
        start.map(|start| &text[..start])
    }

    /// Whether all of the text is an entry.
    pub fn holds(&self, text: &str) -> bool {
        self.strip(text) == Some("")
    }

    /// Whether all of the text is an entry, in the case in which that is written.
    pub fn holds_exactly(&self, text: &str) -> bool {
        let mut found = false;
        self.matcher().at(text, 0, &mut |_, entry| found |= entry.text == text);
        found
    }

    /// What follows the `=` of the entry that is all of the text.
    pub fn value(&self, text: &str) -> Option<&'static str> {
        let mut value = None;
        self.matcher().at(text, 0, &mut |range, entry| {
            value = value.or(entry.value.filter(|_| range.end == text.len()));
        });
        value
    }
}

/// Whether a clause starts after this text.
fn opens_clause(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '*']);
    !before.ends_with(char::is_alphanumeric) || CLAUSE_OPENERS.strip_end(before).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_of_every_file_can_be_found() {
        for language in Language::all() {
            for (name, _) in language.sections() {
                let list = List::new(name);
                for written in language.entries(name) {
                    let text = Entry::new(written, 0).text;
                    assert!(
                        list.holds(text) && list.is_in(&format!("Well: {}.", capitalise(text))),
                        "{}.txt, [{name}]: {written}",
                        language.code()
                    );
                }
            }
        }
    }

    #[test]
    fn marks_tie_an_entry_to_a_clause_make_it_a_stem_or_give_it_a_value() {
        let instruction = List::new("instruction");
        assert!(instruction.is_in("Fine, never shout.") && instruction.is_in("Can you avoid it?"));
        assert!(!instruction.is_in("They never shout."));
        assert!(instruction.holds("Allergies") && !instruction.holds("vegetarian food"));
        assert_eq!(List::new("ordinal").value("Третий"), Some("3"));
        assert_eq!(List::several(["verdict", "limit"]).which_open("Not if so"), [false, true]);
    }
}
