//! Critical facts: strings that a model cannot guess once they are gone.
//!
//! This does not use `ctx_text::terms::facts`. The stages protect what that finds, so it could not
//! show what they overlook.

use std::borrow::Cow;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;
use rustc_hash::FxHashSet;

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

/// The distinct facts of a text, in order of appearance.
pub struct Facts {
    all: Vec<String>,
    finder: AhoCorasick,
}

impl Facts {
    pub fn of(text: &str) -> Self {
        let (text, mut seen) = (unescaped(text), FxHashSet::default());
        let found =
            FACT.find_iter(&text).filter(|fact| stands_alone(&text, fact.start(), fact.end()));
        let found = found.map(|fact| fact.as_str()).filter(|fact| fact.len() <= LONGEST);
        let all: Vec<String> = found.filter(|fact| seen.insert(*fact)).map(String::from).collect();
        Self {
            finder: AhoCorasick::new(&all).expect("a request is within the automaton's limits"),
            all,
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Those that are nowhere in `text` as a token of their own.
    pub fn missing_from(&self, text: &str) -> Vec<String> {
        let (text, mut kept) = (unescaped(text), vec![false; self.all.len()]);
        let text = format!("{text}\n{}", grouped_paths(&text));
        for found in self.finder.find_overlapping_iter(&*text) {
            kept[found.pattern()] |= stands_alone(&text, found.start(), found.end());
        }
        self.all.iter().zip(kept).filter(|(_, kept)| !kept).map(|(fact, _)| fact.clone()).collect()
    }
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
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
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
        assert_eq!(Facts::of(text).all, expected);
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
