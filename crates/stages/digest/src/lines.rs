//! Chooses the lines of an old result that stay.

use std::fmt::Write;

use ctx_output::{Numbered, Payload, headings, is_error_line, is_prose_line};
use ctx_text::layout::indent;
use rustc_hash::FxHashSet;

use crate::gutter::gutters;
use crate::known::Known;

/// What a line costs beyond its own bytes: its break, and likely a gap's marker.
const LINE_COST: usize = 16;

/// A digest must save this much more than its note costs.
const MIN_SAVING: usize = 80;

/// A longer line that ends in a colon is a sentence.
const LONGEST_KEY: usize = 40;

/// Lines kept before and after an error.
const CONTEXT: (usize, usize) = (1, 2);

/// Later errors mostly follow from the first, and keep only their own line.
const ERRORS_WITH_CONTEXT: usize = 6;

/// The text's digest, or `None` if it would save too little.
pub fn digest(text: &str, kind: Payload, aggressiveness: f64, known: &mut Known) -> Option<String> {
    let whole: Vec<&str> = text.lines().collect();
    let gutters = if kind == Payload::Code { gutters(&whole) } else { vec![None; whole.len()] };
    let own = |(line, gutter): (&&'_ str, &Option<Numbered<'_>>)| {
        line.len() - gutter.map_or(line.len(), |g| g.text.len())
    };
    let lines: Vec<&str> = whole.iter().zip(&gutters).map(|pair| &pair.0[own(pair)..]).collect();
    let mut keep = essential(&lines, kind);
    let allowance = allowance(text.len(), kind, aggressiveness);
    add_informative(&lines, kind, allowance, least_density(aggressiveness), known, &mut keep);
    if kind == Payload::Diff {
        keep_hunks_whole(&lines, &mut keep);
    } else if kind != Payload::Code {
        keep_sections(&lines, &mut keep);
        keep_headings(&lines, &mut keep);
    }
    let digest = render(&lines, &gutters, &keep);
    (digest.len() + MIN_SAVING < text.len()).then_some(digest)
}

/// Keeps the errors, the lines that name something from the task, and as much of both ends as fits.
pub fn abridge(text: &str, kind: Payload, allowance: usize, known: &Known) -> Option<String> {
    let lines: Vec<&str> = text.lines().collect();
    // An article among menus and links is what the agent asked for.
    if lines.iter().filter(|line| is_prose_line(line)).map(|line| line.len()).sum::<usize>() * 4
        > text.len()
    {
        return None;
    }
    let mut keep = essential(&lines, kind);
    let mut spend = |order: &mut dyn Iterator<Item = usize>, mut left: usize| {
        for at in order {
            let Some(rest) = left.checked_sub(if keep[at] { 0 } else { lines[at].len() + 1 })
            else {
                break;
            };
            (keep[at], left) = (true, rest);
        }
    };
    spend(&mut (0..lines.len()).filter(|at| known.mentions_task(lines[*at])), allowance / 2);
    spend(&mut (0..lines.len()), allowance / 4);
    spend(&mut (0..lines.len()).rev(), allowance / 4);
    keep_sections(&lines, &mut keep);
    keep_headings(&lines, &mut keep);
    keep.contains(&false).then(|| render(&lines, &vec![None; lines.len()], &keep))
}

/// Keeps the keys that a kept line is nested under, or it would seem to belong to an earlier one.
fn keep_sections(lines: &[&str], keep: &mut [bool]) {
    let mut depth = 0;
    for (line, keep) in lines.iter().zip(keep).rev() {
        if (depth == 0 && !*keep) || line.trim_ascii().is_empty() {
            continue;
        }
        let is_outer = indent(line) < depth;
        *keep |= is_outer && line.len() <= LONGEST_KEY && line.ends_with(':');
        if *keep || is_outer {
            depth = indent(line);
        }
    }
}

/// Keeps the headings of the lines that stay, and no template whose rows have all gone.
fn keep_headings(lines: &[&str], keep: &mut [bool]) {
    let headings = headings(lines);
    for (at, heading) in headings.iter().enumerate() {
        keep[at] &= !heading.contains(&at) || is_error_line(lines[at]);
    }
    for (at, heading) in headings.into_iter().enumerate().rev() {
        if keep[at] {
            keep[heading].fill(true);
        }
    }
}

/// The bytes that a digest may spend on lines that it need not keep.
fn allowance(bytes: usize, kind: Payload, aggressiveness: f64) -> usize {
    let scale = match kind {
        Payload::Prose => 50.0,
        Payload::Code => 48.0,
        _ => 14.0,
    };
    crate::allowance(bytes, scale * (1.0 - aggressiveness))
}

/// The worth per byte that a line needs: one new name in 110 bytes at 0.5, and in 43 at 0.8.
fn least_density(aggressiveness: f64) -> f32 {
    (0.036 * aggressiveness * aggressiveness) as f32
}

/// How a result opens and closes, and its errors, each once, with the lines around them.
fn essential(lines: &[&str], kind: Payload) -> Vec<bool> {
    let mut keep = vec![false; lines.len()];
    let closing = if kind == Payload::Log { 3 } else { 1 };
    let filled = || (0..lines.len()).filter(|at| !lines[*at].trim_ascii().is_empty());
    for at in
        filled().take(if lines[0].len() < 56 { 2 } else { 1 }).chain(filled().rev().take(closing))
    {
        keep[at] = lines[at].len() <= 300;
    }
    let mut seen = FxHashSet::default();
    for (at, line) in lines.iter().enumerate() {
        // In a file or a search for code, an error's name is not a failure. A harness's own
        // message comes first or last, and is not indented.
        let at_edge = (at < 3 || at + 4 > lines.len()) && line.starts_with(char::is_alphabetic);
        let is_message = match kind {
            Payload::Log | Payload::Prose => true,
            Payload::Diff => line.starts_with(char::is_alphabetic) && !line.starts_with("diff "),
            _ => false,
        };
        let reports = is_message || at_edge || opens_with_error(line);
        if reports && is_error_line(line) && seen.insert(line.trim_ascii()) {
            keep[at] = true;
            if line.starts_with("Traceback") {
                continue;
            }
            if seen.len() <= ERRORS_WITH_CONTEXT && opens_with_error(line) {
                let frame =
                    (at.saturating_sub(4)..at).rfind(|near| lines[*near].starts_with("  File \""));
                frame.into_iter().for_each(|frame| keep[frame] = true);
            }
            if kind == Payload::Log && seen.len() <= ERRORS_WITH_CONTEXT {
                let around = at.saturating_sub(CONTEXT.0)..lines.len().min(at + CONTEXT.1 + 1);
                around.for_each(|near| keep[near] |= lines[near].len() <= 200);
            }
        }
    }
    keep
}

/// `KeyError: x`, `E   assert`, `a.c:3: error: y`: failures even among code.
fn opens_with_error(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    matches!(
        first,
        "E" | "FAILED" | "FAIL:" | "ERROR" | "ERROR:" | "error:" | "fatal:" | "Traceback"
    ) || first.ends_with("Error:")
        || first.ends_with("Exception:")
        || first.starts_with("error[")
        || (first.ends_with(':') && line[first.len()..].starts_with(" error"))
}

/// Spends the allowance on the lines that bring most new names for their length.
fn add_informative(
    lines: &[&str],
    kind: Payload,
    allowance: usize,
    least_density: f32,
    known: &mut Known,
    keep: &mut [bool],
) {
    let cost = |line: &str| line.trim_ascii().len() + LINE_COST;
    let density = |line: &str, known: &Known| {
        let first = line.trim_ascii_start().split(' ').next().unwrap_or_default();
        let defines = kind == Payload::Code && opens_definition(first);
        let base = match kind {
            Payload::Prose => line.len().min(200) as f32 / 200.0,
            _ if defines => 0.5,
            _ => 0.0,
        };
        (known.worth(line) + base) * if defines { 2.0 } else { 1.0 } / cost(line) as f32
    };
    lines
        .iter()
        .zip(&*keep)
        .filter(|(_, kept)| **kept)
        .for_each(|(line, _)| known.learn(line, false));
    let mut ranked: Vec<(f32, usize)> = (0..lines.len())
        .filter(|at| !keep[*at] && cost(lines[*at]) <= allowance)
        .map(|at| (density(lines[at], known), at))
        .filter(|(density, _)| *density > least_density)
        .collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut left = allowance;
    for (before, at) in ranked {
        // A line kept since the ranking may have brought the same names.
        if cost(lines[at]) <= left && density(lines[at], known) * 1.5 > before {
            left -= cost(lines[at]);
            keep[at] = true;
            known.learn(lines[at], false);
        }
    }
}

fn opens_definition(word: &str) -> bool {
    matches!(
        word,
        "def"
            | "class"
            | "fn"
            | "pub"
            | "func"
            | "function"
            | "struct"
            | "enum"
            | "trait"
            | "impl"
            | "interface"
            | "type"
            | "async"
            | "export"
            | "public"
            | "private"
            | "protected"
    )
}

/// Half a hunk would not apply, and would misstate the change.
fn keep_hunks_whole(lines: &[&str], keep: &mut [bool]) {
    let mut at = 0;
    while at < lines.len() {
        let line = lines[at];
        at += 1;
        if line.starts_with("@@ -") {
            let in_hunk = |line: &&&str| line.is_empty() || line.starts_with([' ', '+', '-', '\\']);
            let end = at + lines[at..].iter().take_while(in_hunk).count();
            let kept = keep[at..end].iter().filter(|kept| **kept).count();
            keep[at - 1..end].fill(kept * 3 >= end - at);
            at = end;
        } else if ["diff ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) {
            keep[at - 1] = true;
        }
    }
}

/// Whether a line marks an earlier cut, and how many lines it counts.
fn earlier_gap(line: &str) -> Option<usize> {
    if line == "…" {
        return Some(0);
    }
    let note = line.strip_prefix('[').filter(|note| note.contains(" lines omitted"))?;
    note.trim_start_matches("… ").split(' ').next()?.parse::<u32>().ok().map(|count| count as usize)
}

fn render(lines: &[&str], gutters: &[Option<Numbered<'_>>], keep: &[bool]) -> String {
    let (mut body, mut omitted, mut in_gap) = (String::new(), 0, false);
    let mut previous = None;
    for (at, line) in lines.iter().enumerate() {
        let gap = earlier_gap(line);
        if !keep[at] || gap.is_some() {
            omitted += gap.unwrap_or(1);
            let is_note = at == 0 && gap.is_some();
            body.push_str(if in_gap || is_note { "" } else { "…\n" });
            in_gap = !is_note;
            continue;
        }
        // Only a line that does not follow the one before needs its number.
        let number = gutters[at].map(|gutter| gutter.number);
        if let Some(number) = number.filter(|number| previous != Some(number.wrapping_sub(1))) {
            let _ = write!(body, "{number}:");
        }
        body.extend([line, "\n"]);
        (previous, in_gap) = (number, false);
    }
    format!("[{omitted} lines omitted at …; source intact]\n{}", body.trim_end_matches('\n'))
}
