//! What a swap saves where it stands. A word alone, after a space and with a capital can be three
//! different runs of tokens.

use ctx_phrases::Entry;
use ctx_text::lists::capitalise;
use ctx_tokens::Encoding;

/// The tokens saved by making the swap, as a stage would, between these two texts.
fn saving_between(before: &str, long: &str, entry: &Entry, encoding: Encoding) -> Option<isize> {
    let sentence = format!("{before}{long} things change.");
    let (range, short) = entry.swap(&sentence, before.len()..before.len() + long.len())?;
    let count = |text: &str| encoding.count(text).cast_signed();
    Some(
        count(&sentence)
            - count(&[&sentence[..range.start], &short, &sentence[range.end..]].concat()),
    )
}

/// The tokens saved in the swap's usual place: mid-sentence, unless it can only open one.
pub fn saving(entry: &Entry, encoding: Encoding) -> isize {
    let saved = if entry.needs_start() {
        saving_between("It rained. ", &capitalise(&entry.long), entry, encoding)
    } else {
        saving_between("We saw ", &entry.long, entry, encoding)
    };
    saved.unwrap_or(0)
}

/// Whether the entry earns a place in this encoding's dictionary.
pub fn pays(entry: &Entry, encoding: Encoding) -> bool {
    saving(entry, encoding) >= isize::from(!entry.is_plain())
}
