//! Picks the sentences of a settled reply that still bind.

use std::collections::BTreeSet;
use std::ops::Range;

use ctx_core::{Amount, Splice, Text};
use ctx_text::layout::{BlockKind, blocks, sentences};
use ctx_text::lists::{Language, List};
use ctx_text::terms::{facts, term_ids};

static CUES: List<5> =
    List::several(["decision", "offer", "requirement", "negation", "needs-antecedent"]);
static LEANING: List<2> = List::several(["pronoun", "connective"]);

/// In bytes. A shorter gap saves less than its marker costs.
const SMALLEST_GAP: usize = 32;

/// The splices that put the reply under a `RESOLVED:` label, with a gap wherever it only deliberates.
pub fn splices(reply: &Text, response: &str) -> Vec<Splice> {
    let echoed: BTreeSet<_> = term_ids(response, Language::ENGLISH).into_iter().collect();
    let mut spare: Vec<Range<usize>> = Vec::new();
    let (mut is_decided, mut has_offered) = (false, false);
    for block in blocks(reply).iter().filter(|block| block.kind == BlockKind::Paragraph) {
        let mut follows_spare = false;
        for range in sentences(&reply[block.range.clone()]) {
            let range = block.range.start + range.start..block.range.start + range.end;
            let sentence = &reply[range.clone()];
            let [decides, offers, requires, negates, refers] = CUES.which_in(sentence);
            // What follows an offer says what it entails, and the user agreed to that too.
            (is_decided, has_offered) = (is_decided || decides, has_offered || (decides && offers));
            let binds = decides
                || requires
                || negates
                || has_offered
                || sentence.ends_with([':', '?'])
                || facts(sentence).next().is_some()
                || term_ids(sentence, Language::ENGLISH).iter().any(|term| echoed.contains(term));
            // "I suggest it" needs the sentence before.
            if follows_spare && binds && (refers || LEANING.opens(sentence)) {
                spare.pop();
            }
            follows_spare = !binds;
            spare.extend(follows_spare.then_some(range));
        }
    }
    spare.dedup_by(|next, run| {
        let touches = reply[run.end..next.start].trim().is_empty();
        run.end = if touches { next.end } else { run.end };
        touches
    });
    // With no sentence that states the decision, any of them might.
    spare.retain(|run| is_decided && run.len() >= SMALLEST_GAP);
    let opens_with_prose =
        blocks(reply).first().is_some_and(|block| block.kind == BlockKind::Paragraph);
    let label = Splice::text(0..0, if opens_with_prose { "RESOLVED: " } else { "RESOLVED:\n" });
    spare.into_iter().map(|run| Splice::gap(run, Amount::Words)).chain([label]).collect()
}
