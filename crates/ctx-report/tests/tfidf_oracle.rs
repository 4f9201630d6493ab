//! The sparse TF-IDF on the request path agrees with linfa's.

use ctx_text::terms::tfidf;
use linfa_preprocessing::tf_idf_vectorization::TfIdfVectorizer;
use ndarray::{Array1, Array2};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn linfa_cosines(documents: &[Vec<u32>]) -> Array2<f64> {
    let spell = |terms: &Vec<u32>| terms.iter().map(|term| format!("w{term} ")).collect::<String>();
    let texts: Array1<String> = documents.iter().map(spell).collect();
    let fitted = TfIdfVectorizer::default().fit(&texts).unwrap();
    let mut weights = Array2::<f64>::zeros((documents.len(), fitted.nentries()));
    for (weight, cell) in &fitted.transform(&texts).unwrap() {
        weights[cell] = *weight;
    }
    for mut row in weights.rows_mut() {
        let length = row.dot(&row).sqrt();
        row /= length.max(f64::MIN_POSITIVE);
    }
    weights.dot(&weights.t())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn every_cosine_equals_linfas(documents in prop::collection::vec(prop::collection::vec(0..25u32, 0..40), 1..8)) {
        let vectors = tfidf(&documents);
        for ((a, b), expected) in linfa_cosines(&documents).indexed_iter() {
            prop_assert!((f64::from(vectors[a].cosine(&vectors[b])) - expected).abs() < 1e-5);
        }
    }
}
