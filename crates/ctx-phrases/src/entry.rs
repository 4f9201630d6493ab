//! One line of a dictionary: `long -> short ; condition ; condition`.

use std::fmt;
use std::ops::Range;

use ctx_text::lists::Phrase;
use ctx_text::terms;

use crate::tokens::{next_token, previous_tokens, starts_sentence};

/// How many words back `not near` looks.
const NEAR: usize = 6;

/// A line of a dictionary that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}: {problem}")]
pub struct DictionaryError {
    /// The file's path.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// What is wrong with it.
    pub problem: String,
}

/// A phrase, what replaces it, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The phrase as it stands in mid-sentence.
    pub long: String,
    /// Its replacement. Empty deletes it.
    pub short: String,
    conditions: Vec<Condition>,
}

/// A list of words is kept as written, with `|` between them.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Condition {
    Start,
    Plain,
    Spelling,
    TakesA,
    TakesAn,
    After(String),
    NotAfter(String),
    Before(String),
    NotBefore(String),
    NotNear(String),
}

impl Condition {
    fn parse(written: &str) -> Result<Self, String> {
        let (name, words) = written.rsplit_once(' ').unwrap_or((written, ""));
        Ok(match (name, words) {
            ("start", "") => Self::Start,
            ("plain", "") => Self::Plain,
            ("spelling", "") => Self::Spelling,
            ("takes", "a") => Self::TakesA,
            ("takes", "an") => Self::TakesAn,
            ("after", words) if !words.is_empty() => Self::After(words.into()),
            ("before", words) if !words.is_empty() => Self::Before(words.into()),
            ("not after", words) => Self::NotAfter(words.into()),
            ("not before", words) => Self::NotBefore(words.into()),
            ("not near", words) => Self::NotNear(words.into()),
            _ => {
                return Err(format!(
                    "unknown condition {written:?}; expected start, plain, spelling, takes a, \
                     takes an, or after, not after, before, not before or not near with words joined by |"
                ));
            }
        })
    }

    fn holds(&self, before: &str, after: &str) -> bool {
        let previous = || previous_tokens(before).next().unwrap_or(".");
        match self {
            Self::Start => starts_sentence(before),
            Self::Plain | Self::Spelling | Self::TakesA | Self::TakesAn => true,
            Self::After(words) => is_among(previous(), words),
            Self::NotAfter(words) => !is_among(previous(), words),
            Self::Before(words) => is_among(next_token(after), words),
            Self::NotBefore(words) => !is_among(next_token(after), words),
            Self::NotNear(words) => !previous_tokens(before).take(NEAR).any(|t| is_among(t, words)),
        }
    }
}

fn is_among(word: &str, words: &str) -> bool {
    let word = word.replace('’', "'");
    words.split('|').any(|other| other.eq_ignore_ascii_case(&word))
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => write!(f, "start"),
            Self::Plain => write!(f, "plain"),
            Self::Spelling => write!(f, "spelling"),
            Self::TakesA => write!(f, "takes a"),
            Self::TakesAn => write!(f, "takes an"),
            Self::After(words) => write!(f, "after {words}"),
            Self::NotAfter(words) => write!(f, "not after {words}"),
            Self::Before(words) => write!(f, "before {words}"),
            Self::NotBefore(words) => write!(f, "not before {words}"),
            Self::NotNear(words) => write!(f, "not near {words}"),
        }
    }
}

impl Entry {
    /// An entry with no conditions.
    pub fn new(long: &str, short: &str) -> Self {
        Self { long: long.into(), short: short.into(), conditions: Vec::new() }
    }

    /// Reads a line that is neither blank nor a comment.
    ///
    /// # Errors
    /// Says what is wrong with the line.
    pub fn parse(line: &str) -> Result<Self, String> {
        let mut fields = line.split(';').map(str::trim);
        let swap = fields.next().and_then(|swap| swap.split_once("->"));
        let (long, short) = swap.ok_or("expected `long form -> short form`")?;
        let (long, short) = (long.trim(), short.trim());
        if terms::words(long).next().is_none_or(|word| word.range.start > 0) {
            return Err("the long form must start with a letter or a digit".into());
        }
        if short.contains("->") {
            return Err("a line holds one `->`".into());
        }
        let conditions = fields.map(Condition::parse).collect::<Result<_, _>>()?;
        Ok(Self { conditions, ..Self::new(long, short) })
    }

    /// Whether it is worth making, beside swaps that save, even where it saves nothing itself.
    pub fn is_plain(&self) -> bool {
        self.conditions.contains(&Condition::Plain)
    }

    /// Whether it applies only at the start of a sentence.
    pub fn needs_start(&self) -> bool {
        self.conditions.contains(&Condition::Start)
    }

    /// Whether the short form is an acronym.
    pub fn is_acronym(&self) -> bool {
        self.short.bytes().filter(u8::is_ascii_uppercase).count() >= 2
    }

    /// Whether it only changes how a word is spelt.
    pub(crate) fn respells(&self) -> bool {
        self.conditions.contains(&Condition::Spelling)
    }

    /// The short form's article, where a condition gives it.
    pub(crate) fn stated_article(&self) -> Option<&str> {
        self.conditions.iter().find_map(|condition| match condition {
            Condition::TakesA => Some("a"),
            Condition::TakesAn => Some("an"),
            _ => None,
        })
    }

    /// Whether its conditions hold for this place in a text.
    pub(crate) fn applies(&self, text: &str, range: &Range<usize>) -> bool {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        self.conditions.iter().all(|condition| condition.holds(before, after))
    }
}

impl Phrase for Entry {
    fn text(&self) -> &str {
        &self.long
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} -> {}", self.long, self.short).trim_end())?;
        self.conditions.iter().try_for_each(|condition| write!(f, " ; {condition}"))
    }
}

/// Gives each line of a dictionary file to `parse`, but for blank lines and `#` comments.
///
/// # Errors
/// The first line that `parse` refuses, with its place.
pub fn parse_entries<T>(
    file: &str,
    content: &str,
    mut parse: impl FnMut(&str) -> Result<T, String>,
) -> Result<Vec<T>, DictionaryError> {
    let lines = content.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    lines
        .filter(|(text, _)| !text.is_empty() && !text.starts_with('#'))
        .map(|(text, line)| {
            parse(text).map_err(|problem| DictionaryError { file: file.into(), line, problem })
        })
        .collect()
}

/// Reads a line as a person types it: with any spacing, and with conditions in any case.
pub(crate) fn typed_entry(line: &str) -> Result<Entry, String> {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let (swap, conditions) = line.split_once(';').unwrap_or((&line, ""));
    let conditions = conditions.to_ascii_lowercase().replace(" |", "|").replace("| ", "|");
    let conditions = conditions.split(';').filter(|condition| !condition.trim().is_empty());
    let entry = Entry::parse(&[swap].into_iter().chain(conditions).collect::<Vec<_>>().join(";"))?;
    // It would be written into requests as part of the short form.
    match entry.short.contains(" # ") {
        true => Err("a `#` comment must be on a line of its own".into()),
        false => Ok(entry),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_prints_as_it_was_written() {
        for line in ["a b -> c ; start ; not near x|y ; takes an", "basically, -> ; plain"] {
            assert_eq!(Entry::parse(line).unwrap().to_string(), line);
        }
    }

    #[test]
    fn a_bad_line_is_named_with_its_file() {
        for bad in ["no arrow", "-> b", "a -> b -> c", "a -> b ; sometimes", "a -> b ; after"] {
            let error = parse_entries("my.txt", &format!("# mine\n\n{bad}"), Entry::parse);
            assert!(error.unwrap_err().to_string().starts_with("my.txt:3: "), "{bad}");
        }
    }
}
