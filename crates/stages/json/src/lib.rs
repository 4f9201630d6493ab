//! Writes JSON densely. The result is still JSON, and its `$` keys say how to read it.

mod python;
mod table;

use std::ops::Range;

use ctx_core::{Descriptor, Edits, OptionKind, OptionSpec, Stage, StageError, View, inventory};
use ctx_output::json::{self, Fate, Node, keys};
use ctx_output::{Found, Payload, is_error_line, rewrite_payloads, runs_code};
use ctx_text::splice;

inventory::submit!(Descriptor {
    name: "json",
    summary: "Minifies JSON, unwraps JSON nested in strings and writes arrays of records as tables.",
    example: (
        "{\n  \"price\": 20.50,\n  \"city\": \"Z\\u00fcrich\"\n}",
        r#"{"price":20.50,"city":"Zürich"}"#
    ),
    keeps: "File reads, the spelling of numbers, the difference between null, absent and empty, \
            and pasted JSON that the user wants edited or validated.",
    loses: "Layout, and the order of keys within a table's records. From aggressiveness 0.7, in \
            results with URL templates: those, links to related resources, empty fields and \
            internal ids.",
    options: &[OptionSpec::new(
        "max_columns",
        OptionKind::Integer(32),
        "Records with more varying fields keep their keys, since wide rows are easy to misread.",
    )],
    build: |options| {
        let max_columns = options.integer("max_columns");
        Ok(Box::new(Json { max_columns, aggressiveness: options.aggressiveness }))
    },
});

/// Pasted JSON below this size is only minified: it is likely a sample to imitate.
const MIN_PASTED_TABLE_BYTES: usize = 2000;

/// Words of a request after which the model may have to give pasted JSON back.
const GIVE_BACK_WORDS: &str =
    "fix add set return output generat writ creat schema type like give send back";

/// Starts of words that ask what pasted JSON says.
const READING_WORDS: &str = "what which who when where why how summar analy explain describ answer";

struct Json {
    max_columns: usize,
    aggressiveness: f64,
}

impl Stage for Json {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(rewrite_payloads(view, |found| self.rewrite(found).filter(|new| new != found.text)))
    }
}

impl Json {
    fn rewrite(&self, found: Found<'_>) -> Option<String> {
        if let Some(converted) = from_python(found) {
            return Some(self.document(&json::parse(&converted)?, found));
        }
        if matches!(found.payload, Payload::Diff | Payload::Html) {
            return None;
        }
        let text = found.text;
        let documents = json::documents(text);
        let in_json: usize = documents.iter().map(|(range, _)| range.len()).sum();
        let is_among_code = found.payload == Payload::Code && in_json * 2 < text.len();
        if documents.is_empty() || is_among_code || reports_failure(found, &documents) {
            return None;
        }
        let is_record = |node: &Node<'_>| node.raw.starts_with('{') && !node.raw.contains('\n');
        let next_line = |a: &(Range<usize>, Node<'_>), b: &(Range<usize>, Node<'_>)| {
            is_record(&a.1) && is_record(&b.1) && matches!(&text[a.0.end..b.0.start], "\n" | "\r\n")
        };
        let mut swaps = Vec::new();
        for run in documents.chunk_by(next_line) {
            if let Some(table) = self.json_lines(run, found) {
                swaps.push((run[0].0.start..run[run.len() - 1].0.end, table));
                continue;
            }
            // A short line is what a program printed to be looked at, and has nothing to save.
            for (range, node) in run.iter().filter(|(range, _)| range.len() >= 24) {
                let new = match is_sample(text, range) {
                    true => json::minify(node),
                    false => self.document(node, found),
                };
                swaps.push((range.clone(), new));
            }
        }
        (!swaps.is_empty()).then(|| splice(text, &swaps))
    }

    fn json_lines(&self, run: &[(Range<usize>, Node<'_>)], found: Found<'_>) -> Option<String> {
        if run.len() < 4 || !may_reshape(found) {
            return None;
        }
        let records: Vec<&str> = run.iter().map(|(_, node)| node.raw).collect();
        let array = format!("[{}]", records.join(","));
        let dense = self.reshape(&json::parse(&array)?, found)?;
        dense.starts_with('{').then(|| format!("{{{}:{dense}}}", keys::LINES))
    }

    fn document(&self, root: &Node<'_>, found: Found<'_>) -> String {
        let dense = may_reshape(found).then(|| self.reshape(root, found)).flatten();
        dense.unwrap_or_else(|| json::minify(root))
    }

    fn reshape(&self, root: &Node<'_>, found: Found<'_>) -> Option<String> {
        let mut text = json::minify_unwrapped(root)?;
        let mut tree = json::parse(&text)?;
        if found.output.is_some()
            && let Some(pruned) = self.without_boilerplate(&tree)
        {
            text = pruned;
            tree = json::parse(&text)?;
        }
        Some(table::write(&tree, self.max_columns))
    }

    /// Link templates mark a hypermedia API, whose other links are boilerplate too. Anywhere else
    /// a link may be the very answer.
    fn without_boilerplate(&self, root: &Node<'_>) -> Option<String> {
        let is_hypermedia = |text: &str| text.contains("\"http") && text.contains("{/");
        if self.aggressiveness < 0.7 || !is_hypermedia(root.raw) {
            return None;
        }
        let mut templates = 0;
        let pruned =
            json::prune(root, "fields: API links, empty values, internal ids", |key, value| {
                let is_template = json::is_link_template(value);
                templates += usize::from(is_template);
                let goes = is_template
                    || json::is_related_link(key, value)
                    || json::is_bookkeeping(key, value);
                if goes { Fate::Drop } else { Fate::Keep }
            });
        pruned.filter(|_| templates >= 2)
    }
}

fn may_reshape(found: Found<'_>) -> bool {
    found.output.is_some()
        || (found.text.len() >= MIN_PASTED_TABLE_BYTES
            && found.request_has(READING_WORDS)
            && !found.request_has(GIVE_BACK_WORDS))
}

/// A short block among other words is an example to copy, as in a manual.
fn is_sample(text: &str, document: &Range<usize>) -> bool {
    let before = text[..document.start].trim_end();
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(200))..];
    let (words, line) = near.rsplit_once('\n').unwrap_or_default();
    document.len() < MIN_PASTED_TABLE_BYTES && line.starts_with("```") && words.contains(' ')
}

/// Whether a program reports a failure around its JSON. How that is spelt may be the very fault.
fn reports_failure(found: Found<'_>, documents: &[(Range<usize>, Node<'_>)]) -> bool {
    let starts = documents.iter().map(|(range, _)| range.start).chain([found.text.len()]);
    let ends = std::iter::once(0).chain(documents.iter().map(|(range, _)| range.end));
    let call = found.output.and_then(|output| output.call.as_deref());
    ends.zip(starts).any(|(from, to)| is_error_line(&found.text[from..to]))
        && call.is_some_and(runs_code)
}

/// Python tools often return `str(value)`. What a program printed must stay as it was printed.
fn from_python(found: Found<'_>) -> Option<String> {
    let text = found.text.trim_ascii();
    let likely = text.len() >= 200 && (text.starts_with("{'") || text.starts_with("[{'"));
    let call = found.output.filter(|_| likely)?.call.as_deref();
    if call.is_some_and(runs_code) { None } else { python::to_json(text) }
}
