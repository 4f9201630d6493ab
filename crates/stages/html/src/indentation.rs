//! Removes a page's indentation, which a browser does not show.

use ctx_core::Splice;
use ctx_text::layout::lines;

/// Elements in which white space may be content.
const VERBATIM: [&str; 5] = ["pre", "code", "textarea", "script", "style"];

/// The splices that unindent each line that opens with a tag.
pub fn remove(page: &str) -> impl Iterator<Item = Splice> {
    let mut inside: Option<&str> = None;
    lines(page).filter_map(move |range| {
        let line = &page[range.clone()];
        let body = line.trim_ascii_start();
        let goes = inside.is_none() && body.starts_with('<') && body.len() < line.len();
        for tag in line.split('<').skip(1) {
            let (closes, tag) = tag.strip_prefix('/').map_or((false, tag), |name| (true, name));
            let name = tag.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
            let known = VERBATIM.into_iter().find(|known| known.eq_ignore_ascii_case(name));
            inside = if closes { inside.filter(|_| inside != known) } else { inside.or(known) };
        }
        goes.then(|| Splice::text(range.start..range.end - body.len(), ""))
    })
}
