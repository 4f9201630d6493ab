use rustc_hash::FxHashMap;

use crate::{Form, Unit, UnitKind};

/// Marks removed prose.
pub const GAP: &str = "[…]";

/// The text with only the units that `keep` accepts, by their index, and each gap marked once.
/// `None` if that removes nothing.
pub fn render(
    text: &str,
    form: Form,
    units: &[Unit],
    keep: impl Fn(usize) -> bool,
) -> Option<String> {
    let gone = |index: usize| units[index].is_gap() || !keep(index);
    if (0..units.len()).all(|index| units[index].is_gap() || keep(index)) {
        return None;
    }
    if (0..units.len()).all(gone) {
        let is_json = units.iter().any(|unit| unit.container != 0);
        let is_lines = form == Form::Output && !is_json;
        let note = is_lines.then(|| note(units, "line")).flatten();
        return Some(note.unwrap_or_else(|| GAP.to_owned()));
    }
    let mut out = String::with_capacity(text.len());
    // An object gets one note for all its missing fields, since a key must not repeat.
    let mut missing_fields: FxHashMap<usize, Vec<&Unit>> = FxHashMap::default();
    for index in (0..units.len()).filter(|&index| units[index].object != 0 && gone(index)) {
        missing_fields.entry(units[index].object).or_default().push(&units[index]);
    }
    let (mut copied, mut next) = (0, 0);
    while let Some(first) = (next..units.len()).find(|&index| gone(index)) {
        let joins =
            |&index: &usize| gone(index) && units[index].container == units[first].container;
        next = first + (first..units.len()).take_while(joins).count();
        let run = &units[first..next];
        out.push_str(&text[copied..run[0].range.start]);
        copied = run[run.len() - 1].range.end;
        if form == Form::Prose {
            copied = mark_prose(&mut out, text, units, first, next);
        } else if run[0].object == 0 {
            out.push_str(&output_marker(text, run));
        } else if let Some(fields) = missing_fields.remove(&run[0].object) {
            out.extend([r#""$left_out":""#, &note(fields, "field").unwrap_or_default(), "\""]);
        } else {
            out.truncate(out.trim_end().trim_end_matches(',').len());
        }
    }
    out.push_str(&text[copied..]);
    Some(out)
}

/// Writes the marker for `units[first..next]`, and returns where copying goes on.
fn mark_prose(out: &mut String, text: &str, units: &[Unit], first: usize, next: usize) -> usize {
    let (start, end) = (units[first].range.start, units[next - 1].range.end);
    let Some(following) = units.get(next) else {
        attach(out, units, first);
        return end;
    };
    let between = &text[end..following.range.start];
    let line_start =
        |unit: &Unit| text[..unit.range.start].trim_end_matches([' ', '\t']).ends_with('\n');
    if between.contains('\n') {
        attach(out, units, first);
        return end;
    }
    // What follows is the rest of a later line, and must not read as part of the line before.
    let opener = (first + 1..next).rev().find(|&index| line_start(&units[index]));
    if let Some(opener) = opener.filter(|_| start > 0 && !line_start(&units[first])) {
        out.truncate(out.trim_end().len());
        out.push_str(&text[units[opener - 1].range.end..units[opener].range.start]);
    }
    out.push_str(GAP);
    end
}

/// A marker after running text stays on its line. After any other block it needs its own.
fn attach(out: &mut String, units: &[Unit], first: usize) {
    let previous = first.checked_sub(1).map(|index| units[index].kind);
    if matches!(previous, Some(UnitKind::Sentence | UnitKind::Lead { .. }))
        && out.ends_with(char::is_whitespace)
    {
        out.truncate(out.trim_end().len());
        out.push(' ');
    }
    out.push_str(GAP);
}

fn output_marker(text: &str, run: &[Unit]) -> String {
    let cut = run.iter().find(|unit| !unit.is_gap()).map(|unit| unit.kind);
    let marker = match cut {
        None => Some(text[run[0].range.start..run[run.len() - 1].range.end].to_owned()),
        Some(UnitKind::Element) => note(run, "item").map(|note| format!("\"{note}\"")),
        Some(_) => note(run, "line"),
    };
    marker.unwrap_or_else(|| GAP.to_owned())
}

/// `None` if pieces of a line are among the units, since no count would be true.
fn note<'a>(run: impl IntoIterator<Item = &'a Unit>, noun: &str) -> Option<String> {
    let size = |unit: &Unit| match unit.kind {
        UnitKind::Piece | UnitKind::Gap { omitted: 0 } => None,
        UnitKind::Gap { omitted } => Some(omitted as usize),
        _ => Some(1),
    };
    let count: usize = run.into_iter().map(size).sum::<Option<_>>()?;
    Some(format!("[{count} {noun}{} left out]", if count == 1 { "" } else { "s" }))
}
