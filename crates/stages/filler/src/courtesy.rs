//! Sentences that are only polite. One counts when it opens in a known way and has no word outside
//! a small vocabulary, so "Let me know if the build fails" is never taken for one.

use std::ops::Range;
use std::sync::LazyLock;

use ctx_core::{Role, Text, View};
use ctx_phrases::{Authored, capitalise, has_phrase, is_verbatim, opens_with};
use ctx_text::layout::{Block, BlockKind, blocks, sentences};
use ctx_text::terms::{hash_word, words};

const REPLY_OPENINGS: &str = "great question|good question|excellent question|that's a great question|\
    that's a good question|that's an excellent question|that's an interesting question|\
    that is a great question|what a great question|thank you|thanks|you're welcome|you are welcome|\
    you're very welcome|my pleasure|i'd be happy to|i would be happy to|i'll be happy to|\
    i'm happy to|i am happy to|i'd be glad to|i'd be delighted to|i'd love to help|happy to help|\
    i'm glad|i am glad|glad to|glad i could|i can help|i can certainly help|i can definitely help|\
    i'm here to help|i apologize for|i apologise for|apologies for|my apologies for|sorry for|\
    i'm sorry for|hello|hi|hi there";

const REPLY_CLOSINGS: &str = "let me know if|please let me know if|just let me know|if you have any|\
    if you have more|if you have other|if you have further|if you need any|if you need more|\
    if you need further|if there's anything|if there is anything|should you have any|feel free to|\
    please feel free to|don't hesitate to|please don't hesitate to|i hope this|i hope that|\
    i hope these|i hope you find|hope this|hope that|is there anything else|do you have any other|\
    do you have any more|good luck|best of luck|happy coding|happy writing|happy to help|\
    i'm happy to help|i'd be happy to help|i'm here to help|i am here to help|i'm always here to|\
    have a great day|have a nice day|have a wonderful day|thank you for|thanks for";

const USER_COURTESIES: &str = "thanks|thank you|many thanks|hello|hi|hi there|\
    any help would be|any help is|i appreciate your help|i appreciate the help";

const VOCABULARY: &str = "a about additional advance advice again all along and answer answers any \
    anything appreciate appreciated are ask asking assist assistance attention be better bringing \
    can caused clarification clarifications clarifies clarify clarifying clear clears concerns \
    confusion could day detail detailed details do don't else explain explanation feedback feel find \
    for found free further future get gives glad going good great greatly guidance happy have hear \
    help helpful helping helps here hesitate i i'd i'll i'm idea if in inconvenience info information \
    is it just kind know let like lot luck may me more much my need of or other out patience \
    please pointing providing question questions reach sharing so specific started suggestions \
    support that the there there's these things this tips to today understanding up useful very \
    way will with words would you you'd your";

/// They answer a question or accept a task, unless the work itself follows.
const ASSENTS: &str = "sure|sure thing|certainly|of course|absolutely|okay|ok|alright|no problem";
const DELIVERIES: &str = "here is|here are|here's|below is|below are|let's|let me";
const POLITE_REQUESTS: &str = "can you|could you|would you|will you";
const SHORT_ANSWERS: &str = "yes|yeah|yep|no|nope|not|sure|ok|okay|please do|i do|i don't|nothing";

/// No courtesy is longer than this many bytes.
const LONGEST: usize = 200;

static KNOWN: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let mut hashes: Vec<_> = VOCABULARY.split(' ').map(hash_word).collect();
    hashes.sort_unstable();
    hashes
});

type Opening = (Range<usize>, String);

/// The courtesies that open a text, with what replaces them, and those that close it. Something
/// always lies between the two.
pub fn edges(view: &View<'_>, authored: &Authored<'_>) -> (Option<Opening>, Option<Range<usize>>) {
    let (text, turn) = (&authored.part.text, authored.id.turn);
    let neighbour = |index: Option<usize>| {
        let parts = index.and_then(|index| view.turns.get(index)).map(|turn| &turn.parts[..]);
        let spoken = parts.unwrap_or_default().iter().find(|part| part.output.is_none());
        spoken.map_or("", |part| &part.text)
    };
    let is_reply = authored.turn.role == Role::Assistant;
    let (opening, closing) = if is_reply {
        let request = || neighbour(turn.checked_sub(1));
        let may_assent = || !request().contains('?') || has_phrase(request(), POLITE_REQUESTS);
        // "No, that's all" needs the offer that it answers.
        let is_followed_by_user = view.turns.get(turn + 1).is_some_and(|next| next.is_human());
        let answered =
            is_followed_by_user && opens_with(neighbour(Some(turn + 1)), SHORT_ANSWERS).is_some();
        (
            opening(text, REPLY_OPENINGS, may_assent),
            closing(text, REPLY_CLOSINGS).filter(|_| !answered),
        )
    } else {
        (opening(text, USER_COURTESIES, || false), closing(text, USER_COURTESIES))
    };
    match (&opening, &closing) {
        (Some((first, _)), Some(last)) if first.end >= last.start => (None, closing),
        _ => (opening, closing),
    }
}

fn is_courtesy(sentence: &str, openings: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphabetic() || " ,.!?'’-".contains(c);
    sentence.len() <= LONGEST
        && sentence.ends_with(|last: char| last.is_ascii_alphabetic() || ".!?".contains(last))
        && opens_with(sentence, openings)
            .is_some_and(|rest| words(rest).all(|word| KNOWN.binary_search(&word.hash).is_ok()))
        && sentence.chars().all(is_plain)
}

fn paragraph(block: Option<&Block>) -> Option<Range<usize>> {
    block.filter(|block| block.kind == BlockKind::Paragraph).map(|block| block.range.clone())
}

fn opening(text: &Text, openings: &str, may_assent: impl Fn() -> bool) -> Option<Opening> {
    let mut rest: &str = text;
    loop {
        let assented =
            opens_with(rest, ASSENTS).and_then(|after| after.strip_prefix([',', '!', '.']));
        let after_assent = assented.map(str::trim_start).filter(|after| {
            let leads_on =
                opens_with(after, DELIVERIES).is_some() || skip(after, openings).is_some();
            leads_on && may_assent()
        });
        match after_assent.or_else(|| skip(rest, openings)) {
            Some(after) if text.len() - after.len() <= 2 * LONGEST => rest = after,
            _ => break,
        }
    }
    let first = rest.chars().next().filter(|_| rest.len() < text.len())?;
    let end = text.len() - rest.len();
    paragraph(blocks(text).first())?;
    Some(if text[..end].trim_end().ends_with(',') {
        (0..end + first.len_utf8(), capitalise(&rest[..first.len_utf8()]))
    } else {
        (0..end, String::new())
    })
}

/// What follows the first sentence, if that is a courtesy. A new line keeps its indentation.
fn skip<'a>(text: &'a str, openings: &str) -> Option<&'a str> {
    opens_with(text, openings)?;
    let first = sentences(&text[..text.floor_char_boundary(LONGEST + 8)]).into_iter().next()?;
    let after = text[first.end..].trim_start_matches(' ').trim_start_matches(['\r', '\n']);
    (is_courtesy(&text[first], openings) && !after.trim().is_empty()).then_some(after)
}

fn closing(text: &Text, closings: &str) -> Option<Range<usize>> {
    let start = text.floor_char_boundary(text.len().saturating_sub(2 * LONGEST));
    let found =
        sentences(&text[start..]).into_iter().map(|range| start + range.start..start + range.end);
    // The first sentence is cut off by the window, or else it is what must remain.
    let polite =
        found.skip(1).rev().take_while(|range| is_courtesy(&text[range.clone()], closings));
    let range = polite.last()?.start..text.len();
    let kept = text[..range.start].trim_end();
    // After a colon it is what the turn presents.
    (!kept.ends_with(':') && !is_verbatim(text, &range)).then_some(kept.len()..text.len())
}
