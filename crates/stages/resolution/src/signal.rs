//! What shows that a thread is settled, and what shows that it is not.

use ctx_text::layout::sentences;
use ctx_text::lists::{Language, List};
use ctx_text::terms::term_ids;

static AGREEMENTS: List = List::new("agreement");
static ALTERNATIVES: List = List::new("alternative");
static CHOICES: List = List::new("choice");
static COMPLETIONS: List = List::new("completion");
static DOUBTS: List<2> = List::several(["doubt", "negation"]);
static LOOSE_ENDS: List = List::new("loose-end");
static OFFERS: List = List::new("offer");
static PLEASANTRIES: List = List::new("pleasantry");
static SECOND_THOUGHTS: List = List::new("second-thought");
static SUCCESSES: List = List::new("success");
static WHICH: List = List::new("which");

/// Longer turns hold more than a verdict.
const LONGEST_RESPONSE: usize = 600;

/// What is left after the agreements and pleasantries that open a text, and whether any agreed.
fn after_assent(text: &str) -> (&str, bool) {
    let (mut rest, mut agreed) = (text.trim(), false);
    loop {
        let agreement = AGREEMENTS.strip(rest);
        let Some(after) = agreement.or_else(|| PLEASANTRIES.strip(rest)) else {
            return (rest, agreed);
        };
        agreed |= agreement.is_some();
        rest = after.trim_start_matches([' ', ',', '.', '!', '-', '—', '\r', '\n']);
    }
}

/// Whether the text is agreement or pleasantry, and nothing else.
pub fn is_bare(text: &str) -> bool {
    after_assent(text).0.is_empty()
}

/// Whether the user's response accepts the proposal without reserve.
pub fn accepts(response: &str, proposal: &str) -> bool {
    let may_accept =
        [&AGREEMENTS, &PLEASANTRIES, &CHOICES].iter().any(|list| list.opens(response.trim_start()));
    if !may_accept || response.len() > LONGEST_RESPONSE {
        return false;
    }
    let mut verdicts = sentences(response).into_iter().map(|range| after_assent(&response[range]));
    let accepted = verdicts.find(|(rest, agreed)| *agreed || !rest.is_empty()).is_some_and(
        |(rest, agreed)| {
            let choice = CHOICES.strip(rest).filter(|_| !rest.ends_with('?'));
            let chooses = choice.is_some_and(|choice| is_on_offer(choice, proposal));
            // "Sounds good" does not settle "A or B?".
            let asks_which = || {
                (proposal.trim_end().ends_with('?') && WHICH.is_in(proposal))
                    || ALTERNATIVES.is_in(proposal)
            };
            chooses || (agreed && rest.is_empty() && !asks_which())
        },
    );
    accepted && !DOUBTS.is_in(response)
}

/// Whether the reply put this choice forward. If it urged another, the label would approve that one.
fn is_on_offer(choice: &str, proposal: &str) -> bool {
    let mut all = sentences(proposal).into_iter().map(|range| &proposal[range]);
    let offer = all.find(|sentence| OFFERS.is_in(sentence)).unwrap_or(proposal);
    let offered = term_ids(offer, Language::ENGLISH);
    term_ids(choice, Language::ENGLISH).iter().all(|term| offered.contains(term))
}

/// Whether the reply opens by reporting its task as done, and neither side doubts it.
pub fn completes(reply: &str, response: &str) -> bool {
    let opening = after_assent(&reply[..reply.floor_char_boundary(LONGEST_RESPONSE)]).0;
    let reports_success = sentences(opening).first().is_some_and(|range| {
        let report = &opening[range.clone()];
        let is_stock = COMPLETIONS.strip(report).is_some_and(|rest| matches!(rest, "." | "!"));
        is_stock || (SUCCESSES.is_in(report) && !DOUBTS.is_in(report))
    });
    reports_success && !LOOSE_ENDS.is_in(reply) && !DOUBTS.is_in(response)
}

/// Whether the user may be going back on what was settled.
pub fn retracts(text: &str) -> bool {
    SECOND_THOUGHTS.is_in(text)
}
