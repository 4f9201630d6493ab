//! Text that may share no word with the question, and without which the answer would be wrong or
//! missing. Each rule here only raises a need or a score.

use ctx_text::lists::Language;
use ctx_text::terms::{for_each_term, words};
use ctx_value::UnitKind;

use crate::cues::{COMPOUNDS, EXCEPTION, REVISION, opening};
use crate::index::WordId;
use crate::passage::Passage;
use crate::question::{Question, Reach};
use crate::score::Scores;
use crate::tuning::{
    ALIKE, DOUBTFUL, LEAST_ANSWER, LONGEST_NOTE, MOST_PARTS, RUNNER_UP, SHORTEST_PART, TRUSTED,
};

/// Raises the need of the retriever's best hits, of the candidates for a count, of passages that
/// words cannot judge, of corrections and exceptions, and of those that the question cites.
pub fn raise_passages(scores: &mut Scores, passages: &[Passage], question: &Question) {
    let doubt = 1.0 - scores.index.coverage(|word| scores.has(scores.best, word));
    let candidates = match &question.reach {
        Reach::Candidates(name) => candidates(scores, name),
        _ => vec![false; passages.len()],
    };
    let parts = parts_of_compounds(&question.words, scores.index.language);
    let script = is_mostly_ascii(&question.words);
    for (at, passage) in passages.iter().enumerate() {
        let is_unreadable = !scores.has_any(at) && is_mostly_ascii(&passage.body) != script;
        let by_retriever = match passage.rank {
            0 => TRUSTED,
            rank => (RUNNER_UP * doubt / rank as f32).max(TRUSTED * passage.score.powi(3)),
        };
        // A paragraph that opens with "However" limits the one before it.
        let limits = at > 0 && passage.span.labels.is_empty() && EXCEPTION.opens(&passage.body);
        // What it corrects may be in any other passage.
        let corrects = REVISION.is_in(&passage.title) || REVISION.is_in(opening(&passage.body));
        let is_cited =
            serial(&passage.title).is_some_and(|it| numbers(&question.words).any(|n| n == it));
        let qualifies =
            passage.body.len() <= LONGEST_NOTE && EXCEPTION.is_in(opening(&passage.body));
        let floors = [
            by_retriever,
            if candidates[at] || is_unreadable || corrects { TRUSTED } else { 0.0 },
            if qualifies || is_cited || has_compound(&passage.body, &parts) {
                DOUBTFUL
            } else {
                0.0
            },
            if limits { scores.need[at - 1] } else { 0.0 },
        ];
        scores.need[at] = floors.into_iter().fold(scores.need[at], f32::max);
    }
}

/// For each passage, whether it names what is counted, or is a record like the best match.
fn candidates(scores: &Scores, name: &str) -> Vec<bool> {
    let index = &scores.index;
    let counted = index.first_term(name);
    let mut in_best = vec![false; index.words.len()];
    index.passages[scores.best].all().for_each(|word| in_best[word as usize] = true);
    let has_number = index.passages[scores.best].all().any(|word| index.word(word).is_number);
    let is_candidate = |at: usize| {
        let body = &index.passages[at].body;
        // Records of one kind differ in their numbers.
        let is_alike =
            |word: WordId| in_best[word as usize] || (has_number && index.word(word).is_number);
        let shared = body.iter().filter(|&&word| is_alike(word)).count();
        counted.is_some_and(|word| scores.has(at, word))
            || shared as f32 > ALIKE * body.len() as f32
    };
    (0..index.passages.len()).map(is_candidate).collect()
}

/// The question's words that may stand inside longer ones, in a language that joins them.
fn parts_of_compounds(question: &str, language: Language) -> Vec<String> {
    let mut parts = Vec::new();
    if COMPOUNDS.knows(language) {
        for_each_term(question, language, |term| parts.push(question[term.range].to_lowercase()));
    }
    parts.retain(|part| part.len() > SHORTEST_PART);
    parts.truncate(MOST_PARTS);
    parts
}

fn has_compound(text: &str, parts: &[String]) -> bool {
    let holds_part = |word: &str| {
        let mut shorter = parts.iter().filter(|part| part.len() + SHORTEST_PART <= word.len());
        shorter.any(|part| word.to_lowercase().contains(part))
    };
    !parts.is_empty() && words(text).any(|word| holds_part(&text[word.range]))
}

/// The number by which a label such as `[5]` or `Source 6:` counts its passage.
fn serial(title: &str) -> Option<&str> {
    numbers(title).next().filter(|number| number.len() <= 2)
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty())
}

/// Text in the Latin script is, and text in others is not.
fn is_mostly_ascii(text: &str) -> bool {
    text.is_ascii() || text.bytes().filter(u8::is_ascii).count() * 2 > text.len()
}

/// Raises a passage's exceptions and footnotes to the score of its answer, and the steps of a
/// procedure to that of the best step.
pub fn raise_units(passage: &Passage, scores: &mut [f32]) {
    let best = scores.iter().copied().fold(0.0, f32::max);
    if best < LEAST_ANSWER {
        return;
    }
    let units = passage.units();
    let is_step = |unit: &usize| matches!(units[*unit].kind, UnitKind::Lead { numbered: true, .. });
    let best_step = (0..units.len()).filter(is_step).map(|unit| scores[unit]).fold(0.0, f32::max);
    let mut in_footnote = false;
    for (at, score) in scores.iter_mut().enumerate() {
        let text = passage.text(at);
        if passage.body[..units[at].range.start].ends_with('\n') {
            in_footnote = is_footnote(text);
        }
        if in_footnote || EXCEPTION.is_in(text) || REVISION.is_in(text) {
            *score = best;
        } else if is_step(&at) {
            *score = best_step;
        }
    }
}

fn is_footnote(line: &str) -> bool {
    let is_starred = line.strip_prefix('*').is_some_and(|on| on.starts_with(char::is_alphabetic));
    is_starred || line.starts_with("[^") || line.starts_with(['†', '‡', '¹', '²', '³', '※'])
}
