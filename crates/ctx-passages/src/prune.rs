//! Pruning passages that are not yet in a request.

use ctx_core::{Count, Text};
use ctx_value::fill_budget;

use crate::layout::Layout;
use crate::passage::{Keep, Passage};
use crate::question::Question;
use crate::ranking::Ranking;

/// A passage as the retriever returned it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hit<'a> {
    /// The passage.
    pub text: &'a str,
    /// The title of its document. It counts in the ranking, and is not added to the text.
    pub title: Option<&'a str>,
    /// The retriever's score, on any scale where higher is better.
    pub score: Option<f64>,
}

/// What is left of each hit for this query, with its position. The hits are in the retriever's
/// order. Those of which nothing is needed are left out, and the rest have at most `budget` tokens.
pub fn prune(
    hits: &[Hit<'_>],
    query: &str,
    aggressiveness: f64,
    budget: Option<usize>,
    count: Count<'_>,
) -> Vec<(usize, String)> {
    if hits.is_empty() {
        return Vec::new();
    }
    let texts: Vec<_> =
        hits.iter().map(|hit| Text::new(hit.text.into(), count(hit.text))).collect();
    let passages = passages(hits, &texts);
    let ranking = Ranking::new(&passages, &Question::whole(query));
    let carry_out = |keep: Vec<Keep>| {
        let left = (0..hits.len()).filter(|&at| keep[at] != Keep::Nothing).map(|at| {
            let gaps = passages[at].gaps(&keep[at], false);
            let cut = (!gaps.is_empty()).then(|| texts[at].spliced(gaps, false, count)).flatten();
            (at, cut.filter(|cut| cut.tokens() < texts[at].tokens()).unwrap_or(texts[at].clone()))
        });
        let left: Vec<(usize, Text)> = left.collect();
        let size = left.iter().map(|(_, text)| text.tokens()).sum::<usize>();
        (left, size)
    };
    let threshold = ranking.threshold(aggressiveness);
    let left = match (carry_out(ranking.select(threshold)), budget) {
        ((_, size), Some(budget)) if size > budget => fill_budget(budget, |allowance| {
            carry_out(ranking.fill(vec![Keep::Nothing; hits.len()], threshold, allowance))
        }),
        ((left, _), _) => left,
    };
    left.into_iter().map(|(at, text)| (at, text.to_string())).collect()
}

fn passages(hits: &[Hit<'_>], texts: &[Text]) -> Vec<Passage> {
    let score = |hit: &Hit<'_>| hit.score.filter(|score| score.is_finite());
    let lowest = hits.iter().filter_map(score).fold(f64::INFINITY, f64::min);
    let spread = hits.iter().filter_map(score).fold(lowest, f64::max) - lowest;
    let passage = |(rank, (hit, text)): (usize, (&Hit<'_>, &Text))| {
        let span = Layout::single(text).spans.remove(0);
        let mut passage = Passage::new(text, span, text.tokens() as f32 / text.len().max(1) as f32);
        passage.title += hit.title.unwrap_or("");
        passage.rank = rank;
        let score = score(hit).filter(|_| spread > 0.0);
        passage.score = score.map_or(0.0, |score| ((score - lowest) / spread) as f32);
        passage
    };
    hits.iter().zip(texts).enumerate().map(passage).collect()
}
