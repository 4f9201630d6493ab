//! Writes JSON densely. The result is still JSON, and its `$` keys say how to read it.

mod layout;
mod python;
mod table;

use std::ops::Range;

use ctx_core::{
    Descriptor, Edits, HIGH, OptionKind, OptionSpec, Splice, Stage, StageError, View, inventory,
};
use ctx_output::json::{self, Node, keys};
use ctx_output::{Found, Payload, applied, is_error_line, runs_code, splice_payloads};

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
        Ok(splice_payloads(view, |found| self.edit(found).unwrap_or_default()))
    }
}

impl Json {
    fn edit(&self, found: Found<'_>) -> Option<Vec<Splice>> {
        if let Some(converted) = from_python(found) {
            return Some(self.document(0..found.text.len(), &json::parse(&converted)?, found));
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
                swaps.push(Splice::text(run[0].0.start..run[run.len() - 1].0.end, table));
                continue;
            }
            // A short line is what a program printed to be looked at, and has nothing to save.
            for (range, node) in run.iter().filter(|(range, _)| range.len() >= 24) {
                match is_sample(text, range) {
                    true => swaps.push(Splice::text(range.clone(), json::minify(node))),
                    false => swaps.extend(self.document(range.clone(), node, found)),
                }
            }
        }
        Some(swaps)
    }

    fn json_lines(&self, run: &[(Range<usize>, Node<'_>)], found: Found<'_>) -> Option<String> {
        if run.len() < 4 || !may_reshape(found) {
            return None;
        }
        let records: Vec<&str> = run.iter().map(|(_, node)| node.raw).collect();
        let array = format!("[{}]", records.join(","));
        let dense = self.tabulate(&json::minify_unwrapped(&json::parse(&array)?)?)?;
        dense.starts_with('{').then(|| format!("{{{}:{dense}}}", keys::LINES))
    }

    /// The splices that put a dense form of a document at `range`.
    fn document(&self, range: Range<usize>, root: &Node<'_>, found: Found<'_>) -> Vec<Splice> {
        let unwrapped = may_reshape(found).then(|| json::minify_unwrapped(root)).flatten();
        let lean = unwrapped.as_deref().filter(|_| found.output.is_some());
        let (lean, fields) = lean.and_then(|text| self.without_boilerplate(text)).unzip();
        let dense = lean.or(unwrapped).and_then(|text| self.tabulate(&text));
        let dense = dense.unwrap_or_else(|| json::minify(root));
        let Some(fields) = fields else {
            return Vec::from_iter(
                (dense != found.text[range.clone()]).then(|| Splice::text(range, dense)),
            );
        };
        // The note goes just inside an object's opening brace.
        let mut splices = json::announce_spare(range.clone(), &dense, fields);
        let (start, brace) = (range.start, usize::from(dense.starts_with('{')));
        splices.push(Splice::text(start..start + brace, &dense[..brace]));
        splices.push(Splice::text(start + brace..range.end, &dense[brace..]));
        splices
    }

    fn tabulate(&self, minified: &str) -> Option<String> {
        Some(table::write(&json::parse(minified)?, self.max_columns))
    }

    /// The document without its boilerplate, and how many fields that was. Link templates mark a
    /// hypermedia API, whose other links are boilerplate too. Anywhere else a link may be the answer.
    fn without_boilerplate(&self, text: &str) -> Option<(String, usize)> {
        if self.aggressiveness < HIGH || !text.contains("\"http") || text.matches("{/").count() < 2
        {
            return None;
        }
        let spare = json::spare_fields(text, &json::parse(text)?, json::is_boilerplate);
        let fields = spare.iter().map(|(_, fields)| fields).sum();
        let deletions = spare.into_iter().map(|(range, _)| Splice::text(range, "")).collect();
        (fields > 0).then(|| (applied(text, deletions), fields))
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
