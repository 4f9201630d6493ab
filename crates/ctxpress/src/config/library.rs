//! Follows `extends`, through files, their own presets and profiles, and the built-in ones.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ctx_core::Kind;
use ctx_presets::{ALIASES, PRESETS, PROFILES};

use super::layer::{Keys, Layer, Name};
use crate::Error;
use crate::error::unknown;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Preset,
    Profile,
}

impl Family {
    fn built_in(self) -> &'static [(&'static str, Layer)] {
        type Parsed = LazyLock<[(&'static str, Layer); 3]>;
        fn parse((name, text): (&'static str, &str)) -> (&'static str, Layer) {
            let layer = Layer::parse(format!("presets/{name}.toml").into(), text.into());
            (name, layer.expect("the built-in files are tested"))
        }
        static PARSED_PRESETS: Parsed = LazyLock::new(|| PRESETS.map(parse));
        static PARSED_PROFILES: Parsed = LazyLock::new(|| PROFILES.map(parse));
        if self == Self::Preset { &*PARSED_PRESETS } else { &*PARSED_PROFILES }
    }

    pub fn written_in(self, keys: &Keys) -> &std::collections::BTreeMap<String, Keys> {
        if self == Self::Preset { &keys.presets } else { &keys.profiles }
    }
}

/// A preset or profile with all that it extends, base first.
pub struct Chain {
    pub name: String,
    /// The built-in one at its base.
    pub base: &'static str,
    pub layers: Vec<Layer>,
}

/// The user's pipeline file and the files that it extends, base first.
pub struct Library(pub Vec<Layer>);

impl Library {
    pub fn read(path: Option<&Path>) -> Result<Self, Error> {
        let mut files: Vec<Layer> = Vec::new();
        let mut seen: Vec<PathBuf> = Vec::new();
        let mut next = path.map(Path::to_owned);
        while let Some(path) = next {
            let by = files.last().and_then(|file| Some((file, file.keys.extends.as_ref()?.span())));
            let blame = |error: Error| match &by {
                Some((file, span)) if matches!(error, Error::File { .. }) => {
                    file.error(span.clone(), error)
                }
                _ => error,
            };
            let file = Layer::read(&path).map_err(blame)?;
            let real = path.canonicalize().unwrap_or(path);
            if let (true, Some((file, span))) = (seen.contains(&real), by) {
                let names = seen.iter().chain([&real]).map(|path| path.display().to_string());
                return Err(file.error(span, cycle(names)));
            }
            seen.push(real);
            next = file
                .keys
                .extends
                .as_ref()
                .filter(|name| is_path(name.get_ref()))
                .map(|name| file.path(name.get_ref()));
            files.push(file);
        }
        files.reverse();
        Ok(Self(files))
    }

    /// `name` and what it extends. `asked_by` is the layer in which the name is written.
    pub fn chain(&self, family: Family, name: &Name, asked_by: &Layer) -> Result<Chain, Error> {
        let mut layers: Vec<Layer> = Vec::new();
        let mut names: Vec<String> = Vec::new();
        let mut wanted = name.clone();
        loop {
            let name = wanted.get_ref().as_str();
            let is_new = !names.iter().any(|seen| seen == name);
            let own = self
                .0
                .iter()
                .rev()
                .find_map(|file| Some(file.nested(family.written_in(&file.keys).get(name)?)));
            let alias =
                ALIASES.iter().find(|(alias, _)| family == Family::Preset && *alias == name);
            let canonical = alias.map_or(name, |(_, preset)| preset);
            let built_in = family.built_in().iter().find(|(known, _)| *known == canonical);
            let asked_by = layers.last().unwrap_or(asked_by);
            match (own, built_in) {
                (Some(layer), _) if is_new => {
                    names.push(name.to_owned());
                    // A table named after a built-in one adjusts it.
                    let fallback = match (built_in, family) {
                        (Some((known, _)), _) => known,
                        (None, Family::Preset) => "medium",
                        (None, Family::Profile) => "chat",
                    };
                    wanted = layer.keys.extends.clone().unwrap_or(Name::new(0..0, fallback.into()));
                    layers.push(layer);
                }
                (_, Some((base, layer))) => {
                    layers.push(layer.clone());
                    layers.reverse();
                    let name = names.into_iter().next().unwrap_or_else(|| (*base).into());
                    return Ok(Chain { name, base, layers });
                }
                (Some(_), None) => {
                    names.push(name.to_owned());
                    return Err(asked_by.error(wanted.span(), cycle(names.into_iter())));
                }
                (None, None) if family == Family::Profile && name == "rag" => {
                    wanted = Name::new(wanted.span(), "rag_doc".into());
                }
                (None, None) => {
                    let what = if family == Family::Preset { "preset" } else { "type" };
                    return Err(
                        asked_by.error(wanted.span(), unknown(what, name, self.names(family)))
                    );
                }
            }
        }
    }

    /// The built-in names, then the user's own.
    pub fn names(&self, family: Family) -> Vec<&str> {
        let mut names: Vec<&str> = family.built_in().iter().map(|(name, _)| *name).collect();
        for name in self.0.iter().flat_map(|file| family.written_in(&file.keys).keys()) {
            if !names.contains(&name.as_str()) {
                names.push(name);
            }
        }
        names
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Chat => "chat",
        Kind::RagDoc => "rag_doc",
        Kind::Agent => "agent",
    }
}

/// Names of presets and dictionaries have no dot or slash.
pub fn is_path(name: &str) -> bool {
    name.contains(['.', '/', '\\'])
}

fn cycle(names: impl Iterator<Item = String>) -> String {
    let names: Vec<String> = names.collect();
    format!("`extends` forms a cycle: {}; extend a built-in preset instead", names.join(" -> "))
}
