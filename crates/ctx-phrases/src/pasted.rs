//! Where a user's own words end, and someone else's may begin.

use ctx_text::layout::lines;
use ctx_text::lists::List;

static REPORTING: List = List::new("reporting");
static OPENINGS: List<2> = List::several(["letter-head", "salutation"]);

/// The start of what a message presents: a letter, or all that follows "He wrote:" or a line that
/// ends in a colon. Nothing marks where such material ends.
pub(crate) fn pasted_from(text: &str) -> Option<usize> {
    lines(text).find_map(|range| {
        let line = text[range.clone()].trim_end();
        let [is_head, salutes] = OPENINGS.which_open(line);
        if is_head || (salutes && line.ends_with(',')) {
            return Some(range.start);
        }
        let presents = |&colon: &usize| {
            colon + 1 == line.len() || REPORTING.strip_end(&line[..colon]).is_some()
        };
        memchr::memchr_iter(b':', line.as_bytes()).find(presents).map(|colon| range.start + colon)
    })
}
