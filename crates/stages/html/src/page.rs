//! Writes a page's text as Markdown, straight from its tokens, so that nesting costs nothing.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::elements::Elements;
use crate::list::List;
use crate::table::Table;
use crate::tag::Tag;

/// A longer superscript or subscript is a note, and no formula.
const LONGEST_SCRIPT: usize = 40;

/// The page's text, or `None` if it has too little: then its scripts are its content.
pub fn to_text(html: &str, drops_navigation_links: bool) -> Option<String> {
    let mut page = Page { drops_navigation_links, ..Page::default() };
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        page.event(event);
        None::<Infallible>
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    let text = page.out.trim();
    (text.len() >= 200 || text.len() * 10 >= html.len()).then(|| text.to_owned())
}

#[derive(Default)]
struct Page {
    out: String,
    tag: Tag,
    drops_navigation_links: bool,
    /// The element whose content is not text.
    hidden_by: Option<String>,
    /// Where the open link's text starts, and its target.
    link: Option<(usize, String)>,
    elements: Elements,
    lists: Vec<List>,
    /// The marker of a heading or an item, held back until it has text.
    marker: String,
    space_pending: bool,
    /// Whether an element has started or ended since the last word.
    at_edge: bool,
    preformatted: usize,
    navigation: usize,
    /// Where the text of each open superscript or subscript starts.
    scripts: Vec<usize>,
    table: Table,
    /// How many tables are open inside a cell. They are written on its line.
    inner_tables: usize,
}

impl Page {
    fn event(&mut self, event: CallbackEvent<'_>) {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => self.tag = Tag::named(name),
            CallbackEvent::AttributeName { name } => self.tag.start_attribute(name),
            CallbackEvent::AttributeValue { value } => self.tag.set_value(value),
            CallbackEvent::CloseStartTag { self_closing } if self.hidden_by.is_none() => {
                let tag = std::mem::take(&mut self.tag);
                self.open(tag, self_closing);
            }
            CallbackEvent::EndTag { name } => {
                self.hidden_by.take_if(|hider| hider.as_bytes() == name);
                if self.hidden_by.is_none() {
                    self.close(&text(name));
                }
            }
            CallbackEvent::String { value } if self.hidden_by.is_none() => self.text(&text(value)),
            // The title of a drawing.
            CallbackEvent::String { value } if self.tag.name == "title" => self.icon(&text(value)),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, self_closing: bool) {
        self.note_edge(&tag.name);
        if !self_closing && !tag.is_void() {
            self.elements.open(&tag, &mut self.out);
        }
        match tag.name.as_str() {
            "svg" if self_closing => self.icon(&tag.label),
            "script" | "style" | "svg" | "template" | "iframe" | "noscript" | "annotation"
            | "rp" => self.hidden_by = Some(tag.name),
            "math" if !tag.caption.is_empty() && !self_closing => {
                self.text(&tag.caption);
                self.hidden_by = Some(tag.name);
            }
            "table" if self.inner_tables > 0 || self.table.in_data_row() => self.inner_tables += 1,
            "tr" | "td" | "th" if self.inner_tables > 0 => {
                if !self.out.ends_with(['|', ';']) {
                    self.out.push(if tag.name == "tr" { ';' } else { ',' });
                }
                self.space_pending = true;
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if !self.table.in_row() => {
                self.line_break();
                if self.out.is_empty() || self.out.ends_with('\n') {
                    self.marker = "#".repeat(usize::from(tag.name.as_bytes()[1] - b'0')) + " ";
                }
            }
            "ul" | "ol" => self.lists.push(List::of(&tag)),
            "li" => self.item(tag.caption.parse::<u16>().ok().map(usize::from)),
            "tr" => {
                self.end_row();
                self.line_break();
                self.table.start_row();
            }
            "td" | "th" => {
                let [columns, rows] = [tag.number, tag.rowspan].map(|span| span.unwrap_or(1));
                self.table.start_cell(columns, rows, tag.name == "th", &mut self.out);
                self.space_pending = false;
            }
            "pre" => {
                self.fence();
                self.preformatted += 1;
            }
            "a" if is_useful(&tag.target) && self.preformatted == 0 => {
                let wanted = !self.drops_navigation_links || self.navigation == 0;
                self.link = wanted.then_some((self.out.len(), tag.target));
            }
            "img" if !tag.caption.trim().is_empty() => {
                self.text(&format!(" [image: {}] ", tag.caption))
            }
            "input" => self.text(&tag.control().unwrap_or_default()),
            "meta" if tag.kind == "description" => {
                self.line_break();
                self.text(&tag.target);
                self.line_break();
            }
            "nav" | "footer" | "aside" => {
                self.navigation += 1;
                self.line_break();
            }
            // Without these marks 10² reads as 102.
            "sup" | "sub" => {
                self.text(if tag.name == "sup" { "^" } else { "_" });
                self.scripts.push(self.out.len());
            }
            name => self.boundary(name),
        }
    }

    fn close(&mut self, name: &str) {
        self.note_edge(name);
        if let Some(label) = self.elements.close(name, &mut self.out) {
            self.icon(&label);
        }
        match name {
            "table" if self.inner_tables > 0 => self.inner_tables -= 1,
            "tr" | "thead" | "tbody" if self.inner_tables > 0 => {}
            "a" => self.end_link(),
            "ul" | "ol" => {
                self.lists.pop();
                self.line_break();
            }
            "tr" => self.end_row(),
            "thead" | "tbody" => {
                self.end_row();
                self.table.end_section();
            }
            "table" => {
                self.end_row();
                self.table = Table::default();
            }
            "sup" | "sub" => self.end_script(),
            "pre" if self.preformatted > 0 => {
                self.preformatted -= 1;
                self.fence();
            }
            "nav" | "footer" | "aside" => {
                self.navigation = self.navigation.saturating_sub(1);
                self.line_break();
            }
            "li" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.marker.clear();
                self.line_break();
            }
            _ => self.boundary(name),
        }
    }

    /// What both tags of an element leave in the text.
    fn boundary(&mut self, name: &str) {
        match name {
            "code" if self.preformatted == 0 => self.text("`"),
            "button" | "label" | "option" | "select" | "textarea" | "time" => {
                self.space_pending = true
            }
            "p" | "div" | "br" | "hr" | "title" | "section" | "article" | "header" | "main"
            | "blockquote" | "dt" | "dd" | "figure" | "figcaption" | "caption" | "form"
            | "table" | "details" | "summary" | "address" | "fieldset" | "legend" | "dialog"
            | "center" | "body" => {
                self.line_break();
            }
            _ => {}
        }
    }

    fn item(&mut self, stated: Option<usize>) {
        self.line_break();
        let indent = "  ".repeat(self.lists.len().clamp(1, 6) - 1);
        let number = self.lists.last_mut().and_then(|list| list.marker(stated));
        self.marker = indent + number.as_deref().unwrap_or("- ");
    }

    /// In a table, a tick or a cross may be all that a cell says. Elsewhere icons only decorate.
    fn icon(&mut self, label: &str) {
        if self.table.in_row() && self.out.ends_with('|') && !label.trim().is_empty() {
            self.text(&format!("[image: {label}]"));
        }
    }

    /// Emphasis may stand inside a number. Other elements hold a number each.
    fn note_edge(&mut self, name: &str) {
        self.at_edge |= !matches!(name, "b" | "i" | "u" | "em" | "strong" | "mark" | "wbr");
    }

    fn fence(&mut self) {
        self.end_link();
        self.out.push_str(if self.out.ends_with('\n') { "```\n" } else { "\n```\n" });
    }

    fn line_break(&mut self) {
        if self.table.in_row() || self.link.as_ref().is_some_and(|link| link.0 < self.out.len()) {
            self.space_pending = true;
        } else if !self.out.is_empty() && !self.out.ends_with('\n') {
            self.out.push('\n');
            self.link.iter_mut().for_each(|link| link.0 = self.out.len());
        }
    }

    fn end_row(&mut self) {
        self.end_link();
        self.table.end_row(&mut self.out);
    }

    /// Without brackets, 2ⁿ⁻¹ would read as `2^n-1`.
    fn end_script(&mut self) {
        let Some(start) = self.scripts.pop() else { return };
        let script = self.out.get(start..).filter(|script| script.len() <= LONGEST_SCRIPT);
        let is_compound = script.is_some_and(|script| {
            !script.starts_with(['[', '('])
                && script.trim().chars().skip(1).any(|c| " +-−*×/".contains(c))
        });
        if is_compound && self.link.as_ref().is_none_or(|link| link.0 < start) {
            self.out.insert(start, '(');
            self.out.push(')');
        }
    }

    fn end_link(&mut self) {
        if let Some((start, target)) = self.link.take() {
            let text = self.out[start..].trim_start();
            if !text.is_empty() && text != target {
                self.out.insert(self.out.len() - text.len(), '[');
                self.out.extend(["](", &target, ")"]);
            }
        }
    }

    fn text(&mut self, text: &str) {
        if self.preformatted > 0 {
            self.elements.start_word(&mut self.out);
            return self.out.push_str(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.space_pending |= index > 0;
            if word.is_empty() {
                continue;
            }
            let starts = self.out.is_empty()
                || self.out.ends_with('\n')
                || (self.table.in_row() && self.out.ends_with('|'));
            let joins_numbers = std::mem::take(&mut self.at_edge)
                && word.starts_with(|c: char| c.is_ascii_digit())
                && self.out.ends_with(|c: char| c.is_ascii_digit());
            if (std::mem::take(&mut self.space_pending) || joins_numbers) && !starts {
                self.out.push(' ');
            }
            if !self.marker.is_empty() {
                let link = self.link.as_mut().filter(|link| link.0 == self.out.len());
                link.into_iter().for_each(|link| link.0 += self.marker.len());
                self.out.push_str(&std::mem::take(&mut self.marker));
            }
            self.elements.start_word(&mut self.out);
            match self.table.in_row() && word.contains('|') {
                true => self.out.push_str(&word.replace('|', "\\|")),
                false => self.out.push_str(word),
            }
        }
    }
}

fn is_useful(target: &str) -> bool {
    !target.is_empty()
        && !["#", "javascript:", "data:"].iter().any(|start| target.starts_with(start))
}
