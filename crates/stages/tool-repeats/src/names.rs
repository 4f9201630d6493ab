//! Names an earlier result in words that a model can resolve. Models do not see call ids.

use ctx_core::Call;
use ctx_output::json::{self, Shape};
use rustc_hash::FxHashMap;

/// The most of an argument that a name quotes.
const MAX_HINT: usize = 64;

/// The calls behind the results so far. Names are relative to the newest.
#[derive(Default)]
pub struct Names<'a> {
    results: Vec<(&'a str, Vec<String>)>,
    /// The results of each tool, and of each tool with each argument.
    groups: FxHashMap<(&'a str, String), Vec<usize>>,
}

impl<'a> Names<'a> {
    /// Adds the next result.
    pub fn add(&mut self, call: Option<&'a Call>) {
        let is_plain = |name: &&str| name.len() <= 80 && !name.contains(|c: char| needs_escape(c));
        let tool = call.map(|call| call.name.as_str()).filter(is_plain).unwrap_or_default();
        let mut hints = call.map(|call| hints(&call.arguments)).unwrap_or_default();
        hints.extend((!tool.is_empty()).then(String::new));
        hints.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        hints.dedup();
        for hint in &hints {
            self.groups.entry((tool, hint.clone())).or_default().push(self.results.len());
        }
        self.results.push((tool, hints));
    }

    /// The number of the newest result.
    pub fn current(&self) -> usize {
        self.results.len().saturating_sub(1)
    }

    /// Words for an earlier result, if any single it out. They need no escapes in JSON.
    pub fn describe(&self, result: usize) -> Option<String> {
        let current = self.current();
        if result + 1 == current {
            return Some("the previous result".to_owned());
        }
        let (tool, hints) = self.results.get(result)?;
        hints.iter().find_map(|hint| {
            let group = &self.groups[&(*tool, hint.clone())];
            let earlier = group.strip_suffix(&[current]).unwrap_or(group);
            let which = match earlier {
                [_] => "earlier",
                [.., last] if *last == result => "previous",
                [first, ..] if *first == result => "first",
                _ => return None,
            };
            let space = if tool.is_empty() { "" } else { " " };
            let argument = if hint.is_empty() { String::new() } else { format!(" for `{hint}`") };
            Some(format!("the {which}{space}{tool} result{argument}"))
        })
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '"' | '\\' | '`')
}

/// Arguments, or their telling ends, by which a call can be recognised.
fn hints(arguments: &str) -> Vec<String> {
    let Some(parsed) = json::parse(arguments) else { return clip(arguments).into_iter().collect() };
    let scalars = parsed.members().iter().filter(|(_, value)| matches!(value.shape, Shape::Scalar));
    let short = scalars.take(6).filter(|(_, value)| value.raw.len() <= 1000);
    short
        .filter_map(|(key, value)| match value.string() {
            Some(text) => clip(&text),
            None => clip(&format!("{}={}", json::name(key), value.raw)),
        })
        .collect()
}

fn clip(value: &str) -> Option<String> {
    let value = value.trim();
    // A path, or a command that first changes directory, differs from others at its end.
    let tail = &value[value.ceil_char_boundary(value.len().saturating_sub(MAX_HINT))..];
    let tail = tail.replace(['"', '`'], "'");
    let tail = tail.rsplit(needs_escape).next()?;
    let cut = if tail.len() < value.len() { "…" } else { "" };
    (tail.len() >= 3 || tail == value)
        .then(|| format!("{cut}{tail}"))
        .filter(|hint| !hint.is_empty())
}
