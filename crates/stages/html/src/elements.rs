//! The elements that are open, for the marks that go around their text.

use crate::tag::{Marks, Tag};

/// An end tag is matched with no element further out than this, which keeps the time linear.
const REACH: usize = 32;

struct Element {
    name: String,
    marks: Option<Marks>,
    children: usize,
    /// How many words came before it.
    words: usize,
    label: String,
}

#[derive(Default)]
pub struct Elements {
    open: Vec<Element>,
    /// Openers are held back until a word follows, so that an empty element leaves no trace.
    openers: String,
    words: usize,
}

impl Elements {
    pub fn open(&mut self, tag: &Tag, out: &mut String) {
        let ends: &[&str] = match tag.name.as_str() {
            "td" | "th" => &["td", "th"],
            "tr" => &["td", "th", "tr"],
            "dt" | "dd" => &["dt", "dd"],
            name @ ("p" | "li" | "option") => &[name],
            _ => &[],
        };
        // These may be left open, and end where the next of their kind starts.
        while self.open.last().is_some_and(|last| ends.contains(&last.name.as_str())) {
            self.pop(out);
        }
        if let Some(Element { marks: Some(marks), children, .. }) = self.open.last_mut() {
            out.extend(marks.joints.get(children.wrapping_sub(1)).copied());
            *children += 1;
        }
        let (name, marks, label) = (tag.name.clone(), tag.marks(), tag.label.clone());
        self.openers.extend(marks.map(|marks| marks.opener));
        self.open.push(Element { name, marks, children: 0, words: self.words, label });
    }

    /// Closes the element and those left open inside it. Returns its label if it had no text.
    pub fn close(&mut self, name: &str, out: &mut String) -> Option<String> {
        let inner = self.open.iter().rev().take(REACH).position(|open| open.name == name)?;
        let element = (0..=inner).filter_map(|_| self.pop(out)).last()?;
        (element.words == self.words && !element.label.is_empty()).then_some(element.label)
    }

    /// Writes the marks that go ahead of the next word.
    pub fn start_word(&mut self, out: &mut String) {
        self.words += 1;
        if !self.openers.is_empty() {
            out.push_str(&std::mem::take(&mut self.openers));
        }
    }

    fn pop(&mut self, out: &mut String) -> Option<Element> {
        let element = self.open.pop()?;
        match element.marks {
            Some(marks) if element.words == self.words => {
                self.openers.truncate(self.openers.len() - marks.opener.len());
            }
            Some(marks) => {
                let ends_line = out.ends_with('\n');
                if ends_line && !out.ends_with("```\n") && !out.ends_with("|\n") {
                    out.pop();
                }
                out.extend([marks.closer, if ends_line { "\n" } else { "" }]);
            }
            None => {}
        }
        Some(element)
    }
}
