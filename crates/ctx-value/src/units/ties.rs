//! The sentences that cannot be read without their neighbours, or their neighbours without them.

use std::sync::LazyLock;

use ctx_text::terms::words;

use crate::cues::{Cues, is_verdict};
use crate::matcher::Matcher;

/// In bytes. A longer sentence is a claim of its own, and a shorter one can only be about another.
const LONGEST_DENIAL: usize = 100;
const BARE_DENIAL: usize = 24;

const DENIALS: &str = "not,never,none,neither,isn't,aren't,wasn't,weren't,don't,doesn't,didn't,wouldn't,\
    won't,shouldn't,isn’t,aren’t,wasn’t,weren’t,don’t,doesn’t,didn’t,wouldn’t,won’t,shouldn’t,no longer,\
    false,wrong,incorrect,untrue,myth~,mistake~,misconception~,misleading,debunked,disproved,outdated,\
    obsolete,a lie,a bad idea,nicht,falsch,irrtum,no es,no son,no lo,falso,incorrecto,un mito,\
    不对,不是,错误,并非,不然,误解,違い,誤り,誤解";

const POINTERS: &str = "this,that,these,those,them,they,it's,it’s,it is,it was,it does,it did,\
    it isn,the case,true,das,dies,eso,esto,这,那,如此,其实,それ,これ";

/// Openings that only limit the sentence before them.
const LIMITS: [&str; 12] = [
    "Not if ",
    "Not when ",
    "Not for ",
    "Not on ",
    "Not in ",
    "But not ",
    "But only ",
    "Unless ",
    "Except ",
    "Only if ",
    "Scratch that",
    "Just kidding",
];

static MATCHER: LazyLock<Matcher> =
    LazyLock::new(|| Matcher::new(&[(Cues::CAUTION, DENIALS), (Cues::FOLLOW_UP, POINTERS)]));

/// How a sentence bears on those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    /// It denies, limits or answers the one before it, which would mislead if it stood alone.
    Overturns,
    /// It opens with a word that only the one before it explains.
    Leans,
    /// It sets up a case that the rest of its paragraph is about.
    Supposes,
}

impl Tie {
    pub fn of(previous: &str, sentence: &str) -> Option<Self> {
        let word = first_word(sentence);
        let opens =
            |openings: &[&str]| openings.iter().any(|opening| sentence.starts_with(opening));
        let leans = is_pointer(word) || (word == "That" && !sentence.ends_with('!'));
        let overturns = (previous.ends_with(['?', '？']) && is_verdict(sentence))
            || ((leans || may_deny(word)) && (opens(&LIMITS) || denies(sentence)));
        match word {
            _ if overturns => Some(Self::Overturns),
            "Suppose" | "Supposing" | "Imagine" | "Assume" | "Pretend" | "Hypothetically" => {
                Some(Self::Supposes)
            }
            "Angenommen" | "Supongamos" | "假" => Some(Self::Supposes),
            "Let" if opens(&["Let's say", "Let's suppose", "Let's assume"]) => Some(Self::Supposes),
            "The" if opens(&["The former", "The latter"]) => Some(Self::Leans),
            "If" | "In" if opens(&["If so,", "If not,", "In that case"]) => Some(Self::Leans),
            _ => leans.then_some(Self::Leans),
        }
    }
}

/// Without any ending after an apostrophe.
fn first_word(sentence: &str) -> &str {
    // Most sentences open with letters and a space, which is quicker to see than to scan for.
    let letters = sentence.bytes().take_while(u8::is_ascii_alphabetic).count();
    if letters > 0 && sentence.as_bytes().get(letters).is_some_and(|next| b" ,'".contains(next)) {
        return &sentence[..letters];
    }
    let word = words(sentence).next().map_or("", |word| &sentence[word.range]);
    word.split(['\'', '’']).next().unwrap_or(word)
}

#[rustfmt::skip]
fn is_pointer(word: &str) -> bool {
    matches!(
        word,
        "It" | "Its" | "They" | "Their" | "He" | "His" | "She" | "Her" | "This" | "These" | "Such"
            | "Both" | "Otherwise" | "Instead" | "Because" | "Therefore" | "Thus" | "Hence"
            | "Er" | "Dies" | "Diese" | "Dieser" | "Dieses" | "Sonst" | "Deshalb"
            | "Él" | "Ella" | "Ellos" | "Esto" | "Este" | "Esta" | "Eso"
            | "它" | "他" | "她" | "这" | "其" | "该" | "彼"
    ) || (!word.is_ascii() && ["これ", "それ", "この", "その"].iter().any(|opener| word.starts_with(opener)))
}

/// Whether a denial may open with this word, pointers aside.
#[rustfmt::skip]
fn may_deny(word: &str) -> bool {
    matches!(
        word,
        "That" | "Those" | "I" | "We" | "But" | "However" | "Actually" | "Unfortunately" | "Sadly" | "In"
            | "No" | "Not" | "None" | "Neither" | "Never" | "Do" | "Don" | "Please" | "Wrong" | "False"
            | "Incorrect" | "Unless" | "Except" | "Only" | "Scratch" | "Just"
            | "Das" | "Aber" | "Doch" | "Falsch" | "Pero" | "Falso" | "但" | "那" | "并" | "事" | "不"
    )
}

fn denies(sentence: &str) -> bool {
    // With a colon it is about what comes next.
    let is_remark = sentence.len() <= LONGEST_DENIAL && !sentence.ends_with([':', '：']);
    let cues = if is_remark { MATCHER.find(sentence) } else { Cues::default() };
    cues.has(Cues::CAUTION) && (cues.has(Cues::FOLLOW_UP) || sentence.len() <= BARE_DENIAL)
}

/// Whether a message opens with a word that only the text before it explains.
pub(crate) fn leans_on_previous(message: &str) -> bool {
    let word = first_word(message);
    is_pointer(word) || word == "That"
}
