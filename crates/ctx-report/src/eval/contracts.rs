//! What must hold of any compressed request. A fault that the input already had is not counted.

use ctx_text::terms::{Language, term_ids};
use ctxpress::stage::{Role, Turn};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::snapshot::Snapshot;

/// A way in which an output can be broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Breach {
    /// A system or developer text was changed, removed or added.
    SystemChanged,
    /// Most keywords of the latest user turn's request are gone.
    RequestLost,
    /// A tool call lost its result, or a result its call.
    OrphanedCall,
    /// A tool call's name or arguments were changed.
    CallEdited,
    /// A text or a message became blank.
    BlankText,
    /// The conversation starts or ends with another role.
    RoleOrder,
    /// It has more tokens than came in.
    Grew,
}

impl Breach {
    /// Its description in a table.
    pub fn describe(self) -> &'static str {
        match self {
            Self::SystemChanged => "system text changed",
            Self::RequestLost => "latest request lost",
            Self::OrphanedCall => "tool call or result orphaned",
            Self::CallEdited => "tool call edited",
            Self::BlankText => "blank text",
            Self::RoleOrder => "first or last role changed",
            Self::Grew => "more tokens",
        }
    }
}

/// The contracts that `after` breaks.
pub fn breaches(before: &Snapshot, after: &Snapshot) -> Vec<Breach> {
    let system = |request: &Snapshot| request.text(|turn| turn.role == Role::System);
    let checks = [
        (Breach::SystemChanged, before.system != after.system || system(before) != system(after)),
        (Breach::RequestLost, !keeps_request(before, after)),
        (Breach::OrphanedCall, orphans(&after.turns) > orphans(&before.turns)),
        (Breach::CallEdited, !calls(&after.turns).is_subset(&calls(&before.turns))),
        (Breach::BlankText, blanks(&after.turns) > blanks(&before.turns)),
        (Breach::RoleOrder, !keeps_roles(&before.turns, &after.turns)),
        (Breach::Grew, after.tokens() > before.tokens()),
    ];
    checks.into_iter().filter_map(|(breach, found)| found.then_some(breach)).collect()
}

/// A long turn is mostly pasted material, with the request on its first or last line. A question
/// there must keep half of its keywords. Without one, either line will do.
fn keeps_request(before: &Snapshot, after: &Snapshot) -> bool {
    let Some(latest) = before.turns.iter().rfind(|turn| turn.is_human()) else { return true };
    let spoken = latest.parts.iter().filter(|part| part.output.is_none());
    let lines =
        spoken.flat_map(|part| part.text.lines()).map(str::trim).filter(|line| !line.is_empty());
    let ends: Vec<&str> = lines.clone().next_back().into_iter().chain(lines.take(1)).collect();
    let language = Language::detect(ends.iter().copied());
    let present: FxHashSet<u32> =
        term_ids(&after.text(|turn| turn.role == Role::User), language).into_iter().collect();
    let is_kept = |line: &&str| {
        let keywords = term_ids(line, language);
        keywords.iter().filter(|id| present.contains(id)).count() * 2 >= keywords.len()
    };
    match ends.iter().find(|line| line.ends_with(['?', '？'])) {
        Some(question) => is_kept(question),
        None => ends.is_empty() || ends.iter().any(is_kept),
    }
}

fn calls(turns: &[Turn]) -> FxHashSet<(&str, &str)> {
    turns.iter().flat_map(|turn| &turn.calls).map(|call| (&*call.name, &*call.arguments)).collect()
}

/// Results that follow no call, and calls that get no result.
fn orphans(turns: &[Turn]) -> usize {
    let exchanges = turns.chunk_by(|_, next| next.answers_calls);
    let orphans = exchanges.map(|exchange| {
        let results = exchange.iter().filter(|turn| turn.answers_calls);
        let mut answered = FxHashSet::default();
        let (mut textless, mut strays) = (0, 0);
        for result in results {
            let mut outputs =
                result.parts.iter().filter_map(|part| part.output.as_ref()).peekable();
            textless += usize::from(outputs.peek().is_none());
            for output in outputs {
                let is_made = |call: &&_| {
                    exchange[0].calls.iter().any(|made| std::sync::Arc::ptr_eq(made, call))
                };
                match output.call.as_ref().filter(is_made) {
                    Some(call) => drop(answered.insert(std::sync::Arc::as_ptr(call))),
                    None => strays += 1,
                }
            }
        }
        strays + exchange[0].calls.len().abs_diff(answered.len() + textless)
    });
    orphans.sum()
}

fn blanks(turns: &[Turn]) -> usize {
    let is_empty = |turn: &&Turn| turn.parts.is_empty() && turn.fixed_tokens == Turn::FRAMING;
    let texts = turns.iter().filter(|turn| turn.calls.is_empty()).flat_map(|turn| &turn.parts);
    turns.iter().filter(is_empty).count() + texts.filter(|part| part.text.trim().is_empty()).count()
}

fn keeps_roles(before: &[Turn], after: &[Turn]) -> bool {
    let first =
        |turns: &[Turn]| turns.iter().map(|turn| turn.role).find(|role| *role != Role::System);
    let last = |turns: &[Turn]| turns.last().map(|turn| turn.role);
    (first(after) == first(before) || first(after) == Some(Role::User))
        && last(after) == last(before)
}
