//! The stages that a pipeline can name: linked in, loaded from plugins, or added at run time.

use std::fmt;
use std::sync::Arc;

use ctx_core::{OptionSpec, Options, Stage, StageError};

use crate::Error;

const BUILT_IN: &str = "built in";
const RUN_TIME: &str = "run time";

type Build = dyn Fn(&Options) -> Result<Box<dyn Stage>, StageError> + Send + Sync;

/// A stage that pipelines can name.
#[derive(Clone)]
pub struct StageInfo {
    /// Its name.
    pub name: String,
    /// One sentence on what it does.
    pub summary: String,
    /// Its options, apart from `aggressiveness`.
    pub options: Vec<OptionSpec>,
    /// `built in`, `run time`, or the plugin's path.
    pub source: String,
    pub(crate) build: Arc<Build>,
}

impl fmt::Debug for StageInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.source)
    }
}

impl StageInfo {
    /// Whether it is linked into the program.
    pub fn is_built_in(&self) -> bool {
        self.source == BUILT_IN
    }

    pub(crate) fn is_plugin(&self) -> bool {
        ![BUILT_IN, RUN_TIME].contains(&self.source.as_str())
    }

    /// Describes a stage for [`ContextManager::register_stage`](crate::ContextManager::register_stage).
    pub fn new(
        name: impl Into<String>,
        build: impl Fn(&Options) -> Result<Box<dyn Stage>, StageError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            summary: String::new(),
            options: Vec::new(),
            source: RUN_TIME.into(),
            build: Arc::new(build),
        }
    }
}

pub(crate) struct Catalog(pub Vec<StageInfo>);

impl Catalog {
    pub fn new(plugins: &[std::path::PathBuf], added: &[StageInfo]) -> Result<Self, Error> {
        let mut catalog = Self(Vec::new());
        for descriptor in ctx_core::registered() {
            catalog.add(StageInfo {
                summary: descriptor.summary.into(),
                options: descriptor.options.to_vec(),
                source: BUILT_IN.into(),
                ..StageInfo::new(descriptor.name, descriptor.build)
            })?;
        }
        let mut loaded = Vec::new();
        for path in plugins {
            // A file and the command line may both name one library.
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            if loaded.contains(&real) {
                continue;
            }
            loaded.push(real);
            for stage in ctx_plugin::load(path)? {
                catalog.add(StageInfo {
                    summary: stage.summary.clone(),
                    options: stage.options.clone(),
                    source: path.display().to_string(),
                    ..StageInfo::new(stage.name.clone(), move |options| stage.build(options))
                })?;
            }
        }
        added.iter().try_for_each(|stage| catalog.add(stage.clone()))?;
        Ok(catalog)
    }

    fn add(&mut self, stage: StageInfo) -> Result<(), Error> {
        if let Some(held) = self.get(&stage.name) {
            let (name, first, second) = (&stage.name, &held.source, &stage.source);
            return Err(Error::Config(format!(
                "stage name clash: `{name}` ({second}) is already taken ({first})"
            )));
        }
        self.0.push(stage);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&StageInfo> {
        self.0.iter().find(|stage| stage.name == name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|stage| stage.name.as_str())
    }
}
