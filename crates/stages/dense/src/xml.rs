//! Neighbouring XML elements of one name that hold only attributes and text.

use std::ops::Range;

use ctx_core::Splice;
use ctx_output::Payload;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::Output;
use crate::records::{Record, table};

/// Deeper documents stay, so that no walk of the tree can overflow the stack.
const MAX_DEPTH: usize = 32;

#[derive(Default)]
struct Element<'a> {
    name: &'a str,
    range: Range<usize>,
    /// What lies between its tags.
    inside: Range<usize>,
    attributes: Vec<(&'a str, &'a str)>,
    children: Vec<Element<'a>>,
}

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let opens = |text: &str| {
        matches!(text.trim_ascii_start().as_bytes(), [b'<', b'?' | b'a'..=b'z' | b'A'..=b'Z', ..])
    };
    let first = output.lines.iter().take(8).find(|line| opens(line.text));
    let is_xml = output.payload != Payload::Html && output.text.matches('>').nth(8).is_some();
    let mut splices = Vec::new();
    if let Some(root) =
        first.filter(|_| is_xml).and_then(|line| parse(output.text, line.range.start))
    {
        tabulate(output.text, &root, &mut splices);
    }
    splices
}

/// An element with no name that holds all those from `start` on, or `None` if they are ill-formed.
fn parse(text: &str, start: usize) -> Option<Element<'_>> {
    let mut reader = Reader::from_str(&text[start..]);
    let (mut open, mut at) = (vec![Element::default()], start);
    loop {
        let event = reader.read_event().ok()?;
        let tag = at..start + usize::try_from(reader.buffer_position()).ok()?;
        at = tag.end;
        let closed = match event {
            Event::Start(start) if open.len() < MAX_DEPTH => {
                open.push(element(text, tag, &start)?);
                continue;
            }
            Event::Start(_) => return None,
            Event::Empty(start) => element(text, tag, &start)?,
            Event::End(_) => {
                let element = open.pop()?;
                Element {
                    range: element.range.start..tag.end,
                    inside: element.range.end..tag.start,
                    ..element
                }
            }
            Event::Eof => return open.pop().filter(|_| open.is_empty()),
            _ => continue,
        };
        open.last_mut()?.children.push(closed);
    }
}

fn element<'a>(text: &'a str, tag: Range<usize>, start: &BytesStart<'_>) -> Option<Element<'a>> {
    // The reader lends its slices for less long than the text lasts.
    let own = |slice: &str| {
        let from = slice.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
        text.get(from..from + slice.len())
    };
    let attributes =
        start.attributes().map(|pair| pair.ok().and_then(|a| own(a.key.0).zip(own(&a.value))));
    Some(Element {
        name: own(start.name().0)?,
        inside: tag.end..tag.end,
        range: tag,
        attributes: attributes.collect::<Option<_>>()?,
        children: Vec::new(),
    })
}

fn tabulate(text: &str, parent: &Element<'_>, splices: &mut Vec<Splice>) {
    let is_next = |a: &Element<'_>, b: &Element<'_>| {
        a.name == b.name && text[a.range.end..b.range.start].trim_ascii().is_empty()
    };
    for run in parent.children.chunk_by(is_next) {
        match table_of(text, run) {
            Some(table) => splices.extend(table),
            None => run.iter().for_each(|child| tabulate(text, child, splices)),
        }
    }
}

fn table_of(text: &str, run: &[Element<'_>]) -> Option<Vec<Splice>> {
    run.get(crate::records::MIN_RECORDS - 1)?;
    let line_start =
        |element: &Element<'_>| text[..element.range.start].trim_end_matches([' ', '\t']).len();
    let records = run.iter().map(|element| {
        let mut fields = Vec::new();
        collect(text, element, "", &mut fields)?;
        Some(Record { range: line_start(element)..element.range.end, fields })
    });
    let records: Vec<Record<'_>> = records.collect::<Option<_>>()?;
    let mut splices =
        table(&format!("XML: {} <{}> elements", run.len(), run[0].name), 1, &records)?;
    // Elements that shared a line get one each.
    let mut breaks: Vec<usize> = records.iter().map(|record| record.range.start).collect();
    breaks.retain(|at| *at > 0 && !text[..*at].ends_with('\n'));
    let end = run[run.len() - 1].range.end;
    breaks.extend((!text[end..].starts_with(['\r', '\n'])).then_some(end));
    splices.splice(..0, breaks.into_iter().map(|at| Splice::text(at..at, "\n")));
    Some(splices)
}

/// Names fields as XPath does: `@id`, `size/width`, and `.` for the element's own text.
fn collect<'a>(
    text: &'a str,
    element: &Element<'a>,
    path: &str,
    fields: &mut Vec<(String, &'a str)>,
) -> Option<()> {
    // Quotes stand for an empty value, so no value may be just those.
    let cell = |value: &'a str| match value {
        "" => Some("\"\""),
        _ => (value != "\"\"" && value.trim_ascii() == value && !value.contains('<'))
            .then_some(value),
    };
    let step =
        |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
    for (name, value) in &element.attributes {
        fields.push((step(&format!("@{name}")), cell(value)?));
    }
    let own = &text[element.inside.clone()];
    if element.children.is_empty() {
        if !own.is_empty() || element.attributes.is_empty() {
            fields.push((if path.is_empty() { "." } else { path }.to_owned(), cell(own)?));
        }
        return Some(());
    }
    let mut at = element.inside.start;
    for (index, child) in element.children.iter().enumerate() {
        let is_repeated = index > 0
            && element.children[..index]
                .iter()
                .rev()
                .take(32)
                .any(|other| other.name == child.name);
        (text[at..child.range.start].trim_ascii().is_empty() && !is_repeated).then_some(())?;
        collect(text, child, &step(child.name), fields)?;
        at = child.range.end;
    }
    text[at..element.inside.end].trim_ascii().is_empty().then_some(())
}
