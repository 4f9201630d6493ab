//! Each chunk as a set of n-grams.
//!
//! Most n-grams occur once in the whole input. They count towards a set's size and are otherwise
//! forgotten. The rest are numbered from the rarest to the most common.

use hashbrown::HashTable;
use rayon::prelude::*;

use crate::words::{FULL_STOPS, Lexicon, words};
use crate::{Error, Options, Removal};

/// When two words are the same. Case never matters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// With their punctuation, as in context-dedup.
    AsWritten,
    /// Without a full stop, and whatever the style of their quotation marks and dashes.
    Plain,
}

pub(crate) struct GramSet {
    /// Its distinct n-grams.
    pub(crate) size: usize,
    /// Those that another chunk has too, in ascending order.
    pub(crate) shared: Vec<u32>,
}

pub(crate) struct GramSets {
    pub(crate) sets: Vec<GramSet>,
    /// One more than the highest n-gram number.
    pub(crate) numbers: usize,
}

/// How two sets overlap.
#[derive(Clone, Copy)]
pub(crate) struct Overlap {
    pub(crate) shared: usize,
    pub(crate) sizes: [usize; 2],
}

impl Overlap {
    pub(crate) fn jaccard(self) -> f64 {
        self.shared as f64 / (self.sizes[0] + self.sizes[1] - self.shared) as f64
    }

    pub(crate) fn containment(self) -> [f64; 2] {
        self.sizes.map(|size| self.shared as f64 / size as f64)
    }

    pub(crate) fn is_redundant(self, options: &Options) -> bool {
        self.jaccard() >= options.similarity_threshold
            || self.containment().iter().any(|&share| share >= options.containment_threshold)
    }
}

impl GramSets {
    pub(crate) fn new(
        texts: &[&str],
        options: &Options,
        spelling: Spelling,
    ) -> Result<Self, Error> {
        options.validate()?;
        let bytes: usize = texts.iter().map(|text| text.len() + 1).sum();
        u32::try_from(bytes).map_err(|_| Error::TooLarge)?;

        let is_plain = spelling == Spelling::Plain;
        let mut lexicon = Lexicon::new(is_plain);
        let by_character = options.removal == Removal::Safe;
        let mut numbers = Vec::new();
        let number_words = |text: &&str| -> Box<[u32]> {
            numbers.clear();
            for mut word in words(text, by_character) {
                if is_plain && !text.as_bytes()[word.end - 1].is_ascii_alphanumeric() {
                    word.end = word.start + text[word.clone()].trim_end_matches(FULL_STOPS).len();
                }
                if !word.is_empty() {
                    numbers.push(lexicon.number(text, word));
                }
            }
            numbers.as_slice().into()
        };
        let chunks: Vec<_> = texts.iter().map(number_words).collect();
        drop(lexicon);
        let (mut sets, holders) = number_repeats(&chunks, options.n);
        drop(chunks);

        let mut by_rarity: Vec<_> = (0u32..).zip(&holders).map(|(gram, &n)| (n, gram)).collect();
        by_rarity.retain(|&(holders, _)| holders > 1);
        by_rarity.par_sort_unstable();
        let mut renumbered = vec![u32::MAX; holders.len()];
        for (number, &(_, gram)) in (0..).zip(&by_rarity) {
            renumbered[gram as usize] = number;
        }
        sets.par_iter_mut().with_min_len(256).for_each(|set| {
            set.shared.retain_mut(|gram| {
                *gram = renumbered[*gram as usize];
                *gram != u32::MAX
            });
            set.shared.sort_unstable();
        });
        Ok(Self { sets, numbers: by_rarity.len() })
    }

    pub(crate) fn overlap(&self, left: usize, right: usize) -> Overlap {
        let (left, right) = (&self.sets[left], &self.sets[right]);
        let (mut i, mut j, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (left.shared.get(i), right.shared.get(j)) {
            shared += usize::from(a == b);
            i += usize::from(a <= b);
            j += usize::from(b <= a);
        }
        Overlap { shared, sizes: [left.size, right.size] }
    }
}

/// A chunk's n-grams, with their positions. A short chunk, even an empty one, is one n-gram.
fn grams(chunk: &[u32], n: usize) -> impl ExactSizeIterator<Item = (usize, &[u32])> {
    let n = n.min(chunk.len());
    (0..chunk.len() - n + 1).map(move |start| (start, &chunk[start..start + n]))
}

fn hash(gram: &[u32]) -> u64 {
    let mix = |hash: u64, &word: &u32| {
        (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let hash = gram.iter().fold(1, mix);
    hash ^ hash >> 32
}

/// Sets whose `shared` lists every n-gram that may occur twice, and how many chunks hold each.
fn number_repeats(chunks: &[Box<[u32]>], n: usize) -> (Vec<GramSet>, Vec<u32>) {
    /// An n-gram, by its first place.
    struct Seen {
        chunk: u32,
        start: u32,
        last_holder: u32,
    }

    let mut sieve = Sieve::new(chunks.iter().map(|chunk| grams(chunk, n).len()).sum());
    // Hashing first leaves a short loop, whose reads from memory overlap.
    let mut hashes = Vec::new();
    for chunk in chunks {
        hashes.clear();
        hashes.extend(grams(chunk, n).map(|(_, gram)| hash(gram)));
        hashes.iter().for_each(|&hash| sieve.add(hash));
    }

    let spelling = |seen: &Seen| {
        let chunk = &chunks[seen.chunk as usize];
        &chunk[seen.start as usize..][..n.min(chunk.len())]
    };
    let (mut seen, mut holders) = (Vec::<Seen>::new(), Vec::new());
    let mut table = HashTable::<u32>::with_capacity(sieve.repeats());
    let mut sets = Vec::with_capacity(chunks.len());
    let mut passed = Vec::new();
    for (chunk, words) in (0..).zip(chunks) {
        hashes.clear();
        hashes.extend(grams(words, n).map(|(_, gram)| hash(gram)));
        passed.clear();
        passed.extend(hashes.iter().map(|&hash| sieve.may_repeat(hash)));
        let repeats = passed.iter().filter(|&&passed| passed).count();
        let mut shared = Vec::with_capacity(repeats);
        let mut number = 0;
        for (start, gram) in grams(words, n).filter(|&(start, _)| passed[start]) {
            let is_gram = |known: &Seen| spelling(known).iter().eq(gram);
            // Copied text meets its n-grams in the order in which they were numbered.
            number = if seen.get(number as usize + 1).is_some_and(is_gram) {
                number + 1
            } else {
                let entry = table.entry(
                    hashes[start],
                    |&known| is_gram(&seen[known as usize]),
                    |&known| hash(spelling(&seen[known as usize])),
                );
                *entry.or_insert(seen.len() as u32).get()
            };
            match seen.get_mut(number as usize) {
                Some(known) if known.last_holder == chunk => continue,
                Some(known) => {
                    known.last_holder = chunk;
                    holders[number as usize] += 1;
                }
                None => {
                    seen.push(Seen { chunk, start: start as u32, last_holder: chunk });
                    holders.push(1);
                }
            }
            shared.push(number);
        }
        sets.push(GramSet { size: grams(words, n).len() - repeats + shared.len(), shared });
    }
    (sets, holders)
}

/// Tells, with no false negative, whether a hash was added twice.
struct Sieve {
    /// The bits set once, and those set again.
    cells: Vec<[u32; 2]>,
}

impl Sieve {
    fn new(hashes: usize) -> Self {
        Self { cells: vec![[0; 2]; hashes / 2 + 1] }
    }

    /// A cell, and up to three bits in it.
    fn place(&self, hash: u64) -> (usize, u32) {
        let cell = ((hash >> 32) * self.cells.len() as u64) >> 32;
        let bit = |shift: u32| 1 << ((hash >> shift) % 32);
        (cell as usize, bit(0) | bit(5) | bit(10))
    }

    fn add(&mut self, hash: u64) {
        let (cell, bits) = self.place(hash);
        let [once, again] = &mut self.cells[cell];
        *again |= bits * u32::from(*once & bits == bits);
        *once |= bits;
    }

    fn may_repeat(&self, hash: u64) -> bool {
        let (cell, bits) = self.place(hash);
        self.cells[cell][1] & bits == bits
    }

    /// About how many distinct hashes pass, rather more than less.
    fn repeats(&self) -> usize {
        self.cells.iter().map(|cell| cell[1].count_ones() as usize).sum::<usize>() * 2 / 5
    }
}
