//! Where a user's own words end, and someone else's may begin.

use ctx_text::layout::lines;

const REPORTING: [&str; 5] = ["wrote", "said", "says", "replied", "reads"];
const HEADERS: [&str; 3] = ["From: ", "Subject: ", "Dear "];
const SALUTATIONS: [&str; 3] = ["Hi ", "Hello ", "Hey "];

/// The start of what a message presents: a letter, or all that follows "He wrote:" or a line that
/// ends in a colon. Nothing marks where such material ends.
pub(crate) fn pasted_from(text: &str) -> Option<usize> {
    lines(text).find_map(|range| {
        let line = text[range.clone()].trim_end();
        let opens = |openings: &[&str]| openings.iter().any(|opening| line.starts_with(opening));
        if opens(&HEADERS) || (opens(&SALUTATIONS) && line.ends_with(',')) {
            return Some(range.start);
        }
        let presents = |&colon: &usize| {
            colon + 1 == line.len() || REPORTING.iter().any(|verb| line[..colon].ends_with(verb))
        };
        memchr::memchr_iter(b':', line.as_bytes()).find(presents).map(|colon| range.start + colon)
    })
}
