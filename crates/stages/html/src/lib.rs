//! Turns fetched web pages into text.

mod elements;
mod indentation;
mod list;
mod page;
mod table;
mod tag;

use std::ops::Range;

use ctx_core::{Amount, Descriptor, Edits, HIGH, Kind, Splice, Stage, StageError, View, inventory};
use ctx_output::{Found, Payload, classify, splice_payloads};

inventory::submit!(Descriptor {
    name: "html",
    summary: "Turns a fetched web page into text with its headings, lists, tables and links.",
    example: (
        "<!doctype html><html><head><style>h1 { margin: 0 }</style></head><body>\
         <h1 class=\"top\">Hours</h1><p>See the <a href=\"/map\">map</a>.</p></body></html>",
        "[121 characters omitted: HTML markup]\n# Hours\nSee the [map](/map).",
    ),
    keeps: "File reads, fragments of markup, pages from a local server, and pasted pages unless \
            they are passages or the user asks about what they say.",
    loses: "Tags, attributes, scripts and styles. From aggressiveness 0.7, also the targets of \
            links in navigation, sidebars and footers. At 0, only the markup's indentation.",
    options: &[],
    build: |options| Ok(Box::new(Html { aggressiveness: options.aggressiveness })),
});

/// Signs in a call that the agent is working on the markup itself.
const MARKUP_WANTED: [&str; 9] = [
    "localhost",
    "127.0.0.1",
    "0.0.0.0",
    "file://",
    "outerhtml",
    "innerhtml",
    "selector",
    "view-source",
    "\"raw\":true",
];

/// Starts of words that ask about what a pasted page says, and about how it is made.
const READING_WORDS: &str = "summar article say says according tldr read";
const MARKUP_WORDS: &str =
    "html css tag markup selector scrap style script layout fix element code";

struct Html {
    aggressiveness: f64,
}

impl Stage for Html {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(splice_payloads(view, |found| self.edit(found, view.kind).unwrap_or_default()))
    }
}

impl Html {
    fn edit(&self, found: Found<'_>, kind: Kind) -> Option<Vec<Splice>> {
        let range = find_page(found).filter(|_| wants_text(found, kind))?;
        let page = &found.text[range.clone()];
        if self.aggressiveness == 0.0 {
            return Some(
                indentation::remove(page).map(|splice| splice.shifted(range.start)).collect(),
            );
        }
        let text = page::to_text(page, self.aggressiveness >= HIGH)?;
        let markup = Amount::Characters(page.chars().count().saturating_sub(text.chars().count()));
        let note = Splice::gap_of(range.start..range.start, markup, "HTML markup");
        Some(vec![note, Splice::text(range, format!("\n{text}"))])
    }
}

fn wants_text(found: Found<'_>, kind: Kind) -> bool {
    let Some(output) = found.output else {
        let asked = kind == Kind::RagDoc || found.request_has(READING_WORDS);
        return asked && !found.request_has(MARKUP_WORDS);
    };
    output.call.as_ref().is_none_or(|call| {
        let arguments = call.arguments.to_ascii_lowercase().replace(' ', "");
        !MARKUP_WANTED.iter().any(|sign| arguments.contains(sign))
    })
}

/// Where a page is, among what a harness put around it: a label, headers, an exit code.
fn find_page(found: Found<'_>) -> Option<Range<usize>> {
    let text = found.text;
    if matches!(found.payload, Payload::Json | Payload::Diff) {
        return None;
    }
    let head = &text[..text.floor_char_boundary(1024)];
    let opens_page = |at: &usize| {
        let starts =
            |tag: &str| text.get(*at..at + tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag));
        let before = text[..*at].trim_end_matches([' ', '\u{feff}']);
        (starts("<!doctype html") || starts("<html"))
            && (before.is_empty() || before.ends_with(['\n', ':', '>']))
    };
    let start = head.match_indices('<').map(|(at, _)| at).find(opens_page);
    let start = start.or((found.payload == Payload::Html).then_some(0))?;
    let close = text.rfind("</html>").or_else(|| text.rfind("</HTML>")).filter(|at| *at > start);
    let end = close.map(|at| at + "</html>".len());
    // Without its end tag, a page cannot be told from an error or an exit code that follows it.
    let end = end.or((found.payload == Payload::Html).then_some(text.len()))?;
    (classify(&text[start..end]) == Payload::Html).then_some(start..end)
}
