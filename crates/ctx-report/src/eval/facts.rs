//! Critical facts: strings that a model cannot guess once they are gone.
//!
//! This does not use `ctx_text::terms::facts`. The stages protect what that finds, so it could not
//! show what they overlook.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

/// Longer matches are blobs, such as base64, and not facts.
const LONGEST: usize = 300;

static FACT: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r#"[a-z]+://[[:graph:]--[<>"'`()\[\]{}|\\,]]*[\w/=]"#, // URL
        r"\w[\w.+-]*@[\w-]+(\.[\w-]+)+",                       // e-mail address
        r"\d{4}-\d\d-\d\d",                                    // ISO date
        r"\w[\w.-]*(/[\w.-]*\w){2,}",                          // path
        r"\w[\w.-]*/[\w-]+\.[a-z]\w*",                         // short path to a file
        r"[A-Z]:(\\+[\w.-]*\w)+",                              // Windows path
        r"v?\d+([.,]\d{3}\b)+(\.\d+)*|v?\d+(\.\d+)+|\d{3,}\b", // version, decimal, long number
        r"_*[A-Za-z][A-Za-z\d]*(_+[A-Za-z\d]+)+_*",            // snake_case
        r"[A-Za-z][A-Za-z\d]*[a-z][A-Z][A-Za-z\d]*",           // CamelCase
    ];
    Regex::new(&format!(r"(?-u)\b({})", kinds.join("|"))).expect("the pattern is valid")
});

/// Colour codes and JSON's escapes, which glue themselves to the word that follows.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)(\x1b|\\+u001[bB])\[[0-9;]*[A-Za-z]|\\+(?<slash>/)|\\+([nrt]|u[[:xdigit:]]{4})",
    )
    .expect("the pattern is valid")
});

fn unescaped(text: &str) -> Cow<'_, str> {
    ESCAPE.replace_all(
        text,
        |found: &regex::Captures<'_>| if found.name("slash").is_some() { "/" } else { " " },
    )
}

/// The distinct facts of a text.
#[derive(Default)]
pub struct Facts {
    /// Each fact, and its place in the order of appearance.
    places: FxHashMap<String, usize>,
    /// The lengths of the facts that open with each [`head`]. An Aho-Corasick automaton would do
    /// the same job, but takes quadratic time to build from a large table's numbers.
    lengths: FxHashMap<String, BTreeSet<usize>>,
}

impl Facts {
    pub fn of(text: &str) -> Self {
        let (text, mut facts) = (unescaped(text), Self::default());
        let found = FACT.find_iter(&text).filter(|fact| fact.len() <= LONGEST);
        for fact in found.filter(|fact| stands_alone(&text, fact.start(), fact.end())) {
            let (fact, place) = (fact.as_str(), facts.len());
            facts.places.entry(fact.into()).or_insert(place);
            facts.lengths.entry(head(fact).into()).or_default().insert(fact.len());
        }
        facts
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Those that are nowhere in `text` as a token of their own, in order of appearance.
    pub fn missing_from(&self, text: &str) -> Vec<String> {
        let (text, mut kept) = (unescaped(text), vec![false; self.len()]);
        let text = format!("{text}\n{}", grouped_paths(&text));
        let bytes = text.as_bytes();
        let opens_word =
            |at: &usize| in_word(&bytes[*at]) && !bytes[..*at].last().is_some_and(in_word);
        for start in (0..bytes.len()).filter(opens_word) {
            for length in self.lengths.get(head(&text[start..])).into_iter().flatten() {
                if let Some(place) =
                    text.get(start..start + length).and_then(|fact| self.places.get(fact))
                {
                    kept[*place] |= stands_alone(&text, start, start + length);
                }
            }
        }
        let mut missing: Vec<_> = self.places.iter().filter(|(_, place)| !kept[**place]).collect();
        missing.sort_unstable_by_key(|(_, place)| **place);
        missing.into_iter().map(|(fact, _)| fact.clone()).collect()
    }
}

fn in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The digits that a text opens with, or else its first word.
fn head(text: &str) -> &str {
    let goes_on =
        if text.starts_with(|c: char| c.is_ascii_digit()) { u8::is_ascii_digit } else { in_word };
    &text[..text.bytes().take_while(goes_on).count()]
}

/// The paths that a listing states in short: as `folder/{a,b}`, or under a `folder/` heading.
fn grouped_paths(text: &str) -> String {
    let (mut paths, mut heading) = (String::new(), "");
    for line in text.lines().map(str::trim).filter(|line| !line.contains(' ')) {
        let line = line.strip_suffix(':').unwrap_or(line);
        if line.ends_with('/') && line.len() <= LONGEST {
            heading = line;
            continue;
        }
        let braced = line.strip_suffix('}').and_then(|line| line.split_once('{'));
        let (folder, names) =
            braced.filter(|(folder, _)| folder.len() <= LONGEST).unwrap_or(("", line));
        if braced.is_some() || !heading.is_empty() {
            paths.extend(names.split(',').flat_map(|name| [heading, folder, name, "\n"]));
        }
    }
    paths
}

/// Whether the range is no part of a longer word or number. A unit may follow a number.
fn stands_alone(text: &str, start: usize, end: usize) -> bool {
    let (before, fact, after) =
        (&text.as_bytes()[..start], &text.as_bytes()[start..end], &text.as_bytes()[end..]);
    let joins_before = match before {
        [.., b'0'..=b'9', b'.'] => fact[0].is_ascii_digit(),
        _ => before.last().is_some_and(in_word),
    };
    let joins_after = match (fact[0].is_ascii_digit(), after) {
        (true, [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => true,
        (true, _) => false,
        (false, _) => after.first().is_some_and(in_word),
    };
    !joins_before && !joins_after
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_each_kind_once_and_no_plain_words() {
        let text = "See https://a.io/x?y=1, mail jo@b.org by 2026-03-04T10:00. Either/or, 12 cats. \
                    /srv/app/main.py and src/lib.rs use v1.2.3, 0.5ms, 1,200 or 404 in max_len of HashMap: 404.";
        let expected = [
            "https://a.io/x?y=1",
            "jo@b.org",
            "2026-03-04",
            "srv/app/main.py",
            "src/lib.rs",
            "v1.2.3",
            "0.5",
            "1,200",
            "404",
            "max_len",
            "HashMap",
        ];
        assert_eq!(Facts::of(text).missing_from(""), expected);
        assert!(Facts::of(text).missing_from(text).is_empty());
    }

    #[test]
    fn a_fact_inside_a_longer_token_is_lost() {
        let facts = Facts::of("port 8080, 250 users, user_id, 1.5");
        assert_eq!(facts.missing_from("80801 1.250 user_ids 1.5."), ["8080", "250", "user_id"]);
    }

    #[test]
    fn a_path_is_kept_only_under_its_own_folder() {
        let facts = Facts::of("/app/api/a.py /app/api/b.py /app/db/a.py /app/web/c.py");
        assert_eq!(facts.missing_from("/app/:\napi/{a.py,b.py}\nweb/c.py"), ["app/db/a.py"]);
    }

    #[test]
    fn removing_escapes_loses_nothing() {
        let facts =
            Facts::of("\x1b[31mbad_key\x1b[0m {\"a\":\"x\\nmax_len https:\\/\\/a.io\\/b\"}");
        assert_eq!(facts.len(), 3);
        assert!(facts.missing_from("bad_key x\nmax_len https://a.io/b").is_empty());
    }
}
