//! The index gives what comparing every pair gives.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ctx_dedup::{Options, Pair, Removal, Strategy, inspect_context, kept_indices};
use fastrand::Rng;

fn grams(text: &str, n: usize) -> BTreeSet<Vec<String>> {
    let words: Vec<_> = text.split_whitespace().map(str::to_lowercase).collect();
    match words.len() {
        0 => BTreeSet::new(),
        len => words.windows(n.min(len)).map(<[_]>::to_vec).collect(),
    }
}

fn all_pairs(chunks: &[String], options: &Options) -> Vec<Pair> {
    let sets: Vec<_> = chunks.iter().map(|chunk| grams(chunk, options.n)).collect();
    let mut pairs = Vec::new();
    for (i, left) in sets.iter().enumerate() {
        for (j, right) in sets.iter().enumerate().skip(i + 1) {
            let union = left.union(right).count();
            let shared = left.intersection(right).count() as f64;
            let share = |of: usize| if union == 0 { 1.0 } else { shared / of.max(1) as f64 };
            let (similarity, containment) = (share(union), [share(left.len()), share(right.len())]);
            if similarity >= options.similarity_threshold
                || containment[0].max(containment[1]) >= options.containment_threshold
            {
                pairs.push(Pair { indices: [i, j], similarity, containment });
            }
        }
    }
    pairs
}

fn kept(chunks: &[String], pairs: &[Pair], options: &Options) -> Vec<usize> {
    let longest = options.strategy == Strategy::Longest;
    let mut order: Vec<_> = (0..chunks.len()).collect();
    order.sort_by_key(|&i| Reverse(if longest { chunks[i].chars().count() } else { 0 }));
    let mut labels: Vec<_> = (0..chunks.len()).collect();
    for pair in pairs {
        let [from, to] = pair.indices.map(|i| labels[i]);
        labels.iter_mut().filter(|label| **label == from).for_each(|label| *label = to);
    }
    let mut kept: Vec<usize> = Vec::new();
    for i in order {
        let replaces = |&k: &usize| match options.removal {
            Removal::Group => labels[k] == labels[i],
            // What two chunks do alone is tested in `removal.rs`.
            Removal::Safe => kept_indices(&[&chunks[k], &chunks[i]], options).unwrap() == [0],
        };
        if !kept.iter().any(replaces) {
            kept.push(i);
        }
    }
    kept.sort_unstable();
    kept
}

/// Slices of a few texts, some with a word changed.
fn chunks(rng: &mut Rng) -> Vec<String> {
    const WORDS: [&str; 16] = [
        "ash",
        "Ash",
        "birch",
        "cedar",
        "elm,",
        "fir",
        "oak",
        "pine",
        "Élan",
        "élan",
        "yew.",
        "willowherb",
        "larch",
        "7",
        "kg",
        "not",
    ];
    let spread = rng.usize(3..=WORDS.len());
    let source: Vec<_> = (0..60).map(|_| WORDS[rng.usize(..spread)]).collect();
    let chunk = |rng: &mut Rng| {
        let start = rng.usize(..40);
        let mut words = source[start..start + rng.usize(..20)].to_vec();
        for word in words.iter_mut() {
            if rng.u8(..12) == 0 {
                *word = WORDS[rng.usize(..WORDS.len())];
            }
        }
        words.join([" ", " \n", "\u{a0}"][rng.usize(..3)])
    };
    (0..rng.usize(..30)).map(|_| chunk(rng)).collect()
}

#[test]
fn pairs_and_removals_match() {
    const THRESHOLDS: [f64; 9] = [0.0, 0.1, 0.3, 0.5, 0.65, 2.0 / 3.0, 0.8, 0.9, 1.0];
    let mut rng = Rng::with_seed(5);
    let (mut removed, mut stayed) = (0, 0);
    for _ in 0..600 {
        let chunks = chunks(&mut rng);
        let options = Options {
            strategy: [Strategy::Longest, Strategy::First][rng.usize(..2)],
            removal: [Removal::Safe, Removal::Group][rng.usize(..2)],
            similarity_threshold: THRESHOLDS[rng.usize(..9)],
            containment_threshold: THRESHOLDS[rng.usize(..9)],
            n: rng.usize(1..5),
        };
        let pairs = all_pairs(&chunks, &options);
        let expected = kept(&chunks, &pairs, &options);
        assert_eq!(kept_indices(&chunks, &options).unwrap(), expected, "{options:?} {chunks:?}");

        let report = inspect_context(&chunks, &options).unwrap();
        assert_eq!(report.pairs, pairs, "{options:?} {chunks:?}");
        let gone: Vec<_> = (0..chunks.len()).filter(|i| !expected.contains(i)).collect();
        assert_eq!(report.removable_indices, gone);
        assert!(report.groups.iter().all(|group| expected.contains(&group.representative)));
        removed += gone.len();
        stayed += expected.len();
    }
    assert!(removed > 1500 && stayed > 1500, "{removed} removed, {stayed} stayed");
}
