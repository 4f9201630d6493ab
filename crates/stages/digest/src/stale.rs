//! Reads of a file that a later read has replaced.

use ctx_core::{Part, Text, Turn};
use ctx_text::tool::numbered;
use rustc_hash::{FxHashMap, FxHashSet};

/// The newest read of each file, and its lines once they are needed.
pub struct LatestReads<'a>(FxHashMap<&'a str, (&'a Text, Option<FxHashSet<&'a str>>)>);

impl<'a> LatestReads<'a> {
    /// The newest reads among these turns.
    pub fn of(turns: &'a [Turn]) -> Self {
        let parts = turns.iter().flat_map(|turn| &turn.parts);
        let reads = parts.filter_map(|part| Some((part.file()?, (&part.text, None))));
        Self(reads.filter(|(path, _)| !path.is_empty()).collect())
    }

    /// Whether a later read shows nearly all of this one. Another part of the file does not.
    pub fn supersede(&mut self, part: &Part) -> bool {
        let Some((latest, lines)) = part.file().and_then(|path| self.0.get_mut(path)) else {
            return false;
        };
        if std::ptr::eq(*latest, &part.text) {
            return false;
        }
        let lines = lines.get_or_insert_with(|| content(latest).collect());
        let (all, shown) = content(&part.text).fold((0, 0), |(all, shown), line| {
            (all + 1, shown + usize::from(lines.contains(line)))
        });
        shown * 10 >= all * 8
    }
}

fn content(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| numbered(line).map_or(line, |line| line.text));
    lines.filter(|line| !line.trim_ascii().is_empty())
}

/// What stands for a stale read. It stays true whatever becomes of the later one.
pub fn marker(text: &str) -> String {
    let lines = text.lines().count();
    format!("[… {lines} lines omitted: this file was read again later; the file itself is intact]")
}
