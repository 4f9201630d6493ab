//! Leaves out most of each long series of routine lines.

use std::fmt::Write;
use std::hash::{Hash, Hasher};

use ctx_output::is_error_line;
use rustc_hash::{FxHashMap, FxHasher};

/// A kind of line that occurs less often than this is rare, and stays.
const MIN_SERIES: usize = 6;
/// Lines kept ahead of an error, and after it.
const CONTEXT: (usize, usize) = (2, 3);
/// Lines kept at the end, where the summary is.
const CLOSING: usize = 5;

const PASSED: [&str; 7] = ["ok", "OK", "PASSED", "PASS", "PASS:", "✓", "✔"];
const LEVELS: [&str; 7] = ["INFO", "DEBUG", "TRACE", "Info", "info", "debug", "level=info"];
/// How builds and package managers open their steps. Any word in "-ing" would not do: "Missing".
const STEPS: &str = "Get Hit Requirement Downloaded Adding Building Checking Collecting Compiling \
    Copying Creating Downloading Extracting Fetching Generating Installing Linking Loading \
    Preparing Processing Pulling Reading Resolving Running Scanning Selecting Setting Testing \
    Unpacking Updating Using Verifying Writing";
/// How many words, from each end of a line, are compared with the rest of its series.
const COMPARED_WORDS: usize = 8;

/// Whether most of these lines are plainly log records.
pub fn is_log(lines: &[&str]) -> bool {
    let sample = &lines[..lines.len().min(64)];
    let records = sample.iter().filter(|line| has_time(line) || routine_kind(line).is_some());
    records.count() * 2 > sample.len()
}

/// The lines that stay, each with a line break, or `None` if all do.
pub fn thin(lines: &[&str]) -> Option<String> {
    let kinds: Vec<Option<u64>> = lines.iter().map(|line| routine_kind(line)).collect();
    let mut series: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (at, kind) in kinds.iter().enumerate() {
        if let Some(kind) = kind {
            series.entry(*kind).or_default().push(at);
        }
    }
    let is_inner = |at: usize, all: &Vec<usize>| {
        all.len() >= MIN_SERIES && at != all[0] && at != all[all.len() - 1]
    };
    let mut goes: Vec<bool> = (0..lines.len())
        .map(|at| {
            // Exact repeats are left to be counted, which loses nothing.
            let repeats =
                (at > 0 && lines[at - 1] == lines[at]) || lines.get(at + 1) == Some(&lines[at]);
            !repeats
                && at + CLOSING < lines.len()
                && kinds[at].is_some_and(|kind| is_inner(at, &series[&kind]))
        })
        .collect();
    if !goes.contains(&true) {
        return None;
    }
    for all in series.values().filter(|all| all.len() >= MIN_SERIES) {
        keep_exceptions(lines, all, &mut goes);
    }
    for at in (0..lines.len()).filter(|at| is_error_line(lines[*at])) {
        goes[at.saturating_sub(CONTEXT.0)..lines.len().min(at + CONTEXT.1 + 1)].fill(false);
    }
    let (mut out, mut at, mut thinned) = (String::new(), 0, false);
    for run in goes.chunk_by(|a, b| a == b) {
        let run_lines = &lines[at..at + run.len()];
        if run[0] && run.len() > 1 && run_lines.iter().map(|line| line.len()).sum::<usize>() > 60 {
            let _ = writeln!(out, "[… {} routine lines omitted]", run.len());
            thinned = true;
        } else {
            out.extend(run_lines.iter().flat_map(|line| [*line, "\n"]));
        }
        at += run.len();
    }
    thinned.then_some(out)
}

/// Keeps the few lines that lack a word which the rest of their series has, such as a status of 200.
fn keep_exceptions(lines: &[&str], series: &[usize], goes: &mut [bool]) {
    let ends = |at: &usize| {
        let words = || lines[*at].split_ascii_whitespace();
        let mut ends = [""; 2 * COMPARED_WORDS];
        let (first, last) = ends.split_at_mut(COMPARED_WORDS);
        let places = first.iter_mut().zip(words()).chain(last.iter_mut().zip(words().rev()));
        places.for_each(|(place, word)| *place = word);
        ends
    };
    let all: Vec<_> = series.iter().map(ends).collect();
    for place in 0..2 * COMPARED_WORDS {
        let usual = majority(all.iter().map(|words| words[place]));
        let odd = || series.iter().zip(&all).filter(|(_, words)| words[place] != usual);
        if odd().count() * MIN_SERIES <= series.len() {
            odd().for_each(|(at, _)| goes[*at] = false);
        }
    }
}

/// The word that makes up more than half of these, if one does. Otherwise any.
fn majority<'a>(words: impl Iterator<Item = &'a str>) -> &'a str {
    let vote = |(leader, lead): (&'a str, usize), word: &'a str| match lead {
        0 => (word, 1),
        _ if word == leader => (leader, lead + 1),
        _ => (leader, lead - 1),
    };
    words.fold(("", 0), vote).0
}

fn has_time(line: &str) -> bool {
    let head = &line.as_bytes()[..line.len().min(40)];
    head.windows(6)
        .any(|w| w[0].is_ascii_digit() && w[1] == b':' && w[2].is_ascii_digit() && w[4] == b':')
}

/// What a line has in common with others of its series, if it reports routine work. Rows of data
/// are never routine: the agent asked for them.
fn routine_kind(line: &str) -> Option<u64> {
    if ["WARN", "Warn", "warn"].iter().any(|sign| line.contains(sign)) {
        return None;
    }
    let words = || line.split_ascii_whitespace();
    let verb = words().take(4).map(letters).find(|word| !word.is_empty())?;
    let is_row = line.contains(['|', '\t']);
    let is_step = || {
        verb.starts_with(char::is_uppercase)
            && STEPS.contains(verb)
            && STEPS.split(' ').any(|step| step == verb)
    };
    let mut hasher = FxHasher::default();
    if words().take(2).chain(words().rev().take(3)).any(|word| PASSED.contains(&word)) && !is_row {
        PASSED.hash(&mut hasher);
    } else if !is_row && is_step() {
        verb.hash(&mut hasher);
    } else if words().take(6).any(|word| LEVELS.contains(&letters(word))) {
        let is_value = |word: &&str| word.contains(|c: char| c.is_ascii_digit() || c == '/');
        words().filter(|word| !is_value(word)).for_each(|word| word.hash(&mut hasher));
    } else {
        return None;
    }
    Some(hasher.finish())
}

fn letters(word: &str) -> &str {
    word.trim_matches(|c: char| c.is_ascii_punctuation() || c.is_ascii_digit())
}
