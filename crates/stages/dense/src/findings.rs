//! A compiler's or a linter's findings that say the same, stated once with all their places.

use std::collections::BTreeMap;
use std::ops::Range;

use ctx_core::{Amount, Splice};
use ctx_output::{finding, is_error_line};

use crate::{Line, Output};

/// Fewer findings with one message do not repay the list.
const MIN_REPEATS: usize = 3;
/// Places on one line of the list. Short lines let a later cut keep some of them.
const PLACES_PER_LINE: usize = 24;

struct Finding<'a> {
    file: &'a str,
    position: &'a str,
    /// Its lines, with the source that it quotes.
    lines: Range<usize>,
}

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let lines = &output.lines[..];
    let mut by_message: BTreeMap<&str, Vec<Finding<'_>>> = BTreeMap::new();
    let mut at = 0;
    while at < lines.len() {
        let found = read(lines, at);
        at = found.as_ref().map_or(at + 1, |(_, finding)| finding.lines.end);
        // An error keeps its own line, and a note belongs to the finding above it.
        let is_noted = lines
            .get(at)
            .is_some_and(|next| next.text.contains("note: ") || next.text.starts_with("..."));
        let may_go = |(message, finding): &(&str, Finding<'_>)| {
            let is_error = !message.starts_with("warning") && is_error_line(message);
            !is_error
                && !is_noted
                && !message.starts_with("note")
                && (output.may_lose || finding.lines.len() == 1)
        };
        if let Some((message, finding)) = found.filter(may_go) {
            by_message.entry(message).or_default().push(finding);
        }
    }
    let mut splices = Vec::new();
    for all in by_message.values().filter(|all| all.len() >= MIN_REPEATS) {
        let last = lines[all[0].lines.clone()].iter().rfind(|line| !line.text.is_empty());
        let end = last.map_or(0, |line| line.range.end);
        splices.push(Splice::text(
            end..end,
            all[1..].chunks(PLACES_PER_LINE).map(places).collect::<String>(),
        ));
        splices.extend(all[1..].iter().map(|Finding { lines: own, .. }| {
            let end = lines.get(own.end).map_or(output.text.len(), |next| next.range.start);
            let range = lines[own.start].range.start..end;
            match own.len() {
                1 => Splice::text(range, ""),
                _ => Splice::gap_of(range, Amount::Lines, "repeats listed above"),
            }
        }));
    }
    splices
}

/// The message of the finding that opens at this line: `a.c:3:9: message`, or the message with
/// ` --> a.rs:3:9` under it.
fn read<'a>(lines: &[Line<'a>], at: usize) -> Option<(&'a str, Finding<'a>)> {
    let pointed = || {
        let place = lines.get(at + 1)?.text.trim_ascii_start().strip_prefix("--> ")?;
        let (file, position) =
            place.split_at(place.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':').len());
        Some((file, position, lines[at].text))
    };
    let (file, position, message) = finding(lines[at].text).or_else(pointed)?;
    let quotes = |line: &&Line<'_>| {
        let rest = line.text.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.starts_with([' ', '\t'])
            && (rest.len() == line.text.len()
                || rest.trim_ascii_start().starts_with(['|', '+', '-', '~']))
            || line.text.starts_with("help: ")
    };
    let end = at + 1 + lines[at + 1..].iter().take_while(quotes).count();
    Some((message, Finding { file, position, lines: at..end }))
}

/// `  [the same at a.c:8:9 :13:9, b.c:4:1]`, on a line of its own.
fn places(findings: &[Finding<'_>]) -> String {
    let files = findings.chunk_by(|a, b| a.file == b.file).map(|run| {
        run[0].file.to_owned()
            + &run.iter().map(|finding| finding.position).collect::<Vec<_>>().join(" ")
    });
    format!("\n  [the same at {}]", files.collect::<Vec<_>>().join(", "))
}
