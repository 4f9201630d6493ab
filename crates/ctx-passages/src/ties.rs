//! Text that shares no word with the question, and without which the answer would be wrong: its
//! exceptions, its footnotes, the other steps of its procedure, and a later correction.

use std::sync::LazyLock;

use super::Passage;
use ctx_value::cues::Cues;
use ctx_value::matcher::Matcher;
use ctx_value::{Form, UnitKind, units};

/// A passage that scores less is no answer, and needs no qualifying.
const LEAST_ANSWER: f32 = 0.2;

const LIMITS: &str = "^however,^but,^note,^only,^otherwise,^never,^do not,^don't,^important,except,\
    exception~,unless,exclud~,exclusion~,exempt~,provided that,subject to,only if,only when,only appl~,\
    not apply,not eligible,ineligible,not covered,not valid,not allowed,not permitted,not available,\
    not supported,must not,may not,should not,shall not,cannot,prohibited,no longer,warning,caution,\
    contraindicat~,deprecated,^jedoch,^allerdings,ausgenommen,ausnahme~,außer,gilt nicht,sofern,\
    achtung,^sin embargo,excepto,salvo,a menos que,no se aplica,^toutefois,^cependant,sauf,\
    ne s'applique pas,但是,除非,除外,不适用,不得,禁止,ただし,除く,однако,Однако,кроме";

const REVISIONS: &str = "^correction,^corrected,^erratum,^errata,^corrigendum,^update,^updated,\
    ^amendment,^addendum,^retraction,^revised,supersed~,misprint,been withdrawn,is withdrawn,\
    ^korrektur,^berichtigung,^nachtrag,^corrección,^fe de erratas,^rectificatif,更正,勘误,訂正";

static MATCHER: LazyLock<Matcher> =
    LazyLock::new(|| Matcher::new(&[(Cues::CONDITION, LIMITS), (Cues::CAUTION, REVISIONS)]));

/// Raises the scores of such units to those of the units that they bear on.
pub fn tie(passage: &Passage, scores: &mut [f32]) {
    let units = units(&passage.body, Form::Prose);
    let text = |unit: usize| &passage.body[units[unit].range.clone()];
    let revises = |text: &str| MATCHER.find(text).has(Cues::CAUTION);
    // What it corrects may be in any other passage.
    if revises(&passage.title) || (!units.is_empty() && revises(text(0))) {
        return scores.fill(1.0);
    }
    let best = scores.iter().copied().fold(0.0, f32::max);
    if best < LEAST_ANSWER {
        return;
    }
    let is_step = |unit: &usize| matches!(units[*unit].kind, UnitKind::Lead { numbered: true, .. });
    let best_step = (0..units.len()).filter(is_step).map(|unit| scores[unit]).fold(0.0, f32::max);
    let mut in_footnote = false;
    for (at, score) in scores.iter_mut().enumerate() {
        let before = &passage.body[..units[at].range.start];
        if before.ends_with('\n') {
            in_footnote = is_footnote(text(at));
        }
        if in_footnote || MATCHER.find(text(at)) != Cues::default() {
            *score = best;
        } else if is_step(&at) {
            *score = best_step;
        }
    }
}

fn is_footnote(line: &str) -> bool {
    let is_starred = line.strip_prefix('*').is_some_and(|on| on.starts_with(char::is_alphabetic));
    is_starred || line.starts_with("[^") || line.starts_with(['†', '‡', '¹', '²', '³', '※'])
}
