//! What a recall asks for, and the part of a text that answers it.

use std::fmt::Write;
use std::ops::Range;

use serde_json::Value;

/// Lines shown on either side of a match.
const CONTEXT: usize = 3;
/// A longer line counts as several, so that minified JSON can be searched and paged too.
const LONGEST_LINE: usize = 2000;

/// The arguments of a recall.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// The id in the marker.
    pub id: String,
    /// Only the lines that hold this text, in any case, with some context.
    pub find: Option<String>,
    /// Only these lines of the text, counted from 1: `120-180`, `120-` or `120`.
    pub lines: Option<String>,
}

impl Query {
    /// Reads a call's arguments. The error is an answer for the model.
    pub(super) fn parse(arguments: &str) -> Result<Self, String> {
        let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        let text = |key: &str| match &arguments[key] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        };
        let id = text("id")
            .ok_or("The call has no `id`. Give the one that follows `recall` in a marker.")?;
        let id = id
            .trim_matches(|c: char| !c.is_alphanumeric())
            .trim_start_matches("recall ")
            .to_lowercase();
        Ok(Self { id, find: text("find"), lines: text("lines") })
    }

    /// The lines asked for, in about `cap` bytes at most. All of a text is just that text.
    pub(super) fn excerpt(&self, text: &str, cap: usize) -> Result<String, String> {
        if self.find.is_none() && self.lines.is_none() && text.len() <= cap {
            return Ok(text.to_owned());
        }
        let lines = lines(text);
        let range = self.range(lines.len())?;
        let runs = match &self.find {
            Some(wanted) => matches(&lines, range.clone(), wanted)?,
            None => vec![range.clone()],
        };
        let mut out = String::new();
        for run in runs {
            let mut size = out.len();
            let fits = |line: &&&str| (size == 0, size += line.len()).0 || size <= cap;
            let end = run.start + lines[run.clone()].iter().take_while(fits).count();
            if end > run.start {
                let _ = writeln!(out, "[lines {}-{end} of {}]", run.start + 1, lines.len());
                out.extend(lines[run.start..end].iter().copied());
                out.extend((!out.ends_with('\n')).then_some('\n'));
            }
            if end < run.end {
                let _ =
                    write!(out, "[For the rest, call again with lines {}-{}.]", end + 1, range.end);
                break;
            }
        }
        Ok(out)
    }

    fn range(&self, count: usize) -> Result<Range<usize>, String> {
        let Some(asked) = &self.lines else { return Ok(0..count) };
        let numbers = asked.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        let (first, last) = match numbers.collect::<Vec<usize>>()[..] {
            [first] if asked.trim_end().ends_with(['-', ':']) => (first, count),
            [only] => (only, only),
            [first, last] => (first, last),
            _ => (1, 0),
        };
        let range = first.saturating_sub(1)..last.min(count);
        match range.is_empty() {
            true => Err(format!("`lines` must be a range within 1-{count}.")),
            false => Ok(range),
        }
    }
}

fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut line in text.split_inclusive('\n') {
        while line.len() > LONGEST_LINE {
            let head = &line[..line.floor_char_boundary(LONGEST_LINE)];
            let (head, rest) =
                line.split_at(head.rfind([',', ' ']).map_or(head.len(), |at| at + 1));
            lines.push(head);
            line = rest;
        }
        lines.push(line);
    }
    lines
}

/// The lines in `range` that hold `wanted`, with their context.
fn matches(lines: &[&str], range: Range<usize>, wanted: &str) -> Result<Vec<Range<usize>>, String> {
    // Only the first line of a longer quotation can match a line.
    let wanted = wanted.trim().lines().next().unwrap_or_default().to_lowercase();
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in range.clone() {
        let next = lines.get(at + 1).filter(|_| !lines[at].ends_with('\n')).unwrap_or(&"");
        if [lines[at], next].concat().to_lowercase().contains(&wanted) {
            let around =
                at.saturating_sub(CONTEXT).max(range.start)..(at + CONTEXT + 1).min(range.end);
            match runs.last_mut().filter(|last| last.end >= around.start) {
                Some(last) => last.end = around.end,
                None => runs.push(around),
            }
        }
    }
    match runs.is_empty() {
        true => Err(format!("None of lines {}-{} holds that text.", range.start + 1, range.end)),
        false => Ok(runs),
    }
}
