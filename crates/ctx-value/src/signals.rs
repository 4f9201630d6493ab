//! Wording that shows what a sentence or a message is for. The word lists say what each name means.

use ctx_core::{Role, Text};
use ctx_text::lists::{Language, List};
use smallvec::{SmallVec, smallvec};

use crate::units::{Form, UnitKind, units};

pub(crate) static USER: List<3> = List::several(["instruction", "wish", "request"]);
static REPLY: List<4> = List::several(["caution", "condition", "advice", "sign-off"]);
pub(crate) static VERDICT: List = List::new("verdict");
pub(crate) static ACKNOWLEDGEMENT: List = List::new("acknowledgement");
pub(crate) static RETRACTION: List = List::new("retraction");

/// A request stands within this many bytes of the start or the end of a long message.
pub(crate) const EDGE_BYTES: usize = 400;

/// What a unit's wording shows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Signals {
    pub instructs: bool,
    pub wishes: bool,
    pub requests: bool,
    pub warns: bool,
    pub advises: bool,
    pub signs_off: bool,
}

/// The signals of each unit of prose, computed once. One pass over the text is quicker than one a unit.
pub(crate) fn signals(text: &Text, speaker: Role) -> &[Signals] {
    let is_user = speaker == Role::User;
    text.variant::<SmallVec<[Signals; 4]>>(is_user.into(), |_| {
        let units = units(text, Form::Prose);
        let mut all: SmallVec<_> = smallvec![Signals::default(); units.len()];
        let note = |range: std::ops::Range<usize>, list| {
            let at = units.partition_point(|unit| unit.range.end < range.end);
            let unit = units.get(at).filter(|unit| unit.range.start <= range.start);
            if unit.is_some_and(|unit| !matches!(unit.kind, UnitKind::Code | UnitKind::Label)) {
                let own: &mut Signals = &mut all[at];
                *match (is_user, list) {
                    (true, 0) => &mut own.instructs,
                    (true, 1) => &mut own.wishes,
                    (true, _) => &mut own.requests,
                    (false, 0 | 1) => &mut own.warns,
                    (false, 2) => &mut own.advises,
                    (false, _) => &mut own.signs_off,
                } = true;
            }
        };
        if is_user {
            USER.find(text, note)
        } else {
            REPLY.find(text, note)
        }
        all
    })
}

/// Whether the text is in a language whose instructions, warnings and denials can be recognised.
pub fn has_lists(text: &Text) -> bool {
    struct HasLists(bool);
    let knows = |language| language == Language::ENGLISH || REPLY.knows(language);
    text.analysis(|text| HasLists(knows(Language::detect([text])))).0
}

/// The start and the end of a message, where it says what it asks for.
pub(crate) fn edges(message: &str) -> [&str; 2] {
    let head = message.floor_char_boundary(EDGE_BYTES);
    let head = message[head..].find(' ').filter(|&more| more < 16).map_or(head, |more| head + more);
    let tail = message.floor_char_boundary(message.len().saturating_sub(EDGE_BYTES));
    [&message[..head], &message[tail.max(head)..]]
}

/// Whether a reply ends by waiting for the user's answer or move.
pub(crate) fn hands_over(reply: &str) -> bool {
    const LAST_SENTENCE: usize = 80;
    static HAND_OVER: List = List::new("hand-over");
    reply.trim_end().ends_with(['?', '？'])
        || HAND_OVER
            .is_in(&reply[reply.ceil_char_boundary(reply.len().saturating_sub(LAST_SENTENCE))..])
}

/// Whether a reply does nothing but agree, so that the message before it asked for no content.
pub(crate) fn only_assents(reply: &str) -> bool {
    const LONGEST: usize = 80;
    static ASSENT: List<2> = List::several(["assent", "acknowledgement"]);
    reply.len() <= LONGEST && !reply.ends_with('?') && ASSENT.opens(reply)
}

/// Whether a sentence draws a figure from the working before it.
pub(crate) fn concludes(sentence: &str) -> bool {
    static CONCLUSION: List = List::new("conclusion");
    CONCLUSION.opens(sentence) && sentence.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether a message opens by pointing back at the reply before it.
pub fn points_back(message: &str) -> bool {
    static OPENINGS: List<3> = List::several(["verdict", "pronoun", "reaction"]);
    OPENINGS.opens(message.trim_start_matches(|c: char| !c.is_alphanumeric()))
}
