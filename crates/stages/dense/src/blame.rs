//! `git blame`, with each commit stated once and each line as the file has it.

use ctx_core::Splice;
use rustc_hash::FxHashMap;

use crate::{Line, Output};

const MIN_LINES: usize = 4;

/// `HASH FILE (AUTHOR DATE NUMBER) TEXT`, in which the file is optional.
#[derive(Clone, Copy)]
struct Blamed<'a> {
    commit: &'a str,
    about: &'a str,
    number: usize,
    /// How many bytes stand ahead of the file's own text.
    prefix: usize,
}

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let all: Vec<(&Line<'_>, Option<Blamed<'_>>)> =
        output.lines.iter().map(|line| (line, blamed(line.text))).collect();
    if all.iter().filter(|(_, blamed)| blamed.is_some()).count() < MIN_LINES {
        return Vec::new();
    }
    let follows = |a: Blamed<'_>, b: Blamed<'_>| {
        (a.commit, a.about, a.number + 1) == (b.commit, b.about, b.number)
    };
    let (mut splices, mut stated) = (Vec::new(), FxHashMap::default());
    for run in all.chunk_by(|a, b| a.1.zip(b.1).is_some_and(|(a, b)| follows(a, b))) {
        let (line, Some(Blamed { commit, about, number, .. })) = run[0] else { continue };
        let lines = match run.len() {
            1 => format!("L{number}"),
            count => format!("L{number}-{}", number + count - 1),
        };
        splices.push(line.precede(match stated.insert(commit, about) == Some(about) {
            true => format!("[{lines} {commit}]"),
            false => format!(
                "[{lines} {commit} {}]",
                about.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
            ),
        }));
        let prefixes = run.iter().filter_map(|(line, blamed)| {
            Some(line.range.start..line.range.start + blamed.as_ref()?.prefix)
        });
        splices.extend(prefixes.map(|prefix| Splice::text(prefix, "")));
    }
    splices
}

fn blamed(line: &str) -> Option<Blamed<'_>> {
    let hash = line.strip_prefix('^').unwrap_or(line);
    let digits = hash.bytes().take_while(u8::is_ascii_hexdigit).count();
    (digits >= 7 && hash[digits..].starts_with(' ')).then_some(())?;
    let (commit, rest) = line.split_once(' ')?;
    let (head, _) = rest.split_once('(')?;
    // The author's name may hold brackets. The line's number follows the time zone.
    let (close, about, number) = rest.match_indices(')').take(3).find_map(|(close, _)| {
        let (about, number) = rest[..close].rsplit_once(' ')?;
        let zone = about.trim_ascii_end().rsplit(' ').next()?;
        let is_dated =
            zone.len() == 5 && zone.starts_with(['+', '-']) && !head.trim_ascii().contains(' ');
        is_dated.then_some((close, about.trim_ascii_end(), number.parse::<u32>().ok()? as usize))
    })?;
    let prefix = commit.len() + close + 2 + usize::from(rest[close + 1..].starts_with(' '));
    Some(Blamed { commit, about: about.strip_prefix('(').unwrap_or(about), number, prefix })
}
