//! Finds and removes near-duplicate chunks of text by their shared word n-grams.
//!
//! The results are those of comparing every pair. The time is not: two chunks can pair only if
//! they share one of the smaller one's rarest n-grams, so only those are looked up.
//!
//! ```
//! use ctx_dedup::{Options, deduplicate_by};
//!
//! let retrieved = vec![
//!     ("faq.md", "Parcels leave the depot each morning."),
//!     ("terms.md", "Parcels leave the depot each morning. Tracking follows by e-mail."),
//!     ("returns.md", "Returns need the original box."),
//! ];
//! let kept = deduplicate_by(retrieved, |chunk| chunk.1, &Options::default())?;
//! assert_eq!(kept.iter().map(|chunk| chunk.0).collect::<Vec<_>>(), ["terms.md", "returns.md"]);
//! # Ok::<(), ctx_dedup::Error>(())
//! ```

mod grams;
mod group;
mod index;
mod options;
mod postings;
mod report;
mod safe;
mod sketch;
mod wording;
mod words;

use grams::{GramSets, Spelling};
use index::Join;
pub use options::{Error, Options, Removal, Strategy};
pub use report::{Group, MAX_PAIRS, Pair, Report};
pub use words::words;

/// The Jaccard similarity of two texts' n-grams, from 0 to 1.
pub fn similarity(left: &str, right: &str, options: &Options) -> Result<f64, Error> {
    Ok(GramSets::new(&[left, right], options, Spelling::AsWritten)?.overlap(0, 1).jaccard())
}

/// Reports every redundant pair, the groups, and what [`deduplicate`] would remove.
pub fn inspect_context<T: AsRef<str>>(chunks: &[T], options: &Options) -> Result<Report, Error> {
    let texts: Vec<_> = chunks.iter().map(AsRef::as_ref).collect();
    let join = Join::new(&texts, options, Spelling::AsWritten)?;
    let keepers = match options.removal {
        Removal::Safe => safe::keepers(&texts, options)?,
        Removal::Group => group::keepers(&texts, &join),
    };
    Report::new(&texts, &join, &keepers)
}

/// The positions of the chunks that stay, in ascending order.
pub fn kept_indices<T: AsRef<str>>(chunks: &[T], options: &Options) -> Result<Vec<usize>, Error> {
    let texts: Vec<_> = chunks.iter().map(AsRef::as_ref).collect();
    let keepers = keepers(&texts, options)?;
    Ok((0..texts.len()).filter(|&chunk| keepers[chunk] == chunk).collect())
}

/// The chunks that stay, in their order.
pub fn deduplicate<T: AsRef<str>>(chunks: Vec<T>, options: &Options) -> Result<Vec<T>, Error> {
    deduplicate_by(chunks, T::as_ref, options)
}

/// The caller's own items that stay, in their order, compared by the text that `key` gives.
pub fn deduplicate_by<T>(
    mut items: Vec<T>,
    key: impl Fn(&T) -> &str,
    options: &Options,
) -> Result<Vec<T>, Error> {
    let texts: Vec<_> = items.iter().map(key).collect();
    let mut stays = keepers(&texts, options)?.into_iter().enumerate();
    items.retain(|_| stays.next().is_some_and(|(chunk, keeper)| chunk == keeper));
    Ok(items)
}

/// For each chunk, the chunk that is kept in its place, which may be itself.
fn keepers(texts: &[&str], options: &Options) -> Result<Vec<usize>, Error> {
    match options.removal {
        Removal::Safe => safe::keepers(texts, options),
        Removal::Group => {
            Ok(group::keepers(texts, &Join::new(texts, options, Spelling::AsWritten)?))
        }
    }
}
