//! A text and rounds of splices. It always knows its original, and a gap never goes unmarked.

#![no_main]

use ctx_fuzz::assert_lineage;
use ctxpress::stage::{Amount, Splice, Text, With};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

const PIECES: [&str; 12] =
    ["a", "bc", "é", "雨", " ", "\n", "\r\n", ",", "\t", "7", "[1 line omitted]", "\n\n"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let _ = edit(&mut Unstructured::new(data));
});

fn edit(input: &mut Unstructured<'_>) -> Result<()> {
    let recall = input.arbitrary()?;
    let mut text = Text::new(words(input, 40)?, 0);
    while !input.is_empty() {
        let mut at = 0;
        let splices = (0..input.int_in_range(1..=5)?).map(|_| splice(input, &text, &mut at));
        let splices = splices.collect::<Result<Vec<_>>>()?;
        let only_rewords = splices.iter().all(|splice| !matches!(splice.with, With::Gap { .. }));
        let new = text.spliced(splices, recall, str::len).expect("the ranges are valid");
        assert_lineage(&new);
        assert!(text.is_whole() || !new.is_whole());
        assert!(new.gaps().next().is_none() || !new.is_whole());
        if only_rewords {
            assert!(omitted(&new) >= omitted(&text), "{text:?} lost a marker in {new:?}");
        }
        text = new;
    }
    Ok(())
}

fn omitted(text: &Text) -> usize {
    text.gaps().map(|(_, omitted)| omitted.count).sum()
}

fn words(input: &mut Unstructured<'_>, most: usize) -> Result<String> {
    (0..input.int_in_range(0..=most)?).map(|_| input.choose(&PIECES).copied()).collect()
}

/// A splice that starts at or after `at`, which moves to its end.
fn splice(input: &mut Unstructured<'_>, text: &Text, at: &mut usize) -> Result<Splice> {
    let start = text.floor_char_boundary(*at + input.int_in_range(0..=30)?);
    *at = text.floor_char_boundary(start + input.int_in_range(0..=60)?);
    let range = start..*at;
    let amounts =
        [Amount::Lines, Amount::Words, Amount::Characters(2), Amount::Items(1), Amount::Fields(1)];
    let has_gap = text.gaps().any(|(gap, _)| gap.start < range.end && range.start < gap.end);
    Ok(match input.int_in_range(0..=4)? {
        0 => Splice::gap(range, *input.choose(&amounts)?),
        1 => Splice::gap_of(range, *input.choose(&amounts)?, words(input, 2)?),
        2 => {
            let reworded = text[range.clone()].replace(input.choose(&PIECES)?, &words(input, 2)?);
            Splice::text(range, reworded)
        }
        3 if !has_gap => Splice { range, with: With::Echo { name: "the edit".into() } },
        _ => Splice::text(range, words(input, 4)?),
    })
}
