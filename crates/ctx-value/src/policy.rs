//! What a stage asks of a valuation.

use std::ops::Range;

use crate::said::Said;

/// Why a unit might be needed, whatever its words are worth. Each stage says which of these it
/// [holds](Policy::hold).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// It has only its value.
    Ordinary,
    /// The lead of a list's item.
    Lead,
    /// A code block that no later one replaces.
    Code,
    /// What later turns build on: a reply's yes or no, correction, advice or result, its closing
    /// words when the user answers them, or a list item that the user picks.
    BuiltOn,
    /// Something that the user asked once.
    Request,
    /// Anything else that the user said.
    Statement,
    /// Something that the user said which may be an instruction.
    Wish,
    /// Part of a reply that is [wanted whole](Policy::whole).
    WholeReply,
    /// Part of the newest tool results.
    Fresh,
    /// What those results were for: a failure, a total, a notice or an odd row.
    Outcome,
    /// The task, a standing instruction, a correction, or an error that the user reported.
    Instruction,
    /// It cannot be removed: it is protected, the latest request, or an agent's task.
    Fixed,
}

impl Priority {
    /// How much more its words count.
    pub(crate) fn weight(self) -> f32 {
        match self {
            Self::Ordinary | Self::Fresh | Self::Outcome | Self::Fixed => 1.0,
            Self::Lead | Self::BuiltOn => 1.3,
            Self::Code | Self::Request | Self::Statement | Self::Wish | Self::WholeReply => 2.0,
            Self::Instruction => 4.0,
        }
    }
}

/// What to value, and what outranks value.
#[derive(Clone, Debug, Default)]
pub struct Policy<'a> {
    /// The turns to value.
    pub turns: Range<usize>,
    /// Whether tool results, and the words that come with calls, are valued too.
    pub tools: bool,
    /// Priorities that rank above all value, the strongest first. [`Priority::Fixed`] always does.
    pub hold: &'a [Priority],
    /// The least value, roughly in new words a token, at which a unit that is not held is ranked.
    pub threshold: f32,
    /// The positions of the replies that are wanted whole, in order.
    pub whole: &'a [usize],
    /// Whether an exact repeat loses a held priority.
    pub repeats_first: bool,
    /// How much facts and relevance count against other words. At 1, a fact usually keeps its sentence.
    pub specifics: f32,
    /// What the turns ahead of `turns` say.
    pub earlier: Option<&'a Said>,
}

impl Policy<'_> {
    /// Whether all units of these priorities stay, so that telling them apart cannot matter.
    pub(crate) fn keeps(&self, priorities: &[Priority]) -> bool {
        self.threshold > 0.0
            && !self.repeats_first
            && priorities.iter().all(|priority| self.hold.contains(priority))
    }
}
