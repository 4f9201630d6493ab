//! Compaction: history stages thin a draft, and the draft is sent once that repays the cache.

use ctx_core::{Phase, Role, Turn, total_tokens};

use super::Fold;
use super::sent::position;
use crate::Error;
use crate::pipeline::runner::Record;

/// History stages run each time the conversation has grown by one part in this many, which keeps
/// their total time linear.
const CHECKPOINT_GROWTH: usize = 25;

/// What would be sent if rewriting the cache were free.
#[derive(Default)]
pub struct Draft {
    pub turns: Vec<Turn>,
    /// The edits that it has and the sent turns have not.
    unsent: Vec<Record>,
    /// Tokens that history stages have not yet seen, or saw too early to cut.
    unread: usize,
}

impl Draft {
    pub fn append(&mut self, turns: &[Turn]) {
        self.unread += total_tokens(turns);
        self.turns.extend_from_slice(turns);
    }
}

impl Fold<'_, '_> {
    pub(super) fn compact_if_it_pays(&mut self) -> Result<(), Error> {
        // The deeper cuts that recall allows start after the step that brings it.
        if self.runner.recall_from == Some(self.sent.newest) && self.sent.newest > 0 {
            return Ok(());
        }
        if self.draft.unread * CHECKPOINT_GROWTH < self.sent.tokens
            || self.reasoning.frozen_below() > 0
            || !self.runner.has(Phase::History)
        {
            return Ok(());
        }
        let has_old_edits = !self.draft.unsent.is_empty();
        self.thin_draft()?;
        let mut cut = self.best_cut();
        // What was idle when the draft lost it may be in use again.
        if has_old_edits && cut.is_some_and(|cut| cut.is_deep) {
            self.discard_draft();
            self.thin_draft()?;
            cut = self.best_cut();
        }
        if let Some(cut) = cut {
            self.ledger.pay(cut);
            self.send_draft(cut.from);
        }
        Ok(())
    }

    pub(super) fn thin_draft(&mut self) -> Result<(), Error> {
        let earlier = self.runner.records.len();
        self.runner.run(&[Phase::History], &mut self.draft.turns, 0)?;
        self.draft.unsent.extend(self.runner.records.drain(earlier..));
        let sent = &self.sent.turns;
        let mut replies = (0..sent.len()).rev().filter(|at| sent[*at].role == Role::Assistant);
        self.draft.unread = total_tokens(&sent[replies.nth(1).unwrap_or(0)..]);
        Ok(())
    }

    /// Starts the draft again from what is sent.
    pub(super) fn discard_draft(&mut self) {
        if !self.draft.unsent.is_empty() {
            self.draft.unsent.clear();
            self.runner.forget(Phase::History);
        }
        self.draft.turns.clone_from(&self.sent.turns);
    }

    pub(super) fn has_unsent_edits(&self) -> bool {
        !self.draft.unsent.is_empty()
    }

    /// Sends the draft's turns from this origin on.
    pub(super) fn send_draft(&mut self, from: usize) {
        let turns = self.draft.turns[position(&self.draft.turns, from)..].to_vec();
        self.send_from(self.sent.position(from), turns);
        let sent = self.draft.unsent.extract_if(.., |(_, edit)| edit.origin >= from);
        self.runner.records.extend(sent);
    }

    /// Puts back the thinned texts that the user's latest words need, whatever that costs.
    pub(super) fn bring_back_what_is_needed(&mut self) {
        if !self.has_unsent_edits() && !self.sent.is_edited {
            return;
        }
        let may_change_sent = self.reasoning.frozen_below() == 0;
        let mut sent: Option<Vec<Turn>> = None;
        for id in self.runner.needed(&self.draft.turns, &self.draft.unsent) {
            let origin = self.draft.turns[id.turn].origin;
            let whole = &self.arrived[position(self.arrived, origin)].parts[id.part];
            let at = self.sent.position(origin);
            if !self.sent.turns[at].parts[id.part].text.same(&whole.text) {
                if !may_change_sent {
                    continue;
                }
                sent.get_or_insert_with(|| self.sent.turns.clone())[at].parts[id.part] =
                    whole.clone();
                self.runner.undo(origin, id.part, &whole.text);
            }
            self.draft.turns[id.turn].parts[id.part] = whole.clone();
            self.draft.unsent.retain(|(_, edit)| (edit.origin, edit.part) != (origin, id.part));
        }
        match sent {
            Some(turns) if self.reasoning.binds() => self.send_from(0, turns),
            Some(turns) => self.sent.replace_from(0, &turns),
            None => {}
        }
    }
}
