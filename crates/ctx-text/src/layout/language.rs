//! Tells English from other languages by their function words and scripts.

/// The most bytes of a text that are read.
const SAMPLE: usize = 2000;

/// Whether the text is clearly English. Text with no English function word is not.
pub fn is_english(text: &str) -> bool {
    let evidence = Evidence::of(text);
    evidence.english > 3 * evidence.foreign && evidence.english * 12 >= evidence.words
}

/// Whether the text shows signs of another language. A short text may be neither this nor English.
pub fn is_foreign(text: &str) -> bool {
    let evidence = Evidence::of(text);
    evidence.foreign > 0 && evidence.english <= 3 * evidence.foreign
}

#[derive(Default)]
struct Evidence {
    words: usize,
    english: usize,
    foreign: usize,
}

impl Evidence {
    fn of(text: &str) -> Self {
        let sample = &text[..text.floor_char_boundary(SAMPLE)];
        let mut evidence = Self::default();
        for word in sample.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
            evidence.words += 1;
            let mut buffer = [0; 8];
            if !word.is_ascii() {
                // Accented names are common in English, and scripts without spaces make long runs.
                evidence.foreign +=
                    usize::from(!word.starts_with(char::is_uppercase)) + word.len() / 16;
            } else if let Some(lower) = buffer.get_mut(..word.len()) {
                lower.copy_from_slice(word.as_bytes());
                lower[0].make_ascii_lowercase();
                let lower = str::from_utf8(lower).unwrap_or_default();
                evidence.english += usize::from(is_english_word(lower));
                evidence.foreign += usize::from(is_foreign_word(lower));
            }
        }
        evidence
    }
}

/// Words such as "a", "in", "so" and "was" are left out, since other languages have them too.
#[rustfmt::skip]
fn is_english_word(word: &str) -> bool {
    matches!(word,
        "the" | "and" | "of" | "to" | "is" | "are" | "that" | "this" | "it" | "you" | "your" | "for"
        | "with" | "we" | "be" | "have" | "has" | "not" | "what" | "how" | "can" | "from" | "they"
        | "which" | "would" | "should" | "could" | "there" | "their" | "were" | "been" | "my"
        | "our" | "if" | "or" | "at" | "by" | "but" | "she" | "his" | "its" | "does" | "did" | "had"
        | "about" | "when" | "why" | "who" | "these" | "those" | "please" | "thanks" | "thank")
}

#[rustfmt::skip]
fn is_foreign_word(word: &str) -> bool {
    matches!(word,
        "der" | "das" | "und" | "ist" | "nicht" | "ich" | "ein" | "eine" | "mit" | "sie" | "wir"
        | "auf" | "zu" | "den" | "wie" | "bitte" | "el" | "la" | "los" | "las" | "que" | "una"
        | "por" | "para" | "con" | "del" | "es" | "en" | "de" | "se" | "le" | "les" | "des" | "est"
        | "une" | "pour" | "vous" | "nous" | "je" | "pas" | "dans" | "du" | "il" | "che" | "di"
        | "um" | "uma" | "het" | "een" | "niet" | "och" | "att" | "yang" | "untuk" | "nie" | "bir")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn english_is_told_from_other_languages() {
        assert!(is_english("We met José at the café in order to talk about it."));
        for text in [
            "Das Team will in order to sagen, und das ist nicht gut.",
            "El informe de la empresa dice thank you.",
            "请把 the report 发给我，谢谢你的帮助。",
        ] {
            assert!(!is_english(text) && is_foreign(text), "{text}");
        }
        assert!(!is_english("Sure!") && !is_foreign("Sure!"));
    }
}
