//! All the text that the model will still see in full, and that can therefore be pointed to.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Bound::{Excluded, Unbounded};
use std::ops::Range;

use ctx_core::PartId;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::unit::Unit;

struct Said<'a> {
    unit: Unit<'a>,
    /// Whether it stands right after the entry before it.
    follows: bool,
    /// The entry below it in its pile.
    below: Option<u32>,
}

struct Copies {
    first: usize,
    is_only: bool,
}

const PILES: usize = 256;

/// Texts that open with the same eight bytes go on one pile.
fn pile(text: &str) -> usize {
    FxBuildHasher.hash_one(&text.as_bytes()[..text.len().min(8)]) as usize % PILES
}

pub struct Record<'a> {
    said: Vec<Said<'a>>,
    by_text: FxHashMap<&'a str, Copies>,
    /// The texts which open most like a given one are its neighbours here. Sorting is slow and
    /// seldom needed, so a text waits in a pile until one of that pile is asked about.
    sorted: BTreeSet<&'a str>,
    piles: [Option<u32>; PILES],
    unbroken: bool,
    /// The latest code block, unless a pointer to code has come since.
    latest_code: Option<&'a str>,
}

impl<'a> Record<'a> {
    pub fn with_capacity(units: usize) -> Self {
        Self {
            said: Vec::with_capacity(units),
            by_text: FxHashMap::with_capacity_and_hasher(units, Default::default()),
            sorted: BTreeSet::new(),
            piles: [None; PILES],
            unbroken: false,
            latest_code: None,
        }
    }

    pub fn push(&mut self, unit: Unit<'a>) {
        let copies = Copies { first: self.said.len(), is_only: true };
        self.by_text.entry(unit.text).and_modify(|copies| copies.is_only = false).or_insert(copies);
        if unit.is_code {
            self.latest_code = Some(unit.text);
        }
        let below = self.piles[pile(unit.text)].replace(self.said.len() as u32);
        self.said.push(Said { unit, follows: self.unbroken, below });
        self.unbroken = true;
    }

    /// Notes that the next unit does not continue the last.
    pub fn interrupt(&mut self) {
        self.unbroken = false;
    }

    /// Notes that these units gave way to a pointer.
    pub fn skip(&mut self, units: &[Unit<'_>]) {
        self.interrupt();
        self.latest_code.take_if(|_| units.iter().any(|unit| unit.is_code));
    }

    pub fn units(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = &Unit<'a>> {
        self.said[range].iter().map(|said| &said.unit)
    }

    /// Where these entries stand. They must follow each other.
    pub fn place(&self, entries: Range<usize>) -> (PartId, Range<usize>) {
        let (first, last) = (&self.said[entries.start].unit, &self.said[entries.end - 1].unit);
        (first.part, first.range.start..last.range.end)
    }

    /// Whether this unit's text has stood in more than one place.
    pub fn has_copies(&self, unit: &Unit<'_>) -> bool {
        self.by_text.get(unit.text).is_some_and(|copies| !copies.is_only)
    }

    pub fn is_latest_code(&self, code: &str) -> bool {
        self.latest_code == Some(code)
    }

    /// The entries that the first of these units repeat, as far as `may_go` allows. It is given
    /// each unit's offset.
    pub fn find(&self, units: &[Unit<'_>], may_go: impl Fn(usize) -> bool) -> Option<Range<usize>> {
        let has_words = || units[0].text.contains(char::is_alphanumeric);
        let copies = self.by_text.get(units[0].text).filter(|_| has_words())?;
        // A passage is named by its opening, which must stand in one place only.
        let longest = if copies.is_only && !units[0].is_code { units.len() } else { 1 };
        let pairs = units[..longest].iter().zip(&self.said[copies.first..]).enumerate();
        let same = pairs.take_while(|&(offset, (unit, said))| {
            let continues =
                || said.follows && unit.is_led_like(&said.unit) && unit.text == said.unit.text;
            (offset == 0 || continues()) && may_go(offset)
        });
        // Nor can a passage be named by an ending that is a fence or a brace.
        let ends = same.filter(|(offset, (unit, _))| *offset == 0 || !unit.is_code);
        Some(copies.first..copies.first + ends.last()?.0 + 1)
    }

    /// How many bytes an entry has in common with the other text that opens most like it. Below
    /// eight, the answer may be too low.
    pub fn shared_opening(&mut self, entry: usize) -> usize {
        let text = self.said[entry].unit.text;
        let mut waiting = self.piles[pile(text)].take();
        while let Some(said) = waiting.map(|index| &self.said[index as usize]) {
            self.sorted.insert(said.unit.text);
            waiting = said.below;
        }
        let before = self.sorted.range::<str, _>((Unbounded, Excluded(text))).next_back();
        let after = self.sorted.range::<str, _>((Excluded(text), Unbounded)).next();
        let shared =
            |other: &str| other.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
        before.into_iter().chain(after).map(|other| shared(other)).max().unwrap_or(0)
    }
}
