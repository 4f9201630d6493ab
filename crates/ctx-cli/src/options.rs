//! The options that choose a pipeline, shared by every verb that runs one.

use std::path::PathBuf;

use anyhow::Result;
use ctxpress::stage::Role;
use ctxpress::{CacheMode, ContextManager, PassagePlace, Protection, Settings, Value};
use serde::de::DeserializeOwned;

#[derive(clap::Args)]
#[command(next_help_heading = "Pipeline")]
pub struct Options {
    /// chat, rag_doc, agent, or a profile from --config [default: agent with tools, else chat]
    #[arg(long = "type", value_name = "TYPE")]
    profile: Option<String>,
    /// low, medium, high, or a preset from --config [default: medium]
    #[arg(long)]
    preset: Option<String>,
    /// The most tokens that a request may have; one that cannot fit is an error
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// The model to count and price for [default: the body's]
    #[arg(long)]
    model: Option<String>,
    /// Run exactly these stages
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    stages: Option<Vec<String>>,
    /// Add these stages
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    enable: Vec<String>,
    /// Leave these stages out
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    disable: Vec<String>,
    /// Set an option, such as recency.aggressiveness=0.6
    #[arg(long, value_name = "STAGE.OPTION=VALUE", value_parser = assignment)]
    set: Vec<(String, String, Value)>,
    /// auto, stable (earlier turns keep their bytes, for prompt caching) or off [default: auto]
    #[arg(long, value_name = "MODE", value_parser = named::<CacheMode>)]
    cache: Option<CacheMode>,
    /// Add cache markers to Claude requests that have none, and so are never cached
    #[arg(long)]
    add_cache_markers: bool,
    /// Put large tools behind the provider's tool search, where it has one
    #[arg(long)]
    defer_tools: bool,
    /// Prune passages there too: system, search_results
    #[arg(long, value_delimiter = ',', value_name = "PLACE", value_parser = named::<PassagePlace>)]
    passages_in: Vec<PassagePlace>,
    /// Leave the first N messages untouched
    #[arg(long, value_name = "N")]
    frozen_prefix: Option<usize>,
    /// A pipeline file
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    /// Load a plugin: native code that runs with this process's rights
    #[arg(long, value_name = "LIBRARY")]
    plugin: Vec<PathBuf>,
    /// Prices that override the built-in ones
    #[arg(long, value_name = "FILE.toml")]
    prices: Option<PathBuf>,
    /// Never change these messages, counted from 0
    #[arg(long, value_delimiter = ',', value_name = "N")]
    protect_message: Vec<usize>,
    /// Never change messages of these roles: user, assistant or tool
    #[arg(long, value_delimiter = ',', value_name = "ROLE", value_parser = named::<Role>)]
    protect_role: Vec<Role>,
    /// Never change the results of these tools
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    protect_tool: Vec<String>,
    /// Keep each match of this regular expression verbatim
    #[arg(long, value_name = "REGEX")]
    protect_pattern: Vec<String>,
}

impl Options {
    pub fn manager(&self) -> Result<ContextManager> {
        let mut settings = Settings {
            profile: self.profile.clone(),
            preset: self.preset.clone(),
            stages: self.stages.clone(),
            enable: self.enable.clone(),
            disable: self.disable.clone(),
            protect: Protection {
                messages: self.protect_message.clone(),
                roles: self.protect_role.clone(),
                tools: self.protect_tool.clone(),
                patterns: self.protect_pattern.clone(),
            },
            config: self.config.clone(),
            plugins: self.plugin.clone(),
            prices: self.prices.clone(),
            model: self.model.clone(),
            budget: self.budget,
            cache: self.cache,
            passages_in: self.passages_in.clone(),
            add_cache_markers: self.add_cache_markers,
            defer_tools: self.defer_tools,
            frozen_prefix: self.frozen_prefix,
            ..Settings::default()
        };
        for (stage, option, value) in self.set.iter().cloned() {
            settings.options.entry(stage).or_default().insert(option, value);
        }
        Ok(ContextManager::new(settings)?)
    }
}

/// Parses a name as pipeline files spell it.
fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(serde::de::value::StrDeserializer::new(&name.to_lowercase()))
}

fn assignment(text: &str) -> Result<(String, String, Value), &'static str> {
    let parts = text.split_once('=').and_then(|(key, value)| Some((key.split_once('.')?, value)));
    let ((stage, option), value) = parts.ok_or("expected STAGE.OPTION=VALUE")?;
    let value = serde_json::from_str(value).unwrap_or_else(|_| Value::Text(value.into()));
    Ok((stage.into(), option.into(), value))
}
