//! The class of every code point, from the same Unicode tables that tiktoken-rs matches with.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use regex_syntax::hir::{Class, HirKind};

use crate::layout::{PAGE, class};

const PATTERNS: [(u8, &str); 7] = [
    (class::UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"),
    (class::LOWER, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"),
    (class::LETTER, r"\p{L}"),
    (class::NUMBER, r"\p{N}"),
    (class::SPACE, r"\s"),
    (class::NEWLINE, r"[\r\n]"),
    (class::SYMBOL, r"[^\s\p{L}\p{N}]"),
];

pub fn write(out: &Path) -> Result<(), Box<dyn Error>> {
    let mut classes = vec![0; char::MAX as usize + 1];
    for (flag, pattern) in PATTERNS {
        let HirKind::Class(Class::Unicode(set)) = regex_syntax::parse(pattern)?.into_kind() else {
            return Err(format!("{pattern} is not a character class").into());
        };
        for range in set.ranges() {
            for flags in &mut classes[range.start() as usize..=range.end() as usize] {
                *flags |= flag;
            }
        }
    }

    let (mut index, mut pages, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
    for page in classes.chunks(PAGE) {
        let number = *numbers.entry(page).or_insert_with(|| {
            pages.push(page);
            pages.len() - 1
        });
        index.push(u8::try_from(number)?);
    }
    fs::write(out.join("classes.index"), index)?;
    Ok(fs::write(out.join("classes.pages"), pages.concat())?)
}
