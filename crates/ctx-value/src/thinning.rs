//! How far recency and trim go. They must agree, or trim would keep an exchange for a sentence
//! that recency then removes.

use std::ops::Range;

use ctx_core::{HIGH, Role, Turn, View};
use ctx_text::lists::Language;

use crate::items::Valuation;
use crate::policy::{Policy, Priority};
use crate::question::Question;
use crate::settled::Settled;
use crate::signals::has_lists;
use crate::valuation::value_for;
use crate::work::{echo, meant_by, pieces_of_work, returned_to};

/// The threshold at aggressiveness 1. It is about 0.38 at 0.5, and 0.76 at 0.8.
const THRESHOLD: f32 = 1.065;
/// How much a look-up raises it, at aggressiveness 1.
const LOOK_UP: f32 = 1.8;
/// A reply is still in use if the next one took this share of its wording from it.
const ECHO: f32 = 0.23;
/// From this many tokens on, a narrow question is a look-up, and cuts grow deeper with length.
const LONG_HISTORY: f32 = 3000.0;
/// Thinning a history of fewer tokens cannot repay the rewriting of its cache.
const LONG_CACHED_HISTORY: f32 = 8000.0;
/// From this many turns on, a narrow question is a look-up whatever the last reply said.
const VERY_MANY_TURNS: usize = 60;
/// In cache-stable mode nothing says which details of a reply will be asked for, so one of fewer
/// tokens stays whole. The share of this that counts as short falls as aggressiveness rises.
const SHORT_REPLY: f32 = 200.0;
/// In a look-up, a reply of fewer tokens is a remark, whatever it was asked for.
const SHORTEST_WORK: usize = 100;

/// What the latest request needs of the history.
struct Need {
    question: Question,
    /// The positions of the request, of the last reply, and of the message that this answered.
    request: usize,
    reply: usize,
    prompt: usize,
    /// The tokens of the dialogue.
    length: f32,
    /// Whether it responds to the last reply.
    responds: bool,
    /// Whether it asks for one detail of a long history.
    is_look_up: bool,
}

impl Need {
    fn of(view: &View<'_>, request: usize, length: f32) -> Option<Self> {
        let turns = view.turns;
        let reply = turns[..request].iter().rposition(|turn| turn.role == Role::Assistant)?;
        let prompt = turns[..reply].iter().rposition(Turn::is_human).unwrap_or(0);
        let question = Question::of(view)?;
        let responds = question.responds_to(&turns[reply], &turns[prompt]);
        let looks_back = !responds || turns[request].origin >= VERY_MANY_TURNS;
        let is_look_up =
            !view.stable && length >= LONG_HISTORY && looks_back && question.is_narrow();
        Some(Self { question, request, reply, prompt, length, responds, is_look_up })
    }

    /// The positions of the replies that must not be cut, in order.
    fn whole_replies(&self, view: &View<'_>, aggressiveness: f32) -> Vec<usize> {
        let (turns, is_high) = (&view.turns[..self.request], f64::from(aggressiveness) >= HIGH);
        let mut whole = Vec::new();
        if !is_high {
            whole = pieces_of_work(turns, if self.is_look_up { SHORTEST_WORK } else { 0 });
        }
        if self.responds || !is_high {
            whole.push(self.reply);
        }
        let before = turns[..self.prompt].iter().rposition(|turn| turn.role == Role::Assistant);
        let is_in_use =
            |&at: &usize| echo(&turns[at], &turns[self.reply], self.question.language) >= ECHO;
        whole.extend(before.filter(|_| !view.stable && !self.is_look_up).filter(is_in_use));
        if !view.stable && (self.question.reworks || self.question.recalls) {
            whole.extend(meant_by(&self.question, turns));
        }
        if !view.stable && !is_high && !self.is_look_up {
            whole.extend(returned_to(&self.question, turns, self.prompt));
        }
        whole.sort_unstable();
        whole
    }

    /// Whether the user's remarks on other subjects may go. The lists are thorough enough to tell
    /// them from instructions only in English.
    fn spares_no_remarks(&self, view: &View<'_>) -> bool {
        self.is_look_up
            && view.turns[self.request].origin >= VERY_MANY_TURNS
            && self.question.language == Language::ENGLISH
    }

    fn threshold(&self, view: &View<'_>, aggressiveness: f32) -> f32 {
        // Square roots, unlike other powers, are exact on every platform.
        let growth = (self.length / LONG_HISTORY).clamp(1.0, 16.0).sqrt().sqrt().sqrt();
        let focus = match self {
            Self { is_look_up: true, .. } => 1.0 + LOOK_UP * aggressiveness,
            _ if self.question.is_broad && !view.stable => 0.8,
            _ => 1.0,
        };
        THRESHOLD * aggressiveness * aggressiveness.sqrt() * growth * focus
    }
}

/// The older turns of a conversation, valued against a threshold.
pub struct Thinning<'a> {
    /// The valuation. It also covers newer turns, which may repeat older ones.
    pub valuation: Valuation<'a>,
    /// The positions of the turns that may be thinned now.
    pub aged: Range<usize>,
    /// Whether the latest request asks for one detail of a long history.
    pub is_look_up: bool,
    /// For each turn from the first aged one, whether it stays as it is.
    untouched: Vec<bool>,
}

impl<'a> Thinning<'a> {
    /// For removing units from turns. `None` if nothing can go.
    pub fn of_units(view: &View<'a>, aggressiveness: f64) -> Option<Self> {
        Self::new(view, aggressiveness, false)
    }

    /// For dropping whole exchanges, in which a list's leads and a one-off request have no priority.
    pub fn of_exchanges(view: &View<'a>, aggressiveness: f64) -> Option<Self> {
        Self::new(view, aggressiveness, true)
    }

    fn new(view: &View<'a>, aggressiveness: f64, exchanges: bool) -> Option<Self> {
        let (turns, request) = (view.turns, view.latest_request()?);
        let settled = view.memo.get::<Settled>();
        let start = turns.partition_point(|turn| turn.origin < settled.next);
        // What a request in a language without lists points back at cannot be told.
        let is_understood =
            || turns[request].parts.iter().all(|p| p.output.is_some() || has_lists(&p.text));
        let (is_high, aggressiveness) = (aggressiveness >= HIGH, aggressiveness as f32);
        if aggressiveness == 0.0 || start >= request {
            return None;
        }
        let length = length(turns);
        let spares_cache = view.stable && length < LONG_CACHED_HISTORY;
        // Below `high` the last reply stays too, and so there is nothing to value.
        if (spares_cache && !is_high) || !is_understood() {
            return None;
        }
        let need = Need::of(view, request, length)?;
        let is_unbounded = need.question.reaches_back() || (need.question.commissions && !is_high);
        let may_need_any = is_unbounded && !need.is_look_up && !view.stable;
        if (may_need_any && !is_high) || (need.question.is_broad && exchanges && !view.stable) {
            return None;
        }
        let whole = need.whole_replies(view, aggressiveness);
        let is_whole = |at: usize| whole.binary_search(&at).is_ok();
        // In cache-stable mode a turn is thinned once, so a last reply that must stay whole has to wait.
        let waits = exchanges || (view.stable && is_whole(need.reply));
        let aged = start..if waits { need.prompt.max(start) } else { request };

        let remarks_go = is_high && need.spares_no_remarks(view);
        let short =
            if view.stable && !exchanges { SHORT_REPLY * (1.0 - aggressiveness) } else { 0.0 };
        let cached = if spares_cache { need.reply } else { 0 };
        let stays = |at: usize| match turns[at].role {
            _ if at < cached => true,
            Role::User => !(remarks_go || exchanges),
            Role::Assistant => is_whole(at) || turns[at].tokens() as f32 <= short,
            _ => true,
        };
        let untouched: Vec<_> = aged.clone().map(stays).collect();
        if !untouched.contains(&false) {
            return None;
        }

        let keeps_leads = (view.stable && !is_high)
            || need.question.names_a_position
            || (!exchanges && !need.is_look_up && (!is_high || may_need_any));
        let hold = [
            (Priority::Instruction, true),
            (Priority::Wish, true),
            (Priority::WholeReply, true),
            (Priority::Statement, !remarks_go),
            (Priority::BuiltOn, !remarks_go),
            (Priority::Request, !remarks_go && !exchanges),
            (Priority::Code, !is_high),
            (Priority::Lead, keeps_leads),
        ];
        let hold: Vec<_> = hold.iter().filter(|entry| entry.1).map(|entry| entry.0).collect();
        let policy = Policy {
            // In cache-stable mode the first copy of a text is the one to keep: it is already cached,
            // and later copies can point to it.
            turns: start..if view.stable { aged.end } else { request + 1 },
            tools: false,
            hold: &hold,
            threshold: need.threshold(view, aggressiveness),
            whole: &whole,
            repeats_first: false,
            specifics: 1.0,
            earlier: Some(&settled.said),
        };
        let valuation = value_for(view, &policy, Some(&need.question));
        Some(Self { valuation, aged, is_look_up: need.is_look_up, untouched })
    }

    /// For each item, whether it reaches the threshold or is in a part that must stay as it is.
    pub fn needed(&self) -> Vec<bool> {
        let Valuation { parts, items, ranking } = &self.valuation;
        let mut needed = vec![false; items.len()];
        ranking.iter().for_each(|&item| needed[item] = true);
        for part in parts {
            let own = &mut needed[part.items.clone()];
            let is_untouched = self.untouched.get(part.id.turn - self.aged.start) != Some(&false);
            if is_untouched || (own.contains(&false) && !has_lists(part.text)) {
                own.fill(true);
            }
        }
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

/// The tokens of dialogue that the history had, taking dropped turns to be like the others.
fn length(turns: &[Turn]) -> f32 {
    let spoken = turns.iter().filter(|turn| turn.role != Role::System).flat_map(|turn| &turn.parts);
    let tokens: usize = spoken.filter(|part| part.output.is_none()).map(|p| p.text.tokens()).sum();
    let dropped: usize = turns.iter().map(|turn| turn.gap.turns).sum();
    tokens as f32 * (1.0 + dropped as f32 / turns.len() as f32)
}
