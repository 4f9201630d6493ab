//! Finds the text behind an id, and puts it in a recall's result.

use std::fmt::Write;

use ctx_core::{Part, Role, Text, Turn};
use ctx_tokens::Encoding;

use super::{Query, RunIds, is_tool};

/// The most bytes in one answer: about 8,000 tokens.
const LONGEST_ANSWER: usize = 32_000;
/// A result longer than this is no placeholder: the caller has answered the call itself.
const LONGEST_PLACEHOLDER: usize = 400;

/// The most bytes in one answer. Under a budget that is about a quarter of it.
pub fn cap(budget: Option<usize>) -> usize {
    budget.map_or(LONGEST_ANSWER, |tokens| tokens.min(LONGEST_ANSWER))
}

/// Marks the results of recalls, so that stages leave them alone. Says whether there are any.
pub fn mark_results(turns: &mut [Turn]) -> bool {
    let outputs =
        turns.iter_mut().flat_map(|turn| &mut turn.parts).filter_map(|it| it.output.as_mut());
    // A flagged error means that the client refused the call.
    let asked = outputs
        .filter(|it| !it.is_error && it.call.as_ref().is_some_and(|call| is_tool(&call.name)));
    // Like a file, recalled text must arrive exactly.
    asked.map(|output| (output.recalled, output.file) = (true, Some("".into()))).count() > 0
}

/// All that a request can give back.
pub struct Archive {
    /// The ids of the turns as they came.
    runs: RunIds<'static>,
    /// The turns that may be recalled, with the text that may be.
    turns: Vec<Turn>,
    /// Earlier answers, which a budget may have cut since.
    answers: Vec<Text>,
}

impl Archive {
    pub fn new(originals: &[Turn], turns: Vec<Turn>) -> Self {
        Self { runs: RunIds::new(originals.to_vec()), turns, answers: Vec::new() }
    }

    /// Answers every recall from what came before it, so that the answer never changes.
    pub fn answer_all(mut self, turns: &mut [Turn], cap: usize, encoding: Encoding) {
        for turn in turns {
            let call = |part: &Part| part.output.as_ref().filter(|it| it.recalled)?.call.clone();
            let same_call = |a: &Part, b: &Part| {
                call(a).zip(call(b)).is_some_and(|(a, b)| std::sync::Arc::ptr_eq(&a, &b))
            };
            // Some clients put a header of their own in a part ahead of the result.
            for part in turn.parts.chunk_by_mut(same_call).filter_map(<[_]>::last_mut) {
                let Some(call) = call(part) else { continue };
                let query = Query::parse(&call.arguments);
                let answer = match query.and_then(|query| self.answer(&query, turn.origin, cap)) {
                    Err(_) if part.text.len() > LONGEST_PLACEHOLDER => continue,
                    Ok(answer) | Err(answer) => answer,
                };
                part.text = match part.output.as_ref().is_some_and(|output| output.object) {
                    true => ctx_wire::object_form(
                        &serde_json::json!({"result": answer}).to_string(),
                        encoding,
                    ),
                    false => Text::new(answer.clone(), encoding.count(&answer)),
                };
                self.answers.push(part.text.clone());
                if let Ok(at) = self.turns.binary_search_by_key(&turn.origin, |it| it.origin) {
                    let stored = self.turns[at].parts.iter_mut();
                    let is_its = |it: &&mut Part| {
                        it.output
                            .as_ref()
                            .and_then(|it| it.call.as_ref())
                            .is_some_and(|it| std::sync::Arc::ptr_eq(it, &call))
                    };
                    stored
                        .filter(is_its)
                        .last()
                        .into_iter()
                        .for_each(|it| it.text = part.text.clone());
                }
            }
        }
    }

    /// What the turns ahead of the origin `before` hold for this query, or why they hold nothing.
    pub fn answer(&self, query: &Query, before: usize, cap: usize) -> Result<String, String> {
        let earlier = &self.turns[..self.turns.partition_point(|turn| turn.origin < before)];
        let is_open = |turn: &Turn, part: &Part| turn.role != Role::System || part.only_passages;
        let parts = earlier
            .iter()
            .flat_map(|turn| turn.parts.iter().filter(move |part| is_open(turn, part)));
        let texts = parts.map(|part| &part.text).chain(&self.answers);
        let mut found: Vec<String> = texts
            .filter(|text| text.recall_id() == query.id)
            .map(|text| text.to_string())
            .collect();
        for run in self.runs.find(&query.id, before) {
            let turns = earlier
                .iter()
                .filter(|turn| run.contains(&turn.origin) && turn.role != Role::System);
            found.push(transcript(turns));
        }
        found.dedup();
        match &found[..] {
            [text] if !text.trim().is_empty() => query.excerpt(text, cap),
            _ => Err("Nothing in this conversation has that id. Copy it from a marker, or get \
                      the text again from where it came."
                .into()),
        }
    }
}

/// Dropped turns as one text. Arguments are shown as the tool got them, without JSON's escapes.
fn transcript<'a>(turns: impl Iterator<Item = &'a Turn>) -> String {
    let mut out = String::new();
    for turn in turns {
        for part in &turn.parts {
            let speaker = match turn.role {
                _ if part.output.is_some() => "result",
                Role::Assistant => "assistant",
                _ => "user",
            };
            let _ = writeln!(out, "--- {speaker}\n{}", &*part.text);
        }
        for call in &turn.calls {
            let _ = writeln!(out, "--- call {}", call.name);
            match serde_json::from_str::<serde_json::Map<_, _>>(&call.arguments) {
                Ok(arguments) => arguments.iter().for_each(|(key, value)| {
                    let _ = match value.as_str() {
                        Some(text) => writeln!(out, "{key}: {text}"),
                        None => writeln!(out, "{key}: {value}"),
                    };
                }),
                Err(_) => out.extend([&call.arguments, "\n"]),
            }
        }
    }
    out
}
