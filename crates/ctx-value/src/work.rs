//! The replies whose every word may be needed: pieces of work such as a letter, a story or a plan,
//! those that a request points at, and those that the model is still drawing on.

use ctx_core::{Role, Text, Turn};
use ctx_text::layout::{BlockKind, blocks};
use ctx_text::lists::{Language, List};
use rustc_hash::FxHashSet;

use crate::features::{combine, features};
use crate::question::Question;
use crate::signals::edges;
use crate::units::Form;

static CUES: List<4> = List::several(["commission", "rework", "request", "change"]);
static SYSTEM_TASKS: List<2> = List::several(["language-work", "rewording-work"]);
static LETTER_HEAD: List = List::new("letter-head");

/// Where one byte in this many is code, the code is the work and the prose explains it.
const CODE_SHARE: usize = 4;

/// What a message of the user's asks for.
#[derive(Clone, Copy, Default)]
struct Asked {
    work: bool,
    rework: bool,
    information: bool,
}

fn asked(turn: &Turn) -> Asked {
    let written = turn.parts.iter().filter(|part| part.output.is_none());
    let each = written.map(|part| {
        *part.text.analysis(|text| {
            let [head, tail] = edges(text).map(|edge| CUES.which_in(edge));
            let [work, rework, requests, changes] =
                [0, 1, 2, 3].map(|list| head[list] || tail[list]);
            let is_question = edges(text).iter().any(|edge| edge.contains(['?', '？']));
            Asked { work, rework, information: (requests || is_question) && !changes }
        })
    });
    each.fold(Asked::default(), |all, own| Asked {
        work: all.work || own.work,
        rework: all.rework || own.rework,
        information: all.information || own.information,
    })
}

/// The positions of the replies of at least `shortest` tokens that are pieces of work, in order.
pub(crate) fn pieces_of_work(turns: &[Turn], shortest: usize) -> Vec<usize> {
    let mut system = turns.iter().filter(|turn| turn.role == Role::System).flat_map(|t| &t.parts);
    let all_are = system.any(|part| SYSTEM_TASKS.is_in(edges(&part.text)[0]));
    let (mut found, mut prompt, mut follows_work) = (Vec::new(), None, false);
    let mut is_work = false;
    for (at, turn) in turns.iter().enumerate() {
        if turn.is_human() {
            (prompt, follows_work, is_work) = (Some(turn), is_work, false);
        } else if turn.role == Role::Assistant && turn.tokens() >= shortest {
            // After a piece of work, whatever is no question asks for more of it or for a change.
            let orders =
                |asked: Asked| asked.work || asked.rework || (follows_work && !asked.information);
            is_work |= all_are || prompt.take().map(asked).is_some_and(orders);
            let mut texts = turn.parts.iter().map(|part| &part.text);
            if texts.any(|text| (is_work && !is_mostly_code(text)) || has_letter(text)) {
                found.push(at);
            }
        }
    }
    found
}

fn is_mostly_code(text: &Text) -> bool {
    let code = blocks(text).iter().filter(|block| block.kind == BlockKind::Code);
    code.map(|block| block.range.len()).sum::<usize>() * CODE_SHARE >= text.len()
}

fn has_letter(text: &Text) -> bool {
    let mut first = blocks(text).iter().take(3).map(|block| &text[block.range.clone()]);
    first.any(|block| LETTER_HEAD.opens(block.trim_start_matches(['*', '"', '“'])))
}

/// The position of the reply that a request points back at, as in "translate the poem": the answer
/// to the message that shares most terms with it, or the last revision of that answer.
pub(crate) fn meant_by(question: &Question, earlier: &[Turn]) -> Option<usize> {
    let prompts = (0..earlier.len()).filter(|&at| earlier[at].is_human());
    let matches = prompts.map(|at| (question.shared(&earlier[at]).count_ones(), at));
    let (_, prompt) = matches.max().filter(|(terms, _)| *terms > 0)?;
    let moves_on = |turn: &Turn| turn.is_human() && !asked(turn).rework;
    let thread = (prompt + 1..earlier.len()).take_while(|&at| !moves_on(&earlier[at]));
    thread.filter(|&at| earlier[at].role == Role::Assistant).last()
}

/// The position of the reply whose subject a request goes back to: it has a third of the request's
/// terms or more that no other reply has, and that the exchange from `last` on lacks.
pub(crate) fn returned_to(question: &Question, earlier: &[Turn], last: usize) -> Option<usize> {
    let at_hand = earlier[last..].iter().fold(0, |terms, turn| terms | question.shared(turn));
    let replies = (0..last).filter(|&at| earlier[at].role == Role::Assistant);
    let shared: Vec<_> = replies.map(|at| (question.shared(&earlier[at]) & !at_hand, at)).collect();
    let (_, common) =
        shared.iter().fold((0, 0), |(seen, twice), (own, _)| (seen | own, twice | seen & own));
    let (terms, at) = shared.iter().map(|(own, at)| ((own & !common).count_ones(), *at)).max()?;
    (terms > 0 && 3 * terms as usize >= question.terms.len()).then_some(at)
}

/// The share of a reply's pairs of neighbouring terms that an earlier reply has too.
pub(crate) fn echo(earlier: &Turn, reply: &Turn, language: Language) -> f32 {
    let pairs = |turn: &Turn| -> Vec<u32> {
        let terms =
            turn.parts.iter().map(|part| features(&part.text, Form::of(part), language).all());
        terms
            .flat_map(|terms| terms.windows(2).map(|pair| combine(pair[0].key, pair[1].key)))
            .collect()
    };
    let (said, own): (FxHashSet<_>, _) = (pairs(earlier).into_iter().collect(), pairs(reply));
    own.iter().filter(|pair| said.contains(pair)).count() as f32 / own.len().max(1) as f32
}
