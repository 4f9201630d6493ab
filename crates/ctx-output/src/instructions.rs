//! Results that are instructions or the user's own words, and must outlast the step that fetched them.

use ctx_core::Part;
use ctx_text::layout::line_texts;
use ctx_text::lists::List;

use crate::vocabulary::{INSTRUCTION_DIRECTORIES, INSTRUCTION_PATHS, RELAYS, USER_NAMES, has};
use crate::{Payload, numbered, outline, payload, read};

/// How much of a result's opening is searched for a harness's word that the user speaks.
const OPENING_BYTES: usize = 400;

/// A text is a set of rules if it has this many, and one in every so many lines.
const MIN_RULES: usize = 3;
const LINES_PER_RULE: usize = 12;

static RULE_OPENINGS: List = List::new("rule-opening");

struct Instructs(bool);

/// Whether a result passes on the user's words or standing instructions: a loaded skill, a rule
/// file, an answer to a question, the conditions of an approval.
pub fn carries_instructions(part: &Part) -> bool {
    let Some(output) = &part.output else { return false };
    let text = part.text.original();
    let decide = |_: &str| {
        let call = output.call.as_deref();
        Instructs(match part.file() {
            // A command that prints several files has no one path.
            Some("") if call.is_some_and(|call| names_rule_file(&call.arguments)) => true,
            Some(path) if !path.is_empty() => {
                names_rule_file(path) || (!outline::is_program(path) && is_rules(text))
            }
            _ => {
                call.is_some_and(read::asks_or_loads_rules)
                    || relays_user(text)
                    || (matches!(payload(text), Payload::Prose | Payload::Log) && is_rules(text))
            }
        })
    };
    text.analysis(decide).0
}

fn names_rule_file(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace('\\', "/");
    INSTRUCTION_PATHS.split(',').any(|part| path.contains(part))
        || (path.ends_with(".md") && path.split('/').any(|name| has(INSTRUCTION_DIRECTORIES, name)))
}

fn relays_user(text: &str) -> bool {
    let opening = text[..text.floor_char_boundary(OPENING_BYTES)].to_ascii_lowercase();
    let lead = line_texts(&opening).next().filter(|line| line.ends_with([':', '：']));
    // Skills are told by the two keys of their front matter.
    let is_skill = opening.contains("---\nname: ") && opening.contains("\ndescription: ");
    is_skill
        || opening.starts_with("approved")
        || RELAYS.split(',').any(|sign| opening.contains(sign))
        || lead.is_some_and(|it| {
            USER_NAMES.split(',').any(|name| it.contains(name) && it.len() > 2 * name.len())
        })
}

fn is_rules(text: &str) -> bool {
    let lines = line_texts(text).map(|line| numbered(line).map_or(line, |line| line.text));
    let filled = lines.filter(|line| !line.trim_ascii().is_empty());
    let (all, rules) =
        filled.fold((0, 0), |(all, rules), line| (all + 1, rules + usize::from(is_rule(line))));
    rules >= MIN_RULES.min(all / 2 + 1) && rules * LINES_PER_RULE >= all
}

/// Whether a sentence of this line tells its reader what to do or to leave.
pub(crate) fn is_rule(line: &str) -> bool {
    let stops = memchr::memchr_iter(b'.', line.as_bytes());
    let mut sentences =
        [line].into_iter().chain(stops.filter_map(|at| line[at..].strip_prefix(". ")));
    sentences.any(|sentence| {
        let words = sentence.trim_start_matches(['-', '*', '>', '_', ' ', '\t']);
        words.starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase())
            && RULE_OPENINGS.opens(words)
    })
}
