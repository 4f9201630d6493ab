//! Writes records of any syntax as a table, with what they all share stated once.

use std::ops::Range;

use ctx_core::Splice;

/// Fewer records do not repay a table's note.
pub const MIN_RECORDS: usize = 4;
/// Wider rows are easy to misread.
const MAX_COLUMNS: usize = 24;
/// With more than one empty cell in this many, the records are not of one kind.
const CELLS_PER_EMPTY: usize = 4;

/// One record: where it is, from the start of its first line, and its fields as they are spelt.
pub struct Record<'a> {
    pub range: Range<usize>,
    pub fields: Vec<(String, &'a str)>,
}

/// The splices that make neighbouring records into a table under `[SUBJECT as a table]`. A table
/// inside other text is indented, so that it stays under its key.
pub fn table(subject: &str, indent: usize, records: &[Record<'_>]) -> Option<Vec<Splice>> {
    if records.len() < MIN_RECORDS {
        return None;
    }
    let mut names: Vec<&str> = Vec::new();
    let mut rows: Vec<Vec<&str>> = Vec::with_capacity(records.len());
    for record in records {
        let mut row = vec![""; names.len()];
        for (name, value) in &record.fields {
            let column = names.iter().position(|known| known == name).unwrap_or(names.len());
            if column == names.len() {
                names.push(name);
                row.push("");
            }
            let is_plain = |text: &str| !text.is_empty() && !text.contains(['|', '\n']);
            (column < MAX_COLUMNS && row[column].is_empty() && is_plain(value) && is_plain(name))
                .then_some(())?;
            row[column] = value;
        }
        rows.push(row);
    }
    rows.iter_mut().for_each(|row| row.resize(names.len(), ""));
    let empty = rows.iter().flatten().filter(|cell| cell.is_empty()).count();
    let is_shared = |at: &usize| rows.iter().all(|row| row[*at] == rows[0][*at]);
    let (shared, varied): (Vec<usize>, Vec<usize>) = (0..names.len()).partition(is_shared);
    if empty * CELLS_PER_EMPTY > rows.len() * names.len() || varied.len() < 2 {
        return None;
    }
    let (margin, inner) = (" ".repeat(indent), " ".repeat(indent + usize::from(indent > 0)));
    let line = |row: &[&str]| {
        inner.clone() + &varied.iter().map(|at| row[*at]).collect::<Vec<_>>().join("|")
    };
    let mut opening = format!("{margin}[{subject} as a table");
    opening.push_str(if empty > 0 { "; an empty cell is an absent field" } else { "" });
    for (at, column) in shared.iter().enumerate() {
        opening.extend([
            if at == 0 { "; each has " } else { "|" },
            names[*column],
            "=",
            rows[0][*column],
        ]);
    }
    opening.extend(["]\n", &line(&names), "\n"]);
    let start = records[0].range.start;
    let rows = records
        .iter()
        .zip(&rows)
        .map(|(record, row)| Splice::text(record.range.clone(), line(row)));
    Some([Splice::text(start..start, opening)].into_iter().chain(rows).collect())
}
