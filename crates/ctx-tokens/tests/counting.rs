//! Counts equal tiktoken-rs's.

use ctx_tokens::Encoding;
use fastrand::Rng;
use tiktoken_rs::{CoreBPE, cl100k_base_singleton, o200k_base_singleton};

fn oracles() -> [(Encoding, &'static CoreBPE); 2] {
    [(Encoding::O200k, o200k_base_singleton()), (Encoding::Cl100k, cl100k_base_singleton())]
}

#[track_caller]
fn check(text: &str) {
    for (encoding, oracle) in oracles() {
        assert_eq!(encoding.count(text), oracle.count_ordinary(text), "{encoding:?}: {text:?}");
    }
}

/// Something of every class that the patterns tell apart.
#[rustfmt::skip]
const ATOMS: &[&str] = &[
    " ", " ", "  ", "\t", "\n", "\n", "\r\n", "\r", "\u{a0}", "\u{85}", "\u{2028}", "\u{3000}", "\u{b}",
    "a", "the", "ing", "international", "Z", "HTTP", "Word", "é", "É", "ǅ", "ʰ", "ſ", "\u{212a}",
    "中", "文字", "の", "한", "ไทย", "мир", "\u{301}", "\u{93e}", "क", "𝒜", "😀", "\u{200d}",
    "'", "'s", "'T", "'re", "'Ve", "'m", "'lL", "'d", "'l", "1", "2024", "²", "٣", "Ⅷ",
    "/", "//", ".", ",", "\":", "{", "_", "-", "====", "。", "\0", "\u{1c}", "<|endoftext|>",
];

fn mixed(rng: &mut Rng, atoms: usize) -> String {
    (0..rng.usize(..=atoms)).map(|_| ATOMS[rng.usize(..ATOMS.len())]).collect()
}

#[test]
fn mixtures_of_every_character_class() {
    let mut rng = Rng::with_seed(1);
    (0..40_000).for_each(|_| check(&mixed(&mut rng, 12)));
}

#[test]
fn long_mixtures_of_mostly_ascii() {
    let ascii: Vec<_> =
        ATOMS.iter().filter(|atom| atom.is_ascii() && !atom.starts_with('\'')).collect();
    let mut rng = Rng::with_seed(5);
    for _ in 0..20_000 {
        // Few kinds of atom in one text make for long runs of each.
        let mut few: Vec<_> =
            (0..rng.usize(2..9)).map(|_| *ascii[rng.usize(..ascii.len())]).collect();
        few = few.repeat(4);
        few.push(ATOMS[rng.usize(..ATOMS.len())]);
        check(&(0..rng.usize(..100)).map(|_| few[rng.usize(..few.len())]).collect::<String>());
    }
}

#[test]
fn random_words_of_wide_scripts() {
    let mut rng = Rng::with_seed(6);
    for script in
        ['一'..='龥', '가'..='힣', 'ぁ'..='ヶ', 'ก'..='๛', 'ऀ'..='ॿ', '‐'..='➿', 'Ḁ'..='ỹ']
    {
        for _ in 0..3000 {
            let mut text = mixed(&mut rng, 2);
            text.extend((0..rng.usize(1..40)).map(|_| rng.char(script.clone())));
            check(&text);
        }
    }
}

#[test]
fn every_code_point() {
    let all: Vec<char> = ('\0'..=char::MAX).collect();
    for chunk in all.chunks(64) {
        // Planes 4 to 13 are unassigned and 15 and 16 are private, so they need less context.
        if matches!(u32::from(chunk[0]) >> 16, 0..=3 | 14) {
            check(&chunk.iter().map(|c| format!("a{c}B {c}'s1{c}\n")).collect::<String>());
        } else {
            check(&chunk.iter().flat_map(|&c| [c, 'a']).collect::<String>());
        }
    }
}

#[test]
fn every_token_alone_and_joined_to_a_neighbour() {
    for (encoding, oracle) in oracles() {
        let tokens = (0..).map_while(|rank| oracle.decode_bytes(&[rank]).ok());
        let words: Vec<_> = tokens.filter_map(|bytes| String::from_utf8(bytes).ok()).collect();
        assert!(words.len() > 99_000);
        for pair in words.windows(2) {
            let text = format!("{}{}\t{}", pair[0], pair[1].trim_start(), pair[0]);
            assert_eq!(encoding.count(&text), oracle.count_ordinary(&text), "{text:?}");
        }
    }
}

#[test]
fn single_pieces_of_every_length() {
    let mut rng = Rng::with_seed(2);
    let alphabets =
        ["ab", "etaoinshr", " ", "=-", " \t", "的一是不了人我在有他", "あいうのはをん", "оеаинт"];
    for alphabet in alphabets.map(|letters| letters.chars().collect::<Vec<_>>()) {
        for len in (0..300).chain([1000, 4096, 4097, 9000]) {
            check(&(0..len).map(|_| alphabet[rng.usize(..alphabet.len())]).collect::<String>());
        }
    }
}

#[test]
fn huge_runs_are_counted() {
    for (encoding, oracle) in oracles() {
        // tiktoken-rs cannot match a run of spaces this long, but its tokens repeat.
        assert_eq!(
            encoding.count(&" ".repeat(1 << 20)),
            oracle.count_ordinary(&" ".repeat(1 << 10)) << 10
        );
    }
    let mut rng = Rng::with_seed(3);
    check(&(0..200_000).map(|_| rng.lowercase()).collect::<String>());
    check(&(0..200_000).map(|_| rng.alphanumeric()).collect::<String>());
}

#[test]
fn a_recount_equals_a_fresh_count() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..40_000 {
        let [start, removed, added, end] = [40, 3, 3, 40].map(|atoms| mixed(&mut rng, atoms));
        let (old, new) = (format!("{start}{removed}{end}"), format!("{start}{added}{end}"));
        for encoding in [Encoding::O200k, Encoding::Cl100k] {
            let recounted = encoding.recount(&old, encoding.count(&old), &new);
            assert_eq!(recounted, encoding.count(&new), "{encoding:?}: {old:?} to {new:?}");
        }
    }
}

#[test]
fn a_recount_trusts_the_old_count_for_shared_text() {
    let old = "one two three ".repeat(100);
    let new = format!("{old}four {old}");
    let (encoding, old) = (Encoding::O200k, old.repeat(2));
    assert_eq!(encoding.recount(&old, encoding.count(&old) + 7, &new), encoding.count(&new) + 7);
}
