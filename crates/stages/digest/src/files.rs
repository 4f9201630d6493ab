//! The files that the agent is working on.

use std::cell::LazyCell;

use ctx_core::{Call, Turn};
use ctx_output::json::{self, Node};
use ctx_output::written_texts;
use ctx_text::layout::line_texts;
use rustc_hash::FxHashMap;

use crate::tuning::Tuning;

/// How much of an argument is searched for names of files. Commands and patches open with them.
const OPENING_BYTES: usize = 300;

/// Files by their last name, since calls spell the rest of a path in many ways.
#[derive(Default)]
pub struct Files(FxHashMap<String, Use>);

#[derive(Default)]
struct Use {
    last_step: usize,
    is_edited: bool,
}

impl Files {
    /// Notes the files that a turn of this step reads, edits or speaks of. Returns those that its
    /// calls name.
    pub fn note(&mut self, turn: &Turn, step: usize) -> Vec<String> {
        let mut named = Vec::new();
        for call in &turn.calls {
            let writes = LazyCell::new(|| {
                call.arguments.contains("\"old") || !written_texts(call).is_empty()
            });
            for name in named_by(call) {
                let file = self.0.entry(name.clone()).or_default();
                *file = Use { last_step: step, is_edited: file.is_edited || *writes };
                named.push(name);
            }
        }
        for part in &turn.parts {
            if let Some(name) = part.file().and_then(base_name) {
                self.0.entry(name.to_owned()).or_default().last_step = step;
            } else if part.output.is_none() && !self.0.is_empty() {
                for name in file_names(&part.text) {
                    self.0.get_mut(name).into_iter().for_each(|file| file.last_step = step);
                }
            }
        }
        named
    }

    pub fn is_in_use(&self, name: &str, now: usize, tuning: &Tuning) -> bool {
        self.0.get(name).is_some_and(|file| {
            now < file.last_step
                + if file.is_edited { tuning.edit_in_use } else { tuning.read_in_use }
        })
    }
}

pub fn base_name(path: &str) -> Option<&str> {
    path.rsplit(['/', '\\']).next().filter(|name| !name.is_empty())
}

/// The names of the files that a call is about.
fn named_by(call: &Call) -> Vec<String> {
    fn collect(node: &Node<'_>, is_command: bool, names: &mut Vec<String>) {
        match node.string() {
            Some(text) if is_command || !text.contains('\n') || text.starts_with("*** ") => {
                in_command(&text, names)
            }
            _ => {}
        }
        let is_command = |key| ["command", "cmd"].contains(&json::name(key));
        node.members().iter().for_each(|(key, value)| collect(value, is_command(key), names));
        node.items().iter().for_each(|item| collect(item, true, names));
    }
    let mut names = Vec::new();
    match json::parse(&call.arguments) {
        Some(arguments) => collect(&arguments, false, &mut names),
        None => in_command(&call.arguments, &mut names),
    }
    names
}

fn in_command(text: &str, names: &mut Vec<String>) {
    let (opening, rest) = text.split_at(text.floor_char_boundary(OPENING_BYTES));
    let patched =
        line_texts(rest).filter(|line| line.starts_with("*** ") || line.starts_with("+++ "));
    names.extend([opening].into_iter().chain(patched).flat_map(file_names).map(String::from));
}

/// The words that have an extension, and the last names of paths.
fn file_names(text: &str) -> impl Iterator<Item = &str> {
    let words =
        text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '.' | '_' | '-' | '/' | '\\'));
    let has_divider = |word: &&str| word.bytes().any(|byte| matches!(byte, b'.' | b'/' | b'\\'));
    words.filter(has_divider).filter_map(|word| {
        let word = word.trim_end_matches('.');
        base_name(word).filter(|name| {
            name.contains('.') || (name.len() < word.len() && name.starts_with(char::is_uppercase))
        })
    })
}
