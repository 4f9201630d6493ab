//! Turns settings and pipeline files into typed pipelines, once.

mod layer;
mod library;
mod options;
mod print;

use std::path::PathBuf;

use ctx_core::{Kind, Options, Stage};
use ctx_providers::Prices;

use self::layer::{Layer, Name};
pub(crate) use self::library::kind_name;
use self::library::{Chain, Family, Library};
use crate::catalog::Catalog;
use crate::error::read_file;
use crate::protect::Patterns;
use crate::{CacheMode, Error, PassagePlace, Protection, Settings, StageInfo};

pub(crate) struct Configured {
    pub name: String,
    pub options: Options,
    pub stage: Box<dyn Stage>,
    /// Whether it comes from anywhere but ctxpress itself.
    pub is_foreign: bool,
}

/// What runs for one kind of request.
#[derive(Default)]
pub(crate) struct Pipeline {
    pub kind: Kind,
    pub preset: String,
    /// What a stage gets that has no setting of its own.
    pub aggressiveness: f64,
    pub stages: Vec<Configured>,
    pub protection: Protection,
    pub patterns: Patterns,
    pub model: Option<String>,
    pub budget: Option<usize>,
    pub cache: Option<CacheMode>,
    pub frozen_prefix: Option<usize>,
    pub add_cache_markers: bool,
    pub defer_tools: bool,
    pub passages_in: Vec<PassagePlace>,
}

pub(crate) struct Config {
    pub catalog: Catalog,
    pub plugins: Vec<PathBuf>,
    pub presets: Vec<String>,
    /// The pipeline for the declared type, or for chats when none is declared.
    pub pipeline: Pipeline,
    /// The pipeline for requests with tools, when no type is declared.
    pub inferred_agent: Option<Pipeline>,
    pub proxy: Option<toml::Table>,
    /// The price files, of which the last wins.
    price_files: Vec<PathBuf>,
    pipeline_files: Vec<PathBuf>,
    prices: Option<Prices>,
}

impl Config {
    pub fn resolve(settings: &Settings, added: &[StageInfo]) -> Result<Self, Error> {
        let library = Library::read(settings.config.as_deref())?;
        let given = Layer::from_settings(settings);
        let chain =
            |family, name: &str| library.chain(family, &Name::new(0..0, name.into()), &given);
        let base = library.0.first().and_then(|file| Some((file, file.keys.extends.as_ref()?)));
        let base =
            base.map(|(file, name)| library.chain(Family::Preset, name, file)).transpose()?;
        let preset = match (&settings.preset, base) {
            (None, Some(base)) => base,
            (name, _) => chain(Family::Preset, name.as_deref().unwrap_or("medium"))?,
        };
        let mut files = preset.layers.iter().chain(&library.0).rev();
        let written = files.find_map(|file| Some((file, file.keys.profile.as_ref()?)));
        let written =
            written.map(|(file, name)| library.chain(Family::Profile, name, file)).transpose()?;
        let (profile, agent) =
            match (settings.profile.as_deref().or(settings.kind.map(kind_name)), written) {
                (Some(name), _) => (chain(Family::Profile, name)?, None),
                (None, Some(written)) => (written, None),
                (None, None) => {
                    (chain(Family::Profile, "chat")?, Some(chain(Family::Profile, "agent")?))
                }
            };

        let own: Vec<&Layer> = library.0.iter().chain([&given]).collect();
        let nested = library.0.iter().flat_map(|file| {
            file.keys
                .presets
                .values()
                .chain(file.keys.profiles.values())
                .map(|keys| file.nested(keys))
        });
        let nested: Vec<Layer> = nested.collect();
        let mut plugins = Vec::new();
        for layer in nested.iter().chain(own.iter().copied()) {
            plugins.extend(layer.keys.plugins.iter().map(|path| layer.path(path)));
        }
        let catalog = Catalog::new(&plugins, added)?;
        own.iter().try_for_each(|layer| options::check(&catalog, layer))?;
        for family in [Family::Preset, Family::Profile] {
            library.names(family).into_iter().try_for_each(|name| chain(family, name).map(drop))?;
        }

        let overruled = overruled_by(&preset, &library.0, settings.preset.is_some());
        let own: Vec<&Layer> = overruled.iter().chain([&given]).collect();
        let build = |profile: &Chain| Pipeline::build(&catalog, &preset, profile, &own);
        let layers = preset.layers.iter().chain(&profile.layers).chain(own.iter().copied());
        let price_files: Vec<PathBuf> =
            layers.filter_map(|layer| Some(layer.path(layer.keys.prices.as_ref()?))).collect();
        Ok(Self {
            pipeline: build(&profile)?,
            inferred_agent: agent.as_ref().map(build).transpose()?,
            prices: prices(&price_files)?,
            price_files,
            proxy: library.0.iter().filter_map(|file| file.keys.proxy.clone()).reduce(
                |mut base, own| {
                    base.extend(own);
                    base
                },
            ),
            pipeline_files: library.0.iter().map(Layer::file).collect(),
            presets: library.names(Family::Preset).into_iter().map(String::from).collect(),
            plugins,
            catalog,
        })
    }

    /// The pipeline files, plugins, price files and dictionaries that were read.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let stages =
            [&self.pipeline].into_iter().chain(&self.inferred_agent).flat_map(|p| &p.stages);
        let values = stages.flat_map(|stage| stage.options.values.values());
        let dictionaries = values.filter_map(|value| match value {
            ctx_core::Value::File { path, .. } => Some(path.into()),
            _ => None,
        });
        self.pipeline_files
            .iter()
            .chain(&self.plugins)
            .chain(&self.price_files)
            .cloned()
            .chain(dictionaries)
    }

    pub fn prices(&self) -> &Prices {
        self.prices.as_ref().unwrap_or_else(|| Prices::builtin())
    }
}

/// The files without the keys that a preset of their own sets too, if that was asked for by name.
fn overruled_by(preset: &Chain, files: &[Layer], is_named: bool) -> Vec<Layer> {
    let mut files = files.to_vec();
    // The first layer is the built-in preset at its base.
    for keys in preset.layers[1..].iter().map(|layer| &layer.keys).filter(|_| is_named) {
        for file in files.iter_mut().map(|file| &mut file.keys) {
            file.stages.take_if(|_| keys.stages.is_some());
            file.aggressiveness.take_if(|_| keys.aggressiveness.is_some());
        }
    }
    files
}

fn prices(files: &[PathBuf]) -> Result<Option<Prices>, Error> {
    let mut prices: Option<Prices> = None;
    for path in files {
        let overridden =
            prices.as_ref().unwrap_or_else(|| Prices::builtin()).overridden(&read_file(path)?);
        prices = Some(
            overridden.map_err(|error| Error::Config(format!("{}: {error}", path.display())))?,
        );
    }
    Ok(prices)
}

impl Pipeline {
    fn build(
        catalog: &Catalog,
        preset: &Chain,
        profile: &Chain,
        own: &[&Layer],
    ) -> Result<Self, Error> {
        let layers = preset.layers.iter().chain(&profile.layers).chain(own.iter().copied());
        let layers: Vec<&Layer> = layers.collect();
        let kinds = [Kind::Chat, Kind::RagDoc, Kind::Agent];
        let kind =
            kinds.into_iter().find(|kind| kind_name(*kind) == profile.base).unwrap_or_default();
        let mut pipeline = Self { kind, preset: preset.name.clone(), ..Self::default() };
        // A plugin that was asked for runs, ahead of the preset, unless a list of stages leaves it out.
        let from_plugins = catalog.0.iter().filter(|stage| stage.is_plugin());
        let from_plugins: Vec<Name> =
            from_plugins.map(|stage| Name::new(0..0, stage.name.clone())).collect();
        let given = layers[layers.len() - 1];
        let mut listed: Vec<(&Name, &Layer)> =
            from_plugins.iter().map(|name| (name, given)).collect();
        for (depth, &layer) in layers.iter().enumerate() {
            let keys = &layer.keys;
            if keys.stages.is_some() && depth > 0 {
                listed.clear();
            }
            listed.extend(keys.stages.iter().flatten().map(|name| (name, layer)));
            for name in &keys.enable {
                if !listed.iter().any(|(held, _)| *held == name) {
                    listed.push((name, layer));
                }
            }
            listed.retain(|(name, _)| !keys.disable.contains(name));
            pipeline.adopt(layer)?;
        }
        for (name, layer) in listed {
            let info = options::stage(catalog, layer, name)?;
            let options = options::resolve(info, &layers)?;
            let stage = (info.build)(&options).map_err(|cause| {
                let mut tables = layers
                    .iter()
                    .rev()
                    .filter_map(|layer| Some((*layer, layer.keys.options.get_key_value(name)?.0)));
                let (layer, place) = tables.next().unwrap_or((layer, name));
                layer.error(place.span(), format!("stage `{}`: {cause}", info.name))
            })?;
            let is_foreign = !crate::builtin::is_own(&info.name);
            pipeline.stages.push(Configured {
                name: info.name.clone(),
                options,
                stage,
                is_foreign,
            });
        }
        Ok(pipeline)
    }

    /// Takes a layer's keys that are not about stages.
    fn adopt(&mut self, layer: &Layer) -> Result<(), Error> {
        let keys = &layer.keys;
        self.aggressiveness = options::aggressiveness(layer)?.unwrap_or(self.aggressiveness);
        self.model = keys.model.clone().or(self.model.take());
        self.budget = keys.budget.map(usize::from).or(self.budget);
        self.cache = keys.cache.or(self.cache);
        self.frozen_prefix = keys.frozen_prefix.or(self.frozen_prefix);
        self.add_cache_markers = keys.add_cache_markers.unwrap_or(self.add_cache_markers);
        self.defer_tools = keys.defer_tools.unwrap_or(self.defer_tools);
        self.passages_in.extend(&keys.passages_in);
        let Some(protect) = &keys.protect else { return Ok(()) };
        self.protection.extend(protect.get_ref());
        for pattern in &protect.get_ref().patterns {
            let wrong = |error| layer.error(protect.span(), format!("protected pattern: {error}"));
            self.patterns.0.push(regex::Regex::new(pattern).map_err(wrong)?);
        }
        Ok(())
    }
}
