//! `git log`, with each commit's header on one line and each author's address stated once.

use ctx_core::Splice;
use rustc_hash::FxHashMap;

use crate::Output;

const MIN_COMMITS: usize = 3;

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let (mut splices, mut addresses) = (Vec::new(), FxHashMap::default());
    let lines = &output.lines;
    for at in (0..lines.len()).filter(|at| lines[*at].text.starts_with("commit ")) {
        let Some([commit, author, date, blank]) = lines[at..].first_chunk() else { break };
        let header = author.text.strip_prefix("Author: ").zip(date.text.strip_prefix("Date:"));
        let Some((author, date)) = header.filter(|_| blank.text.is_empty()) else { continue };
        let Some((name, address)) = author.rsplit_once(" <") else { continue };
        let author = if addresses.insert(name, address) == Some(address) { name } else { author };
        let header = commit.range.end..blank.range.end;
        splices.push(Splice::text(header, format!(", {}, by {author}", date.trim_ascii())));
    }
    if splices.len() >= MIN_COMMITS { splices } else { Vec::new() }
}
