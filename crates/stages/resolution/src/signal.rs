//! What shows that a thread is settled, and what shows that it is not.

use ctx_phrases::{Openings, has_phrase, opens_with};
use ctx_text::layout::sentences;
use ctx_text::terms::{Language, is_negation, term_ids, words};

/// "Yes" and "OK" alone are missing on purpose: they also answer questions and fill pauses.
const AGREEMENTS: &str = "agreed|i agree|we agree|approved|i approve|confirmed|deal|it's a deal|\
    sounds good|that sounds good|sounds great|that sounds great|sounds like a plan|looks good|\
    that looks good|lgtm|that works|this works|works for me|go ahead|let's do that|let's do it|\
    let's go with that|that's settled|that settles it|that worked|it worked|it works now|\
    that fixed it|that solved it|that did it|problem solved";

/// How a reply puts a course forward.
pub const OFFERS: &str = "suggest|recommend|propose|let's|let us|shall we|how about|go with";

/// Agreements that go on to name the choice.
const CHOICES: &str = "let's go with|we'll go with|i'll go with|we will go with|let's use|\
    we've decided on|we have decided on|we decided on";

const PLEASANTRIES: &str = "yes|yeah|yep|ok|okay|alright|great|perfect|good|excellent|wonderful|\
    thanks|thank you|then|to me|for me|please|noted|understood|got it|you're welcome|\
    glad to hear it|glad it worked|happy to help";

const DOUBTS: &str = "but|however|although|though|unless|except|instead|if|provided|assuming|once|\
    until|only|wait|hold|maybe|perhaps|might|actually|rather|unsure|still|later|first|before|\
    pending|tentative|tentatively|provisional|provisionally|probably|depends|subject to|as long as|\
    for now|sign off|sign-off|approval|kidding|wrong|broken|fails|failed|failing|error|revert|undo";

const RETRACTIONS: &str = "actually|wait|hold on|hold off|second thought|second thoughts|\
    changed my mind|change of plan|change of plans|scratch that|never mind|instead|cancel|revert|\
    undo|take that back|reconsider|no longer|didn't work|doesn't work|still|broke|forget|switch";

const COMPLETIONS: &str = "done|all done|task complete|task completed|the task is complete|\
    all tests pass|all tests passed|all tests now pass|the issue is fixed|the issue is resolved|\
    the issue has been fixed|the issue has been resolved|the bug is fixed|the fix is complete";

const SUCCESSES: &str = "i've successfully|i have successfully|i successfully|been successfully";

const LOOSE_ENDS: &str = "but|however|except|still|remaining|remains|pending|unable|couldn't|\
    could not|fails|failed|failing|todo|not yet";

/// Longer turns hold more than a verdict.
const LONGEST_RESPONSE: usize = 600;

fn has_doubt(text: &str) -> bool {
    has_phrase(text, DOUBTS) || words(text).any(|word| is_negation(&text[word.range]))
}

/// What is left after the agreements and pleasantries that open a text, and whether any agreed.
fn after_assent(text: &str) -> (&str, bool) {
    let (mut rest, mut agreed) = (text.trim(), false);
    loop {
        let agreement = opens_with(rest, AGREEMENTS);
        let Some(after) = agreement.or_else(|| opens_with(rest, PLEASANTRIES)) else {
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
    static OPENINGS: [Openings; 3] =
        [Openings::new(AGREEMENTS), Openings::new(PLEASANTRIES), Openings::new(CHOICES)];
    let may_accept = OPENINGS.iter().any(|list| list.strip(response.trim_start()).is_some());
    if !may_accept || response.len() > LONGEST_RESPONSE {
        return false;
    }
    let mut verdicts = sentences(response).into_iter().map(|range| after_assent(&response[range]));
    let accepted = verdicts.find(|(rest, agreed)| *agreed || !rest.is_empty()).is_some_and(
        |(rest, agreed)| {
            let choice = opens_with(rest, CHOICES).filter(|_| !rest.ends_with('?'));
            let chooses = choice.is_some_and(|choice| is_on_offer(choice, proposal));
            // "Sounds good" does not settle "A or B?".
            let asks_which = || {
                (proposal.trim_end().ends_with('?') && has_phrase(proposal, "or|which|what"))
                    || has_phrase(proposal, "alternatively|another option")
            };
            chooses || (agreed && rest.is_empty() && !asks_which())
        },
    );
    accepted && !has_doubt(response)
}

/// Whether the reply put this choice forward. If it urged another, the label would approve that one.
fn is_on_offer(choice: &str, proposal: &str) -> bool {
    let mut all = sentences(proposal).into_iter().map(|range| &proposal[range]);
    let offer = all.find(|sentence| has_phrase(sentence, OFFERS)).unwrap_or(proposal);
    let offered = term_ids(offer, Language::English);
    term_ids(choice, Language::English).iter().all(|term| offered.contains(term))
}

/// Whether the reply opens by reporting its task as done, and neither side doubts it.
pub fn completes(reply: &str, response: &str) -> bool {
    let opening = after_assent(&reply[..reply.floor_char_boundary(LONGEST_RESPONSE)]).0;
    let reports_success = sentences(opening).first().is_some_and(|range| {
        let report = &opening[range.clone()];
        let is_stock =
            opens_with(report, COMPLETIONS).is_some_and(|rest| matches!(rest, "." | "!"));
        is_stock || (has_phrase(report, SUCCESSES) && !has_doubt(report))
    });
    reports_success && !has_phrase(reply, LOOSE_ENDS) && !has_doubt(response)
}

/// Whether the user may be going back on what was settled.
pub fn retracts(text: &str) -> bool {
    opens_with(text, "no").is_some() || has_phrase(text, RETRACTIONS)
}
