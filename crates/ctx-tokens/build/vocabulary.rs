//! One vocabulary as the perfect hash table that `layout` describes.

use std::cmp::Reverse;
use std::error::Error;
use std::fs;
use std::path::Path;

use tiktoken_rs::CoreBPE;

use crate::layout::{self, BUCKETS, INLINE, JOINT_WORDS, LENGTH_SHIFT, NO_RANK, SLOTS};

struct Entry {
    hash: u64,
    rank: u32,
}

pub fn write(stem: &Path, bpe: &CoreBPE) -> Result<(), Box<dyn Error>> {
    // Ordinary ranks are contiguous, and a gap separates them from the special tokens.
    let tokens: Vec<_> = (0..).map_while(|rank| bpe.decode_bytes(&[rank]).ok()).collect();

    let mut buckets: Vec<Vec<Entry>> = (0..BUCKETS).map(|_| Vec::new()).collect();
    let (mut listed, mut overflow) = (Vec::new(), Vec::new());
    let mut joints = vec![0; JOINT_WORDS];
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
        listed.push(key.to_le_bytes());
        buckets[layout::bucket(hash)].push(Entry { hash, rank });
        add_joints(token, &mut joints);
        if let [first, second] = token[..] {
            pairs[usize::from(u16::from_le_bytes([first, second]))] = rank.to_le_bytes();
        }
    }

    let mut slots = vec![None; SLOTS];
    let mut pilots = vec![[0; 2]; BUCKETS];
    let mut buckets: Vec<_> = buckets.iter().enumerate().collect();
    // Large buckets go first, while the table is empty enough for them.
    buckets.sort_by_key(|(_, entries)| Reverse(entries.len()));
    for (bucket, entries) in buckets {
        let pilot = (0..=u16::MAX).find(|&pilot| try_place(entries, pilot, &mut slots));
        pilots[bucket] = pilot.ok_or("the vocabulary does not fit its table")?.to_le_bytes();
    }

    let slots: Vec<_> = slots.iter().map(|slot| slot.unwrap_or(0).to_le_bytes()).collect();
    let joints: Vec<_> = joints.iter().map(|word| word.to_le_bytes()).collect();
    fs::write(stem.with_extension("slots"), slots.as_flattened())?;
    fs::write(stem.with_extension("tokens"), listed.as_flattened())?;
    fs::write(stem.with_extension("joints"), joints.as_flattened())?;
    fs::write(stem.with_extension("pilots"), pilots.as_flattened())?;
    fs::write(stem.with_extension("pairs"), pairs.as_flattened())?;
    Ok(fs::write(stem.with_extension("overflow"), overflow)?)
}

/// Stores all the entries, or none if this pilot sends one of them to a taken slot.
fn try_place(entries: &[Entry], pilot: u16, slots: &mut [Option<u32>]) -> bool {
    for (placed, entry) in entries.iter().enumerate() {
        let slot = &mut slots[layout::slot(entry.hash, pilot)];
        if slot.is_some() {
            for earlier in &entries[..placed] {
                slots[layout::slot(earlier.hash, pilot)] = None;
            }
            return false;
        }
        *slot = Some(layout::fingerprint(entry.hash) | entry.rank);
    }
    true
}

/// Records each two characters that meet in a token. Where the token holds only a part of either,
/// it records the two bytes that meet.
fn add_joints(token: &[u8], joints: &mut [u32]) {
    let is_whole = |part: &[u8]| layout::char_length(part[0]) == part.len();
    let mut previous: Option<&[u8]> = None;
    // The filter is asked only about a character outside ASCII and its neighbour.
    if token.is_ascii() {
        return;
    }
    for after in token.chunk_by(|_, &next| layout::char_length(next) == 0) {
        let Some(before) = previous.replace(after) else { continue };
        let (word, bits) = if is_whole(before) && is_whole(after) {
            layout::joint(layout::padded(before) as u32, layout::padded(after) as u32)
        } else {
            layout::joint(before[before.len() - 1].into(), after[0].into())
        };
        joints[word] |= bits;
    }
}
