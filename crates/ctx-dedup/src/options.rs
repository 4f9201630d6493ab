use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Which of two redundant chunks stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    /// The one with the most characters, or the first on a tie.
    #[default]
    Longest,
    /// The earliest.
    First,
}

/// When a chunk goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Removal {
    /// When a chunk that stays has all its sentences, word for word and in one run. The thresholds
    /// play no part. Under [`Strategy::First`], also when it only adds a little to an earlier one.
    #[default]
    Safe,
    /// When any chain of pairs links it to a preferred chunk, as in context-dedup.
    Group,
}

/// How chunks are compared and which ones go.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Which of two redundant chunks stays.
    pub strategy: Strategy,
    /// When a chunk goes.
    pub removal: Removal,
    /// Two chunks pair when their Jaccard similarity reaches this.
    pub similarity_threshold: f64,
    /// They also pair when this share of either one's n-grams is in the other.
    pub containment_threshold: f64,
    /// Words in an n-gram. A shorter text is one n-gram.
    pub n: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            strategy: Strategy::default(),
            removal: Removal::default(),
            similarity_threshold: 0.8,
            containment_threshold: 0.65,
            n: 3,
        }
    }
}

impl Options {
    /// Checks the ranges. Every function that takes options does this itself.
    pub fn validate(&self) -> Result<(), Error> {
        for (name, value) in
            [("similarity", self.similarity_threshold), ("containment", self.containment_threshold)]
        {
            if !(0.0..=1.0).contains(&value) {
                return Err(Error::Threshold { name, value });
            }
        }
        if self.n == 0 { Err(Error::EmptyGram) } else { Ok(()) }
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "longest" => Ok(Self::Longest),
            "first" => Ok(Self::First),
            _ => Err(Error::Strategy(name.to_owned())),
        }
    }
}

impl FromStr for Removal {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "safe" => Ok(Self::Safe),
            "group" => Ok(Self::Group),
            _ => Err(Error::Removal(name.to_owned())),
        }
    }
}

/// Why chunks could not be compared.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// A threshold is out of range.
    #[error("the {name} threshold must be between 0 and 1, not {value}")]
    Threshold {
        /// `similarity` or `containment`.
        name: &'static str,
        /// What was given.
        value: f64,
    },
    /// `n` is 0.
    #[error("n must be at least 1")]
    EmptyGram,
    /// No strategy has this name.
    #[error("the strategy must be `longest` or `first`, not {0:?}")]
    Strategy(String),
    /// No removal rule has this name.
    #[error("the removal must be `safe` or `group`, not {0:?}")]
    Removal(String),
    /// The chunks hold 4 GiB or more.
    #[error("the chunks must hold less than 4 GiB of text")]
    TooLarge,
    /// A report would list more than [`MAX_PAIRS`](crate::MAX_PAIRS) pairs.
    #[error(
        "the report would list more than {} pairs; deduplicating without a report has no such limit",
        crate::MAX_PAIRS
    )]
    TooManyPairs,
}
