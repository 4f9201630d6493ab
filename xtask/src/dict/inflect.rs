//! Expands a source line marked `verb` or `noun` into its inflected forms.

use ctx_phrases::Entry;

/// The past tense of irregular verbs, where the participle is the same. Without one, a swap of
/// the past form could be wrong for either ("took" or "taken"), so none is generated.
const IRREGULAR: &[(&str, Option<&str>)] = &[
    ("begin", None),
    ("buy", Some("bought")),
    ("come", None),
    ("find", Some("found")),
    ("get", None),
    ("give", None),
    ("go", None),
    ("have", Some("had")),
    ("keep", Some("kept")),
    ("make", Some("made")),
    ("mean", Some("meant")),
    ("pay", Some("paid")),
    ("put", None),
    ("run", None),
    ("say", Some("said")),
    ("see", None),
    ("send", Some("sent")),
    ("show", None),
    ("take", None),
    ("tell", Some("told")),
    ("think", Some("thought")),
    ("write", None),
];

/// Longer verbs that are stressed on their last syllable, and so double its consonant.
const DOUBLING: &[&str] =
    &["admit", "begin", "commit", "occur", "omit", "permit", "prefer", "refer", "submit"];

/// The entries that a line of a source list stands for.
pub fn forms(line: &str) -> Result<Vec<Entry>, String> {
    let (marks, fields): (Vec<_>, Vec<_>) =
        line.split(';').map(str::trim).partition(|field| matches!(*field, "verb" | "noun"));
    let base = Entry::parse(&fields.join(";"))?;
    let inflected = |inflect: &dyn Fn(&str) -> Option<String>| {
        let mut entry = base.clone();
        (entry.long, entry.short) = (inflect(&base.long)?, inflect(&base.short)?);
        Some(entry)
    };
    let mut entries = vec![base.clone()];
    if !marks.is_empty() && base.short.is_empty() {
        return Err("a deletion cannot be inflected".into());
    }
    if marks.contains(&"noun") {
        entries.extend(inflected(&|phrase| Some(with_s(phrase))));
    }
    if marks.contains(&"verb") {
        for form in [third_person, past, gerund] {
            entries.extend(inflected(&|phrase| {
                let (verb, rest) = phrase.split_at(phrase.find(' ').unwrap_or(phrase.len()));
                Some(form(verb)? + rest)
            }));
        }
    }
    Ok(entries)
}

fn is_vowel(letter: char) -> bool {
    "aeiou".contains(letter)
}

/// "tr" for "try", but nothing for "play".
fn before_consonant_y(word: &str) -> Option<&str> {
    word.strip_suffix('y').filter(|stem| !stem.ends_with(is_vowel))
}

fn with_s(word: &str) -> String {
    let hisses = ["s", "x", "z", "ch", "sh"].iter().any(|ending| word.ends_with(ending));
    match before_consonant_y(word) {
        Some(stem) => format!("{stem}ies"),
        None if hisses => format!("{word}es"),
        None => format!("{word}s"),
    }
}

fn third_person(verb: &str) -> Option<String> {
    Some(match verb {
        "have" => "has".into(),
        "go" | "do" => format!("{verb}es"),
        _ => with_s(verb),
    })
}

/// The verb as it stands before "-ed" or "-ing".
fn stem(verb: &str) -> String {
    let short = match verb.trim_start_matches(|letter| !is_vowel(letter)).as_bytes() {
        &[_, last] => !b"aeiouwxy".contains(&last),
        _ => false,
    };
    if short || DOUBLING.contains(&verb) {
        return verb.chars().chain(verb.chars().last()).collect();
    }
    verb.strip_suffix('e').unwrap_or(verb).into()
}

fn past(verb: &str) -> Option<String> {
    match (IRREGULAR.iter().find(|(base, _)| *base == verb), before_consonant_y(verb)) {
        (Some((_, past)), _) => past.map(String::from),
        (None, Some(stem)) => Some(format!("{stem}ied")),
        (None, None) => Some(stem(verb) + "ed"),
    }
}

fn gerund(verb: &str) -> Option<String> {
    Some(if verb.ends_with("ee") { verb.into() } else { stem(verb) } + "ing")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(line: &str) -> String {
        forms(line).unwrap().iter().map(Entry::to_string).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn both_sides_are_inflected_alike() {
        assert_eq!(
            expand("make an attempt -> try ; verb"),
            "make an attempt -> try, makes an attempt -> tries, made an attempt -> tried, \
             making an attempt -> trying"
        );
        assert_eq!(
            expand("cease -> stop ; verb"),
            "cease -> stop, ceases -> stops, ceased -> stopped, ceasing -> stopping"
        );
        assert_eq!(expand("tax body -> IRA ; noun"), "tax body -> IRA, tax bodies -> IRAs");
    }

    #[test]
    fn a_past_form_that_could_be_wrong_is_left_out() {
        assert_eq!(
            expand("commence -> begin ; verb"),
            "commence -> begin, commences -> begins, commencing -> beginning"
        );
    }
}
