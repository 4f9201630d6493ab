//! Runs of lines that an earlier result, or this one, already shows.

use std::fmt::Write;

use ctx_output::is_error_line;
use rustc_hash::FxHashMap;

use crate::names::Names;

/// A pointer must replace this much, and at least [`MIN_LINES`].
const MIN_BYTES: usize = 150;
const MIN_LINES: usize = 2;

/// A shorter line is no good as a landmark.
const MIN_ANCHOR_BYTES: usize = 12;

/// How many results are remembered for each line.
const CANDIDATES: usize = 3;

/// The lines that the model will see. A pointer's own line matches nothing.
#[derive(Default)]
pub struct Lines<'a> {
    shown: Vec<Option<&'a str>>,
    /// The newest results that show a line, and where in `shown` it first stands in each.
    anchors: FxHashMap<&'a str, [Option<Place>; CANDIDATES]>,
}

#[derive(Clone, Copy)]
struct Place {
    result: usize,
    at: usize,
}

impl<'a> Lines<'a> {
    /// Keeps each repeated run's first line as a landmark, and points to what follows it elsewhere.
    pub fn rewrite(&mut self, text: &'a str, names: &Names<'_>) -> Option<String> {
        let lines: Vec<&str> = text.lines().collect();
        let current = names.current();
        let (mut out, mut changed) = (String::new(), false);
        let (mut at, mut quiet_until) = (0, 0);
        while let Some(line) = lines.get(at) {
            out.extend([line, "\n"]);
            let places = self.show(line, current);
            at += 1;
            if at < quiet_until {
                continue;
            }
            // The last line is the verdict, and always stays.
            let rest = lines.get(at..lines.len() - 1).unwrap_or_default();
            let runs = places.into_iter().flatten().map(|place| (self.run(place, rest), place));
            let Some((length, place)) = runs.max_by_key(|(length, place)| (*length, place.at))
            else {
                continue;
            };
            let bytes: usize = rest[..length].iter().map(|line| line.trim_ascii().len() + 2).sum();
            let source = match place.result {
                _ if length < MIN_LINES || bytes < MIN_BYTES => None,
                result if result == current => Some("this result".to_owned()),
                result => names.describe(result),
            };
            match source.filter(|source| bytes > MIN_BYTES / 2 + 2 * source.len()) {
                Some(source) => {
                    let _ = writeln!(
                        out,
                        "[next {length} lines: as after the line above where it first appears in {source}]"
                    );
                    self.shown.push(None);
                    at += length;
                    changed = true;
                }
                // Measuring the same run again from each of its lines would take quadratic time.
                None => quiet_until = at + length / 2,
            }
        }
        self.shown.push(None);
        out.truncate(out.len().saturating_sub(usize::from(!text.ends_with('\n'))));
        changed.then_some(out)
    }

    /// Records a line as shown, and returns where it stood before.
    fn show(&mut self, line: &'a str, result: usize) -> [Option<Place>; CANDIDATES] {
        let at = self.shown.len();
        self.shown.push(Some(line));
        if line.trim_ascii().len() < MIN_ANCHOR_BYTES {
            return [None; CANDIDATES];
        }
        let places = self.anchors.entry(line).or_default();
        let before = *places;
        if places[0].is_none_or(|newest| newest.result != result) {
            // The oldest copy keeps the last slot: it is the one that was shown in full.
            let oldest = places.iter().rev().flatten().next().copied();
            places.rotate_right(1);
            places[0] = Some(Place { result, at });
            places[CANDIDATES - 1] = oldest;
        }
        before
    }

    /// How many of these lines also follow that place. An error line ends the run and stays.
    fn run(&self, place: Place, lines: &[&str]) -> usize {
        let pairs = self.shown[place.at + 1..].iter().zip(lines);
        pairs.take_while(|(shown, line)| **shown == Some(**line) && !is_error_line(line)).count()
    }
}
