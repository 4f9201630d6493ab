//! Writes a page's text as Markdown, straight from its tokens, so that nesting costs nothing.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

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

/// The start tag being read.
#[derive(Default)]
struct Tag {
    name: String,
    attribute: Vec<u8>,
    /// Its `href`, or a meta tag's `content`.
    target: String,
    /// Its `alt`, `placeholder` or `value`.
    caption: String,
    /// Its `name` or `type`.
    kind: String,
    /// Its `colspan` or `start`.
    number: Option<usize>,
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
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<usize>>,
    /// The marker of a heading or an item, held back until it has text.
    marker: String,
    space_pending: bool,
    preformatted: usize,
    navigation: usize,
    /// Cells so far in the current row, and whether all were headers.
    row: Option<(usize, bool)>,
    /// The further columns that the open cell spans.
    spanned: usize,
}

impl Page {
    fn event(&mut self, event: CallbackEvent<'_>) {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = Tag { name: text(name).into(), ..Tag::default() };
            }
            CallbackEvent::AttributeName { name } => name.clone_into(&mut self.tag.attribute),
            CallbackEvent::AttributeValue { value } => match self.tag.attribute.as_slice() {
                b"href" | b"content" => self.tag.target = text(value).trim().into(),
                b"alt" | b"placeholder" | b"value" => self.tag.caption = text(value).into(),
                b"name" | b"type" if self.tag.kind != "hidden" => {
                    self.tag.kind = text(value).into()
                }
                b"colspan" | b"start" => {
                    self.tag.number = text(value).parse::<u16>().ok().map(usize::from)
                }
                _ => {}
            },
            CallbackEvent::CloseStartTag { self_closing } if self.hidden_by.is_none() => {
                let tag = std::mem::take(&mut self.tag);
                self.open(tag, self_closing);
            }
            CallbackEvent::EndTag { name } if self.hidden_by.is_none() => self.close(&text(name)),
            CallbackEvent::EndTag { name } => {
                self.hidden_by.take_if(|hider| hider.as_bytes() == name);
            }
            CallbackEvent::String { value } if self.hidden_by.is_none() => self.text(&text(value)),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag, self_closing: bool) {
        match tag.name.as_str() {
            "svg" if self_closing => {}
            "script" | "style" | "svg" | "template" | "iframe" | "noscript" => {
                self.hidden_by = Some(tag.name);
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" if self.row.is_none() => {
                self.line_break();
                if self.out.is_empty() || self.out.ends_with('\n') {
                    self.marker = "#".repeat(usize::from(tag.name.as_bytes()[1] - b'0')) + " ";
                }
            }
            "ul" | "ol" => self.lists.push((tag.name == "ol").then(|| tag.number.unwrap_or(1))),
            "li" => self.item(),
            "tr" => {
                self.end_row();
                self.line_break();
                self.row = Some((0, true));
            }
            "td" | "th" => {
                let (cells, headers) = self.row.get_or_insert((0, true));
                let span = tag.number.unwrap_or(1).clamp(1, 32);
                (*cells, *headers) = (*cells + span, *headers && tag.name == "th");
                let spanned = std::mem::replace(&mut self.spanned, span - 1);
                self.out.extend(std::iter::repeat_n('|', spanned + 1));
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
            "input" if tag.kind != "hidden" && !tag.caption.is_empty() => {
                self.text(&format!(" [input: {}] ", tag.caption));
            }
            "meta" if tag.kind == "description" => {
                self.line_break();
                self.text(&tag.target);
                self.line_break();
            }
            "nav" | "footer" | "aside" => {
                self.navigation += 1;
                self.line_break();
            }
            // Without these marks 10² reads as 102, and a struck-out price as the price.
            "sup" => self.text("^"),
            "sub" => self.text("_"),
            name => self.boundary(name),
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "a" => self.end_link(),
            "ul" | "ol" => {
                self.lists.pop();
                self.line_break();
            }
            "tr" | "table" => self.end_row(),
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
            "del" | "s" | "strike" => self.text("~~"),
            "code" if self.preformatted == 0 => self.text("`"),
            "button" | "label" | "option" | "time" => self.space_pending = true,
            "p" | "div" | "br" | "hr" | "title" | "section" | "article" | "header" | "main"
            | "blockquote" | "dt" | "dd" | "figure" | "figcaption" | "caption" | "form"
            | "table" | "details" | "summary" | "address" | "fieldset" | "center" | "body" => {
                self.line_break();
            }
            _ => {}
        }
    }

    fn item(&mut self) {
        self.line_break();
        let indent = "  ".repeat(self.lists.len().clamp(1, 6) - 1);
        self.marker = match self.lists.last_mut() {
            Some(Some(number)) => {
                *number += 1;
                format!("{indent}{}. ", *number - 1)
            }
            _ => format!("{indent}- "),
        };
    }

    fn fence(&mut self) {
        self.end_link();
        self.out.push_str(if self.out.ends_with('\n') { "```\n" } else { "\n```\n" });
    }

    fn line_break(&mut self) {
        if self.row.is_some() || self.link.as_ref().is_some_and(|link| link.0 < self.out.len()) {
            self.space_pending = true;
        } else if !self.out.is_empty() && !self.out.ends_with('\n') {
            self.out.push('\n');
            self.link.iter_mut().for_each(|link| link.0 = self.out.len());
        }
    }

    fn end_row(&mut self) {
        self.end_link();
        if let Some((cells, headers)) = self.row.take().filter(|(cells, _)| *cells > 0) {
            self.out.extend([&"|".repeat(std::mem::take(&mut self.spanned)), "|\n"]);
            if headers {
                self.out.extend([&"|-".repeat(cells), "|\n"]);
            }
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
            return self.out.push_str(text);
        }
        for (index, word) in text.split(char::is_whitespace).enumerate() {
            self.space_pending |= index > 0;
            if word.is_empty() {
                continue;
            }
            let starts = self.out.is_empty()
                || self.out.ends_with('\n')
                || (self.row.is_some() && self.out.ends_with('|'));
            if std::mem::take(&mut self.space_pending) && !starts {
                self.out.push(' ');
            }
            if !self.marker.is_empty() {
                let link = self.link.as_mut().filter(|link| link.0 == self.out.len());
                link.into_iter().for_each(|link| link.0 += self.marker.len());
                self.out.push_str(&std::mem::take(&mut self.marker));
            }
            match self.row {
                Some(_) if word.contains('|') => self.out.push_str(&word.replace('|', "\\|")),
                _ => self.out.push_str(word),
            }
        }
    }
}

fn is_useful(target: &str) -> bool {
    !target.is_empty()
        && !["#", "javascript:", "data:"].iter().any(|start| target.starts_with(start))
}
