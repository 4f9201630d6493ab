//! Rank lookups in the embedded tables.

use std::hint::select_unpredictable;

use crate::layout::{self, BUCKETS, INLINE, JOINT_WORDS, LENGTH_SHIFT, NO_RANK, SLOTS};

/// Keeps each entry inside one cache line.
#[repr(align(64))]
struct Aligned<T: ?Sized>(T);

pub(crate) struct Vocabulary {
    pilots: &'static Aligned<[u8; BUCKETS * 2]>,
    slots: &'static Aligned<[u8; SLOTS * 4]>,
    tokens: &'static Aligned<[u8]>,
    overflow: &'static Aligned<[u8]>,
    /// The rank of every two-byte string, since each merge starts by asking for these.
    pairs: &'static Aligned<[u8; 4 << 16]>,
    joints: &'static Aligned<[u8; JOINT_WORDS * 4]>,
}

macro_rules! embed {
    ($name:literal) => {
        embed!($name, pilots, slots, tokens, overflow, pairs, joints)
    };
    ($name:literal, $($table:ident),+) => {
        Vocabulary {
            $($table: &Aligned(*include_bytes!(
                concat!(env!("OUT_DIR"), "/", $name, ".", stringify!($table))
            ))),+
        }
    };
}

static O200K: Vocabulary = embed!("o200k");
static CL100K: Vocabulary = embed!("cl100k");

/// `MASKS[n]` keeps the low `n` bytes.
static MASKS: [u128; 17] = {
    let mut masks = [0; 17];
    let mut bytes = 1;
    while bytes <= 16 {
        masks[bytes] = u128::MAX >> (128 - 8 * bytes);
        bytes += 1;
    }
    masks
};

/// `text[start..start + len]`, at most 16 bytes, as a number, in one load.
#[inline(always)]
pub(crate) fn load(text: &[u8], start: usize, len: usize) -> u128 {
    match text[start..].first_chunk() {
        Some(chunk) => u128::from_le_bytes(*chunk) & MASKS[len],
        None => match text.last_chunk() {
            Some(last) => {
                u128::from_le_bytes(*last).unbounded_shr(8 * (start + 16 - text.len()) as u32)
                    & MASKS[len]
            }
            None => layout::padded(&text[start..start + len]),
        },
    }
}

/// The most strings that [`Vocabulary::ranks`] takes.
pub(crate) const GROUP: usize = 64;

/// `text[start..end]` as tokens are listed. A string longer than `INLINE` gets a key of no token.
#[inline(always)]
pub(crate) fn key(text: &[u8], start: usize, end: usize) -> u128 {
    let len = select_unpredictable(end - start > INLINE, 0, end - start);
    load(text, start, len) | (len as u128) << LENGTH_SHIFT
}

impl Vocabulary {
    #[inline(always)]
    pub(crate) fn of(is_o200k: bool) -> &'static Self {
        if is_o200k { &O200K } else { &CL100K }
    }

    /// The rank of `text[start..end]`, or `NO_RANK`.
    #[inline(always)]
    pub(crate) fn rank(&self, text: &[u8], start: usize, end: usize) -> u32 {
        if end - start > INLINE {
            return self.long_rank(&text[start..end]);
        }
        let key = key(text, start, end);
        let rank = self.candidate(self.place(layout::hash(key)));
        select_unpredictable(self.token(rank) == key, rank, NO_RANK)
    }

    /// The rank of each key, or `NO_RANK`.
    ///
    /// The tables do not fit the processor's nearer caches. With a short loop for each table, it
    /// waits for dozens of reads at once instead of one after another.
    #[inline(never)]
    pub(crate) fn ranks(&self, keys: &[u128]) -> [u32; GROUP] {
        let (mut places, mut ranks) = ([(0, 0); GROUP], [0; GROUP]);
        for (place, &key) in places.iter_mut().zip(keys) {
            *place = self.place(layout::hash(key));
        }
        for (rank, &place) in ranks.iter_mut().zip(&places[..keys.len()]) {
            *rank = self.candidate(place);
        }
        for (rank, &key) in ranks.iter_mut().zip(keys) {
            *rank |= NO_RANK * u32::from(self.token(*rank) != key);
        }
        ranks
    }

    /// The keys of the tokens below this rank, but for those longer than `INLINE`.
    pub(crate) fn short_tokens(&self, ranks: usize) -> impl DoubleEndedIterator<Item = u128> {
        (0..ranks as u32)
            .map(|rank| self.token(rank))
            .filter(|key| key >> LENGTH_SHIFT <= INLINE as u128)
    }

    #[inline(always)]
    pub(crate) fn pair_rank(&self, first: u8, second: u8) -> u32 {
        let index = usize::from(u16::from_le_bytes([first, second]));
        u32::from_le_bytes(self.pairs.0.as_chunks().0[index])
    }

    /// False only if no token holds these neighbours, which must not both be ASCII.
    #[inline(always)]
    pub(crate) fn may_join(&self, before: u32, after: u32) -> bool {
        let (word, bits) = layout::joint(before, after);
        u32::from_le_bytes(self.joints.0.as_chunks().0[word]) & bits == bits
    }

    /// The rank of a string longer than `INLINE`, or `NO_RANK`.
    #[inline(never)]
    pub(crate) fn long_rank(&self, bytes: &[u8]) -> u32 {
        let Ok(len) = u8::try_from(bytes.len()) else { return NO_RANK };
        let rank = self.candidate(self.place(layout::hash_long(bytes)));
        let token = self.token(rank);
        let found = (token >> LENGTH_SHIFT) as u8 == len
            && self.overflow.0[token as u32 as usize..].starts_with(bytes);
        if found { rank } else { NO_RANK }
    }

    /// A hash's slot and fingerprint.
    #[inline(always)]
    fn place(&self, hash: u64) -> (u32, u32) {
        let pilot = u16::from_le_bytes(self.pilots.0.as_chunks().0[layout::bucket(hash)]);
        (layout::slot(hash, pilot) as u32, layout::fingerprint(hash))
    }

    /// The only rank that the string can have. If the fingerprint already rules it out, this is 0,
    /// whose token is always at hand.
    #[inline(always)]
    fn candidate(&self, (slot, fingerprint): (u32, u32)) -> u32 {
        let rank =
            u32::from_le_bytes(self.slots.0.as_chunks().0[slot as usize % SLOTS]) ^ fingerprint;
        select_unpredictable(rank < NO_RANK, rank, 0)
    }

    #[inline(always)]
    fn token(&self, rank: u32) -> u128 {
        u128::from_le_bytes(self.tokens.0.as_chunks().0[rank as usize])
    }
}
