//! Counting speed beside tiktoken-rs, on generated text or on the files given. Each text is
//! counted once, so none of it has been seen before.
//!
//! `cargo run --release -p ctx-tokens --example throughput [FILE]...`

use std::error::Error;

use cpu_time::ThreadTime;
use ctx_tokens::Encoding;
use fastrand::Rng;
use tiktoken_rs::CoreBPE;

const SIZE: usize = 2_000_000;

fn generate(size: usize, mut piece: impl FnMut(&mut Rng) -> String) -> String {
    let (mut rng, mut text) = (Rng::with_seed(1), String::new());
    while text.len() < size {
        text += &piece(&mut rng);
    }
    text
}

/// Picks with Zipf's frequencies.
fn pick<'a>(rng: &mut Rng, words: &'a [String]) -> &'a str {
    &words[(words.len() as f64).powf(rng.f64()) as usize - 1]
}

fn samples(oracle: &CoreBPE) -> Vec<(String, String)> {
    let tokens = (0..).map_while(|rank| oracle.decode_bytes(&[rank]).ok());
    let tokens: Vec<_> = tokens.filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
    let those = |wanted: fn(char) -> bool| -> Vec<_> {
        let words = tokens.iter().filter(|token| token.len() > 2 && token.chars().all(wanted));
        words.map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect()
    };
    let latin = those(|c| c == ' ' || c.is_ascii_lowercase());
    let han = those(|c| ('一'..='龥').contains(&c));
    let sentence = |rng: &mut Rng, words, gap: &str, stop: &str| {
        (0..rng.usize(4..16)).map(|_| pick(rng, words)).collect::<Vec<_>>().join(gap) + stop
    };
    let record = |rng: &mut Rng| {
        let [key, first, second] = [(); 3].map(|()| pick(rng, &latin));
        format!("  {{\"id\": {}, \"{key}\": \"{first}_{second}\"}},\n", rng.u32(..))
    };
    let samples = [
        ("prose", generate(SIZE, |rng| sentence(rng, &latin, " ", ". "))),
        ("JSON", generate(SIZE, record)),
        ("Chinese", generate(SIZE, |rng| sentence(rng, &han, "", "。"))),
        ("base64", generate(SIZE / 2, |rng| rng.alphanumeric().into())),
    ];
    samples.map(|(name, text)| (name.to_owned(), text)).into()
}

fn timed(count: impl FnOnce() -> usize) -> (usize, f64) {
    let start = ThreadTime::now();
    (count(), start.elapsed().as_secs_f64())
}

fn main() -> Result<(), Box<dyn Error>> {
    let oracles = [
        (Encoding::O200k, tiktoken_rs::o200k_base()?),
        (Encoding::Cl100k, tiktoken_rs::cl100k_base()?),
    ];
    let read = |path: String| std::fs::read_to_string(&path).map(|text| (path, text));
    let mut texts = std::env::args().skip(1).map(read).collect::<Result<Vec<_>, _>>()?;
    if texts.is_empty() {
        texts = samples(&oracles[0].1);
    }
    for (encoding, oracle) in &oracles {
        println!("{}", encoding.name());
        for (name, text) in &texts {
            let (tokens, ours) = timed(|| encoding.count(text));
            let (expected, theirs) = timed(|| oracle.count_ordinary(text));
            assert_eq!(tokens, expected, "{name}");
            let [rate, their_rate] =
                [ours, theirs].map(|seconds| text.len() as f64 / 1e6 / seconds);
            let ratio = theirs / ours;
            println!(
                "  {name:20} {rate:5.0} MB/s, tiktoken-rs {their_rate:4.1} MB/s: {ratio:4.1}x"
            );
        }
    }
    for (name, text) in [
        ("a million spaces", " ".repeat(1_000_000)),
        ("one word of 10 MB", generate(10_000_000, |rng| rng.lowercase().into())),
    ] {
        let (tokens, seconds) = timed(|| Encoding::O200k.count(&text));
        println!("{name}: {tokens} tokens in {:.0} ms", seconds * 1e3);
    }
    Ok(())
}
