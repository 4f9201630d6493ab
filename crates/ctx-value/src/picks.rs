//! The list item that a user picks by its position, as in "the third option" or "number 2".

use ctx_core::{Role, Turn};
use ctx_text::terms::words;

use crate::units::is_enumerated;
use crate::{Item, Standing, UnitKind, ValuedPart};

/// A pick comes early in a message.
const WORDS_READ: usize = 40;

/// The position, from 0, that this message names.
fn picked(turn: &Turn) -> Option<usize> {
    const ORDINALS: [&str; 10] = [
        "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
        "tenth",
    ];
    const NOUNS: [&str; 7] = ["option", "number", "item", "point", "step", "idea", "choice"];
    let text = &turn.parts.first().filter(|_| turn.is_human())?.text;
    let mut previous = "";
    words(text).take(WORDS_READ).find_map(|word| {
        let is_counted = text[..word.range.start].ends_with(['#', '第']);
        let word = &text[word.range];
        let before = std::mem::replace(&mut previous, word);
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            let is_named = is_counted || NOUNS.iter().any(|noun| noun.eq_ignore_ascii_case(before));
            let digits = word.trim_end_matches(char::is_alphabetic);
            let is_ordinal = matches!(&word[digits.len()..], "st" | "nd" | "rd" | "th");
            return digits.parse::<usize>().ok().filter(|_| is_named || is_ordinal)?.checked_sub(1);
        }
        if is_counted {
            return "一二三四五六七八九".chars().position(|numeral| word.starts_with(numeral));
        }
        ORDINALS.iter().position(|&ordinal| ordinal == word).filter(|_| before.len() <= 4)
    })
}

/// Gives the whole of a picked item the standing of a link. The message after a list may pick
/// from it, and so may the latest request.
pub(crate) fn keep_picked(
    turns: &[Turn],
    request: Option<usize>,
    parts: &[ValuedPart<'_>],
    items: &mut [Item],
) {
    let latest = request.and_then(|at| picked(&turns[at]));
    for part in parts.iter().filter(|part| turns[part.id.turn].role == Role::Assistant) {
        let is_lead = |&unit: &usize| match part.units[unit].kind {
            UnitKind::Lead { nested, .. } => {
                !nested && !part.units[unit].parent.is_some_and(|p| is_title(part, p))
            }
            _ => is_title(part, unit),
        };
        let leads = || (0..part.units.len()).filter(is_lead);
        if leads().nth(1).is_none() {
            continue;
        }
        let next = turns.get(part.id.turn + 1).and_then(picked);
        for lead in
            [next, latest].into_iter().flatten().filter_map(|position| leads().nth(position))
        {
            let inside =
                |&unit: &usize| part.units[unit].parent.is_some_and(|parent| parent >= lead);
            for unit in (lead + 1..part.units.len()).take_while(inside) {
                let standing = &mut items[part.items.start + unit].standing;
                if *standing == Standing::Ordinary {
                    *standing = Standing::Link;
                }
            }
        }
    }
}

fn is_title(part: &ValuedPart<'_>, unit: usize) -> bool {
    let unit = &part.units[unit];
    unit.kind == UnitKind::Heading && is_enumerated(&part.text[unit.range.clone()])
}
