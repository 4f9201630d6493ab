//! Replies that follow a template.

/// In bytes. Longer runs of labelled lines are dialogue or notes.
const LONGEST_RECORD: usize = 600;
const LONGEST_FIELD_NAME: usize = 32;

/// Whether a text is wrapped in tags, or is a short record of `Name: value` lines. A program reads
/// such a reply, and the model takes the shape of its next one from it.
pub fn has_fixed_form(text: &str) -> bool {
    let text = text.trim_ascii();
    let is_field = |line: &str| {
        let line = line.trim_start_matches(['*', ' ']);
        let head = &line.as_bytes()[..line.len().min(LONGEST_FIELD_NAME)];
        line.starts_with(char::is_alphabetic)
            && memchr::memchr(b':', head).is_some_and(|colon| colon + 2 < line.len())
    };
    (text.starts_with('<') && text.ends_with('>'))
        || (text.len() <= LONGEST_RECORD
            && memchr::memchr(b'\n', text.as_bytes()).is_some()
            && text.lines().all(|line| line.is_empty() || is_field(line)))
}
