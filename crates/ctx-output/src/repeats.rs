//! Counts a line, or a block of lines, that follows itself.

use std::fmt::Write;

use super::is_code_line;

/// The longest block whose repeats are looked for.
const MAX_PERIOD: usize = 8;

/// About how many bytes' worth of tokens the count costs.
const MARKER_BYTES: usize = 40;

/// The text with each run of repeats stated once and counted, or `None` if it has none.
pub fn fold_repeats(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    let (mut out, mut folded, mut at) = (String::new(), false, 0);
    while at < lines.len() {
        let taken = write_repeat(&lines[at..], &mut out);
        folded |= taken.is_some();
        if taken.is_none() {
            out.extend([lines[at], "\n"]);
        }
        at += taken.unwrap_or(1);
    }
    out.truncate(out.len().saturating_sub(usize::from(!text.ends_with('\n'))));
    folded.then_some(out)
}

/// If the lines open with a block that repeats, writes it once with its count and returns how many
/// lines that covers.
pub fn write_repeat(lines: &[&str], out: &mut String) -> Option<usize> {
    (1..=MAX_PERIOD.min(lines.len() / 2)).find_map(|period| {
        let block = &lines[..period];
        if lines[period] != block[0] || block[0].trim().is_empty() {
            return None;
        }
        // A traceback's frames repeat, code and all. Other code stays whole.
        if is_code_line(block[0]) {
            return None;
        }
        let times = lines.chunks_exact(period).take_while(|chunk| *chunk == block).count();
        let bytes: usize = block.iter().map(|line| line.trim().len() + 2).sum();
        (bytes * (times - 1) > MARKER_BYTES).then(|| {
            out.extend(block.iter().flat_map(|line| [*line, "\n"]));
            let subject = if period == 1 { "line".to_owned() } else { format!("{period} lines") };
            let _ = writeln!(out, "[{subject} above: {times} times in all]");
            times * period
        })
    })
}
