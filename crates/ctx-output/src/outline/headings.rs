//! For each line, the earlier one without which it would seem to belong to something else.
//!
//! Headings are told by layout: banners, rules, labels, table headers, indentation, the first line
//! of a paragraph, and lines that open the text and come back.

use ctx_text::layout::indent;

use super::openers::openers;
use super::{Line, defines};
use crate::repeats::{self, Fold};
use crate::vocabulary::IDENTITY_KEYS;
use crate::{Payload, is_path};

/// A longer line is content, whatever its form.
const LONGEST_HEADING: usize = 200;
/// A longer line that ends in a colon is a sentence.
const LONGEST_LABEL: usize = 60;

/// The look of a heading. A heading ends the section of the last one that looks the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A banner or a rule, by the sign that it is drawn with.
    Drawn(char),
    Underlined(char),
    Markdown(usize),
    /// One of the lines that open the text's records.
    Opener(usize),
    /// These last until a blank line.
    Label,
    Table,
    Paragraph,
}

/// A heading or an outer line whose section is still open.
struct Open<T> {
    by: T,
    heading: usize,
    /// The heading, or the last line under it that says which record this is.
    last: usize,
    /// A bit for each of the identity keys that it has had.
    keys: u8,
}

impl<T> Open<T> {
    fn new(by: T, heading: usize) -> Self {
        Self { by, heading, last: heading, keys: 0 }
    }

    /// Makes this line part of the heading. A key that comes again starts another record.
    fn identify(&mut self, key: usize, at: usize, parent: &mut Option<usize>) {
        if self.keys & 1 << key != 0 {
            self.keys = 0;
            *parent = if *parent == Some(self.last) { Some(self.heading) } else { *parent };
        }
        (self.keys, self.last) = (self.keys | 1 << key, at);
    }
}

struct Walk<'a, 'b> {
    lines: &'a [Line<'b>],
    kind: Payload,
    /// Whether it is a file of code, which has no headings but its definitions and banners.
    is_source: bool,
    parents: Vec<Option<usize>>,
    sections: Vec<Open<Style>>,
    /// The lines that the current one is indented under, by their depth.
    outer: Vec<Open<usize>>,
    /// The first line of the current paragraph, once it has one.
    paragraph: Option<usize>,
}

pub(super) fn parents(
    lines: &[Line<'_>],
    kind: Payload,
    is_source: bool,
    is_blank: impl Fn(usize) -> bool,
) -> Vec<Option<usize>> {
    let parents = vec![None; lines.len()];
    let mut walk =
        Walk { lines, kind, is_source, parents, sections: vec![], outer: vec![], paragraph: None };
    let openers = if is_source || kind == Payload::Listing { Vec::new() } else { openers(lines) };
    let (mut at, mut line_start) = (0, 0);
    while let Some(line) = lines.get(at) {
        if line.is_opaque && !line.text.starts_with("@@ -") {
            walk.parents[at] = Some(line_start);
        } else if line.is_opaque {
            walk.parents[at] = walk.sections.last().map(|section| section.last);
        } else if is_blank(at) {
            walk.end_paragraph(at);
        } else if let Some(fold) = repeats::read(line.text) {
            at = walk.fold(at, fold);
        } else if !line.text.is_empty() {
            line_start = at;
            walk.line(at, openers.get(at).copied().flatten());
        }
        at += 1;
    }
    walk.parents
}

impl Walk<'_, '_> {
    fn end_paragraph(&mut self, at: usize) {
        let ends = |open: &mut Open<Style>| match open.by {
            Style::Label => open.heading + 1 < at,
            by => matches!(by, Style::Table | Style::Paragraph),
        };
        while self.sections.pop_if(ends).is_some() {}
        // Keys that are set flush right only seem to nest.
        if let Some(first) = self.paragraph.take() {
            let opening = depth(self.lines[first].text);
            let stray =
                self.outer.iter().position(|open| open.heading > first && open.by < opening);
            self.outer.truncate(stray.unwrap_or(usize::MAX));
        }
    }

    fn parent(&self) -> Option<usize> {
        let outer = self.outer.last().map(|open| open.last);
        outer.max(self.sections.last().map(|open| open.last))
    }

    /// Rows lean on their pattern, and a count on what it counts. Returns the fold's last line.
    fn fold(&mut self, at: usize, fold: Fold) -> usize {
        let Fold::Template { period, rows } = fold else {
            self.parents[at] = at.checked_sub(1);
            return at;
        };
        self.parents[at] = self.parent();
        let pattern = (at + period).min(self.lines.len() - 1);
        let is_row = |line: &&Line<'_>| line.text.is_empty() || line.text.starts_with(' ');
        let last = pattern + self.lines[pattern + 1..].iter().take(rows).take_while(is_row).count();
        (at + 1..=last).for_each(|line| self.parents[line] = Some((line - 1).min(pattern)));
        last
    }

    fn open(&mut self, style: Style, at: usize) {
        let is_brief = |by: Style| matches!(by, Style::Label | Style::Table | Style::Paragraph);
        // An opener is only a guess, so the heading of its paragraph stays in force.
        let is_sure = !is_brief(style) && !matches!(style, Style::Opener(_));
        let ends = |open: &Open<Style>| open.by == style || (is_brief(open.by) && is_sure);
        if let Some(ended) = self.sections.iter().position(ends) {
            self.sections.truncate(ended);
        }
        self.outer.retain(|open| open.heading < at);
        self.parents[at] = self.parent().filter(|parent| *parent < at);
        self.sections.push(Open::new(style, at));
    }

    fn line(&mut self, at: usize, opener: Option<usize>) {
        let text = self.lines[at].text;
        let (body, depth) = (text.trim_ascii(), depth(text));
        // An element holds its text, however that is indented.
        let holds = |open: &Open<usize>| {
            !body.starts_with('<') && is_open_tag(self.lines[open.heading].text)
        };
        while self
            .outer
            .pop_if(|open| (open.by >= depth && !holds(open)) || opener.is_some())
            .is_some()
        {}
        self.parents[at] = self.parent();
        if self.outer.is_empty() && is_rule(body) {
            return self.rule(at, body);
        }
        let is_first = *self.paragraph.get_or_insert(at) == at;
        let style = match () {
            () if !self.is_source && self.heads_table(at) => Some(Style::Table),
            () if body.len() > LONGEST_HEADING => None,
            () if !self.outer.is_empty() => {
                (is_first && !self.is_source).then_some(Style::Paragraph)
            }
            () => self.style(at, opener, is_first),
        };
        match style {
            Some(style) => self.open(style, at),
            None => self.identify(at, body),
        }
        // A statement inside a function needs the function's name, and no `if` or `for`.
        let is_key = || body.starts_with(['-', '"', '{', '<']) || is_label(body);
        if self.kind != Payload::Code || self.outer.is_empty() || is_key() || defines(body) {
            self.outer.push(Open::new(depth, at));
        }
    }

    fn rule(&mut self, at: usize, rule: &str) {
        let sign = rule.chars().next().unwrap_or('-');
        let above = at.checked_sub(1).filter(|_| self.paragraph.is_some());
        let in_table = self.sections.iter().any(|open| open.by == Style::Table);
        match above {
            _ if rule.contains(|c| c != sign) => {
                above.filter(|_| !in_table).inspect(|header| self.open(Style::Table, *header));
            }
            Some(title) if self.paragraph == above => self.open(Style::Underlined(sign), title),
            _ => {
                self.open(Style::Drawn(sign), at);
                self.paragraph = None;
            }
        }
    }

    fn style(&self, at: usize, opener: Option<usize>, is_first: bool) -> Option<Style> {
        let body = self.lines[at].text.trim_ascii();
        let hashes = body.bytes().take_while(|byte| *byte == b'#').count();
        let has_rows_below = || self.lines.get(at + 1).is_some_and(|next| indent(next.text) == 0);
        match banner(body) {
            Some(sign) => Some(Style::Drawn(sign)),
            None if self.is_source => {
                (is_first && self.follows_rule(at)).then_some(Style::Paragraph)
            }
            None if opener.is_some() => opener.map(Style::Opener),
            None if hashes > 0 && body[hashes..].starts_with(' ') => Some(Style::Markdown(hashes)),
            None if is_label(body) && has_rows_below() => Some(Style::Label),
            None if is_first && (self.kind != Payload::Prose || body.len() <= LONGEST_LABEL) => {
                Some(Style::Paragraph)
            }
            None => None,
        }
    }

    fn follows_rule(&self, at: usize) -> bool {
        self.sections.last().is_some_and(|open| open.heading + 1 == at)
    }

    /// Whether it is in capitals and columns, or the first of some lines with as many cells.
    fn heads_table(&self, at: usize) -> bool {
        let text = |at: usize| self.lines.get(at).map_or("", |line| line.text.trim_ascii());
        let is_shouted = !text(at).contains(|c: char| c.is_lowercase() || c.is_ascii_digit());
        let in_table = self.sections.last().is_some_and(|open| open.by == Style::Table);
        let heads_cells = |divider: u8| {
            let cells = |at: usize| memchr::memchr_iter(divider, text(at).as_bytes()).count();
            let own = cells(at);
            own > 0
                && (at == 0 || cells(at - 1) != own)
                && (1..=3).all(|below| cells(at + below) == own)
        };
        (is_shouted && text(at).contains(' ') && text(at).starts_with(char::is_alphabetic))
            || (!in_table && [b'|', b'\t', b','].into_iter().any(heads_cells))
    }

    /// A record's name joins its heading, where it stands directly in the record or one level in.
    fn identify(&mut self, at: usize, body: &str) {
        let Some(key) = identity_key(body) else { return };
        let lines = self.lines;
        let opens_item = |open: &&mut Open<usize>| {
            lines[open.heading].text.trim_ascii_start().starts_with(['-', '{'])
        };
        let is_shallow = self.outer.len() <= 1;
        if let Some(item) = self.outer.iter_mut().rev().take(2).find(opens_item) {
            item.identify(key, at, &mut self.parents[at]);
        } else if let Some(section) = self.sections.last_mut().filter(|_| is_shallow) {
            section.identify(key, at, &mut self.parents[at]);
        }
    }
}

/// A tree's branches count as indentation. YAML writes a list's items as far left as its key.
fn depth(line: &str) -> usize {
    let is_tree = line.contains("─ ") || line.contains("┬ ");
    let branches = line.chars().take_while(|c| is_tree && " \u{a0}│├└─┬".contains(*c)).count();
    2 * indent(line).max(branches) + usize::from(line.trim_ascii_start().starts_with("- "))
}

fn is_open_tag(line: &str) -> bool {
    let body = line.trim_ascii();
    matches!(body.as_bytes(), [b'<', b'a'..=b'z' | b'A'..=b'Z', .., b'>'])
        && indent(line) > 0
        && !body.ends_with("/>")
        && !body.contains("</")
}

fn is_rule(body: &str) -> bool {
    let draws = |c: char| "-=_*~#+|: ".contains(c) || ('\u{2500}'..='\u{257f}').contains(&c);
    body.len() >= 3 && body.chars().all(draws) && body.contains(|c| !"|│: ".contains(c))
}

/// The sign of a line such as `==> a.log <==`, `TASK [x] ****`, `[section]` or `$ make`.
fn banner(body: &str) -> Option<char> {
    let is_drawn = |a: u8, b: u8| a == b && b"=-_*~+".contains(&a);
    match *body.as_bytes() {
        [b'$', b' ', ..] => Some('$'),
        [b'*', b'*', third, ..] if third != b'*' => None,
        [b'-', b'-', third, ..] if third.is_ascii_alphabetic() => None,
        [a, b, ..] if is_drawn(a, b) => Some(char::from(a)),
        [.., a, b, c, d] if is_drawn(a, b) && is_drawn(b, c) && c == d => Some(char::from(a)),
        [b'[', b'[' | b'a'..=b'z' | b'A'..=b'Z', .., b']'] if !body.contains("] ") => Some('['),
        _ if body.starts_with("diff --git ") => Some('d'),
        [.., b'.', b'.'] if body.trim_end_matches('.').ends_with(' ') => Some('.'),
        // How make and ninja say where the paths that follow lead.
        [.., b'\''] if body.contains("ing directory ") => Some('m'),
        _ => body.chars().next().filter(|sign| "─━═".contains(*sign)),
    }
}

fn is_label(body: &str) -> bool {
    body.strip_suffix(':').is_some_and(|label| label.len() <= LONGEST_LABEL || is_path(label))
}

fn identity_key(body: &str) -> Option<usize> {
    let (key, value) = body[..body.floor_char_boundary(16)].split_once([':', '='])?;
    let key = key.trim_matches(['"', ' ']);
    let at = IDENTITY_KEYS.iter().position(|known| known.eq_ignore_ascii_case(key))?;
    (!value.is_empty()).then_some(at)
}
