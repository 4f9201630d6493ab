//! In cache-stable mode a turn is thinned once, before later questions are known. This remembers
//! what was done, and finds the parts that such a question needs back.

use std::collections::BTreeMap;

use ctx_core::{Part, PartId, PieceKind, Text, View};
use ctx_text::lists::Language;
use ctx_text::terms::for_each_term;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::question::Question;
use crate::said::Said;

/// A term that more thinned parts than this have is the conversation's subject, and points at none.
const MOST_PLACES: usize = 4;
/// The most parts that come back for one question, unless it is about them all.
const MOST_RESTORED: usize = 2;

/// What earlier runs of a stage on this request have settled.
#[derive(Default)]
pub(crate) struct Settled {
    /// The origin of the first turn that has not been thinned.
    pub next: usize,
    /// What is left of the turns before it.
    pub said: Said,
    index: Index,
}

/// The terms of the thinned parts.
#[derive(Default)]
struct Index {
    /// The origin of the first turn that has not been read.
    next: usize,
    /// For each term, the first few thinned parts that had it.
    places: FxHashMap<u32, SmallVec<[Place; 1]>>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The part's turn, by origin, and its position there.
    part: (usize, usize),
    /// Whether the term is in a gap, and whether it is in what is left.
    is_cut: bool,
    is_kept: bool,
}

impl Index {
    fn add(&mut self, part: (usize, usize), text: &Text, language: Language) {
        let gaps = text.pieces().iter().filter(|piece| matches!(piece.kind, PieceKind::Gap(_)));
        let cut = gaps.map(|gap| (gap.stands_for(text.original()), true));
        for (words, is_cut) in cut.chain([(&**text, false)]) {
            for_each_term(words, language, |term| {
                let places = self.places.entry(term.id).or_default();
                if let Some(place) = places.last_mut().filter(|place| place.part == part) {
                    place.is_kept |= !is_cut;
                } else if places.len() <= MOST_PLACES {
                    places.push(Place { part, is_cut, is_kept: !is_cut });
                }
            });
        }
    }

    /// Reads the parts that have been thinned since the last call.
    fn update(&mut self, view: &View<'_>, settled_below: usize, language: Language) {
        let unread = view.turns.partition_point(|turn| turn.origin < self.next);
        self.next = self.next.max(settled_below);
        for turn in &view.turns[unread..] {
            for (at, part) in turn.parts.iter().enumerate().filter(|(_, part)| is_thinned(part)) {
                self.add((turn.origin, at), &part.text, language);
                self.next = self.next.max(turn.origin + 1);
            }
        }
    }
}

fn is_thinned(part: &Part) -> bool {
    part.thinned && part.output.is_none()
}

/// How well a thinned part matches a question.
#[derive(Default)]
struct Match {
    rarity: f32,
    terms_cut: usize,
    /// Whether the question has a term that only gaps had.
    has_lost_term: bool,
}

/// The thinned parts that the latest request needs whole, for [`Stage::needed`](ctx_core::Stage).
pub fn needed_again(view: &View<'_>) -> Vec<PartId> {
    let mut talk = view.turns.iter().filter(|turn| turn.calls.is_empty());
    let has_thinned = talk.any(|turn| turn.parts.iter().any(is_thinned));
    let question = has_thinned.then(|| Question::of(view)).flatten();
    let question = question.filter(|question| question.asks || question.reaches_back());
    let Some(question) = question else { return Vec::new() };
    let thinned = view.parts().filter(|(.., part)| is_thinned(part)).map(|(id, ..)| id);
    if question.is_broad {
        return thinned.collect();
    }
    let Settled { next, index, .. } = &mut *view.memo.get::<Settled>();
    index.update(view, *next, question.language);
    if index.places.is_empty() {
        return Vec::new();
    }
    // What the last exchange speaks of is at hand.
    let last =
        view.turns.iter().rev().skip(1).take(2).filter(|turn| !turn.parts.iter().any(is_thinned));
    let at_hand = last.fold(0, |terms, turn| terms | question.shared(turn));
    let mut matches = BTreeMap::<_, Match>::new();
    for (bit, term) in question.terms.iter().enumerate() {
        let places = index.places.get(term).filter(|_| question.recalls || at_hand >> bit & 1 == 0);
        let places = places.filter(|places| places.len() <= MOST_PLACES).map_or(&[][..], |p| p);
        for place in places {
            let found = matches.entry(place.part).or_default();
            found.rarity += 1.0 / places.len() as f32;
            found.terms_cut += usize::from(place.is_cut);
            found.has_lost_term |= places.iter().all(|place| !place.is_kept);
        }
    }
    let is_meant = |found: &Match| {
        question.reaches_back()
            || found.terms_cut >= 2
            || (found.has_lost_term && 3 * found.terms_cut >= question.terms.len())
    };
    let mut matches: Vec<_> = matches.into_iter().filter(|(_, found)| is_meant(found)).collect();
    if matches.is_empty() && question.recalls && at_hand == 0 {
        return thinned.rev().take(MOST_RESTORED).collect();
    }
    matches.sort_by(|a, b| b.1.rarity.total_cmp(&a.1.rarity));
    let best = matches.into_iter().take(MOST_RESTORED).filter_map(|((origin, part), _)| {
        let turn = view.turns.binary_search_by_key(&origin, |turn| turn.origin).ok()?;
        view.turns[turn].parts[part].thinned.then_some(PartId { turn, part })
    });
    best.collect()
}
