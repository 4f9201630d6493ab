use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{hash_word, words};

/// The language whose stop words and stemmer apply. Terms of one word can differ between
/// languages, so read texts that are to be compared in the same one. Chinese, Japanese and Korean
/// are recognised by script under any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// English, and any language that is not listed.
    #[default]
    English,
    /// German.
    German,
    /// Spanish.
    Spanish,
}

const ENGLISH: &str = "a about above across after again against all almost along already also \
    although always am among an and another any anyone anything are aren't around as at be became \
    because become been before being below between both but by can can't cannot could couldn't did \
    didn't do does doesn't doing don't done down during e each either else enough etc even ever \
    every everyone everything few for from further g get gets getting got had hadn't has hasn't \
    have haven't having he he'd he'll he's her here here's hers herself him himself his how how's \
    however i i'd i'll i'm i've if in into is isn't it it'd it'll it's its itself just let's many \
    may me might more most much must my myself neither never no none nor not nothing now of off \
    often on once one only onto or other others otherwise our ours ourselves out over own per \
    perhaps please rather s same several shall she she'd she'll she's should shouldn't since so \
    some someone something sometimes still such than that that's the their theirs them themselves \
    then there there's therefore these they they'd they'll they're they've this those though \
    through throughout thus to together too toward towards under until up upon us very via was \
    wasn't we we'd we'll we're we've well were weren't what what's whatever when where whether \
    which while who who's whom whose why will with within without won't would wouldn't yet you \
    you'd you'll you're you've your yours yourself \
    的 了 是 在 和 与 或 及 也 都 就 而 吗 呢 吧 啊 么 什 这 那 哪 我 你 您 他 她 它 们 把 被 之 其 个 些 请 \
    這 們 個 嗎 麼 與 何 은 는 을 를 의 에";

const GERMAN: &str = "aber alle als also am an auch auf aus bei beim bin bis bist bitte da damit \
    dann das dass dein dem den denn der des dich die dies diese diesem diesen dieser dieses dir \
    doch dort du durch ein eine einem einen einer eines er es etwas für gibt hab habe haben hat \
    hatte hier ich ihm ihn ihnen ihr ihre im in ins ist kann kein keine können man mehr mein meine \
    meinem meinen meiner mich mir mit muss nach nicht noch nun nur ob oder ohne schon sehr sein \
    seine sich sie sind so soll um und uns unser unter viel viele vom von vor wann war waren warum \
    was weil welche welchem welchen welcher welches wenn wer werden wie wir wird wo wurde wurden \
    zu zum zur über";

const SPANISH: &str = "a al algo ante aquí como con cual cuando cuál cuáles cuándo cuánta cuántas \
    cuánto cuántos cómo de del desde donde dónde el ella ellas ellos en entre era eran es esa ese \
    eso esta estaba estas este esto estos estoy está están fue fueron ha han hasta hay he la las \
    le les lo los me mi mis muy más mí ni no nos nosotros o otra otro para pero por porque puede \
    que quien quién qué se ser si sido sin sobre son soy su sus también te tengo tiene tienen todo \
    todos tu tus tú un una unas uno unos usted y ya yo él";

const NEGATIONS: &str = "no not never none nor neither nobody nothing nowhere cannot without \
    dont doesnt didnt isnt cant wont nicht nichts nie niemals niemand kein keine keinem keinen \
    keiner keines ohne weder nein nunca jamás nada nadie ni ningún ninguna ninguno sin tampoco \
    non pas jamais não не нет 不 没 沒 无 無 非 未 别 勿 否 안 못 않 없";

/// For each stop word, a bit for every language that has it.
static STOP_WORDS: LazyLock<FxHashMap<u64, u8>> = LazyLock::new(|| {
    let mut table = FxHashMap::default();
    for (language, list) in Language::ALL.into_iter().zip([ENGLISH, GERMAN, SPANISH]) {
        for word in list.split(' ') {
            *table.entry(hash_word(word)).or_default() |= language.bit();
        }
    }
    table
});

impl Language {
    const ALL: [Self; 3] = [Self::English, Self::German, Self::Spanish];
    const SAMPLE_WORDS: usize = 120;

    fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The language with the most stop words among the first words of these texts.
    pub fn detect<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let sample = texts.into_iter().flat_map(|text| words(text).take(Self::SAMPLE_WORDS / 2));
        let mut votes = [0; 3];
        for word in sample.take(Self::SAMPLE_WORDS) {
            let bits = STOP_WORDS.get(&word.hash).copied().unwrap_or(0);
            for language in Self::ALL {
                votes[language as usize] += usize::from(bits & language.bit() != 0);
            }
        }
        // The last maximum wins, so a tie goes to English.
        let best = Self::ALL.into_iter().rev().max_by_key(|&language| votes[language as usize]);
        best.unwrap_or_default()
    }

    /// Whether the word with this hash only serves grammar. English ones count in every language,
    /// since English is quoted in all of them.
    pub fn is_stop_word(self, hash: u64) -> bool {
        STOP_WORDS.get(&hash).is_some_and(|bits| bits & (self.bit() | Self::English.bit()) != 0)
    }
}

/// Whether this word, as [`words`] splits it, negates. Case does not matter.
pub fn is_negation(word: &str) -> bool {
    static HASHES: LazyLock<FxHashSet<u64>> =
        LazyLock::new(|| NEGATIONS.split(' ').map(hash_word).collect());
    let contracted = |stem: &str| ["n'", "N'", "n’", "N’"].iter().any(|end| stem.ends_with(end));
    HASHES.contains(&hash_word(word))
        || word.strip_suffix(['t', 'T']).is_some_and(contracted)
        || (!word.is_ascii() && ["ない", "ません", "なかっ"].iter().any(|end| word.contains(end)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detects_by_stop_words_and_defaults_to_english() {
        assert_eq!(Language::detect(["Wo ist der Bahnhof?"]), Language::German);
        assert_eq!(Language::detect(["¿Dónde está la estación?"]), Language::Spanish);
        assert_eq!(Language::detect(["The war was over, my son."]), Language::English);
        assert_eq!(Language::detect(["Tokyo"]), Language::English);
    }

    #[test]
    fn negations_in_several_languages() {
        assert!(
            ["Not", "isn’t", "WON'T", "keine", "nunca", "不", "できません"].map(is_negation)
                == [true; 7]
        );
        assert!(["note", "want", "t", ""].map(is_negation) == [false; 4]);
    }
}
