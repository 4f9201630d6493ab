//! The sentences that cannot be read without their neighbours, or their neighbours without them.

use ctx_text::lists::List;

static OPENINGS: List<8> = List::several([
    "pronoun",
    "connective",
    "verdict",
    "answer",
    "limit",
    "objection",
    "supposition",
    "case",
]);
static DENIALS: List<3> = List::several(["denial", "proviso", "back-reference"]);

/// In bytes. A longer sentence is a claim of its own, and a shorter one can only be about another.
const LONGEST_DENIAL: usize = 100;
const BARE_DENIAL: usize = 24;
const LONGEST_CASE: usize = 64;

/// How a sentence bears on those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tie {
    /// It denies, limits or answers the one before it, which would mislead if it stood alone.
    Overturns,
    /// It opens with a pronoun that only the one before it explains.
    Leans,
    /// It opens with a word such as "However", and would dangle without whatever comes before it.
    GoesOn,
    /// It sets up a case, or opens a quotation, that the rest of its paragraph is about.
    Supposes,
}

impl Tie {
    pub fn of(previous: &str, sentence: &str) -> Option<Self> {
        let words = sentence.trim_start_matches(|c: char| !c.is_alphanumeric());
        let [pronoun, connective, verdict, answer, limit, objection, supposition, case] =
            OPENINGS.which_open(words);
        // In many scripts the first word says little.
        let may_deny = pronoun || connective || objection || words.starts_with(|c| c > '\u{24f}');
        if limit
            || (previous.ends_with(['?', '？']) && (verdict || answer))
            || (may_deny && denies(sentence))
        {
            Some(Self::Overturns)
        } else if connective {
            Some(Self::GoesOn)
        } else if supposition
            || (case && !pronoun && names_a_case(sentence))
            || opens_long_quotation(sentence)
        {
            Some(Self::Supposes)
        } else {
            // "That's great!" points at what the other speaker said.
            (pronoun && !sentence.ends_with('!')).then_some(Self::Leans)
        }
    }
}

/// Whether it does little but say who or what the next sentences are for: "For children, it differs."
fn names_a_case(sentence: &str) -> bool {
    sentence.len() <= LONGEST_CASE && sentence.contains(", ") && !sentence.ends_with('?')
}

/// Whether later sentences would pass for the writer's own without this one's quotation mark.
fn opens_long_quotation(sentence: &str) -> bool {
    sentence.strip_prefix(['"', '“']).is_some_and(|rest| !rest.contains(['"', '”']))
}

fn denies(sentence: &str) -> bool {
    // A letter outside ASCII takes two bytes or more, and says no more for it.
    let length = if sentence.is_ascii() { sentence.len() } else { sentence.len() * 2 / 3 };
    // With a colon it is about what comes next.
    if length > LONGEST_DENIAL || sentence.ends_with([':', '：']) {
        return false;
    }
    let [denial, proviso, points_back] = DENIALS.which_in(sentence);
    (denial && (points_back || length <= BARE_DENIAL)) || (proviso && points_back)
}
