//! How a text's records open, where nothing in their layout shows it: as one of its first lines
//! does, which then comes back now and then.

use super::Line;

/// A record's first line is looked for among this many, since a harness may put its own ahead.
const OPENING_LINES: usize = 8;
/// A line that comes back more often than once in this many opens no record.
const SHORTEST_RECORD: usize = 3;
/// A record may have a title and a header.
const MOST: usize = 2;

/// What all lines of one word have in common, such as the names of hosts.
const LONE_WORD: &str = " ";

/// How an unindented line opens: with its first word, less any number in it.
pub(super) fn opening(line: &str) -> Option<&str> {
    let end = line.find(|c: char| c == ' ' || c.is_ascii_digit()).unwrap_or(line.len());
    let word = Some(&line[..end]).filter(|word| word.contains(char::is_alphabetic))?;
    Some(if line.contains([' ', ':']) { word } else { LONE_WORD })
}

/// The openings of the text's records.
pub(super) fn openers<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    let openings: Vec<_> = lines.iter().map(|line| opening(line.text)).collect();
    // A line that always stands just under the top of a paragraph is a field of that paragraph.
    let is_field = |at: &usize| {
        let above = lines[..*at].iter().rev().take(SHORTEST_RECORD + 1);
        let above = above.take_while(|line| !line.text.is_empty()).count();
        (1..=SHORTEST_RECORD).contains(&above)
    };
    let mut openers = Vec::new();
    for &opening in openings.iter().take(OPENING_LINES).flatten() {
        let places: Vec<_> = (0..lines.len()).filter(|at| openings[*at] == Some(opening)).collect();
        let is_sparse = (2..=lines.len() / SHORTEST_RECORD).contains(&places.len())
            && places.windows(2).all(|pair| pair[0] + 1 < pair[1]);
        if is_sparse
            && !places.iter().all(is_field)
            && openers.len() < MOST
            && !openers.contains(&opening)
        {
            openers.push(opening);
        }
    }
    openers
}
