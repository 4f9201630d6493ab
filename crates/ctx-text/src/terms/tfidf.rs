use std::cmp::Ordering;

use rustc_hash::FxHashMap;

/// A sparse vector of unit length, sorted by term.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Vector(Vec<(u32, f32)>);

impl Vector {
    /// The counts of these terms, each multiplied by its `weight`.
    pub fn new(terms: &[u32], weight: impl Fn(u32) -> f32) -> Self {
        let mut sorted = terms.to_vec();
        sorted.sort_unstable();
        let runs = sorted.chunk_by(|a, b| a == b);
        let mut entries: Vec<_> =
            runs.map(|run| (run[0], run.len() as f32 * weight(run[0]))).collect();
        let length = entries.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        for (_, value) in &mut entries {
            *value /= length.max(f32::MIN_POSITIVE);
        }
        Self(entries)
    }

    /// Its terms and their weights.
    pub fn entries(&self) -> &[(u32, f32)] {
        &self.0
    }

    /// From 0, for no shared term, to 1.
    pub fn cosine(&self, other: &Self) -> f32 {
        let (mut left, mut right, mut sum) = (self.entries(), other.entries(), 0.0);
        while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right) {
            match a.0.cmp(&b.0) {
                Ordering::Less => left = left_rest,
                Ordering::Greater => right = right_rest,
                Ordering::Equal => (left, right, sum) = (left_rest, right_rest, sum + a.1 * b.1),
            }
        }
        sum
    }
}

/// A vector for each document of [term ids](super::term_ids). A term in `d` of `n` documents
/// weighs `ln((1 + n) / (1 + d)) + 1`.
pub fn tfidf(documents: &[impl AsRef<[u32]>]) -> Vec<Vector> {
    // For each term: the documents that have it, and the last of them.
    let mut spread: FxHashMap<u32, (usize, Option<usize>)> = FxHashMap::default();
    for (index, document) in documents.iter().enumerate() {
        for &term in document.as_ref() {
            let (count, last) = spread.entry(term).or_default();
            *count += usize::from(last.replace(index) != Some(index));
        }
    }
    let idf = |term| ((1 + documents.len()) as f32 / (1 + spread[&term].0) as f32).ln() + 1.0;
    documents.iter().map(|document| Vector::new(document.as_ref(), idf)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cosine_follows_the_smoothed_formula() {
        let vectors = tfidf(&[vec![1, 2], vec![1, 3], vec![]]);
        let (shared, rare) = ((4f32 / 3.0).ln() + 1.0, 2f32.ln() + 1.0);
        let expected = shared.powi(2) / (shared.powi(2) + rare.powi(2));
        assert!((vectors[0].cosine(&vectors[1]) - expected).abs() < 1e-6);
        assert_eq!(vectors[0].cosine(&vectors[2]), 0.0);
    }
}
