//! Where the records of a log start. A row that joined halves of two would say something false.

/// How many lines are searched, either way, for the ends of a series of blocks.
const PHASE_REACH: usize = 256;

/// Whether a block holds the end of one record and the start of the next, which a row would join.
/// A record ends at a blank line, and where its indentation does.
pub fn straddles_records(block: &[&str]) -> bool {
    let mut depths = block.iter().filter(|line| !is_blank(line)).map(|line| indent(line).len());
    let first = depths.next().unwrap_or(0);
    block.get(1..block.len() - 1).is_some_and(|inner| inner.iter().copied().any(is_blank))
        || depths.any(|depth| depth < first)
}

/// Whether a record starts where this block does. Its layout may show that. If not, it must be a
/// whole number of blocks from the start of the text, or else from both ends of its series.
pub fn is_in_phase(lines: &[&str], at: usize, period: usize) -> bool {
    let block = &lines[at..at + period];
    let heads_the_rest = block[1..].iter().all(|line| indent(line).len() > indent(block[0]).len());
    if heads_the_rest || is_blank(block[period - 1]) {
        return true;
    }
    let opening = |line: &str| (indent(line).len(), line.trim_ascii_start().bytes().next());
    let recurs = |line: &usize| {
        let (a, b) = (lines[*line], lines[*line + period]);
        opening(a) == opening(b) || resembles(a, b)
    };
    let before = (0..at).rev().take(PHASE_REACH).take_while(recurs).count();
    let after = (at..lines.len() - period).take(PHASE_REACH).take_while(recurs).count();
    let is_whole = |lines: usize| lines == PHASE_REACH || lines.is_multiple_of(period);
    is_whole(before) && (before == at || is_blank(lines[at - before - 1]) || is_whole(after))
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii().is_empty()
}

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// A cheap test that two lines may share a template: an early or a late word is the same.
pub fn resembles(a: &str, b: &str) -> bool {
    let (a, b) = (a.split_ascii_whitespace(), b.split_ascii_whitespace());
    let same = |(a, b): (&str, &str)| a == b && a.len() > 1;
    a.clone().zip(b.clone()).take(4).any(same) || a.rev().zip(b.rev()).take(3).any(same)
}
