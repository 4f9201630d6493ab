//! Which language a text is in, by its most frequent words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::words::{Script, Word, hash_word, words};
use crate::lists::{Language, List};

/// The most words that are read to name a language, and the most of any one text.
const SAMPLE: usize = 120;
const SAMPLE_OF_ONE: usize = 60;
/// The most words that are read to tell whether a text is English throughout.
const LONG_SAMPLE: usize = 360;
/// A language is recognised if one word in this many is a telltale of it.
const WORDS_PER_TELLTALE: usize = 12;
/// So many English telltales ahead of any foreign word settle the matter.
const PLAINLY_ENGLISH: usize = 6;
/// A word of a dense script takes about this many characters.
const CHARACTERS_PER_WORD: usize = 3;

/// For each word of a list, a bit for every language that has it.
fn table(list: &str) -> FxHashMap<u64, u64> {
    let mut table = FxHashMap::default();
    for language in Language::all() {
        for word in language.entries(list) {
            *table.entry(hash_word(word)).or_default() |= bit(language);
        }
    }
    table
}

fn bit(language: Language) -> u64 {
    1 << language.index()
}

struct Evidence {
    spaced: usize,
    dense: usize,
    /// For each language, its telltale words.
    votes: [usize; Language::COUNT],
    /// Words that English does not have.
    foreign: usize,
}

impl Evidence {
    /// Reads the sample until `is_settled`.
    fn of<'a>(
        sample: impl Iterator<Item = (&'a str, Word)>,
        is_settled: impl Fn(&Self) -> bool,
    ) -> Self {
        static TELLTALES: LazyLock<FxHashMap<u64, u64>> = LazyLock::new(|| table("telltale"));
        let telltales = &*TELLTALES;
        let mut evidence = Self { spaced: 0, dense: 0, votes: [0; _], foreign: 0 };
        for (text, word) in sample {
            let spelling = &text[word.range];
            let mut languages = telltales.get(&word.hash).copied().unwrap_or(0);
            // Accented names are common in English.
            let is_accented = !spelling.is_ascii()
                && !spelling.starts_with(char::is_uppercase)
                && spelling.contains(|c: char| !c.is_ascii() && c != '’');
            let is_foreign = languages != 0 && languages & bit(Language::ENGLISH) == 0;
            evidence.foreign += usize::from(is_accented || is_foreign);
            match word.script {
                Script::Dense => evidence.dense += 1,
                _ => evidence.spaced += usize::from(!spelling.as_bytes()[0].is_ascii_digit()),
            }
            while languages != 0 {
                evidence.votes[languages.trailing_zeros() as usize] += 1;
                languages &= languages - 1;
            }
            if is_settled(&evidence) {
                break;
            }
        }
        evidence
    }

    fn words(&self) -> usize {
        self.spaced + self.dense / CHARACTERS_PER_WORD
    }

    fn votes(&self, language: Language) -> usize {
        self.votes[usize::from(language.index())]
    }

    fn is_mostly_english(&self) -> bool {
        self.votes(Language::ENGLISH) > 3 * self.foreign
    }
}

fn first_words(text: &str, most: usize) -> impl Iterator<Item = (&str, Word)> {
    words(text).take(most).map(move |word| (text, word))
}

/// Whether the text is clearly English. Text with no telltale English word is not.
pub fn is_english(text: &str) -> bool {
    let evidence = Evidence::of(first_words(text, LONG_SAMPLE), |_| false);
    evidence.is_mostly_english()
        && evidence.votes(Language::ENGLISH) * WORDS_PER_TELLTALE >= evidence.words()
}

/// Whether the text shows signs of another language. A short text may be neither this nor English.
pub fn is_foreign(text: &str) -> bool {
    let evidence = Evidence::of(first_words(text, LONG_SAMPLE), |_| false);
    evidence.foreign > 0 && !evidence.is_mostly_english()
}

impl Language {
    /// The language of the first words of these texts, or [`OTHER`](Self::OTHER) if it has no file.
    /// Terms of one word can differ between languages, so read texts that are to be compared in one.
    pub fn detect<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let sample = texts.into_iter().flat_map(|text| first_words(text, SAMPLE_OF_ONE));
        let evidence = Evidence::of(sample.take(SAMPLE), |evidence| {
            evidence.foreign == 0 && evidence.votes(Self::ENGLISH) >= PLAINLY_ENGLISH
        });
        // The last maximum wins, so a tie goes to English.
        let best = Self::all().rev().max_by_key(|&language| evidence.votes(language));
        let best = best.unwrap_or_default();
        let explained = evidence.votes(best) * WORDS_PER_TELLTALE;
        // English may be terse, if nothing speaks against it.
        let is_clear = match evidence.foreign {
            0 => 2 * (explained + WORDS_PER_TELLTALE) > evidence.words(),
            _ => explained > evidence.words(),
        };
        if is_clear { best } else { Self::OTHER }
    }

    /// Whether the word only serves grammar. English ones count in every language, since English is
    /// quoted in all of them, and so do those of dense scripts, which cannot be mistaken.
    pub(super) fn is_stop_word(self, hash: u64, script: Script) -> bool {
        static STOP_WORDS: LazyLock<FxHashMap<u64, u64>> = LazyLock::new(|| table("stop"));
        let counts = |languages: &u64| languages & (bit(self) | bit(Self::ENGLISH)) != 0;
        STOP_WORDS.get(&hash).is_some_and(|languages| script == Script::Dense || counts(languages))
    }
}

/// Whether this word, as [`words`] splits it, negates. Case does not matter.
pub fn is_negation(word: &str) -> bool {
    static NEGATIONS: List = List::new("negation");
    // A run of hiragana may end in one.
    NEGATIONS.holds(word) || (word.starts_with(|c| c > '\u{3000}') && NEGATIONS.is_in(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_without_a_file_is_not_taken_for_its_neighbour() {
        for (code, text) in [
            ("en", "The war was over, my son."),
            ("en", "Tokyo"),
            ("de", "Wo ist der Bahnhof?"),
            ("es", "¿Dónde está la estación?"),
            ("fr", "Le train part de la gare à midi, mais il est souvent en retard."),
            ("pt", "O comboio sai da estação ao meio-dia, mas não é pontual."),
            ("ru", "Поезд уходит в полдень, но это не точно."),
            ("ko", "기차는 정오에 역을 떠납니다."),
            ("zh", "火车在中午离开这个车站。"),
            ("ja", "電車は正午に駅を出ます。"),
            ("other", "Il treno parte dalla stazione, che è vicina a una piazza del centro."),
            ("other", "De trein vertrekt om twaalf uur en is niet op tijd voor het diner."),
            ("other", "Потяг вирушає опівдні, але це не точно і він запізнюється."),
            ("other", "Juna lähtee asemalta keskipäivällä, mutta myöhästyy usein."),
            ("other", "يغادر القطار المحطة عند الظهر."),
        ] {
            assert_eq!(Language::detect([text]).code(), code, "{text}");
        }
    }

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

    #[test]
    fn negations_in_several_languages() {
        let negations = ["Not", "isn’t", "WON'T", "keine", "Нельзя", "不", "できません"];
        assert_eq!(negations.map(is_negation), [true; 7]);
        assert_eq!(["note", "want", "t", ""].map(is_negation), [false; 4]);
    }
}
