//! Soft loss: how far the wording has moved, whatever became of the facts.

use ctx_text::terms::words;
use linfa_preprocessing::Tokenizer;
use linfa_preprocessing::tf_idf_vectorization::TfIdfVectorizer;
use ndarray::{Array2, Axis, array};

/// 100 × (1 − the TF-IDF cosine of the two texts).
pub fn soft_loss(before: &str, after: &str) -> f64 {
    if before == after {
        return 0.0;
    }
    let weights = weights(before, after);
    let (a, b) = (weights.row(0), weights.row(1));
    match (a.dot(&a), b.dot(&b)) {
        (0.0, 0.0) => 0.0,
        (0.0, _) | (_, 0.0) => 100.0,
        (aa, bb) => (100.0 * (1.0 - a.dot(&b) / (aa * bb).sqrt())).max(0.0),
    }
}

/// A row for each text, and a column for each word in alphabetical order.
fn weights(before: &str, after: &str) -> Array2<f64> {
    let texts = array![before, after];
    // Each fit compiles the word pattern even when a function replaces it, so it gets a trivial one.
    let vectorizer = TfIdfVectorizer::default()
        .tokenizer(Tokenizer::Regex("x".into()))
        .tokenizer(Tokenizer::Function(|text| words(text).map(|word| &text[word.range]).collect()))
        .normalize(false);
    let fitted = vectorizer.fit(&texts).expect("the parameters are valid");
    let mut dense = Array2::zeros((2, fitted.nentries()));
    for (weight, cell) in &fitted.transform(&texts).expect("the tokenizer is set") {
        dense[cell] = *weight;
    }
    // linfa orders its columns anew on each run, which would change how the sums round.
    let mut columns: Vec<usize> = (0..fitted.nentries()).collect();
    columns.sort_unstable_by_key(|column| &fitted.vocabulary()[*column]);
    dense.select(Axis(1), &columns)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_formula() {
        // "red" is in both texts and weighs 1; "fox" is in one and weighs ln(3/2) + 1.
        let fox = 1.5f64.ln() + 1.0;
        let expected = 100.0 * (1.0 - 1.0 / (1.0 + fox * fox).sqrt());
        assert!((soft_loss("Red fox", "red") - expected).abs() < 1e-9);
    }

    #[test]
    fn layout_is_free_and_texts_with_no_words_are_handled() {
        assert_eq!(soft_loss("a  b\n", "a b"), 0.0);
        assert_eq!(soft_loss("...", "!"), 0.0);
        assert_eq!(soft_loss("今天下雨", "…"), 100.0);
        assert!(soft_loss("今天下雨了", "今天下雨") < 25.0);
    }
}
