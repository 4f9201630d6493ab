//! What a terminal would be left showing, plus anything drawn over that was not progress.

use ctx_core::{Splice, With};
use ctx_output::is_error_line;
use vte::{Params, Parser, Perform};

use crate::style::Style;

/// The cursor cannot go further up than a screen is high.
const SCREEN_ROWS: usize = 200;
/// Nor further right than it is wide.
const SCREEN_COLUMNS: usize = 200;

/// A text without its escapes and redraws.
pub struct Shown<'a> {
    pub text: String,
    source: &'a str,
    /// Where each line starts, here and in the source, and then where both texts end.
    starts: Vec<(usize, usize)>,
}

impl Shown<'_> {
    /// The splices that make the source into this text, edited by these splices of whole lines.
    pub fn onto_source(&self, mut edits: Vec<Splice>) -> Vec<Splice> {
        if self.text.is_empty() {
            return Vec::new();
        }
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let (mut edits, mut splices, mut line) = (edits.into_iter().peekable(), Vec::new(), 0);
        while line + 1 < self.starts.len() {
            let (start, from) = self.starts[line];
            let mut edit = edits.next_if(|edit| edit.range.start <= start).unwrap_or_else(|| {
                let own = start..self.starts[line + 1].0;
                Splice::text(own.clone(), &self.text[own])
            });
            line += self.starts[line..].partition_point(|next| next.0 < edit.range.end);
            let (end, to) = self.starts[line];
            if let With::Text(text) = &mut edit.with {
                text.push_str(&self.text[edit.range.end..end]);
            } else if from == to {
                edit = Splice::text(0..0, &self.text[start..end]);
            }
            if !matches!(&edit.with, With::Text(text) if *text == self.source[from..to]) {
                splices.push(Splice { range: from..to, ..edit });
            }
        }
        splices
    }
}

/// What a terminal shows, or `None` if the text has no escapes or redraws, or needs them.
///
/// A carriage return redraws the same bar. Moving up redraws rows that may each have shown
/// something else, so their earlier states stay unless `drops_frames` is set.
pub fn render(text: &str, drops_frames: bool) -> Option<Shown<'_>> {
    if !text.contains('\x1b') && !text.contains('\x08') && !redraws(text) {
        return None;
    }
    if has_stray_escape(text) {
        return None;
    }
    let rows = vec![Row::default()];
    let mut screen = Screen { rows, at_margin: true, drops_frames, ..Screen::default() };
    let mut parser = Parser::new();
    for line in text.split_inclusive('\n') {
        parser.advance(&mut screen, line.trim_end_matches('\n').as_bytes());
        // An escape that is never closed must not swallow the lines after it.
        if line.contains('\x1b') {
            parser = Parser::new();
        }
        screen.read += line.len();
        if line.ends_with('\n') {
            screen.down();
        }
    }
    (!screen.style.has_meaning).then(|| screen.finish(text))
}

/// Whether an escape opens no usual sequence, or a title that never closes. A terminal would
/// swallow the text after it.
fn has_stray_escape(text: &str) -> bool {
    memchr::memchr_iter(0x1b, text.as_bytes()).any(|at| match text.as_bytes()[at + 1..] {
        [b']', ref title @ ..] => {
            memchr::memchr3(0x07, 0x1b, b'\n', title).is_none_or(|end| title[end] == b'\n')
        }
        [next, ..] => !b"[()78=>M\\c".contains(&next),
        [] => false,
    })
}

/// Whether a carriage return draws over a line. Some exports end every line with one, and their
/// rows of dates or percentages would pass for progress; frames open with the same word.
fn redraws(text: &str) -> bool {
    if !text.match_indices('\r').any(|(at, _)| !text[at + 1..].starts_with('\n')) {
        return false;
    }
    let frames = text.split('\r').filter(|frame| !frame.trim().is_empty());
    let mut openings = frames.map(opening);
    let first = openings.next();
    text.trim_end().contains('\n') || openings.all(|opening| Some(opening) == first)
}

fn opening(frame: &str) -> Option<&str> {
    frame.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())
}

#[derive(Default)]
struct Row {
    text: String,
    /// What stood here before and is worth keeping.
    earlier: Vec<String>,
    /// Whether its text stays even if it is progress and gets drawn over.
    settled: bool,
    /// What the text is being drawn over, if that may have been progress.
    covered: String,
    /// What backspaces have taken since the last visible character, last first.
    rubbed_out: String,
    /// How much of the source had been read when the row was opened.
    source: usize,
}

impl Row {
    fn draw_over(&mut self) {
        self.judge_covered();
        if !self.settled && is_progress(self.text.trim_end()) {
            std::mem::swap(&mut self.covered, &mut self.text);
        } else {
            self.erase();
        }
    }

    /// A date or a share in a sentence is no progress, unless the next frame opens the same way.
    fn judge_covered(&mut self) {
        let old = self.covered.trim();
        let is_frame = !old.starts_with(char::is_alphanumeric)
            || old.split(' ').next().is_some_and(|word| word.contains('%'))
            || old.contains(is_bar)
            || opening(&self.text).is_none_or(|word| opening(old) == Some(word));
        if !is_frame {
            self.earlier.push(old.to_owned());
        }
        self.covered.clear();
    }

    /// Backspaces mostly turn a spinner or a percentage. Anything else that they took stays.
    fn judge_rubbed_out(&mut self) {
        let old: String = self.rubbed_out.drain(..).rev().collect();
        if !is_progress(&old) {
            let near =
                self.text.floor_char_boundary(self.text.len().saturating_sub(SCREEN_COLUMNS));
            self.earlier.push([&self.text[near..], &old].concat());
        }
    }

    fn erase(&mut self) {
        self.judge_rubbed_out();
        self.judge_covered();
        let old = self.text.trim_end();
        let matters = (std::mem::take(&mut self.settled) && !old.is_empty()) || !is_progress(old);
        if matters && self.earlier.last().is_none_or(|last| last != old) {
            self.earlier.push(old.to_owned());
        }
        self.text.clear();
    }
}

#[derive(Default)]
struct Screen {
    rows: Vec<Row>,
    row: usize,
    /// Whether the next character starts the row afresh.
    at_margin: bool,
    drops_frames: bool,
    style: Style,
    /// The row of the screen that the cursor was last sent to, until it leaves it.
    addressed: Option<u16>,
    /// The target of the open hyperlink.
    link: String,
    /// The bytes of the source's lines that have been drawn.
    read: usize,
    /// Whether the last thing drawn was a space.
    after_space: bool,
}

impl Screen {
    /// Cells of one row stay on one line, each in its column.
    fn address(&mut self, params: &Params) {
        let mut numbers = params.iter().map(|param| param[0].max(1));
        let (row, column) = (numbers.next(), usize::from(numbers.next().unwrap_or(1)) - 1);
        let width =
            |screen: &Self| screen.rows[screen.row].text.chars().take(SCREEN_COLUMNS).count();
        let goes_on = row == self.addressed && column >= width(self);
        if !goes_on && !self.rows[self.row].text.is_empty() {
            self.down();
        }
        (width(self)..column.min(SCREEN_COLUMNS)).for_each(|_| self.print(' '));
        self.addressed = row;
    }

    fn down(&mut self) {
        self.rows[self.row].settled = !self.drops_frames;
        self.row += 1;
        (self.at_margin, self.addressed) = (true, None);
        self.style.print('\n');
        if self.row == self.rows.len() {
            self.rows.push(Row { source: self.read, ..Row::default() });
        }
    }

    fn finish(mut self, source: &str) -> Shown<'_> {
        while self.rows.len() > self.row + 1
            && self.rows.pop_if(|row| row.text.is_empty() && row.earlier.is_empty()).is_some()
        {
        }
        self.rows.iter_mut().for_each(Row::judge_covered);
        self.rows.iter_mut().for_each(Row::judge_rubbed_out);
        let mut shown = Shown { text: String::new(), source, starts: Vec::new() };
        for row in &self.rows {
            // Progress bars pad their rows to the screen's width.
            let text = if row.text.ends_with("    ") { row.text.trim_end() } else { &row.text };
            let is_shown = |old: &&str| {
                text.strip_prefix(old).is_some_and(|rest| !rest.starts_with(char::is_numeric))
            };
            for line in
                row.earlier.iter().map(String::as_str).filter(|old| !is_shown(old)).chain([text])
            {
                shown.starts.push((shown.text.len(), row.source));
                shown.text.extend([line, "\n"]);
            }
        }
        shown.text.pop();
        shown.starts.pop_if(|(start, _)| *start == shown.text.len() && *start > 0);
        shown.starts.push((shown.text.len(), source.len()));
        shown
    }
}

impl Perform for Screen {
    fn print(&mut self, character: char) {
        let row = &mut self.rows[self.row];
        if std::mem::take(&mut self.at_margin) {
            row.draw_over();
        }
        if character != ' ' && !row.rubbed_out.is_empty() {
            row.judge_rubbed_out();
        }
        self.after_space = character == ' ';
        self.style.print(character);
        row.text.push(character);
    }

    /// A hyperlink's target is not among the text that shows. That of a file only repeats its name.
    fn osc_dispatch(&mut self, params: &[&[u8]], _: bool) {
        let [b"8", _, target @ ..] = params else { return };
        let target = String::from_utf8_lossy(&target.join(&b';')).into_owned();
        let closed = std::mem::replace(&mut self.link, target);
        if !closed.starts_with("file:") && !self.rows[self.row].text.ends_with(&closed) {
            format!(" ({closed})").chars().for_each(|character| self.print(character));
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.at_margin = true,
            b'\x08' if !self.at_margin => {
                let row = &mut self.rows[self.row];
                // Rubbing out with a space takes each character twice.
                let is_blanking = std::mem::take(&mut self.after_space);
                row.rubbed_out.extend(row.text.pop().filter(|_| !is_blanking));
            }
            b'\x07' | b'\x08' | b'\x0e' | b'\x0f' => {}
            other => self.print(char::from(other)),
        }
    }

    fn csi_dispatch(&mut self, params: &Params, _: &[u8], _: bool, action: char) {
        let number = usize::from(params.iter().next().map_or(0, |param| param[0]));
        match action {
            'A' | 'F' => {
                self.rows[self.row].settled = !self.drops_frames;
                let top = self.rows.len().saturating_sub(SCREEN_ROWS);
                self.row = self.row.saturating_sub(number.max(1)).max(top);
                self.at_margin = true;
            }
            'B' | 'E' => {
                self.row = (self.row + number.max(1) - 1).min(self.rows.len() - 1);
                self.down();
            }
            'G' if number <= 1 => self.at_margin = true,
            'C' | 'G' if !self.at_margin => self.print(' '),
            'D' if number >= self.rows[self.row].text.len() => self.at_margin = true,
            'H' | 'f' => self.address(params),
            'm' => self.style.set(params),
            'K' if number == 2 || self.at_margin => self.rows[self.row].erase(),
            'J' if number == 0 && self.at_margin => {
                self.rows[self.row..].iter_mut().for_each(Row::erase);
            }
            _ => {}
        }
    }
}

fn is_bar(character: char) -> bool {
    matches!(character, '\u{2500}'..='\u{25ff}' | '\u{2800}'..='\u{28ff}')
}

fn is_progress(line: &str) -> bool {
    let counts = |pair: &[u8]| {
        (pair[0].is_ascii_digit() && matches!(pair[1], b'%' | b'/'))
            || matches!(pair, b"B/" | b"/s" | b"=>" | b"##")
    };
    let shows_progress =
        line.as_bytes().windows(2).any(counts) || line.ends_with("...") || line.contains(is_bar);
    line.trim_start().len() <= 1 || (shows_progress && !is_error_line(line))
}
