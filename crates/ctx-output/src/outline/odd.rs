//! The few rows that differ where the others agree: one `down` among 300, one status of 500.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use ctx_text::layout::indent;
use rustc_hash::{FxBuildHasher, FxHashMap};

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
/// In points: how far at least an odd share is from those of eight rows in ten.
const LEAST_ODD_SHARE: f64 = 20.0;
/// In bytes. A field's name is no longer.
const LONGEST_KEY: usize = 24;
/// A message is told by its first few words, and has at least this many.
const MESSAGE_WORDS: usize = 6;
const FEWEST_WORDS: usize = 3;
/// How many words from the start of a line are compared, and how many from its end.
const FIRST_WORDS: usize = 10;
const LAST_WORDS: usize = 4;
/// The most odd rows that stay, the rarest first.
const MOST: usize = 64;

/// A missing cell. The address of `""` is on no page, which makes comparing it slow.
pub(super) const NO_CELL: &str = " ";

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
        let most = RARE + rows / EXCEPTIONS;
        let mut values = FxHashMap::with_capacity_and_hasher(rows.min(most + 1), FxBuildHasher);
        let is_varied = column.iter().enumerate().any(|(at, cell)| {
            values.entry(*cell).or_insert((0, at)).0 += 1;
            values.len() > most
        });
        let is_rare = |count: &usize| *count <= (rows / RARE).max(1);
        let rare: usize = values.values().map(|value| value.0).filter(is_rare).sum();
        if is_varied || rare * EXCEPTIONS > rows {
            return self.0.extend(outliers(column).into_iter().map(|at| (1, row(at))));
        }
        let has_states = values.len() <= STATES;
        for (at, cell) in column.iter().enumerate().filter(|_| has_states || rare > 0) {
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

/// The cells of a column of amounts that are far larger than the rest, far smaller where those
/// are alike, or shares far from them.
fn outliers(column: &[&str]) -> Vec<usize> {
    if amount(column[column.len() / 2]).is_none() {
        return Vec::new();
    }
    let amounts: Vec<Option<f64>> = column.iter().map(|cell| amount(cell)).collect();
    let mut sizes: Vec<f64> = amounts.iter().flatten().copied().collect();
    if (column.len() - sizes.len()) * EXCEPTIONS > column.len() {
        return Vec::new();
    }
    let tenth = (sizes.len() - 1).div_ceil(10);
    let [low, high] = [tenth, sizes.len() - 1 - tenth]
        .map(|rank| *sizes.select_nth_unstable_by(rank, f64::total_cmp).1);
    // A share cannot be five times the usual one.
    let is_share = column[column.len() / 2].ends_with('%');
    let reach = (high - low).max(LEAST_ODD_SHARE);
    let is_odd = |size: f64| {
        size > high * OUTLIER
            || (size * OUTLIER < low && high < 2.0 * low)
            || (is_share && !(low - reach..=high + reach).contains(&size))
    };
    (0..column.len()).filter(|at| amounts[*at].is_some_and(is_odd)).collect()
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
        let mut columns = vec![NO_CELL; group.len() * (FIRST_WORDS + LAST_WORDS)];
        let mut lengths = (usize::MAX, 0);
        for (row, at) in group.iter().enumerate() {
            words.clear();
            words.extend(cells(lines[*at].text));
            lengths = (lengths.0.min(words.len()), lengths.1.max(words.len()));
            let place = |column: usize| column * group.len() + row;
            for (column, word) in words.iter().take(FIRST_WORDS).enumerate() {
                columns[place(column)] = stem(word);
            }
            for (from_end, at) in (0..words.len()).rev().take(LAST_WORDS).enumerate() {
                let word = if at < FIRST_WORDS { columns[place(at)] } else { stem(words[at]) };
                columns[place(FIRST_WORDS + from_end)] = word;
            }
        }
        // In short rows of one length, the last words are among the first.
        let is_even = lengths.0 == lengths.1 && lengths.1 <= FIRST_WORDS;
        let distinct =
            columns.chunks(group.len()).take(if is_even { lengths.1 } else { usize::MAX });
        distinct.for_each(|column| odd.add(column, |row| group[row]));
        let rare = rare_messages(&columns[..group.len() * MESSAGE_WORDS], group.len());
        odd.0.extend(rare.into_iter().map(|row| (0, group[row])));
    }
    add_fields(lines, &mut odd);
    odd.rarest(lines.len())
}

/// The rows that are worded like no other, where nearly all are like some. `columns` holds the
/// first words of so many rows. This finds a failure in words that no list has.
fn rare_messages(columns: &[&str], rows: usize) -> Vec<usize> {
    if rows < RARE {
        return Vec::new();
    }
    let is_word = |word: &&&str| word.len() > 2 && word.starts_with(char::is_alphabetic);
    // Most rows share a word with a neighbour, which is quick to see.
    let is_like = |row: usize, other: usize| {
        let pairs = columns.chunks(rows).map(|column| (&column[row], &column[other % rows]));
        pairs.filter(|(word, _)| is_word(word)).any(|(word, other)| word == other)
    };
    let uses = LazyCell::new(|| {
        let mut uses = FxHashMap::with_capacity_and_hasher(columns.len(), FxBuildHasher);
        columns.iter().filter(is_word).for_each(|word| *uses.entry(*word).or_insert(0) += 1);
        uses
    });
    let is_rare = |row: &usize| {
        let mut words = columns[*row..].iter().step_by(rows).filter(is_word);
        words.clone().count() >= FEWEST_WORDS
            && !is_like(*row, row + 1)
            && words.all(|word| uses[word] == 1)
    };
    if_few((0..rows).filter(is_rare), rows)
}

/// These rows, if they are rare among so many.
fn if_few(odd: impl Iterator<Item = usize>, rows: usize) -> Vec<usize> {
    let odd: Vec<_> = odd.take(rows / RARE + 1).collect();
    if odd.len() * RARE <= rows { odd } else { Vec::new() }
}

/// In records of several lines, a field is compared with those of the same name.
fn add_fields(lines: &[Line<'_>], odd: &mut Oddities) {
    let mut fields: BTreeMap<&str, (Vec<&str>, Vec<usize>)> = BTreeMap::new();
    for (at, line) in lines.iter().enumerate() {
        // A search puts each line's number ahead of it.
        let body =
            line.text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':').trim_ascii();
        let end =
            body.bytes().take(LONGEST_KEY).position(|byte| matches!(byte, b':' | b'=' | b'|'));
        if let Some(end) = end.filter(|_| body.starts_with(char::is_alphabetic)) {
            let (values, rows) = fields.entry(&body[..end]).or_default();
            values.push(stem(body[end + 1..].trim_ascii()));
            rows.push(at);
        }
    }
    fields.values().for_each(|(values, rows)| odd.add(values, |row| rows[row]));
}

/// The odd lines of a listing: the few that say something about their path, and odd matches.
pub(super) fn in_listing(lines: &[Line<'_>]) -> Vec<usize> {
    let remarks = (0..lines.len()).filter(|at| lines[*at].text.trim_ascii().contains(' '));
    let mut odd = Oddities(if_few(remarks, lines.len()).into_iter().map(|at| (1, at)).collect());
    add_fields(lines, &mut odd);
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
