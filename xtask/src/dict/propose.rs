//! Ranks WordNet synonyms by what they would save on a corpus. Many change the meaning of some
//! sentence, so the result is a list to read, and nothing here writes a dictionary.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ctx_phrases::Entry;
use ctx_text::layout::{BlockKind, split_blocks};
use ctx_text::terms::words;

use super::wordnet::WordNet;
use super::{ENCODINGS, measure, read, text_files};

/// The most words in a phrase that is looked up.
const LONGEST_PHRASE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// A WordNet database: the folder with index.noun, data.noun and the rest
    #[arg(long, value_name = "FOLDER")]
    wordnet: PathBuf,
    /// English text: a file, or a folder of .txt files
    #[arg(long, value_name = "PATH")]
    corpus: PathBuf,
    /// How many candidates to print
    #[arg(long, default_value_t = 200)]
    top: usize,
}

struct Candidate {
    entry: Entry,
    uses: usize,
    saving: usize,
    senses: usize,
}

impl Candidate {
    /// Each further sense of the long form is another way for the swap to be wrong.
    fn score(&self) -> f64 {
        (self.uses * self.saving) as f64 / self.senses.pow(2) as f64
    }
}

pub fn run(args: &Args) -> Result<()> {
    let wordnet = WordNet::load(&args.wordnet)?;
    let uses = count_lemmas(&args.corpus, &wordnet)?;
    ensure!(!uses.is_empty(), "{} holds no word that WordNet knows", args.corpus.display());
    let mut candidates: Vec<_> =
        uses.keys().filter_map(|long| best(long, &wordnet, &uses)).collect();
    candidates.sort_by(|a, b| b.score().total_cmp(&a.score()));
    let mut list = String::new();
    for Candidate { entry, uses, saving, senses } in candidates.iter().take(args.top) {
        writeln!(list, "# uses {uses}, tokens saved by each {saving}, senses {senses}\n{entry}")?;
    }
    Ok(io::stdout().write_all(list.as_bytes())?)
}

/// How often each lemma stands in the corpus's prose. Numbers do not count, nor capitalised words,
/// which may be names.
fn count_lemmas<'a>(corpus: &Path, wordnet: &'a WordNet) -> Result<BTreeMap<&'a str, usize>> {
    let files = if corpus.is_dir() { text_files(corpus)? } else { vec![corpus.to_owned()] };
    let mut uses = BTreeMap::new();
    for file in files {
        let text = read(&file)?;
        for block in split_blocks(&text).into_iter().filter(|block| block.kind != BlockKind::Code) {
            let prose = &text[block.range];
            let ranges: Vec<_> = words(prose).map(|word| word.range).collect();
            for (index, first) in ranges.iter().enumerate() {
                for last in ranges[index..].iter().take(LONGEST_PHRASE) {
                    let known = wordnet.senses.get_key_value(&prose[first.start..last.end]);
                    if let Some((lemma, _)) =
                        known.filter(|(lemma, _)| !lemma.contains(char::is_numeric))
                    {
                        *uses.entry(lemma.as_str()).or_default() += 1;
                    }
                }
            }
        }
    }
    Ok(uses)
}

/// The best synonym for which the long form's first sense is a first sense too, and that saves in
/// both encodings.
fn best(long: &str, wordnet: &WordNet, uses: &BTreeMap<&str, usize>) -> Option<Candidate> {
    let senses = &wordnet.senses[long];
    let sense = senses.first()?;
    let means_it_first = |short: &&String| {
        let theirs = wordnet.senses.get(*short).into_iter().flatten();
        theirs.into_iter().find(|(part, _)| *part == sense.0) == Some(sense)
    };
    let measured = |short: &String| {
        let entry = Entry::new(long, short);
        let saving =
            ENCODINGS.map(|encoding| measure::saving(&entry, encoding)).into_iter().min()?;
        let saving = usize::try_from(saving).ok().filter(|&saving| saving > 0)?;
        Some(Candidate { entry, uses: uses[long], saving, senses: senses.len() })
    };
    let synonyms = wordnet.synonyms.get(sense)?.iter().filter(means_it_first).filter_map(measured);
    synonyms.max_by_key(|candidate| (candidate.saving, uses.get(candidate.entry.short.as_str())))
}
