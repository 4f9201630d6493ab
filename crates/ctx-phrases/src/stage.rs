use ctx_core::{Edits, Options, Stage, StageError, View};

use crate::builtin::Choice;
use crate::rewriter::Rewriter;
use crate::subject::{Authored, authored};

/// What no wording stage touches, for their descriptors.
pub const NEVER_REWORDED: &str = "Code, quotations, what a user pastes, names, URLs, paths, tables, other languages, \
    tool output, and text whose wording is the subject.";

/// A stage that makes the swaps of one dictionary.
pub struct DictionaryStage(Choice);

impl DictionaryStage {
    /// Builds it from the option that [`dictionary_option`](crate::dictionary_option) declares.
    ///
    /// # Errors
    /// An unknown name, or a bad line of a file.
    pub fn build(options: &Options) -> Result<Box<dyn Stage>, StageError> {
        Ok(Box::new(Self(Choice::new(options)?)))
    }
}

impl Stage for DictionaryStage {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let reword = |text: Authored<'_>| {
            let mut rewriter = Rewriter::of_own_words(view, &text);
            rewriter.apply(&self.0, 0..text.part.text.len());
            (text.id, rewriter.finish())
        };
        Ok(Edits::of_splices(authored(view).into_iter().filter(Authored::may_reword).map(reword)))
    }
}
