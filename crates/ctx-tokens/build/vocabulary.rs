//! One vocabulary as the perfect hash table that `layout` describes.

use std::cmp::Reverse;
use std::error::Error;
use std::fs;
use std::path::Path;

use tiktoken_rs::CoreBPE;

use crate::layout::{self, BUCKETS, INLINE, LENGTH_SHIFT, NO_RANK, RANK_SHIFT, SLOTS};

struct Entry {
    hash: u64,
    slot: u128,
}

pub fn write(stem: &Path, bpe: &CoreBPE) -> Result<(), Box<dyn Error>> {
    // Ordinary ranks are contiguous, and a gap separates them from the special tokens.
    let tokens: Vec<_> = (0..).map_while(|rank| bpe.decode_bytes(&[rank]).ok()).collect();

    let mut buckets: Vec<Vec<Entry>> = (0..BUCKETS).map(|_| Vec::new()).collect();
    let mut overflow = Vec::new();
    let mut pairs = vec![NO_RANK.to_le_bytes(); 1 << 16];
    for (rank, token) in (0u32..).zip(&tokens) {
        let length = u128::from(u8::try_from(token.len())?) << LENGTH_SHIFT;
        let (key, hash) = if token.len() <= INLINE {
            let key = layout::padded(token) | length;
            (key, layout::hash(key))
        } else {
            let key = overflow.len() as u128 | length;
            overflow.extend_from_slice(token);
            (key, layout::hash_long(token))
        };
        let slot = key | u128::from(rank) << RANK_SHIFT;
        buckets[layout::bucket(hash)].push(Entry { hash, slot });
        if let [first, second] = token[..] {
            pairs[usize::from(u16::from_le_bytes([first, second]))] = rank.to_le_bytes();
        }
    }

    let mut slots = vec![[0; 16]; SLOTS];
    let mut pilots = vec![[0; 2]; BUCKETS];
    let mut buckets: Vec<_> = buckets.iter().enumerate().collect();
    // Large buckets go first, while the table is empty enough for them.
    buckets.sort_by_key(|(_, entries)| Reverse(entries.len()));
    for (bucket, entries) in buckets {
        let pilot = (0..=u16::MAX).find(|&pilot| try_place(entries, pilot, &mut slots));
        pilots[bucket] = pilot.ok_or("the vocabulary does not fit its table")?.to_le_bytes();
    }

    fs::write(stem.with_extension("slots"), slots.as_flattened())?;
    fs::write(stem.with_extension("pilots"), pilots.as_flattened())?;
    fs::write(stem.with_extension("pairs"), pairs.as_flattened())?;
    Ok(fs::write(stem.with_extension("overflow"), overflow)?)
}

/// Stores all the entries, or none if this pilot sends one of them to a taken slot.
fn try_place(entries: &[Entry], pilot: u16, slots: &mut [[u8; 16]]) -> bool {
    for (placed, entry) in entries.iter().enumerate() {
        let slot = &mut slots[layout::slot(entry.hash, pilot)];
        if *slot != [0; 16] {
            for earlier in &entries[..placed] {
                slots[layout::slot(earlier.hash, pilot)] = [0; 16];
            }
            return false;
        }
        *slot = entry.slot.to_le_bytes();
    }
    true
}
