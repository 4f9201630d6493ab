//! The sentences that cannot be read without their neighbours, or their neighbours without them.

use std::sync::LazyLock;

use ctx_text::terms::words;

use crate::cues::{Cues, is_verdict, opens_with_any};
use crate::matcher::Matcher;

/// In bytes. A longer sentence is a claim of its own, and a shorter one can only be about another.
const LONGEST_DENIAL: usize = 100;
const BARE_DENIAL: usize = 24;
const LONGEST_CASE: usize = 64;

const DENIALS: &str = "not,never,none,neither,isn't,aren't,wasn't,weren't,don't,doesn't,didn't,wouldn't,\
    won't,shouldn't,isn’t,aren’t,wasn’t,weren’t,don’t,doesn’t,didn’t,wouldn’t,won’t,shouldn’t,no longer,\
    false,wrong,incorrect,untrue,myth~,mistake~,misconception~,misleading,debunked,disproved,outdated,\
    obsolete,a lie,a bad idea,nicht,falsch,irrtum,no es,no son,no lo,falso,incorrecto,un mito,\
    faux,fausse,n'est pas,n’est pas,non è,sbagliato,não,errado,niet,onjuist,не так,неправда,неверно,миф,\
    不对,不是,错误,并非,不然,误解,違い,誤り,誤解";

const POINTERS: &str = "this,that,these,those,them,they,it's,it’s,it is,it was,it does,it did,\
    it isn,the case,true,das,dies,eso,esto,c'est,c’est,ce n,cela,questo,vero,isso,isto,dat,Это,это,\
    这,那,如此,其实,それ,これ";

const PROVISOS: &str = "only if,only when,only for,only applies,only works,unless,except,as long as,\
    provided that,nur wenn,solo si,seulement si";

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

static MATCHER: LazyLock<Matcher> = LazyLock::new(|| {
    Matcher::new(&[
        (Cues::CAUTION, DENIALS),
        (Cues::FOLLOW_UP, POINTERS),
        (Cues::CONDITION, PROVISOS),
    ])
});

/// How a sentence bears on those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tie {
    /// It denies, limits or answers the one before it, which would mislead if it stood alone.
    Overturns,
    /// It opens with a word that only the one before it explains.
    Leans,
    /// It sets up a case, or opens a quotation, that the rest of its paragraph is about.
    Supposes,
}

impl Tie {
    pub fn of(previous: &str, sentence: &str) -> Option<Self> {
        let word = first_word(sentence);
        let opens = |openings: &[&str]| opens_with_any(sentence, openings);
        let leans = is_pointer(word) || (word == "That" && !sentence.ends_with('!'));
        let overturns = (previous.ends_with(['?', '？'])
            && (is_verdict(sentence) || answers(word)))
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
            "If" | "When" | "For" | "On" if names_a_case(sentence) => Some(Self::Supposes),
            _ if opens_long_quotation(sentence) => Some(Self::Supposes),
            _ => leans.then_some(Self::Leans),
        }
    }
}

/// Whether a sentence that opens with this word answers a question just ahead of it.
fn answers(word: &str) -> bool {
    matches!(
        word,
        "Because" | "Probably" | "Maybe" | "Perhaps" | "Not" | "Never" | "Absolutely" | "Hardly"
    )
}

/// Whether it does little but say who or what the next sentences are for: "For children, it differs."
fn names_a_case(sentence: &str) -> bool {
    sentence.len() <= LONGEST_CASE
        && opens_with_any(sentence, &["If you", "When you", "For ", "On "])
        && sentence.contains(", ")
        && !sentence.ends_with('?')
        && !opens_with_any(sentence, &["For example", "For instance", "On the other"])
}

/// Whether later sentences would pass for the writer's own without this one's quotation mark.
fn opens_long_quotation(sentence: &str) -> bool {
    matches!(sentence.as_bytes(), [b'"' | 0xe2, ..])
        && sentence.strip_prefix(['"', '“']).is_some_and(|rest| !rest.contains(['"', '”']))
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
            | "Das" | "Aber" | "Doch" | "Falsch" | "Pero" | "Falso"
            | "C" | "Ce" | "Cela" | "Mais" | "Faux" | "Non" | "Ma" | "Questo" | "Isso" | "Isto" | "Mas"
            | "Não" | "Dat" | "Maar" | "Это" | "Но" | "但" | "那" | "并" | "事" | "不"
    )
}

fn denies(sentence: &str) -> bool {
    // With a colon it is about what comes next.
    let is_remark = sentence.len() <= LONGEST_DENIAL && !sentence.ends_with([':', '：']);
    let cues = if is_remark { MATCHER.find(sentence) } else { Cues::default() };
    let points_back = cues.has(Cues::FOLLOW_UP);
    (cues.has(Cues::CAUTION) && (points_back || sentence.len() <= BARE_DENIAL))
        || (cues.has(Cues::CONDITION) && points_back)
}

/// Whether a message opens with a word that only the text before it explains.
pub(crate) fn leans_on_previous(message: &str) -> bool {
    let word = first_word(message);
    is_pointer(word) || word == "That"
}
