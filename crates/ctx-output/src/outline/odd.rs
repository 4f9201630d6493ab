//! The few rows that differ where the others agree: one `down` among 300, one status of 500.

use std::collections::BTreeMap;

use ctx_text::layout::indent;
use rustc_hash::FxHashMap;

use super::{Line, Routine};

/// Fewer rows than this have no usual value.
const MIN_ROWS: usize = 8;
/// A value is rare if at most one row in this many has it.
const RARE: usize = 16;
/// Rare values are exceptions if together they make up at most one row in this many.
const EXCEPTIONS: usize = 8;
/// A column of at most this many words is a state, and one row of each state stays.
const STATES: usize = 4;
/// A number is odd at this many times the size that nine in ten stay under.
const OUTLIER: f64 = 5.0;
/// How many words from the start of a line are compared, and how many from its end.
const FIRST_WORDS: usize = 10;
const LAST_WORDS: usize = 4;
/// The most odd rows that stay, the rarest first.
const MOST: usize = 64;

/// Odd rows, each with how many share its oddity.
#[derive(Default)]
pub(super) struct Oddities(Vec<(usize, usize)>);

impl Oddities {
    /// Finds the odd cells of a column. `row` gives the row of a cell.
    pub fn add(&mut self, column: &[&str], row: impl Fn(usize) -> usize) {
        let rows = column.len();
        if rows < MIN_ROWS || column.iter().all(|cell| *cell == column[0]) {
            return;
        }
        let mut values: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
        let is_varied = column.iter().enumerate().any(|(at, cell)| {
            values.entry(cell).or_insert((0, at)).0 += 1;
            values.len() > RARE + rows / EXCEPTIONS
        });
        let is_rare = |count: &usize| *count <= (rows / RARE).max(1);
        let rare: usize = values.values().map(|value| value.0).filter(is_rare).sum();
        if is_varied || rare * EXCEPTIONS > rows {
            return self.0.extend(outliers(column).into_iter().map(|at| (1, row(at))));
        }
        let has_states = values.len() <= STATES;
        for (at, cell) in column.iter().enumerate() {
            let (count, first) = values[cell];
            let shows_state = has_states && first == at && cell.starts_with(char::is_alphabetic);
            if is_rare(&count) {
                self.0.push((count, row(at)));
            } else if shows_state && count * 2 <= rows {
                self.0.push((0, row(at)));
            }
        }
    }

    /// The oddest of so many rows.
    pub fn rarest(mut self, rows: usize) -> Vec<usize> {
        self.0.sort_unstable_by_key(|&(count, row)| (row, count));
        self.0.dedup_by_key(|(_, row)| *row);
        self.0.sort_unstable();
        self.0.into_iter().take(MOST.min(MIN_ROWS + rows / EXCEPTIONS)).map(|odd| odd.1).collect()
    }
}

/// The cells of a column of amounts that are far larger than the rest.
fn outliers(column: &[&str]) -> Vec<usize> {
    if amount(column[column.len() / 2]).is_none() {
        return Vec::new();
    }
    let amounts: Vec<Option<f64>> = column.iter().map(|cell| amount(cell)).collect();
    let mut sizes: Vec<f64> = amounts.iter().flatten().copied().collect();
    if (column.len() - sizes.len()) * EXCEPTIONS > column.len() {
        return Vec::new();
    }
    let ninth_tenth = (sizes.len() - 1) * 9 / 10;
    let usual = *sizes.select_nth_unstable_by(ninth_tenth, f64::total_cmp).1;
    (0..column.len()).filter(|at| amounts[*at].is_some_and(|size| size > usual * OUTLIER)).collect()
}

/// The value of a cell such as `took=12ms`, `40%` or `1.2GiB`.
fn amount(cell: &str) -> Option<f64> {
    let value = &cell[cell.bytes().rposition(|byte| byte == b'=').map_or(0, |at| at + 1)..];
    value.starts_with(|c: char| c.is_ascii_digit()).then_some(())?;
    let value = value.trim_end_matches(['m', 's', '%', 'B', 'i']);
    let scales = [('k', 1e3), ('K', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)];
    let scaled = scales.into_iter().find_map(|(unit, by)| Some((value.strip_suffix(unit)?, by)));
    let (number, scale) = scaled.unwrap_or((value, 1.0));
    Some(number.parse::<f64>().ok()? * scale)
}

/// The odd lines of a text. Lines are compared with the others of their routine series, or else
/// with those of the same indentation and bullet.
pub(super) fn lines(lines: &[Line<'_>], series: &[Option<(Routine, u64)>]) -> Vec<usize> {
    let mut groups: BTreeMap<(bool, u64), Vec<usize>> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, l)| !l.text.is_empty() && !l.is_opaque) {
        let bullet = line.text.trim_ascii_start().bytes().next().filter(u8::is_ascii_punctuation);
        let layout = (indent(line.text) as u64) << 8 | u64::from(bullet.unwrap_or(0));
        groups
            .entry(series[at].map_or((false, layout), |(_, kind)| (true, kind)))
            .or_default()
            .push(at);
    }
    let (large, small): (Vec<_>, Vec<_>) = groups.values().partition(|g| g.len() >= MIN_ROWS);
    let size = |groups: &[&Vec<usize>]| groups.iter().map(|group| group.len()).sum::<usize>();
    let mut odd = Oddities::default();
    if size(&small) * EXCEPTIONS <= size(&large) {
        odd.0.extend(small.iter().flat_map(|group| group.iter().map(|at| (group.len(), *at))));
    }
    // Passing tests differ only in their names.
    let is_passes = |group: &&Vec<usize>| matches!(series[group[0]], Some((Routine::Test, _)));
    let mut words = Vec::new();
    for group in large.into_iter().filter(|group| !is_passes(group)) {
        let mut columns = vec![""; group.len() * (FIRST_WORDS + LAST_WORDS)];
        for (row, at) in group.iter().enumerate() {
            words.clear();
            words.extend(cells(lines[*at].text));
            let first = words.iter().take(FIRST_WORDS).zip(0..);
            let last = words.iter().rev().take(LAST_WORDS).zip(FIRST_WORDS..);
            for (word, column) in first.chain(last) {
                columns[column * group.len() + row] = stem(word);
            }
        }
        columns.chunks(group.len()).for_each(|column| odd.add(column, |row| group[row]));
    }
    odd.rarest(lines.len())
}

/// The words of a line, which bars and commas divide too.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let dividers =
        line.bytes().enumerate().filter(|(_, byte)| matches!(byte, b' ' | b'\t' | b'|' | b','));
    let ends = dividers.map(|(at, _)| at).chain([line.len()]);
    let mut start = 0;
    let cells = ends.map(move |end| &line[std::mem::replace(&mut start, end + 1)..end]);
    cells.filter(|cell| !cell.is_empty())
}

/// What a word has in common with others of its sort: `web-` of `web-17`, `org.frame` of a class.
pub(super) fn stem(word: &str) -> &str {
    let bare = word.trim_start_matches(|c: char| c.is_ascii_punctuation());
    if !bare.starts_with(char::is_alphabetic) || bare.contains('=') {
        return if bare.is_empty() { word } else { bare };
    }
    let mut dividers = 0;
    let end = bare.bytes().position(|byte| {
        dividers += usize::from(matches!(byte, b'.' | b'/'));
        byte.is_ascii_digit() || byte == b'(' || dividers == 2
    });
    end.filter(|end| *end > 1).map_or(bare, |end| &bare[..end])
}
