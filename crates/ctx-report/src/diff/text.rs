//! The diff for a terminal.

use anstyle::{AnsiColor, Style};

use super::{Diff, Fate, Span, TurnDiff, labelled};
use crate::show::{grouped, label, percent, visible};

/// Opens every line of conversation, so that none can pass for a heading of ours.
const GUTTER: &str = "│ ";
/// Bytes shown at each end of a long span.
const KEPT_CONTEXT: usize = 120;
const EDITED_CONTEXT: usize = 400;

const HEADING: Style = Style::new().bold();
const ASIDE: Style = Style::new().dimmed();
const STAGE: Style = AnsiColor::Cyan.on_default();
const REMOVED: Style = AnsiColor::Red.on_default().strikethrough();
const ADDED: Style = AnsiColor::Green.on_default().underline();

/// How to write a diff as text.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextStyle {
    /// Use ANSI colours, in place of `[-removed-]` and `{+added+}`.
    pub color: bool,
    /// Show unchanged turns, and the middle of long passages.
    pub full: bool,
}

impl Diff<'_> {
    /// The changed turns, then the savings by stage.
    pub fn text(&self, style: TextStyle) -> String {
        let mut out = Writer { text: String::new(), style };
        let is_shown = |turn: &TurnDiff<'_>| style.full || turn.is_changed();
        for run in self.turns.chunk_by(|a, b| !is_shown(a) && !is_shown(b)) {
            let (first, last) = (run[0].turn.origin, run[run.len() - 1].turn.origin);
            match run {
                [turn] if is_shown(turn) => out.turn(turn),
                [turn] => out.line(ASIDE, &format!("turn {first}, {}: unchanged", turn.role())),
                _ => out.line(ASIDE, &format!("turns {first} to {last}: unchanged")),
            }
            out.text.push('\n');
        }
        for stage in self.active_stages() {
            let share = percent(stage.tokens_saved as f64, self.stats.tokens_before as f64);
            out.paint(STAGE, &format!("{:16}", label(&stage.name, 40)));
            out.line(
                Style::new(),
                &format!("{:>9} tokens {share:>5.1}%", grouped(stage.tokens_saved)),
            );
        }
        out.line(HEADING, &label(&self.stats.headline(), usize::MAX));
        out.text
    }
}

struct Writer {
    text: String,
    style: TextStyle,
}

impl Writer {
    fn turn(&mut self, turn: &TurnDiff<'_>) {
        let tool = turn.tool().map_or(String::new(), |tool| format!(" {tool}"));
        let (number, role, size) = (turn.turn.origin, turn.role(), turn.size());
        self.paint(HEADING, &format!("turn {number}, {role}{tool}: {size} tokens"));
        let stages =
            turn.stages.iter().map(|(stage, saved)| format!("{} -{saved}", label(stage, 40)));
        let notes: Vec<String> = turn.event().into_iter().chain(stages).collect();
        let notes =
            if notes.is_empty() { String::new() } else { format!(" ({})", notes.join(", ")) };
        self.line(STAGE, &notes);
        for spans in &turn.parts {
            self.paint(ASIDE, GUTTER);
            labelled(spans).for_each(|(span, stage)| self.span(span, stage));
            self.text.push('\n');
        }
        turn.calls().for_each(|call| self.line(ASIDE, &format!("{GUTTER}calls {call}")));
    }

    fn span(&mut self, span: Span<'_>, stage: Option<&str>) {
        let (paint, context, marks) = match span.fate {
            Fate::Kept => (Style::new(), KEPT_CONTEXT, ["", ""]),
            Fate::Removed(_) => (REMOVED, EDITED_CONTEXT, ["[-", "-]"]),
            Fate::Added(_) => (ADDED, EDITED_CONTEXT, ["{+", "+}"]),
        };
        let [open, close] = if self.style.color { ["", ""] } else { marks };
        self.text.push_str(open);
        if self.style.full || span.text.len() <= 3 * context {
            self.quote(paint, span.text);
        } else {
            let (head, middle, tail) = ends(span.text, context);
            self.quote(paint, head);
            self.paint(
                ASIDE,
                &format!("‹{} characters not shown›", grouped(middle.chars().count())),
            );
            self.quote(paint, tail);
        }
        self.text.push_str(close);
        if let Some(stage) = stage {
            self.paint(STAGE, &format!("‹{}›", label(stage, 40)));
        }
    }

    /// Writes conversation text. Colour ends with each line, as pagers need.
    fn quote(&mut self, paint: Style, text: &str) {
        for (index, line) in visible(text).split('\n').enumerate() {
            if index > 0 {
                self.text.push('\n');
                self.paint(ASIDE, GUTTER);
            }
            self.paint(paint, line);
        }
    }

    fn paint(&mut self, paint: Style, text: &str) {
        match self.style.color && !text.is_empty() {
            true => self.text.push_str(&format!("{paint}{text}{paint:#}")),
            false => self.text.push_str(text),
        }
    }

    fn line(&mut self, paint: Style, text: &str) {
        self.paint(paint, text);
        self.text.push('\n');
    }
}

/// Splits off at most `length` bytes at each end, between words where there are any.
fn ends(text: &str, length: usize) -> (&str, &str, &str) {
    let (head, tail) =
        (text.floor_char_boundary(length), text.ceil_char_boundary(text.len() - length));
    let head = text[..head].rfind([' ', '\n']).map_or(head, |at| at + 1);
    let tail = text[tail..].find([' ', '\r', '\n']).map_or(tail, |at| tail + at);
    (&text[..head], &text[head..tail], &text[tail..])
}
