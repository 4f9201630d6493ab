//! What the latest request asks of the history.

use ctx_core::{Role, Turn, View};
use ctx_text::lists::{Language, List};
use ctx_text::terms::term_ids;

use crate::features::{Feature, KeyFilter, features};
use crate::signals::{self, EDGE_BYTES, edges};
use crate::units::Form;

static CUES: List<8> = List::several([
    "broad",
    "recall",
    "ordinal",
    "item",
    "follow-up",
    "rework",
    "request",
    "commission",
]);
static MOVE: List = List::new("move");

/// A request with more terms than this is a text to work on, not a question about one thing.
pub(crate) const MOST_TERMS: usize = 64;
/// A request that takes this share of its terms from a reply responds to it.
const UPTAKE: f32 = 0.3;

/// The language of a conversation, by its opening turns.
pub fn language(turns: &[Turn]) -> Language {
    let parts = turns.iter().filter(|turn| turn.role != Role::System).flat_map(|turn| &turn.parts);
    Language::detect(parts.filter(|part| part.output.is_none()).map(|part| &*part.text))
}

/// The user's latest message.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    /// The language in which its terms, and so those of the history, are read.
    pub language: Language,
    pub terms: Vec<u32>,
    /// Whether it concerns the whole conversation, as a summary does.
    pub is_broad: bool,
    /// Whether it points at something that was said, as "you mentioned" does.
    pub recalls: bool,
    /// Whether it may pick out a list item by its position.
    pub names_a_position: bool,
    /// Whether it asks for a text to be changed or given again.
    pub reworks: bool,
    /// Whether it asks for a piece of work, which may draw on all that was said.
    pub commissions: bool,
    pub asks: bool,
    /// Whether it does so by an ordinal or a number.
    picks: bool,
    follows_up: bool,
    is_short: bool,
    /// Whether it says what the user does, as a move in a game or a story does.
    narrates: bool,
    filter: KeyFilter,
}

impl Question {
    /// Reads the latest request.
    pub fn of(view: &View<'_>) -> Option<Self> {
        let language = language(view.turns);
        let mut text = String::new();
        for part in view.turns[view.latest_request()?].parts.iter().filter(|p| p.output.is_none()) {
            text.extend(edges(&part.text).into_iter().chain(["\n"]));
        }
        let (mut terms, mut filter) = (Vec::new(), KeyFilter::default());
        for term in term_ids(&text, language).into_iter().rev() {
            if terms.len() < MOST_TERMS && !terms.contains(&term) {
                terms.push(term);
                filter.insert(term);
            }
        }
        let [is_broad, recalls, has_ordinal, has_item, follows_up, reworks, requests, commissions] =
            CUES.which_in(&text);
        Some(Self {
            language,
            terms,
            is_broad,
            recalls,
            names_a_position: has_ordinal || has_item || text.contains('#'),
            reworks,
            commissions,
            picks: has_ordinal
                || ((has_item || text.contains('#')) && text.contains(char::is_numeric)),
            asks: requests || text.contains(['?', '？']),
            follows_up,
            is_short: text.len() <= EDGE_BYTES,
            narrates: text.starts_with('*') || MOVE.opens(&text),
            filter,
        })
    }

    /// Whether it asks about one thing that it names, so that the rest of the history cannot matter.
    pub fn is_narrow(&self) -> bool {
        self.asks && self.is_short && self.terms.len() >= 2 && !self.is_broad
    }

    /// Whether it may be about the very words of some earlier reply.
    pub fn reaches_back(&self) -> bool {
        self.is_broad || self.recalls || self.reworks || self.picks
    }

    /// Whether it may respond to `reply`: it points back, answers it, makes a move, says too little,
    /// or takes up terms that the reply brought in and the message that `prompted` it did not have.
    pub fn responds_to(&self, reply: &Turn, prompted: &Turn) -> bool {
        let waits = || reply.parts.last().is_some_and(|part| signals::hands_over(&part.text));
        let taken_up = || (self.shared(reply) & !self.shared(prompted)).count_ones() as f32;
        self.follows_up
            || self.reaches_back()
            || self.names_a_position
            || self.terms.len() < 2
            || (!self.asks && (self.narrates || waits()))
            || taken_up() >= self.terms.len() as f32 * UPTAKE
    }

    /// A bit for each of its terms that the turn has.
    pub fn shared(&self, turn: &Turn) -> u64 {
        let said =
            turn.parts.iter().map(|part| features(&part.text, Form::of(part), self.language));
        said.fold(0, |mask, features| mask | self.mask(features.all()))
    }

    /// A bit for each of its terms that is among these features.
    pub fn mask(&self, features: &[Feature]) -> u64 {
        let candidates =
            features.iter().map(|feature| feature.term).filter(|&term| self.filter.may_hold(term));
        let found = candidates.filter_map(|term| self.terms.iter().position(|&own| own == term));
        found.fold(0, |mask, bit| mask | 1 << bit)
    }
}
