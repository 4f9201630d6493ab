//! What stands for a step that has gone whole.

use std::collections::HashMap;

use ctx_core::{Call, Part, Turn};
use ctx_output::Known;
use ctx_output::json;

use crate::index;
use crate::tuning::Tuning;

/// The most bytes quoted of an argument, and of a result.
const LONGEST_QUOTE: usize = 60;

/// Each call with its subject and outcome, then an index of the step's names.
pub fn of(step: &[Turn], tuning: &Tuning, known: &mut Known) -> String {
    let parts = || step.iter().flat_map(|turn| &turn.parts);
    // A call's last part counts, where its result has several.
    let results: HashMap<_, &Part> = parts()
        .filter_map(|part| Some((identity(part.output.as_ref()?.call.as_ref()?), part)))
        .collect();
    let done: Vec<String> = step[0]
        .calls
        .iter()
        .map(|call| {
            let (subject, result) = (subject(call), results.get(&identity(call)));
            let outcome = result.and_then(|result| outcome(result, &subject));
            format!("{} {}{}", call.name, clip(&subject), outcome.unwrap_or_default())
        })
        .collect();
    let counted = |same: &[String]| match same.len() {
        1 => same[0].clone(),
        times => format!("{} ({times} times)", same[0]),
    };
    let done = done.chunk_by(|a, b| a == b).map(counted).collect::<Vec<_>>().join("; ");
    known.learn(&done, false);
    // Names that an earlier cut left in this step are known, but are about to go with it.
    let left: Vec<&str> = parts().filter(|part| part.thinned).map(|part| &*part.text).collect();
    let left = index::of(&left, usize::MAX, &mut Known::default());
    let arguments = step[0].calls.iter().map(|call| call.arguments.as_str());
    let texts: Vec<&str> =
        arguments.chain(parts().filter(|it| !it.thinned).map(|it| &*it.text)).collect();
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    let own = index::of(&texts, (bytes as f64 * tuning.index_share) as usize, known);
    index::reason(&done, [own, left].join(" ").trim())
}

fn identity(call: &Call) -> [&str; 3] {
    [&call.id, &call.name, &call.arguments]
}

/// A result's last line, if it is short and does more than confirm the call.
fn outcome(result: &Part, subject: &str) -> Option<String> {
    let text = result.text.trim();
    let last =
        text.lines().next_back().filter(|_| result.file().is_none() && !result.thinned)?.trim();
    let (is_echo, more) = (
        subject.len() > 8 && last.contains(subject),
        if last.len() < text.len() { "…" } else { "" },
    );
    (!is_echo && last.len() <= LONGEST_QUOTE).then(|| format!(" → {more}{last}"))
}

/// The argument that says what a call was about: what it sought, its path, or else the first.
fn subject(call: &Call) -> String {
    let Some(arguments) = json::parse(&call.arguments) else {
        return call.arguments.lines().next().unwrap_or_default().to_owned();
    };
    let rank = |key: &str| {
        ["pattern", "query", "path", "file", "command", "cmd"]
            .iter()
            .position(|it| key.contains(it))
    };
    let texts =
        arguments.members().iter().filter_map(|(key, value)| Some((rank(key), value.string()?)));
    let best = texts.min_by_key(|(rank, text)| (text.contains('\n'), rank.unwrap_or(usize::MAX)));
    best.and_then(|(_, text)| text.lines().next().map(String::from)).unwrap_or_default()
}

/// A path is told by its end, and anything else by its start.
fn clip(subject: &str) -> String {
    match subject.len() <= LONGEST_QUOTE {
        true => subject.to_owned(),
        false if subject.contains(' ') => {
            format!("{}…", &subject[..subject.floor_char_boundary(LONGEST_QUOTE)])
        }
        false => {
            let tail =
                &subject[subject.ceil_char_boundary(subject.len() - LONGEST_QUOTE * 2 / 3)..];
            format!("…{}", tail.find('/').map_or(tail, |at| &tail[at..]))
        }
    }
}
