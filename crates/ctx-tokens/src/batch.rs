//! Counts many pieces together, since a group of lookups takes little longer than one.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::layout::{INLINE, NO_RANK};
use crate::memo::{self, Memo};
use crate::merge::{self, Scan};
use crate::vocabulary::{GROUP, Vocabulary, key};

const CAPACITY: usize = 512;

/// What a thread keeps between texts. Most are so short that clearing it would cost as much as
/// counting them.
pub(crate) struct Room {
    /// Where the first piece starts, and where each one ends.
    cuts: [usize; CAPACITY + 1],
    /// The pieces whose count is not known yet, and their keys.
    open: [u16; CAPACITY],
    keys: [u128; CAPACITY],
    short: Vec<Scan<16>>,
    medium: Vec<Scan<32>>,
    memo: Memo,
}

thread_local! {
    static ROOMS: [Cell<Option<Box<Room>>>; 2] = const { [Cell::new(None), Cell::new(None)] };
}

impl Room {
    /// Lends the thread's room for one encoding, or a new one while the thread shuts down.
    #[inline(always)]
    pub(crate) fn lend<T>(is_o200k: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        let index = usize::from(is_o200k);
        let own = ROOMS.try_with(|rooms| rooms[index].take()).ok().flatten();
        let mut room = own.unwrap_or_else(|| Self::new(Vocabulary::of(is_o200k)));
        let result = work(&mut room);
        let _ = ROOMS.try_with(|rooms| rooms[index].set(Some(room)));
        result
    }

    #[cold]
    fn new(vocabulary: &Vocabulary) -> Box<Self> {
        let (short, medium, memo) = (Vec::new(), Vec::new(), Memo::new(vocabulary));
        Box::new(Self { cuts: [0; _], open: [0; _], keys: [0; _], short, medium, memo })
    }

    #[inline(always)]
    fn piece(&self, open: usize) -> Range<usize> {
        let index = usize::from(self.open[open % CAPACITY]) % CAPACITY;
        self.cuts[index]..self.cuts[index + 1]
    }
}

/// Consecutive pieces of one text, and the tokens of all that came before them.
pub(crate) struct Batch<'a, const O200K: bool> {
    text: &'a [u8],
    room: &'a mut Room,
    pieces: usize,
    tokens: usize,
    /// Counts of pieces too long for the memo, such as the rules of a table.
    long: BTreeMap<&'a [u8], usize>,
}

impl<'a, const O200K: bool> Batch<'a, O200K> {
    #[inline(always)]
    pub(crate) fn new(text: &'a [u8], room: &'a mut Room) -> Self {
        room.cuts[0] = 0;
        Self { text, room, pieces: 0, tokens: 0, long: BTreeMap::new() }
    }

    /// Makes room for this many more pieces.
    #[inline(always)]
    pub(crate) fn reserve(&mut self, pieces: usize) {
        if self.pieces + pieces > CAPACITY {
            self.count();
        }
    }

    /// Ends a piece at `end` if `wanted`, without a branch. There must be room for it.
    #[inline(always)]
    pub(crate) fn cut(&mut self, end: usize, wanted: bool) {
        self.room.cuts[self.pieces + 1] = end;
        self.pieces += usize::from(wanted);
    }

    /// Counts the pieces in hand, and returns the tokens of all pieces so far.
    #[inline(never)]
    pub(crate) fn count(&mut self) -> usize {
        let unmet = self.recall();
        if unmet > 0 {
            let compound = self.look_up(unmet);
            self.merge(compound);
        }
        self.room.cuts[0] = self.room.cuts[std::mem::take(&mut self.pieces)];
        self.tokens
    }

    /// Counts the pieces that the memo has, and returns how many stay open.
    #[inline(always)]
    fn recall(&mut self) -> usize {
        let (Room { cuts, open, keys, memo, .. }, text) = (&mut *self.room, self.text);
        let (mut left, mut tokens) = (0, 0);
        for (piece, &[start, end]) in cuts[..=self.pieces].array_windows().enumerate() {
            let key = key(text, start, end);
            let count = memo.short(key);
            (open[left % CAPACITY], keys[left % CAPACITY]) = (piece as u16, key);
            left += usize::from(count == 0);
            tokens += count;
        }
        self.tokens += tokens;
        left
    }

    /// Counts the open pieces that are one short token, and returns how many stay open.
    #[inline(always)]
    fn look_up(&mut self, unmet: usize) -> usize {
        let (Room { open, keys, memo, .. }, mut left) = (&mut *self.room, 0);
        for (first, keys) in (0..).step_by(GROUP).zip(keys[..unmet].chunks(GROUP)) {
            let ranks = Vocabulary::of(O200K).ranks(keys);
            for (at, (&key, rank)) in (first..).zip(keys.iter().zip(ranks)) {
                memo.set_short(key, usize::from(rank != NO_RANK));
                open[left % CAPACITY] = open[at % CAPACITY];
                left += usize::from(rank == NO_RANK);
            }
        }
        self.tokens += unmet - left;
        left
    }

    /// Counts the pieces that are still open.
    fn merge(&mut self, compound: usize) {
        let (vocabulary, text, room) = (Vocabulary::of(O200K), self.text, &mut *self.room);
        let remember = |memo: &mut Memo, piece: &Range<usize>, count| {
            memo.set_short(key(text, piece.start, piece.end), count);
            count
        };
        for open in 0..compound {
            let piece = room.piece(open);
            let count = match text[piece.clone()] {
                [_, _] => remember(&mut room.memo, &piece, 2),
                [a, b, c] => {
                    let has_pair =
                        vocabulary.pair_rank(a, b) & vocabulary.pair_rank(b, c) != NO_RANK;
                    remember(&mut room.memo, &piece, 3 - usize::from(has_pair))
                }
                ref bytes if bytes.len() <= INLINE => {
                    room.short.push(Scan::new(vocabulary, text, piece));
                    continue;
                }
                ref bytes if vocabulary.long_rank(bytes) != NO_RANK => 1,
                ref bytes if bytes.len() > memo::LONGEST => {
                    *self.long.entry(bytes).or_insert_with(|| merge::count(vocabulary, text, piece))
                }
                _ => match room.memo.long(text, &piece) {
                    0 => {
                        room.medium.push(Scan::new(vocabulary, text, piece));
                        continue;
                    }
                    count => count,
                },
            };
            self.tokens += count;
        }
        merge::finish(vocabulary, text, &mut room.short);
        merge::finish(vocabulary, text, &mut room.medium);
        for scan in room.short.drain(..) {
            self.tokens += remember(&mut room.memo, &scan.piece, scan.parts());
        }
        for scan in room.medium.drain(..) {
            room.memo.set_long(text, &scan.piece, scan.parts());
            self.tokens += scan.parts();
        }
    }
}
