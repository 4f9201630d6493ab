//! What a request asks for.

use ctx_text::layout::{lines, sentences};
use ctx_text::terms::words;

use crate::cues::{
    AGGREGATE, COUNT, FOLLOW_UP, OTHERS, REQUEST, WHICH, WHOLE_TASK, after_question_label, asks,
    instructs,
};
use crate::layout::LONGEST_REQUEST;

/// A question of fewer words leans on the one before it.
const FEWEST_WORDS: usize = 5;

/// In bytes. More would only cost time, at each step that it is held against.
const LONGEST_QUESTION: usize = 4096;

/// How much of the passages a question needs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// The few that hold its answer.
    #[default]
    Answer,
    /// Every candidate, since it counts, lists or compares them. The text starts with what they are
    /// called, or is empty.
    Candidates(String),
    /// All of them, as a summary or a translation does.
    Everything,
}

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The words that say what to look for.
    pub words: String,
    /// Words that may say so too, such as those of the question that this one follows up.
    pub context: String,
    pub reach: Reach,
}

impl Question {
    /// `request` is all that the user wrote around the passages.
    pub fn of(request: &str) -> Self {
        let mut words = labelled(request).unwrap_or_else(|| asking_lines(request));
        // What looked like the question may be a passage's, and the real one an order after it.
        let last = request.trim_end().lines().next_back().unwrap_or("");
        let is_rule = (instructs(last) && !REQUEST.opens(last)) || last.ends_with([':', '：', '>']);
        let is_question = words.contains(last) || after_question_label(last).is_some();
        if !is_rule && !is_question && last.len() <= LONGEST_REQUEST {
            words.extend(["\n", last]);
        }
        // Instructions name many tasks that a question beside them does not set.
        let task = if words.lines().any(asks) { &words } else { request };
        let reach = if WHOLE_TASK.is_in(task) { Reach::Everything } else { reach(&words) };
        words.truncate(words.floor_char_boundary(LONGEST_QUESTION));
        Self { words, context: String::new(), reach }
    }

    /// A query with nothing around it.
    pub fn whole(query: &str) -> Self {
        Self { words: query.to_owned(), ..Self::of(query) }
    }

    /// Adds what was said just before, if this question leans on it: "And in 2019?"
    pub fn follow(&mut self, question: &str, reply: &str) {
        if FOLLOW_UP.is_in(&self.words) || words(&self.words).nth(FEWEST_WORDS - 1).is_none() {
            self.context = format!("{question}\n{reply}");
        }
    }

    /// Adds what the model searched for. That says more than a long task does.
    pub fn searched_for(&mut self, queries: &str) {
        if !queries.is_empty() && self.words.len() > LONGEST_REQUEST / 2 {
            self.context = std::mem::take(&mut self.words);
        }
        self.words.extend(["\n", queries]);
    }
}

/// The last labelled question, with any line after it that asks for something too.
fn labelled(request: &str) -> Option<String> {
    let start =
        |line: std::ops::Range<usize>| Some(line.end - after_question_label(&request[line])?.len());
    let rest = request[lines(request).filter_map(start).last()?..].trim_start();
    let end = ["\n\n", "\r\n\r\n", "</"].iter().filter_map(|end| rest.find(end)).min();
    let (question, later) = rest.split_at(end.unwrap_or(rest.len()));
    // A label with nothing after it, such as `Answer:`, is no part of the question.
    let own = question.lines().filter(|line| !line.trim_end().ends_with([':', '：']));
    let later = later.lines().filter(|line| asks(line) || REQUEST.opens(line));
    Some(own.chain(later).collect::<Vec<_>>().join("\n"))
}

/// The lines that ask, or else all of the request.
fn asking_lines(request: &str) -> String {
    let asking = request.lines().filter(|line| {
        line.len() <= LONGEST_REQUEST && sentences(line).into_iter().any(|at| asks(&line[at]))
    });
    let asking = asking.collect::<Vec<_>>().join("\n");
    if asking.is_empty() { request.to_owned() } else { asking }
}

fn reach(question: &str) -> Reach {
    let mut counted = None;
    COUNT.find(question, |cue, _| counted = counted.or(Some(cue.end)));
    // "Which invoices", as opposed to "which invoice" or "which class".
    WHICH.find(question, |cue, _| {
        let noun = question[cue.end..].split_whitespace().next().unwrap_or("");
        let is_plural = noun.len() > 4
            && noun.ends_with('s')
            && !["ss", "us", "is", "'s"].iter().any(|end| noun.ends_with(end));
        counted = counted.or(is_plural.then_some(cue.end));
    });
    match counted {
        Some(_) if OTHERS.is_in(question) => Reach::Everything,
        Some(end) => Reach::Candidates(question[end..].to_owned()),
        None if AGGREGATE.is_in(question) => Reach::Candidates(String::new()),
        None => Reach::Answer,
    }
}
