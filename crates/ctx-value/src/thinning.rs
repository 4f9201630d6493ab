//! How far recency and trim go. They must agree, or trim would keep an exchange for a sentence
//! that recency then removes.

use std::ops::Range;

use ctx_core::{Role, Turn, View};
use ctx_text::layout::is_foreign;

use crate::{Known, Policy, Question, Standing, Valuation};

/// From this aggressiveness on, a look-up in a very long history may remove the user's own words.
const FIRM: f32 = 0.7;
/// The bar at aggressiveness 1. It is about 0.24 at 0.5, and 0.79 at 0.8.
const BAR: f32 = 1.38;
/// In tokens.
const LONG_HISTORY: f32 = 3000.0;
const VERY_MANY_TURNS: usize = 60;

/// What earlier runs of a stage on this request have settled.
#[derive(Default)]
struct Settled {
    /// The origin of the first turn that has not been thinned.
    next: usize,
    said: Known,
}

/// What the latest request needs of the history.
struct Scene {
    question: Question,
    /// The positions of the last reply, and of the message that it answered.
    reply: usize,
    prompt: usize,
    /// The position of an earlier reply that it asks to have reworked.
    draft: Option<usize>,
    length: f32,
    /// Whether it responds to the last reply.
    responds: bool,
    /// Whether it asks for one detail of a long history.
    look_up: bool,
    broad: bool,
    /// Whether it, or in cache-stable mode any later one, may pick out a list item by position.
    by_position: bool,
}

impl Scene {
    fn new(view: &View<'_>, request: usize) -> Option<Self> {
        let turns = view.turns;
        let reply = turns[..request].iter().rposition(|turn| turn.role == Role::Assistant)?;
        let prompt = turns[..reply].iter().rposition(Turn::is_human).unwrap_or(0);
        let (question, length) = (Question::of(view)?, length(turns));
        let responds = question.responds_to(&turns[reply], &turns[prompt]);
        let looks_back = !responds || turns[request].origin >= VERY_MANY_TURNS;
        let draft = (!view.stable).then(|| question.draft(&turns[..request])).flatten();
        Some(Self {
            reply,
            prompt,
            draft,
            length,
            responds,
            look_up: !view.stable && length >= LONG_HISTORY && looks_back && question.is_narrow(),
            broad: !view.stable && question.is_broad(),
            by_position: view.stable || question.names_a_position(),
            question,
        })
    }
}

/// The older turns of a conversation, valued, and the bar that their units must reach.
pub struct Thinning<'a> {
    /// The valuation. It also covers newer turns, which may repeat older ones.
    pub valuation: Valuation<'a>,
    /// The positions of the turns that may be thinned now.
    pub aged: Range<usize>,
}

impl<'a> Thinning<'a> {
    /// For removing units from turns. `None` if no turn has aged since the last run.
    pub fn of_units(view: &View<'a>, aggressiveness: f64) -> Option<Self> {
        Self::new(view, aggressiveness as f32, false)
    }

    /// For dropping whole exchanges, in which a list's leads and a one-off request have no claim
    /// beyond their value.
    pub fn of_exchanges(view: &View<'a>, aggressiveness: f64) -> Option<Self> {
        Self::new(view, aggressiveness as f32, true)
    }

    fn new(view: &View<'a>, aggressiveness: f32, whole_exchanges: bool) -> Option<Self> {
        let (turns, request) = (view.turns, view.latest_request()?);
        let settled = view.memo.get::<Settled>();
        let start = turns.partition_point(|turn| turn.origin < settled.next);
        if aggressiveness == 0.0 || start >= request {
            return None;
        }
        let scene = Scene::new(view, request)?;
        let firm = aggressiveness >= FIRM;
        // In cache-stable mode, thinning a reply is free only before it is first sent.
        let keeps_reply = scene.responds || !(firm || view.stable);
        // In cache-stable mode a turn is thinned once, so a reply that must stay whole has to wait.
        let waits = whole_exchanges || (keeps_reply && view.stable);
        let end = if waits { scene.prompt } else { request };
        if start >= end || (scene.broad && whole_exchanges) {
            return None;
        }
        let chatter = firm
            && scene.look_up
            && turns[request].origin >= VERY_MANY_TURNS
            && cues_suffice(turns);
        let hold = [
            (Standing::Instruction, true),
            (Standing::Wish, true),
            (Standing::LastReply, true),
            (Standing::Statement, !chatter),
            (Standing::Link, !chatter),
            (Standing::Request, !chatter && !whole_exchanges),
            (Standing::Code, !firm && !scene.look_up),
            (Standing::Numbered, scene.by_position || !whole_exchanges),
            (Standing::Bullet, scene.by_position || (!whole_exchanges && !firm)),
        ];
        let hold: Vec<_> = hold.iter().filter(|entry| entry.1).map(|entry| entry.0).collect();
        // Square roots, unlike other powers, are exact on every platform.
        let growth = (scene.length / LONG_HISTORY).clamp(1.0, 16.0).sqrt().sqrt().sqrt();
        let focus = match scene {
            Scene { look_up: true, .. } => 1.0 + aggressiveness,
            Scene { broad: true, .. } => 0.8,
            _ => 1.0,
        };
        let bar = BAR * aggressiveness * aggressiveness * aggressiveness.sqrt() * growth * focus;
        let answered: Vec<_> =
            keeps_reply.then_some(scene.reply).into_iter().chain(scene.draft).collect();
        let policy = Policy {
            // In cache-stable mode the first copy of a text is the one to keep: it is already cached,
            // and later copies can point to it.
            turns: start..if view.stable { end } else { request + 1 },
            tools: false,
            hold: &hold,
            bar,
            answered: &answered,
            repeats_first: false,
            specifics: 1.0,
            known: Some(&settled.said),
        };
        Some(Self {
            valuation: Valuation::for_question(view, &policy, Some(&scene.question)),
            aged: start..end,
        })
    }

    /// For each item, whether it reaches the bar or is too new to go.
    pub fn needed(&self) -> Vec<bool> {
        let Valuation { parts, items, ranking } = &self.valuation;
        let is_aged = |part: usize| self.aged.contains(&parts[part].id.turn);
        let mut needed: Vec<_> = items.iter().map(|item| !is_aged(item.part)).collect();
        ranking.iter().for_each(|&item| needed[item] = true);
        needed
    }

    /// Records that the aged turns are done with, and what is kept of them.
    pub fn settle(&self, view: &View<'_>, keep: &[bool]) {
        if !view.stable {
            return;
        }
        let mut settled = view.memo.get::<Settled>();
        settled.next = view.turns[self.aged.end].origin;
        let aged = self.valuation.parts.iter().filter(|part| self.aged.contains(&part.id.turn));
        for item in aged.flat_map(|part| part.items.clone()).filter(|&item| keep[item]) {
            settled.said.learn(self.valuation.features(item));
        }
    }
}

/// Whether instructions can be told from remarks. The cues are thorough enough only in English.
fn cues_suffice(turns: &[Turn]) -> bool {
    let said = turns.iter().filter(|turn| turn.is_human()).flat_map(|turn| &turn.parts);
    said.take(12).filter(|part| is_foreign(&part.text)).count() < 3
}

/// The tokens of dialogue that the history had, taking dropped turns to be like the others.
fn length(turns: &[Turn]) -> f32 {
    let spoken = turns.iter().filter(|turn| turn.role != Role::System).flat_map(|turn| &turn.parts);
    let tokens: usize = spoken.filter(|part| part.output.is_none()).map(|p| p.text.tokens()).sum();
    let dropped: usize = turns.iter().map(|turn| turn.gap.turns).sum();
    tokens as f32 * (1.0 + dropped as f32 / turns.len() as f32)
}
