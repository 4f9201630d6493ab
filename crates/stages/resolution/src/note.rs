//! Picks the sentences of a settled reply that still bind.

use std::collections::BTreeSet;
use std::ops::Range;

use ctx_core::Text;
use ctx_phrases::has_phrase;
use ctx_text::layout::{BlockKind, blocks, sentences};
use ctx_text::splice;
use ctx_text::terms::{Language, facts, is_negation, term_ids, words};

use crate::signal::OFFERS;

const GAP: &str = "[…]";

const PROPOSALS: &str = "suggest|recommend|propose|let's|let us|shall|should|how about|what about|\
    go with|use|choose|pick|plan|best|i'd|i would|we could|we can|you can|try|done|fixed|added|\
    changed|removed|updated|created|renamed";
const REQUIREMENTS: &str = "must|need|needs|require|requires|required|will|i'll|we'll|have to|\
    has to|only|always|if|unless|until|before|after|ensure|make sure|remember|keep|set|deadline|\
    but|however|except|warning|risk|risks|cost|costs|lose|loses|lost|delete|deletes|irreversible";
const BACK_REFERENCES: &str = "it|that|this|them|those|these|one";

/// The reply under a `RESOLVED:` label, with a gap wherever it only deliberates.
pub fn write(reply: &Text, response: &str) -> String {
    let echoed: BTreeSet<_> = term_ids(response, Language::English).into_iter().collect();
    let mut gaps: Vec<(Range<usize>, &str)> = Vec::new();
    let (mut decides, mut has_offered) = (false, false);
    for block in blocks(reply).iter().filter(|block| block.kind == BlockKind::Paragraph) {
        let start = block.range.start;
        let found = sentences(&reply[block.range.clone()]);
        let ranges: Vec<_> =
            found.iter().map(|range| start + range.start..start + range.end).collect();
        for (index, range) in ranges.iter().enumerate() {
            let sentence = &reply[range.clone()];
            let proposes = has_phrase(sentence, PROPOSALS);
            decides |= proposes;
            // What follows an offer says what it entails, and the user agreed to that too.
            has_offered |= proposes && has_phrase(sentence, OFFERS);
            // "I suggest it" needs the sentence before.
            let is_antecedent =
                ranges.get(index + 1).map(|next| &reply[next.clone()]).is_some_and(|next| {
                    has_phrase(next, BACK_REFERENCES)
                        && (has_phrase(next, PROPOSALS) || binds(next, &echoed))
                });
            if sentence != GAP
                && (proposes || has_offered || is_antecedent || binds(sentence, &echoed))
            {
                continue;
            }
            match gaps.last_mut() {
                Some((gap, _)) if reply[gap.end..range.start].trim().is_empty() => {
                    gap.end = range.end
                }
                _ => gaps.push((range.clone(), GAP)),
            }
        }
    }
    // With no sentence that states the decision, any of them might.
    gaps.retain(|_| decides);
    let opens_with_prose =
        blocks(reply).first().is_some_and(|block| block.kind == BlockKind::Paragraph);
    let kept = splice(reply, &gaps).replace("[…] […]", GAP);
    format!("RESOLVED:{}{kept}", if opens_with_prose { ' ' } else { '\n' })
}

fn binds(sentence: &str, echoed: &BTreeSet<u32>) -> bool {
    sentence.ends_with([':', '?'])
        || facts(sentence).next().is_some()
        || has_phrase(sentence, REQUIREMENTS)
        || words(sentence).any(|word| is_negation(&sentence[word.range]))
        || term_ids(sentence, Language::English).iter().any(|term| echoed.contains(term))
}
