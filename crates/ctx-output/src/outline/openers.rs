//! How a text's records open, where nothing in their layout shows it: as one of its first lines
//! does, which then comes back now and then.

use std::cell::LazyCell;

use super::Line;

/// A record's first line is looked for among this many, since a harness may put its own ahead.
const OPENING_LINES: usize = 8;
/// A word that comes back more often than once in this many lines opens no record.
const SHORTEST_RECORD: usize = 3;
/// A record may have a title and a header, and its title may be told in both ways.
const MOST: usize = 3;
/// How far into a line its signs are looked for.
const SIGN_BYTES: usize = 64;
const SHORTEST_HASH: usize = 7;

/// What all lines of one word have in common, such as the names of hosts.
const LONE_WORD: &str = " ";

/// What the first lines of records have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening<'a> {
    Word(&'a str),
    /// The id of a commit or a container.
    Hash,
    Signs([u8; 3]),
}

/// An unindented line's first word, less any number in it.
fn word(line: &str) -> Option<Opening<'_>> {
    let hash = line.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')).count();
    if hash >= SHORTEST_HASH && line[hash..].starts_with(' ') {
        return Some(Opening::Hash);
    }
    let end = line.find(|c: char| c == ' ' || c.is_ascii_digit()).unwrap_or(line.len());
    let word = Some(&line[..end]).filter(|word| word.contains(char::is_alphabetic))?;
    Some(Opening::Word(if line.contains([' ', ':']) { word } else { LONE_WORD }))
}

/// An unindented line's first signs, if it has two: `@:~` of a prompt, whichever host it names.
fn signs(line: &str) -> Option<Opening<'_>> {
    let bytes = &line.as_bytes()[..line.len().min(SIGN_BYTES)];
    let is_sign = |&(at, byte): &(usize, &u8)| {
        byte.is_ascii_punctuation() && (at == 0 || !b".-_/,'".contains(byte))
    };
    bytes.first().filter(|first| !first.is_ascii_whitespace())?;
    let mut signs = bytes.iter().enumerate().filter(is_sign).map(|(_, byte)| *byte);
    Some(Opening::Signs(match signs.next()? {
        // One that leads the line, as in a shell's trace, is enough.
        first if bytes.starts_with(&[first, b' ']) => [first, 0, 0],
        first => [first, signs.next()?, signs.next().unwrap_or(0)],
    }))
}

/// For each line that opens a record, which of the text's kinds of opening it has.
pub(super) fn openers(lines: &[Line<'_>]) -> Vec<Option<usize>> {
    let read = |opening: fn(&str) -> Option<Opening<'_>>| -> Vec<_> {
        lines.iter().map(|line| opening(line.text)).collect()
    };
    let (mut words, all_signs) = (read(word), LazyCell::new(|| read(signs)));
    // An indented key that opens the text is under nothing, and only set flush right.
    let key = lines.first().and_then(|line| line.text.split_inclusive(':').next());
    if let Some(key) = key.filter(|key| key.starts_with(' ') && key.ends_with(':')) {
        let places = lines.iter().zip(&mut words).filter(|(line, _)| line.text.starts_with(key));
        places.for_each(|(_, word)| *word = Some(Opening::Word(key)));
    }
    // A line that always stands just under the top of a paragraph is a field of that paragraph.
    let is_field = |at: &usize| {
        let above = lines[..*at].iter().rev().take(SHORTEST_RECORD + 1);
        let above = above.take_while(|line| !line.text.is_empty()).count();
        (1..=SHORTEST_RECORD).contains(&above)
    };
    let (mut openers, mut found) = (vec![None; lines.len()], 0);
    for (first, line) in lines.iter().enumerate().take(OPENING_LINES) {
        for opening in [signs(line.text), words[first]].into_iter().flatten() {
            let all = if matches!(opening, Opening::Signs(_)) { &*all_signs } else { &words };
            let shortest = if matches!(opening, Opening::Word(_)) { SHORTEST_RECORD } else { 2 };
            let is_like = |at: &usize| all[*at] == Some(opening);
            let places: Vec<_> = (0..lines.len()).filter(is_like).collect();
            let is_sparse = (2..=lines.len() / shortest).contains(&places.len())
                && places.windows(2).all(|pair| pair[0] + 1 < pair[1]);
            let is_new = places.iter().any(|at| openers[*at].is_none());
            if is_sparse && is_new && found < MOST && !places.iter().all(is_field) {
                // Two ways to tell one line find headings of one rank.
                let rank = openers[first].unwrap_or(found);
                places.into_iter().for_each(|at| _ = openers[at].get_or_insert(rank));
                found += 1;
            }
        }
    }
    openers
}
