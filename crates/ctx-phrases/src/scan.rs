//! The one pass over a text's bytes.

use std::ops::Range;

use ctx_core::Text;
use ctx_text::terms::{self, Script};

/// A word, packed small because every word of a text is kept.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    start: u32,
    end: u32,
    /// Its [`terms::hash_word`], which ignores case.
    pub hash: u64,
}

impl Word {
    /// Where it stands.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

struct Words(Vec<Word>);

/// The words of a text, computed once. Scripts written without spaces are left out.
pub fn words(text: &Text) -> &[Word] {
    let scan = |text: &str| {
        let mut found = Vec::with_capacity(text.len() / 5);
        let spaced = terms::words(text).filter(|word| word.script == Script::Spaced);
        found.extend(spaced.map_while(|word| {
            let end = u32::try_from(word.range.end).ok()?;
            Some(Word { start: word.range.start as u32, end, hash: word.hash })
        }));
        Words(found)
    };
    &text.analysis(scan).0
}
