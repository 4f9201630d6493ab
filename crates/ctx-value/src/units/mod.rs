//! Splits a text into the pieces that may be removed.

mod inseparable;
mod json;
mod output;
mod prose;
mod ties;
mod titles;
mod unit;

use ctx_core::{Part, Text};
use ctx_text::layout::{blocks, split_blocks};
pub use inseparable::inseparable;
pub(crate) use titles::is_enumerated;
pub use unit::{Unit, UnitKind, trimmed};

/// How a text is split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Sentences, list items, table rows and code blocks.
    Prose,
    /// Lines, or the members of a JSON value.
    Output,
}

impl Form {
    /// The form of this part, by where it came from.
    pub fn of(part: &Part) -> Self {
        if part.output.is_some() { Self::Output } else { Self::Prose }
    }
}

struct ProseUnits(Vec<Unit>);
struct OutputUnits(Vec<Unit>);

/// The units of a text, in order, computed once. Only white space, JSON punctuation and the
/// markers of gaps in prose lie between them.
pub fn units(text: &Text, form: Form) -> &[Unit] {
    match form {
        Form::Prose => &text.analysis(|_| ProseUnits(split_prose(text))).0,
        Form::Output => &text.analysis(|_| OutputUnits(split_output(text))).0,
    }
}

fn split_prose(text: &Text) -> Vec<Unit> {
    if text.gaps().next().is_none() {
        return prose::split(text, blocks(text));
    }
    // A marker parts the text around it, as blank lines do.
    let mut blanked = text.to_string();
    for (marker, _) in text.gaps() {
        blanked.replace_range(marker.clone(), &"\n".repeat(marker.len()));
    }
    prose::split(&blanked, &split_blocks(&blanked))
}

fn split_output(text: &Text) -> Vec<Unit> {
    let mut units = json::split(text).unwrap_or_else(|| output::split(text));
    for (marker, omitted) in text.gaps() {
        let at = units.partition_point(|unit| unit.range.end <= marker.start);
        let is_marker = |unit: &&mut Unit| trimmed(text, unit.range.clone()) == marker;
        if let Some(unit) = units.get_mut(at).filter(is_marker) {
            unit.kind = UnitKind::Gap { omitted: omitted.count as u32 };
        }
    }
    units
}
