use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::ops::Range;

use crate::{Count, Edits, Gap, Kind, Part, PartId, Role, Splice, Text, Tool, Turn, total_tokens};

/// Finds the spans of a text that the user has protected.
pub type Protect<'a> = &'a (dyn Fn(&str) -> Vec<Range<usize>> + Sync);

/// What a stage reads.
pub struct View<'a> {
    /// The turns still present.
    pub turns: &'a [Turn],
    /// What the request is for.
    pub kind: Kind,
    /// Whether cache-stable mode is on. Edits then last, whatever later questions ask.
    pub stable: bool,
    /// Whether the model can recall what is removed, so that cuts may go deeper.
    pub recall: bool,
    /// The tools that the model has been offered.
    pub tools: &'a [Tool<'a>],
    /// Turns before this position cannot be edited or dropped.
    pub frozen: usize,
    /// For a [`Phase::Budget`](crate::Phase) stage, the most that [`total_tokens`] may be.
    pub budget: Option<usize>,
    /// `o200k_base` or `cl100k_base`.
    pub encoding: &'a str,
    /// Counts tokens in that encoding.
    pub count: Count<'a>,
    /// The guard refuses an edit that loses one of these spans.
    pub protected: Protect<'a>,
    /// State that lasts across this stage's runs on one request.
    pub memo: Memo,
}

impl<'a> View<'a> {
    /// A chat with nothing frozen or protected.
    pub fn new(turns: &'a [Turn], count: Count<'a>) -> Self {
        Self {
            turns,
            kind: Kind::Chat,
            stable: false,
            recall: false,
            tools: &[],
            frozen: 0,
            budget: None,
            encoding: "o200k_base",
            count,
            protected: &|_| Vec::new(),
            memo: Memo::default(),
        }
    }

    /// Every part, in order.
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = (PartId, &'a Turn, &'a Part)> + use<'a> {
        self.turns.iter().enumerate().flat_map(|(index, turn)| {
            let parts = turn.parts.iter().enumerate();
            parts.map(move |(part, value)| (PartId { turn: index, part }, turn, value))
        })
    }

    /// Whether the part is neither locked nor frozen.
    pub fn can_edit(&self, id: PartId) -> bool {
        let part = self.turns.get(id.turn).and_then(|turn| turn.parts.get(id.part));
        id.turn >= self.frozen && part.is_some_and(|part| !part.locked)
    }

    /// Offers each editable part but file reads to `rewrite`, which returns its new text, if any.
    pub fn rewrite(&self, mut rewrite: impl FnMut(&'a Turn, &'a Part) -> Option<String>) -> Edits {
        self.parts()
            .filter(|(id, _, part)| self.can_edit(*id) && part.file().is_none())
            .filter_map(|(id, turn, part)| Some((id, rewrite(turn, part)?)))
            .collect()
    }

    /// Like [`rewrite`](Self::rewrite), for a function that returns splices.
    pub fn splice(&self, mut splice: impl FnMut(&'a Turn, &'a Part) -> Vec<Splice>) -> Edits {
        let parts =
            self.parts().filter(|(id, _, part)| self.can_edit(*id) && part.file().is_none());
        Edits::of_splices(parts.map(|(id, turn, part)| (id, splice(turn, part))))
    }

    /// The part at this position.
    pub fn part(&self, id: PartId) -> &'a Part {
        &self.turns[id.turn].parts[id.part]
    }

    /// What the guard would make of a part with these splices, markers and count included.
    pub fn spliced(&self, id: PartId, splices: &[Splice]) -> Option<Text> {
        self.part(id).text.spliced(splices.to_vec(), self.recall, self.count)
    }

    /// Where the newest step starts: the last reply, and what followed it.
    pub fn last_step(&self) -> usize {
        self.turns.iter().rposition(|turn| turn.role == Role::Assistant).unwrap_or(0)
    }

    /// The position of the user's latest own words.
    pub fn latest_request(&self) -> Option<usize> {
        self.turns.iter().rposition(Turn::is_human)
    }

    /// Whether dropping this run saves tokens and leaves a request that providers accept: calls
    /// stay with their results, and no two roles meet that did not meet before. The last turn and
    /// pinned turns stay. The guard also keeps the [latest request](Self::latest_request), files
    /// just read and protected text.
    pub fn can_drop(&self, run: Range<usize>) -> bool {
        if run.is_empty() || run.start < self.frozen || run.end >= self.turns.len() {
            return false;
        }
        let dropped = &self.turns[run.clone()];
        let (first, last, next) = (&dropped[0], &dropped[dropped.len() - 1], &self.turns[run.end]);
        let previous = run.start.checked_sub(1).map(|index| self.turns[index].role);
        let replies_meet = previous == Some(Role::Assistant) && next.role == Role::Assistant;
        (next.role == first.role || previous == Some(last.role))
            && !replies_meet
            && !first.answers_calls
            && !next.answers_calls
            && !dropped.iter().any(|turn| turn.pinned)
            && total_tokens(dropped) + next.gap.tokens() > self.gap_after(run).tokens()
    }

    /// The gap that the turn after this run has once the run is dropped.
    pub fn gap_after(&self, run: Range<usize>) -> Gap {
        self.turns[run.clone()].iter().fold(self.turns[run.end].gap, |gap, turn| Gap {
            turns: gap.turns + turn.gap.turns + 1,
            dialogue: gap.dialogue || turn.gap.dialogue || turn.role == Role::Assistant,
            recall: self.recall,
        })
    }
}

/// A stage's scratch state. It lets a stage that runs on growing prefixes read each turn once.
#[derive(Default)]
pub struct Memo(RefCell<Option<Box<dyn Any>>>);

impl Memo {
    /// The state, which starts as `T::default()`. Key it by [`Turn::origin`], not by position.
    pub fn get<T: Any + Default>(&self) -> RefMut<'_, T> {
        RefMut::map(self.0.borrow_mut(), |slot| {
            slot.take_if(|held| !held.is::<T>());
            let held = slot.get_or_insert_with(|| Box::new(T::default()));
            held.downcast_mut().expect("the type was just checked")
        })
    }
}
