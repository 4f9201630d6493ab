//! Sentences that are only polite. One counts when it opens in a known way and has no word outside
//! a small vocabulary, so "Let me know if the build fails" is never taken for one.

use std::iter::successors;
use std::ops::Range;

use ctx_core::{Role, Text, Turn, View};
use ctx_phrases::{Authored, is_verbatim, next_token};
use ctx_text::layout::{BlockKind, blocks, sentences};
use ctx_text::lists::{List, capitalise};
use ctx_text::terms::{is_foreign, words};

static ASSENTS: List = List::new("ready");
static CLAUSE_STARTS: List = List::new("clause-start");
static DELIVERIES: List = List::new("delivery");
static GREETINGS: List = List::new("greeting");
static INTERJECTIONS: List = List::new("interjection");
static MAY_ORDER: List = List::new("farewell-or-order");
static POLITE_REQUESTS: List = List::new("polite-request");
static PRESENTING: List = List::new("presenting");
static REPLY_CLOSINGS: List = List::new("reply-closing");
static REPLY_OPENINGS: List = List::new("reply-opening");
static SHORT_ANSWERS: List = List::new("short-answer");
static VOCABULARY: List = List::new("courtesy-word");

/// How many parts of a neighbouring turn are searched for its speaker's words.
const PARTS_READ: usize = 8;

/// The most courtesies that are taken off the start of one turn.
const MOST_OPENINGS: usize = 4;

/// No courtesy is longer than this many bytes.
const LONGEST: usize = 200;

/// A range, and what replaces it.
type Swap = (Range<usize>, String);

/// The courtesies that open a text and those that close it. Something always lies between the two.
pub fn edges(view: &View<'_>, authored: &Authored<'_>) -> (Option<Swap>, Option<Range<usize>>) {
    let text = &authored.part.text;
    let turn = |offset| view.turns.get(authored.id.turn.checked_add_signed(offset)?);
    let previous = turn(-1).map_or("", spoken);
    let is_reply = authored.turn.role == Role::Assistant;
    // In a transcript each turn opens with its speaker, so naming the other one says nothing new.
    let own = speaker(text);
    let mut earlier = [-1, -2].into_iter().filter_map(|offset| speaker(spoken(turn(offset)?)));
    let speakers =
        own.and_then(|(own, start)| Some((earlier.find(|(name, _)| *name != own)?.0, start)));
    let manners = Manners {
        addressee: speakers.map(|(other, _)| other),
        request: is_reply.then_some(previous),
    };
    let opening = manners.opening(text, speakers.map_or(0, |(_, start)| start));
    if authored.subject.is_wording() {
        // What comes ahead of "Here is" is no part of the text that was asked for.
        let frames =
            |(range, kept): &Swap| is_reply && DELIVERIES.opens(&text[range.end - kept.len()..]);
        return (opening.filter(|swap| !authored.subject.is_language() && frames(swap)), None);
    }
    // "No, that's all" needs the offer that it answers.
    let answer = turn(1).filter(|next| is_reply && next.role == Role::User);
    let is_answered = || answer.is_some_and(|next| SHORT_ANSWERS.opens(spoken(next)));
    let closing = manners.closing(text).filter(|_| !is_answered());
    let leaves_something = |(first, _): &Swap| match &closing {
        Some(last) => first.end < last.start,
        None => !manners.is_courtesy(text[first.end..].trim_end(), &REPLY_CLOSINGS),
    };
    (opening.filter(leaves_something), closing)
}

fn spoken(turn: &Turn) -> &str {
    turn.parts
        .iter()
        .take(PARTS_READ)
        .find(|part| part.output.is_none())
        .map_or("", |part| &part.text)
}

/// The name that a turn opens with, perhaps after a time stamp in brackets, and where its words start.
fn speaker(text: &str) -> Option<(&str, usize)> {
    let stamped = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let line = stamped.map_or(text, |(_, rest)| rest.trim_ascii_start());
    let rest = line.trim_start_matches(char::is_alphabetic);
    let words = rest.strip_prefix(": ").filter(|_| line.starts_with(char::is_uppercase))?;
    Some((&line[..line.len() - rest.len()], text.len() - words.len()))
}

/// What counts as a courtesy in one turn.
struct Manners<'a> {
    addressee: Option<&'a str>,
    /// For a reply, what it replies to.
    request: Option<&'a str>,
}

impl Manners<'_> {
    /// What follows the opening words of a courtesy. Only a reply may use those of `in_reply`.
    fn after_stock_words<'t>(&self, text: &'t str, in_reply: &List) -> Option<&'t str> {
        self.request.and_then(|_| in_reply.strip(text)).or_else(|| GREETINGS.strip(text))
    }

    /// Whether the word is the other speaker's name, or is short for it as "Mel" is for "Melanie".
    fn is_addressee(&self, word: &str) -> bool {
        self.addressee
            .is_some_and(|name| name == word || (word.len() >= 3 && name.starts_with(word)))
    }

    fn is_courtesy(&self, sentence: &str, in_reply: &List) -> bool {
        let is_empty_talk = |rest: &str| {
            words(rest)
                .map(|word| &rest[word.range])
                .all(|word| VOCABULARY.holds(word) || self.is_addressee(word))
        };
        // "Take care of it" is an instruction.
        let is_wish = || MAY_ORDER.strip(sentence).is_none_or(|rest| !rest.starts_with(' '));
        sentence.len() <= LONGEST
            && self.after_stock_words(sentence, in_reply).is_some_and(is_empty_talk)
            && is_wish()
            && sentence.chars().all(|c| {
                c.is_ascii_alphabetic()
                    || matches!(c, ' ' | ',' | '.' | '!' | '?' | '\'' | '’' | '-')
            })
    }

    fn opening(&self, text: &Text, start: usize) -> Option<Swap> {
        let step = |rest: &&str| {
            let after = self.skip_assent(rest).or_else(|| self.skip_interjection(rest));
            after
                .or_else(|| self.skip_sentence(rest))
                .map(|after| &text[text.len() - after.len()..])
        };
        let rests = successors(Some(&text[start..]), step).skip(1).take(MOST_OPENINGS);
        let rest = rests.take_while(|rest| !rest.trim().is_empty()).last()?;
        let end = text.len() - rest.len();
        if is_foreign(&rest[..rest.floor_char_boundary(LONGEST)]) {
            return None;
        }
        let block = blocks(text).iter().find(|block| start < block.range.end);
        block.filter(|block| block.kind == BlockKind::Paragraph)?;
        // The rest of a sentence now opens it, unless it goes on with a name such as "iPhone".
        let word = next_token(rest);
        let is_common = rest.starts_with(|first: char| first.is_ascii_lowercase())
            && !word.contains(char::is_uppercase);
        Some(if is_common && text[..end].ends_with(", ") {
            (start..end + 1, capitalise(&rest[..1]))
        } else {
            (start..end, String::new())
        })
    }

    fn skip_assent<'t>(&self, text: &'t str) -> Option<&'t str> {
        let after = after_pause(ASSENTS.strip(text)?)?;
        let request = self.request?;
        let leads_on = DELIVERIES.opens(after) || self.skip_sentence(after).is_some();
        (leads_on && (!request.contains('?') || is_polite_request(request))).then_some(after)
    }

    fn skip_interjection<'t>(&self, text: &'t str) -> Option<&'t str> {
        let after = INTERJECTIONS.strip(text)?;
        let name = after.trim_start_matches([',', ' ']);
        let named = name.trim_start_matches(char::is_alphabetic);
        let rest = after_pause(if self.is_addressee(&name[..name.len() - named.len()]) {
            named
        } else {
            after
        })?;
        // "Thanks, Ana!" must not leave "Ana!", nor "Thanks, but no" lose its first half.
        let in_sentence = text[..text.len() - rest.len()].ends_with(", ");
        (!in_sentence || CLAUSE_STARTS.opens(rest)).then_some(rest)
    }

    fn skip_sentence<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.after_stock_words(text, &REPLY_OPENINGS)?;
        let first = sentences(&text[..text.floor_char_boundary(LONGEST + 8)]).into_iter().next()?;
        self.is_courtesy(&text[first.clone()], &REPLY_OPENINGS)
            .then(|| next_sentence(&text[first.end..]))
    }

    /// Whether stock words follow the last punctuation or line break that has words after it.
    /// Most turns fail this, and need not be split into sentences.
    fn may_close_politely(&self, text: &str) -> bool {
        let words = text.trim_end_matches(|c: char| !c.is_alphanumeric());
        let tail = &words.as_bytes()[words.len().saturating_sub(LONGEST + 8)..];
        let stop = memchr::memrchr3(b'.', b'!', b'?', tail).max(memchr::memrchr(b'\n', tail));
        stop.is_some_and(|stop| {
            let last = &text[words.len() - tail.len() + stop..];
            let last = last.trim_start_matches(|c: char| !c.is_alphanumeric());
            self.after_stock_words(last, &REPLY_CLOSINGS).is_some()
        })
    }

    fn closing(&self, text: &Text) -> Option<Range<usize>> {
        self.may_close_politely(text).then_some(())?;
        let start = text.floor_char_boundary(text.len().saturating_sub(2 * LONGEST));
        let window = &text[start..];
        // The first sentence is cut off by the window, or else it is what must remain.
        let all = sentences(window);
        let is_polite =
            |range: &Range<usize>| self.is_courtesy(&window[range.clone()], &REPLY_CLOSINGS);
        let polite = all.get(1..)?.iter().rev().take_while(|range| is_polite(range)).count();
        let (others, closing) = all.split_at(all.len() - polite);
        let range = start + closing.first()?.start..text.len();
        let kept = text[..range.start].trim_end();
        let lead_up = &window[others[others.len().saturating_sub(2)].start..closing[0].start];
        let is_own = !is_polite(others.last()?)
            && !presents(text, kept, lead_up)
            && !is_verbatim(text, &range)
            && !is_foreign(&text[start..range.start]);
        is_own.then_some(kept.len()..text.len())
    }
}

/// Whether what follows the `kept` start of a text is what that shows, quotes or leads up to.
fn presents(text: &Text, kept: &str, last_sentences: &str) -> bool {
    let ends_paragraph = || {
        let block = blocks(text).iter().rfind(|block| block.range.start < kept.len());
        block.is_some_and(|block| block.kind == BlockKind::Paragraph)
    };
    kept.ends_with(':')
        || (kept.ends_with(|last: char| last.is_ascii_lowercase()) && ends_paragraph())
        || PRESENTING.is_in(last_sentences)
}

fn is_polite_request(request: &str) -> bool {
    POLITE_REQUESTS
        .is_in(&request[request.floor_char_boundary(request.len().saturating_sub(2 * LONGEST))..])
}

fn after_pause(text: &str) -> Option<&str> {
    text.strip_prefix([',', '!', '.'])
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map(next_sentence)
}

/// Skips white space, but a new line keeps its indentation.
fn next_sentence(text: &str) -> &str {
    text.trim_start_matches(' ').trim_start_matches(['\r', '\n'])
}
