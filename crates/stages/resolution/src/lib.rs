//! Collapses a thread that has been settled into a `RESOLVED:` note.
//!
//! The note takes the place of the reply that was agreed to, and is made of that reply's own
//! sentences. The user's turns stay, so no requirement is lost or passes into another role.

mod note;
mod signal;

use ctx_core::{
    Descriptor, Edits, Kind, PartId, Phase, Role, Stage, StageError, Text, Turn, View, inventory,
    total_tokens,
};

inventory::submit!(Descriptor {
    name: "resolution",
    summary: "Collapses a proposal that the user accepted, or a task that is done, into a `RESOLVED:` note.",
    example: (
        "assistant: There is a lot to weigh up here. Both have their fans. I suggest Postgres 16.\nuser: Agreed.",
        "assistant: RESOLVED: [12 words omitted] I suggest Postgres 16.\nuser: Agreed.",
    ),
    keeps: "What the user asked for, the decision with its facts, conditions, lists and code, tool \
            calls and results, and any thread with a doubt, a refusal or a retraction.",
    loses: "The reasoning around the decision.",
    options: &[],
    build: |options| Ok(Box::new(Resolution { may_lose: options.aggressiveness > 0.0 })),
});

struct Resolution {
    may_lose: bool,
}

/// Replies with an earlier [`Turn::origin`] have been judged in an earlier run.
#[derive(Default)]
struct Judged(usize);

impl Stage for Resolution {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        // A note may be longer than a short reply, and pay only with the turns that it replaces.
        let mut edits = Edits { together: true, ..Edits::default() };
        let mut judged = view.memo.get::<Judged>();
        // The user must have spoken again since agreeing, or a retraction could still follow.
        let latest = view.latest_request().filter(|_| self.may_lose).unwrap_or(0);
        let first = view.turns.partition_point(|turn| turn.origin < judged.0);
        for reply in first..latest.saturating_sub(1) {
            judged.0 = view.turns[reply].origin + 1;
            collapse(view, reply, &mut edits);
        }
        Ok(edits)
    }

    fn phase(&self, _: Kind, _: bool) -> Phase {
        Phase::History
    }
}

/// The turn's text, if it is one text in this role and nothing else.
fn speech(turn: &Turn, role: Role) -> Option<&Text> {
    let [part] = &turn.parts[..] else { return None };
    let is_plain =
        turn.role == role && turn.calls.is_empty() && !turn.has_media && part.output.is_none();
    is_plain.then_some(&part.text)
}

fn collapse(view: &View<'_>, reply: usize, edits: &mut Edits) -> Option<()> {
    let turns = view.turns;
    let id = PartId { turn: reply, part: 0 };
    let proposal = speech(&turns[reply], Role::Assistant).filter(|_| view.can_edit(id))?;
    let response =
        speech(&turns[reply + 1], Role::User).filter(|_| turns[reply + 1].gap.turns == 0)?;
    let follows_work = turns[..reply]
        .last()
        .is_some_and(|turn| turn.parts.iter().any(|part| part.output.is_some()));
    let is_settled = signal::accepts(response, proposal)
        || (follows_work && signal::completes(proposal, response));
    if !is_settled {
        return None;
    }
    let next = turns[reply + 2..].iter().find(|turn| turn.is_human())?;
    if next.parts.iter().any(|part| signal::retracts(&part.text)) {
        return None;
    }
    let splices = note::splices(proposal, response);
    let note = view.spliced(id, &splices)?;
    // The note says all that a bare "Agreed." and "Great!" said, unless it ends in a question.
    let pleasantries = reply + 1..reply + 3;
    let is_unprotected = |text: &str| (view.protected)(text).is_empty();
    let is_spare = |text: &Text| signal::is_bare(text) && is_unprotected(text);
    let drops = is_spare(response)
        && speech(&turns[reply + 2], Role::Assistant).is_some_and(is_spare)
        && !note.trim_end().ends_with('?')
        && view.can_drop(pleasantries.clone());
    let (mut before, mut after) = (proposal.tokens(), note.tokens());
    if drops {
        before += total_tokens(&turns[pleasantries.clone()]);
        after += view.gap_after(pleasantries.clone()).tokens();
    }
    (after < before && is_unprotected(proposal)).then(|| {
        edits.splice.push((id, splices));
        edits.drop.extend(drops.then_some(pleasantries));
    })
}
