//! Retrieved passages, valued against the question that they were retrieved for.

mod cues;
mod index;
mod layout;
mod results;
mod retrieval;
mod score;
mod ties;

use ctx_core::{Count, Edits, Text, View, steps, total_tokens};
use ctx_text::terms::Language;

use self::index::Index;
use self::retrieval::Retrieval;
use ctx_value::{Form, render, units};

/// With fewer passages, no word's rarity says anything.
const FEWEST_PASSAGES: usize = 3;
/// How far back a run of sentences that lean on each other is followed.
const LONGEST_CHAIN: usize = 32;
/// What a gap's marker costs.
const GAP_TOKENS: f32 = 3.0;

struct Passage {
    title: String,
    body: Text,
    label_tokens: f32,
    is_fixed: bool,
}

impl Passage {
    /// The body's tokens are estimated: only ranks and plans use them.
    fn new(title: String, body: String, tokens_per_byte: f32) -> Self {
        let tokens = (body.len() as f32 * tokens_per_byte).ceil() as usize;
        Self { title, body: Text::new(body, tokens), label_tokens: 0.0, is_fixed: false }
    }

    fn render(&self, keep: &[bool]) -> Option<String> {
        render(&self.body, Form::Prose, units(&self.body, Form::Prose), |unit| keep[unit])
    }

    /// A unit and those without which it would be misread, as far as they are not yet kept.
    fn needed<'a>(&'a self, unit: usize, keep: &'a [bool]) -> impl Iterator<Item = usize> + 'a {
        let units = units(&self.body, Form::Prose);
        std::iter::successors(Some(unit), |&at| units[at].parent).take_while(|&at| !keep[at])
    }

    fn tokens(&self, unit: usize) -> f32 {
        let bytes = units(&self.body, Form::Prose)[unit].range.len() + 1;
        self.body.tokens() as f32 * bytes as f32 / self.body.len().max(1) as f32
    }
}

/// The units of some passages, the most needed first.
struct Ranking<'a> {
    passages: &'a [Passage],
    /// Score, passage and unit.
    order: Vec<(f32, usize, usize)>,
    /// From 0 to 1: how safe it is to cut by these scores.
    confidence: f32,
}

impl<'a> Ranking<'a> {
    fn new(passages: &'a [Passage], question: &str, request: &str) -> Self {
        let language = Language::detect(passages.iter().map(|passage| &*passage.body));
        let index = Index::new(passages, question, language);
        let scores = score::score(&index, passages, cues::wants_a_number(question));
        // A question needs few words of the text unless it names a task; instructions name many.
        let is_broad = cues::is_broad(if cues::asks(question) { question } else { request });
        let mut order = Vec::new();
        for (at, (passage, mut scores)) in passages.iter().zip(scores).enumerate() {
            for (unit, score) in scores.iter_mut().enumerate() {
                // With nothing to go by, each passage's opening comes before any passage's rest.
                let opening = 1.0 / (unit + 1) as f32;
                *score = if is_broad { opening + 0.5 * *score } else { *score + 0.01 * opening };
            }
            if passage.is_fixed {
                scores.fill(f32::INFINITY);
            } else if !is_broad {
                ties::tie(passage, &mut scores);
            }
            order.extend(scores.into_iter().enumerate().map(|(unit, score)| (score, at, unit)));
        }
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        // When few of its words occur at all, the question is a paraphrase or in another language.
        let decisive = ((index.coverage() - 0.25) / 0.35).clamp(0.0, 1.0);
        let can_tell = !is_broad && passages.len() >= FEWEST_PASSAGES;
        Self { passages, order, confidence: if can_tell { decisive } else { 0.0 } }
    }

    /// The least score that keeps a unit.
    fn bar(&self, aggressiveness: f64) -> f32 {
        0.47 * (aggressiveness as f32).powi(2) * self.confidence
    }

    /// The units that reach `bar`, as far as they fit in about `allowance` tokens.
    fn select(&self, bar: f32, allowance: f32) -> Vec<Vec<bool>> {
        let sizes = self.passages.iter().map(|passage| units(&passage.body, Form::Prose).len());
        let mut keep: Vec<Vec<bool>> = sizes.map(|size| vec![false; size]).collect();
        let mut opened = vec![false; keep.len()];
        let (mut spent, mut needed) = (0.0, Vec::new());
        for &(score, at, unit) in self.order.iter().take_while(|(score, ..)| *score >= bar) {
            let passage = &self.passages[at];
            needed.clear();
            needed.extend(passage.needed(unit, &keep[at]).take(LONGEST_CHAIN));
            let label = if opened[at] { 0.0 } else { passage.label_tokens + 2.0 * GAP_TOKENS };
            let cost = label + needed.iter().map(|&unit| passage.tokens(unit)).sum::<f32>();
            // A unit that is too large leaves its room to smaller ones.
            if spent + cost <= allowance || score.is_infinite() {
                needed.iter().for_each(|&unit| keep[at][unit] = true);
                (spent, opened[at]) = (spent + cost, true);
            }
        }
        keep
    }

    /// The fullest selection whose `size` is within `budget`, or the smallest if none is.
    fn fit<T>(&self, bar: f32, budget: usize, size: impl Fn(&[Vec<bool>]) -> (T, usize)) -> T {
        const ROUNDS: usize = 12;
        let (mut best, floor) = size(&self.select(bar, 0.0));
        let (mut fits, mut exceeds) = (0.0, f32::INFINITY);
        let mut allowance = budget.saturating_sub(floor) as f32;
        for _ in 0..ROUNDS {
            if floor >= budget || exceeds - fits < 2.0 {
                break;
            }
            let (attempt, tokens) = size(&self.select(bar, allowance));
            if tokens > budget {
                exceeds = allowance;
            } else {
                (best, fits) = (attempt, allowance);
                if tokens * 100 >= budget * 97 {
                    break;
                }
            }
            allowance += 0.985 * budget as f32 - tokens as f32;
            if allowance <= fits || allowance >= exceeds {
                allowance = f32::midpoint(fits, exceeds.min(2.0 * budget as f32));
            }
        }
        best
    }
}

/// Removes what the question does not need. In cache-stable mode, each step's passages answer to
/// that step's question alone. `None` if the request holds no passages.
pub fn thin(view: &View<'_>, aggressiveness: f64) -> Option<Edits> {
    let whole = 0..view.turns.len();
    let scopes: Vec<_> = if view.stable { steps(view.turns).collect() } else { vec![whole] };
    let (mut all, mut asked) = (None, String::new());
    for scope in scopes {
        let found = Retrieval::find(view, scope, &asked);
        if found.passages.len() >= FEWEST_PASSAGES {
            let ranking = Ranking::new(&found.passages, &found.question, &found.request);
            let edits =
                found.edits(view, &ranking.select(ranking.bar(aggressiveness), f32::INFINITY));
            let all: &mut Edits = all.get_or_insert_default();
            all.replace.extend(edits.replace);
            all.drop.extend(edits.drop);
        }
        asked = found.request;
    }
    all
}

/// Cuts the passages until the turns fit `budget`. `None` if cutting them all saves nothing.
pub fn fit(view: &View<'_>, budget: usize) -> Option<Edits> {
    let found = Retrieval::find(view, 0..view.turns.len(), "");
    let ranking = Ranking::new(&found.passages, &found.question, &found.request);
    let (edits, size) = ranking.fit(0.0, budget, |keep| {
        let edits = found.edits(view, keep);
        let size = size_after(view, &edits);
        ((edits, size), size)
    });
    (size < total_tokens(view.turns)).then_some(edits)
}

fn size_after(view: &View<'_>, edits: &Edits) -> usize {
    let mut sizes: Vec<usize> = view.turns.iter().map(ctx_core::Turn::tokens).collect();
    for (id, text) in &edits.replace {
        let before = view.turns[id.turn].parts[id.part].text.tokens();
        sizes[id.turn] -= before.saturating_sub((view.count)(text));
    }
    for run in &edits.drop {
        sizes[run.clone()].fill(0);
        sizes[run.end] += view.gap_after(run.clone()).tokens() - view.turns[run.end].gap.tokens();
    }
    sizes.into_iter().sum()
}

/// What is left of each passage for this query, with its position. Passages of which nothing is
/// needed are left out, and the rest have at most `budget` tokens in all.
pub fn prune(
    texts: &[&str],
    query: &str,
    aggressiveness: f64,
    budget: Option<usize>,
    count: Count<'_>,
) -> Vec<(usize, String)> {
    let spans: Vec<_> = texts.iter().map(|text| layout::single(text)).collect();
    let passages = texts.iter().zip(&spans).map(|(text, span)| {
        let tokens_per_byte = count(text) as f32 / text.len().max(1) as f32;
        let label_tokens = (text.len() - span.body.len()) as f32 * tokens_per_byte;
        let passage = Passage::new(
            text[span.label.clone()].into(),
            text[span.body.clone()].into(),
            tokens_per_byte,
        );
        Passage { label_tokens, ..passage }
    });
    let passages: Vec<Passage> = passages.collect();
    let ranking = Ranking::new(&passages, query, query);
    let carry_out = |keep: &[Vec<bool>]| {
        let kept = (0..texts.len()).filter(|&at| keep[at].contains(&true)).map(|at| {
            let mut text = texts[at].to_owned();
            if let Some(body) = passages[at].render(&keep[at]) {
                text.replace_range(spans[at].body.clone(), &body);
            }
            (at, if count(&text) < count(texts[at]) { text } else { texts[at].to_owned() })
        });
        let kept: Vec<(usize, String)> = kept.collect();
        let size = kept.iter().map(|(_, text)| count(text)).sum();
        (kept, size)
    };
    let bar = ranking.bar(aggressiveness);
    match (carry_out(&ranking.select(bar, f32::INFINITY)), budget) {
        ((_, size), Some(budget)) if size > budget => ranking.fit(bar, budget, carry_out),
        ((kept, _), _) => kept,
    }
}
