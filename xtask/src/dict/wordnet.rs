//! Reads the `index.*` and `data.*` files of a WordNet database.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::read;

const PARTS_OF_SPEECH: [&str; 4] = ["noun", "verb", "adj", "adv"];

/// A meaning: its part of speech, and its offset in that part's data file.
pub type Sense = (&'static str, u32);

#[derive(Default)]
pub struct WordNet {
    /// Each lemma's senses. Within a part of speech the most frequent comes first.
    pub senses: BTreeMap<String, Vec<Sense>>,
    /// The words that have each sense, with their capitals.
    pub synonyms: BTreeMap<Sense, Vec<String>>,
}

impl WordNet {
    pub fn load(folder: &Path) -> Result<Self> {
        let mut wordnet = Self::default();
        for part in PARTS_OF_SPEECH {
            for_each_record(&folder.join(format!("index.{part}")), |fields| {
                let count: usize = fields.get(2)?.parse().ok()?;
                let senses = wordnet.senses.entry(lemma(fields[0])).or_default();
                for offset in &fields[fields.len().checked_sub(count)?..] {
                    senses.push((part, offset.parse().ok()?));
                }
                Some(())
            })?;
            for_each_record(&folder.join(format!("data.{part}")), |fields| {
                let count = usize::from_str_radix(fields.get(3)?, 16).ok()?;
                let words = fields[4..].iter().step_by(2).take(count).map(|word| lemma(word));
                wordnet.synonyms.insert((part, fields[0].parse().ok()?), words.collect());
                Some(())
            })?;
        }
        Ok(wordnet)
    }
}

/// Undoes WordNet's spelling: underscores for spaces, and a note such as "(a)" after an adjective.
fn lemma(written: &str) -> String {
    written.split('(').next().unwrap_or(written).replace('_', " ")
}

fn for_each_record(path: &Path, mut visit: impl FnMut(&[&str]) -> Option<()>) -> Result<()> {
    // The licence at the top of each file is indented.
    for (line, number) in read(path)?.lines().zip(1..) {
        if !line.is_empty() && !line.starts_with(' ') {
            visit(&line.split_whitespace().collect::<Vec<_>>())
                .with_context(|| format!("{}:{number}: not a WordNet record", path.display()))?;
        }
    }
    Ok(())
}
