//! Tables drawn with bars or box characters lose their padding and their outer border.

use ctx_core::Splice;

use crate::{Line, Output};

const BARS: [char; 4] = ['|', '│', '┃', '║'];

/// A header and two rows.
const MIN_ROWS: usize = 3;

/// The table must shrink by one part in this many.
const MIN_GAIN: usize = 8;

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let is_drawn = |line: &Line<'_>| line.text.contains(BARS) || is_rule(line.text);
    if !output.lines.iter().any(|line| is_rule(line.text)) {
        return Vec::new();
    }
    let runs = output.lines.chunk_by(|a, b| is_drawn(a) && is_drawn(b));
    runs.filter_map(table).flatten().collect()
}

/// A rule that crosses a column's edge.
fn is_rule(line: &str) -> bool {
    let is_box = |c: char| ('\u{2500}'..='\u{257f}').contains(&c);
    let is_stroke = |c: char| "-=─━═".contains(c);
    let body = line.trim_ascii();
    body.chars().all(|c| "-=+|: ".contains(c) || is_box(c))
        && body.chars().filter(|c| is_stroke(*c)).nth(5).is_some()
        && body.contains(|c| !is_stroke(c) && c != ' ')
}

fn table(lines: &[Line<'_>]) -> Option<Vec<Splice>> {
    let rows = || lines.iter().filter(|line| !is_rule(line.text));
    (rows().count() >= MIN_ROWS && rows().count() < lines.len()).then_some(())?;
    let is_boxed = rows().all(|row| {
        row.text.trim_ascii().starts_with(BARS) && row.text.trim_ascii().ends_with(BARS)
    });
    let cells: Vec<Vec<&str>> = rows()
        .map(|row| {
            let cells: Vec<&str> = row.text.split(BARS).collect();
            if is_boxed { cells[1..cells.len() - 1].to_vec() } else { cells }
        })
        .collect();
    // A bar inside a cell would move its neighbours to other columns.
    let width = cells[0].len();
    (width >= 2 && cells.iter().all(|row| row.len() == width)).then_some(())?;
    let margins: Vec<usize> =
        (0..width).map(|column| margin(cells[1..].iter().map(|row| row[column]))).collect();
    let mut dense = cells.iter().enumerate().map(|(at, row)| {
        let trimmed = row.iter().zip(&margins).map(|(cell, margin)| {
            let padding = cell.len() - cell.trim_start_matches(' ').len();
            cell[if at == 0 { padding } else { padding.min(*margin) }..].trim_end_matches(' ')
        });
        trimmed.collect::<Vec<_>>().join("|")
    });
    let indent = if is_boxed { lines[0].indent() } else { "" };
    let (mut splices, mut size, last) = (Vec::new(), 0, lines.len() - 1);
    for (at, line) in lines.iter().enumerate() {
        splices.push(match is_rule(line.text) {
            true if at == 0 => Splice::text(line.range.start..lines[1].range.start, ""),
            true if at == last => Splice::text(lines[at - 1].range.end..line.range.end, ""),
            true => line.replace(format!("{indent}-|-")),
            false => {
                line.replace(indent.to_owned() + &dense.next().inspect(|row| size += row.len())?)
            }
        });
    }
    let before = lines[last].range.end - lines[0].range.start;
    (size + before / MIN_GAIN < before).then_some(splices)
}

/// How much of a column's left padding goes. All of it if the cells end together or are centred.
/// Otherwise any more than the least is indentation, as in a query's plan.
fn margin<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> usize {
    let filled = cells.filter(|cell| !cell.trim_ascii().is_empty());
    let paddings = filled.map(|cell| {
        (
            cell.len() - cell.trim_start_matches(' ').len(),
            cell.len() - cell.trim_end_matches(' ').len(),
        )
    });
    let is_aligned = paddings.clone().all(|(_, right)| right <= 1)
        || paddings.clone().all(|(left, right)| left.abs_diff(right) <= 1);
    if is_aligned { usize::MAX } else { paddings.map(|(left, _)| left).min().unwrap_or(0) }
}
