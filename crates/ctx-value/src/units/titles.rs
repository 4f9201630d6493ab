//! The lines and openings that name or announce what follows them.

use ctx_text::layout::list_marker;
use ctx_text::lists::List;

static ANNOUNCEMENT: List = List::new("announcement");

pub(super) const LONGEST_LABEL: usize = 64;
const LONGEST_BARE_TITLE: usize = 48;
const LONGEST_TITLE: usize = 100;

/// Whether the text opens like `2.`, `Option B:` or `Step 3 -`, under any heading or bold marks.
pub(crate) fn is_enumerated(text: &str) -> bool {
    let text = text.trim_start_matches(['#', '*', ' ']);
    let after_word = text.trim_start_matches(char::is_alphabetic);
    let Some(number) =
        after_word.strip_prefix(' ').filter(|_| text.starts_with(char::is_uppercase))
    else {
        return text.starts_with(char::is_numeric) && list_marker(text).is_some();
    };
    let rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    let is_mark =
        rest.starts_with([':', '：', ')', '*']) || rest.starts_with(" - ") || rest.is_empty();
    matches!(number.len() - rest.len(), 1 | 2) && is_mark
}

pub(super) fn is_numbered_title(body: &str) -> bool {
    body.len() <= LONGEST_TITLE
        && !body.contains('\n')
        && !body.ends_with(['.', '!', '?', ']'])
        && is_enumerated(body)
}

pub(super) fn is_stamp(line: &str) -> bool {
    let is_year = |run: &str| run.len() == 4 && (run.starts_with("19") || run.starts_with("20"));
    line.len() <= LONGEST_LABEL
        && line.starts_with(['[', '('])
        && line.ends_with([']', ')'])
        && !line.contains(['\n', '"'])
        && line.split(|c: char| !c.is_ascii_digit()).any(is_year)
}

pub(super) fn announces(sentence: &str) -> bool {
    match sentence.strip_suffix(['.', '。']) {
        Some(words) => ANNOUNCEMENT.strip_end(words).is_some(),
        None => sentence.trim_end_matches('*').ends_with([':', '：']),
    }
}

/// A title without marks, which is also what `structure` leaves of one in bold.
pub(super) fn is_bare_title(body: &str) -> bool {
    body.len() <= LONGEST_BARE_TITLE
        && body.ends_with(char::is_alphabetic)
        && body.starts_with(char::is_uppercase)
        && !body.contains(['\n', '.', '!', '?', ':', ','])
}

pub(super) fn is_bold_title(body: &str) -> bool {
    let inner = body.trim_end_matches(':').strip_prefix("**").and_then(|b| b.strip_suffix("**"));
    inner.is_some_and(|inner| inner.len() <= LONGEST_LABEL && !inner.contains(['*', '\n']))
}

/// Where the title that opens this sentence ends, if a statement of its own follows it.
pub(super) fn title_end(sentence: &str) -> Option<usize> {
    let head = &sentence[..sentence.floor_char_boundary(LONGEST_TITLE)];
    let is_dash = |at: usize, c: char| matches!(c, '-' | '–' | '—') && head[..at].ends_with(' ');
    let (at, mark) =
        head.char_indices().find(|&(at, c)| matches!(c, ':' | '：') || is_dash(at, c))?;
    let rest = sentence[at + mark.len_utf8()..].trim_start_matches('*');
    let (title, statement) = (&sentence[..sentence.len() - rest.len()], rest.trim_start());
    let separate = mark == '：' || statement.len() < rest.len();
    // After a dash, a number is the end of a range.
    let opens = |c: char| !(c.is_lowercase() || is_dash(at, mark) && c.is_numeric());
    (at > 0 && separate && statement.starts_with(opens) && is_balanced(title))
        .then_some(title.len())
}

/// Whether it closes each bracket, quotation and emphasis that it opens.
fn is_balanced(title: &str) -> bool {
    let has_marks = title.bytes().any(|byte| b"()[]\"`*\xe2".contains(&byte));
    let is_closed =
        |&(opener, closer): &(char, char)| title.contains(opener) == title.contains(closer);
    let is_paired = |mark: &&str| title.matches(mark).count().is_multiple_of(2);
    !has_marks
        || ([('(', ')'), ('“', '”'), ('[', ']')].iter().all(is_closed)
            && ["\"", "`", "**"].iter().all(is_paired))
}
