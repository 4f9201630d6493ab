use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_core::{Kind, Value};
use serde::{Deserialize, Serialize};

use crate::{PassagePlace, Protection};

/// Whether earlier turns may change from one request of a conversation to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CacheMode {
    /// `Stable`, but for a chat with a model that is known to have no cheap cache.
    #[default]
    Auto,
    /// Each output extends the one before, but for compactions that repay rewriting the cache.
    Stable,
    /// The latest question decides what the whole history keeps.
    Off,
}

impl CacheMode {
    /// Its name in options and stats.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Stable => "stable",
            Self::Off => "off",
        }
    }
}

/// How to compress. What is set here overrides the pipeline file, which overrides the profile and
/// the preset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What requests are for. Unset, one with tools or tool calls is an agent's, and others are chats.
    pub kind: Option<Kind>,
    /// A profile by name, built in or from the pipeline file. It overrides `kind`.
    pub profile: Option<String>,
    /// `low`, `medium` (the default), `high`, an alias, or a preset from the pipeline file.
    pub preset: Option<String>,
    /// Exactly these stages, in place of the preset's and the profile's.
    pub stages: Option<Vec<String>>,
    /// Stages to add.
    pub enable: Vec<String>,
    /// Stages to leave out.
    pub disable: Vec<String>,
    /// Options by stage and name.
    pub options: BTreeMap<String, BTreeMap<String, Value>>,
    /// What must stay as it is, besides what the pipeline file protects.
    pub protect: Protection,
    /// A pipeline file.
    pub config: Option<PathBuf>,
    /// Plugin libraries to load.
    pub plugins: Vec<PathBuf>,
    /// A file of prices that override the built-in ones.
    pub prices: Option<PathBuf>,
    /// The model to count for. Unset, the body's is used.
    pub model: Option<String>,
    /// The most tokens that a request may have, system text, tool schemas and images included.
    pub budget: Option<usize>,
    /// Whether a request that cannot meet its budget comes back as small as it gets, with a
    /// warning, and not as an error. Sending that keeps the prefix, which the original would not.
    pub best_effort: bool,
    /// Whether to add cache markers to Claude requests that have none, and so are never cached.
    pub add_cache_markers: bool,
    /// Whether to put large tools behind the provider's tool search, where it has one.
    pub defer_tools: bool,
    /// More places in which to prune passages. Instructions and citations there stay intact.
    pub passages_in: Vec<PassagePlace>,
    /// Whether earlier turns may change between requests.
    pub cache: Option<CacheMode>,
    /// How many leading messages to leave untouched, for callers who manage their own cache.
    pub frozen_prefix: Option<usize>,
    /// Puts prices on the stats, for a reply of this many tokens.
    pub cost_output_tokens: Option<usize>,
}

impl Settings {
    /// Whether both give the same stages. The fields left out only matter once a request arrives.
    pub(crate) fn same_pipeline(&self, other: &Self) -> bool {
        let Self { model, budget, best_effort, cache, frozen_prefix, cost_output_tokens, .. } =
            self.clone();
        *self
            == Self {
                model,
                budget,
                best_effort,
                cache,
                frozen_prefix,
                cost_output_tokens,
                ..other.clone()
            }
    }
}
