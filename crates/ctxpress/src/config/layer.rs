//! One pipeline file, preset or profile, as written.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use crate::error::{read_file, unknown};
use crate::{CacheMode, Error, PassagePlace, Protection, Settings};

pub type Name = Spanned<String>;

/// The keys of a pipeline file. A preset or profile inside one has the same keys.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub extends: Option<Name>,
    #[serde(rename = "type")]
    pub profile: Option<Name>,
    pub aggressiveness: Option<Spanned<toml::Value>>,
    pub stages: Option<Vec<Name>>,
    pub enable: Vec<Name>,
    pub disable: Vec<Name>,
    pub options: BTreeMap<Name, BTreeMap<Name, toml::Value>>,
    pub protect: Option<Spanned<Protection>>,
    pub plugins: Vec<PathBuf>,
    pub prices: Option<PathBuf>,
    pub model: Option<String>,
    pub budget: Option<std::num::NonZeroUsize>,
    pub cache: Option<CacheMode>,
    pub frozen_prefix: Option<usize>,
    pub add_cache_markers: Option<bool>,
    pub defer_tools: Option<bool>,
    pub passages_in: Vec<PassagePlace>,
    pub proxy: Option<toml::Table>,
    pub presets: BTreeMap<String, Keys>,
    pub profiles: BTreeMap<String, Keys>,
}

#[derive(Default)]
struct Source {
    /// Empty for settings given in code.
    path: PathBuf,
    text: String,
}

/// Keys, and where they were written.
#[derive(Clone)]
pub struct Layer {
    pub keys: Keys,
    source: Arc<Source>,
}

impl Layer {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(path.to_owned(), read_file(path)?)
    }

    pub fn parse(path: PathBuf, text: String) -> Result<Self, Error> {
        let mut layer = Self { keys: Keys::default(), source: Arc::new(Source { path, text }) };
        layer.keys = toml::from_str(&layer.source.text).map_err(|error| {
            layer.error(error.span().unwrap_or_default(), with_suggestion(error.message()))
        })?;
        Ok(layer)
    }

    pub fn from_settings(settings: &Settings) -> Self {
        let name = |name: &String| Spanned::new(0..0, name.clone());
        let names = |names: &Vec<String>| names.iter().map(name).collect();
        let value = |value: &ctx_core::Value| {
            // Only an integer past TOML's range fails, and it is as good as the largest.
            toml::Value::try_from(value).unwrap_or(toml::Value::Integer(i64::MAX))
        };
        let options = settings.options.iter().map(|(stage, options)| {
            (name(stage), options.iter().map(|(key, given)| (name(key), value(given))).collect())
        });
        let keys = Keys {
            stages: settings.stages.as_ref().map(names),
            enable: names(&settings.enable),
            disable: names(&settings.disable),
            options: options.collect(),
            protect: Some(Spanned::new(0..0, settings.protect.clone())),
            plugins: settings.plugins.clone(),
            prices: settings.prices.clone(),
            add_cache_markers: settings.add_cache_markers.then_some(true),
            defer_tools: settings.defer_tools.then_some(true),
            passages_in: settings.passages_in.clone(),
            ..Keys::default()
        };
        Self { keys, source: Arc::default() }
    }

    /// A preset or profile written inside this file.
    pub fn nested(&self, keys: &Keys) -> Self {
        Self { keys: keys.clone(), source: self.source.clone() }
    }

    pub fn file(&self) -> PathBuf {
        self.source.path.clone()
    }

    /// A path as written here: relative to this file, not to the working directory.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.source.path.parent().unwrap_or(Path::new("")).join(written)
    }

    pub fn error(&self, span: Range<usize>, message: impl std::fmt::Display) -> Error {
        let Source { path, text } = &*self.source;
        if path.as_os_str().is_empty() {
            return Error::Config(message.to_string());
        }
        let line = 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count();
        Error::Config(format!("{}:{line}: {message}", path.display()))
    }
}

/// serde lists the names that it expected; users want the one that they meant.
fn with_suggestion(message: &str) -> String {
    let what = [("unknown field", "key"), ("unknown variant", "value")];
    let what = what.iter().find(|(start, _)| message.starts_with(start));
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (what, quoted.next()) {
        (Some((_, what)), Some(name)) => unknown(what, name, quoted),
        _ => message.to_owned(),
    }
}
