//! A YAML list of records whose values each take one line.

use ctx_core::Splice;
use saphyr_parser::{Event, Parser};

use crate::records::{MIN_RECORDS, Record, table};
use crate::{Line, Output};

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let (lines, mut splices, mut at) = (&output.lines[..], Vec::new(), 0);
    while let Some(first) = lines.get(at) {
        let (depth, start) = (first.indent().len(), at);
        let opens_item =
            |line: &Line<'_>| line.indent().len() == depth && line.text[depth..].starts_with("- ");
        at += 1;
        if !opens_item(first) {
            continue;
        }
        at += lines[at..]
            .iter()
            .take_while(|line| opens_item(line) || line.indent().len() > depth)
            .count();
        let items = || lines[start..at].chunk_by(|_, next| !opens_item(next));
        if items().nth(MIN_RECORDS - 1).is_none() {
            // A list of records may stand inside a short list's item. Indentation bounds the depth.
            at = if depth < 16 { start + 1 } else { at };
            continue;
        }
        let records: Option<Vec<Record<'_>>> = items().map(|item| record(item, depth)).collect();
        let list = &output.text[first.range.start..lines[at - 1].range.end];
        let is_under_key = start > 0 && lines[start - 1].text.ends_with(':');
        let dense = records.filter(|_| is_flat(list)).and_then(|records| {
            let subject = format!("YAML list of {}", records.len());
            table(&subject, depth.max(usize::from(is_under_key)), &records)
        });
        splices.extend(dense.into_iter().flatten());
    }
    splices
}

/// The fields of an item. A dot in a name leads into a nested mapping.
fn record<'a>(item: &[Line<'a>], depth: usize) -> Option<Record<'a>> {
    let mut fields = Vec::new();
    let mut outer: Vec<(usize, &str)> = Vec::new();
    let mut opened = false;
    for (at, line) in item.iter().enumerate() {
        let body = if at == 0 { &line.text[depth + 2..] } else { line.text }.trim_ascii_start();
        let indent = line.text.len() - body.len();
        let (key, value) = body.split_once(": ").or(body.strip_suffix(':').zip(Some("")))?;
        let is_word =
            key.chars().all(|c| c.is_alphanumeric() || "_-/$".contains(c)) && !key.starts_with('-');
        let value = value.trim_ascii();
        // A key with nothing under it is a null, which an empty cell would not say.
        let is_null = opened && outer.last().is_some_and(|key| key.0 >= indent);
        if !is_word || is_null || value.starts_with(['|', '>', '&', '*', '!', '#']) {
            return None;
        }
        while outer.pop_if(|key| key.0 >= indent).is_some() {}
        opened = value.is_empty();
        if opened {
            outer.push((indent, key));
        } else {
            fields.push((outer.iter().flat_map(|key| [key.1, "."]).chain([key]).collect(), value));
        }
    }
    (!opened && fields.len() >= 2)
        .then(|| Record { range: item[0].range.start..item[item.len() - 1].range.end, fields })
}

/// Whether the text parses, and no value runs on to a line that was taken for a field.
fn is_flat(list: &str) -> bool {
    Parser::new_from_str(list).all(|event| match event {
        Ok((Event::Scalar(..), span)) => span.start.line() == span.end.line(),
        other => other.is_ok(),
    })
}
