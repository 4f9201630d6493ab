//! Writes quantities of several words in digits.

use std::ops::Range;

use ctx_core::{Descriptor, Edits, Stage, StageError, Text, View, inventory};
use ctx_phrases::{
    Authored, Rewriter, authored, is_editable, next_token, previous_tokens, starts_sentence,
};
use ctx_text::lists::{List, capitalise};

inventory::submit!(Descriptor {
    name: "number_normalize",
    summary: "Writes a quantity of several words in digits.",
    example: (
        "We sold two hundred and forty of the twenty three kinds.",
        "We sold 240 of the 23 kinds."
    ),
    keeps: "Lone number words, ordinals, fractions, years and times that are read in pairs, and \
            all that `lexical` keeps.",
    loses: "How the number was spelt.",
    options: &[],
    build: |_| Ok(Box::new(NumberNormalize)),
});

static NUMBERS: List = List::new("number");
static LINKS: List = List::new("number-link");
static JOINS_NEXT: List = List::new("joins-next-number");
static JOINS_PREVIOUS: List = List::new("joins-previous-number");
static ORDINALS: List = List::new("rank");

struct NumberNormalize;

impl Stage for NumberNormalize {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let normalize = |authored @ Authored { id, part, .. }| {
            let mut rewriter = Rewriter::of_own_words(view, &authored);
            for run in runs(&part.text) {
                if let Some(value) = quantity(&part.text, &run) {
                    rewriter.offer(run, value.to_string(), true);
                }
            }
            (id, rewriter.finish())
        };
        Ok(Edits::of_splices(
            authored(view).into_iter().filter(Authored::may_reword).map(normalize),
        ))
    }
}

fn value(word: &str) -> Option<u32> {
    NUMBERS.value(word)?.parse().ok()
}

/// The longest runs of number words. A run is converted whole or not at all.
fn runs(text: &Text) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let links = |between: &str| matches!(between, "" | "-" | ",") || LINKS.holds(between);
    NUMBERS.find(text, |word, _| match runs.last_mut() {
        Some(run) if links(text[run.end..word.start].trim()) => run.end = word.end,
        _ => runs.push(word),
    });
    runs
}

fn quantity(text: &Text, run: &Range<usize>) -> Option<u32> {
    let (before, written, after) = (&text[..run.start], &text[run.clone()], &text[run.end..]);
    let lower = written.to_ascii_lowercase();
    let words: Vec<_> = lower.split([' ', '-']).collect();
    let joins = |token: &str, list: &List| list.holds(token) || token.starts_with(char::is_numeric);
    let stands_alone = !(joins(previous_tokens(before).next().unwrap_or(""), &JOINS_NEXT)
        || joins(next_token(after), &JOINS_PREVIOUS)
        || is_ordinal(next_token(after.strip_prefix(" and ").unwrap_or(after)))
        || after.starts_with(" and a "));
    let is_common = written == lower || (written == capitalise(&lower) && starts_sentence(before));
    (words.len() > 1 && stands_alone && is_common && is_editable(text, run))
        .then(|| parse(&words))?
}

/// An ordinal, or a fraction such as "tenths". "Seconds" is a unit.
fn is_ordinal(word: &str) -> bool {
    word != "seconds" && ORDINALS.holds(word.strip_suffix('s').unwrap_or(word))
}

fn parse(words: &[&str]) -> Option<u32> {
    let (high, scale, low) =
        match ["thousand", "hundred"].map(|scale| words.iter().position(|word| *word == scale)) {
            [Some(at), _] => (&words[..at], 1000, &words[at + 1..]),
            [None, Some(at)] => (&words[..at], 100, &words[at + 1..]),
            [None, None] => return below_hundred(words),
        };
    let part = |words| if scale == 1000 { below_thousand(words) } else { below_hundred(words) };
    let low = if low.is_empty() { 0 } else { part(low.strip_prefix(&["and"]).unwrap_or(low))? };
    Some(part(high)? * scale + low)
}

fn below_thousand(words: &[&str]) -> Option<u32> {
    (!words.contains(&"thousand")).then(|| parse(words))?.filter(|&number| number < 1000)
}

fn below_hundred(words: &[&str]) -> Option<u32> {
    match *words {
        [word] => value(word).filter(|&number| number < 100),
        [tens, unit] => {
            Some(value(tens).filter(|n| (20..100).contains(n))? + value(unit).filter(|&n| n < 10)?)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(written: &str) -> Option<u32> {
        parse(&written.split(' ').collect::<Vec<_>>())
    }

    #[test]
    fn whole_numbers_are_read() {
        assert_eq!(read("twenty three"), Some(23));
        assert_eq!(read("fifteen hundred"), Some(1500));
        assert_eq!(read("three hundred twelve thousand four hundred and six"), Some(312_406));
    }

    #[test]
    fn neighbouring_numbers_are_not_added_up() {
        for written in [
            "nineteen eighty four",
            "twenty four seven",
            "two thirty",
            "twenty and three",
            "one hundred and two hundred",
            "two thousand and three thousand",
            "hundred and five",
        ] {
            assert_eq!(read(written), None, "{written}");
        }
    }
}
