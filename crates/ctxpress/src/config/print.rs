//! Writes a resolved pipeline as a pipeline file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ctx_core::{Kind, Value};
use serde::Serialize;

use super::Config;
use super::options::AGGRESSIVENESS;
use crate::{CacheMode, PassagePlace, Protection, Settings};

#[derive(Serialize)]
struct Printed<'a> {
    #[serde(rename = "type")]
    kind: Option<Kind>,
    model: Option<&'a String>,
    budget: Option<usize>,
    cache: CacheMode,
    frozen_prefix: Option<usize>,
    add_cache_markers: Option<bool>,
    defer_tools: Option<bool>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    passages_in: &'a [PassagePlace],
    plugins: Vec<PathBuf>,
    prices: Option<PathBuf>,
    stages: Vec<&'a str>,
    protect: &'a Protection,
    options: BTreeMap<&'a str, BTreeMap<&'a str, Value>>,
}

impl Config {
    pub fn to_toml(&self, settings: &Settings) -> String {
        let pipeline = &self.pipeline;
        let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let options = pipeline.stages.iter().map(|stage| {
            let values = stage.options.values.iter().map(|(name, value)| match value {
                Value::File { path, .. } => {
                    (name.as_str(), Value::Text(absolute(path.as_ref()).display().to_string()))
                }
                value => (name.as_str(), value.clone()),
            });
            let aggressiveness = (AGGRESSIVENESS, Value::Fraction(stage.options.aggressiveness));
            (stage.name.as_str(), values.chain([aggressiveness]).collect())
        });
        let printed = Printed {
            kind: self.inferred_agent.is_none().then_some(pipeline.kind),
            model: settings.model.as_ref().or(pipeline.model.as_ref()),
            budget: settings.budget.or(pipeline.budget),
            cache: settings.cache.or(pipeline.cache).unwrap_or_default(),
            frozen_prefix: settings.frozen_prefix.or(pipeline.frozen_prefix),
            add_cache_markers: pipeline.add_cache_markers.then_some(true),
            defer_tools: pipeline.defer_tools.then_some(true),
            passages_in: &pipeline.passages_in,
            plugins: self.plugins.iter().map(|path| absolute(path)).collect(),
            prices: self.price_files.last().map(|path| absolute(path)),
            stages: pipeline.stages.iter().map(|stage| stage.name.as_str()).collect(),
            protect: &pipeline.protection,
            options: options.collect(),
        };
        // The key takes one file.
        let earlier = self.price_files.iter().rev().skip(1);
        let notes: String = earlier
            .map(|path| format!("# Left out: the prices in {:?}\n", absolute(path)))
            .collect();
        notes + &toml::to_string(&printed).unwrap_or_else(|error| format!("# {error}\n"))
    }
}
