use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Instant;

use ctx_core::{Stage, Turn, Value};
use rayon::prelude::*;

use crate::config::Config;
use crate::pipeline::Job;
use crate::{Cancel, Change, Error, Settings, StageInfo, Stats};

/// A compressed request.
#[derive(Clone, Debug)]
pub struct Compressed {
    /// The JSON to send.
    pub request: String,
    /// Figures.
    pub stats: Stats,
    /// For each message of the output, its position in the input.
    pub kept_messages: Vec<usize>,
    /// The bytes of the input, less any byte-order mark, whose messages and blocks were removed.
    pub removed: Vec<std::ops::Range<usize>>,
    /// The turns that came in.
    pub before: Vec<Turn>,
    /// The turns that go out. [`Turn::origin`] is a position in `before`.
    pub after: Vec<Turn>,
    /// In stable mode, each earlier request of the conversation that went past this turn of `before`
    /// was sent as the start of `after`.
    pub stable_since: Option<usize>,
    /// Each edit. Those to one part are in the order in which they were made.
    pub changes: Vec<Change>,
}

/// Compresses requests. Build one and share it: it is `Send + Sync` and cheap to clone.
#[derive(Clone)]
pub struct ContextManager {
    settings: Arc<Settings>,
    pub(crate) config: Arc<Config>,
    added: Arc<Vec<StageInfo>>,
    llm: Option<Arc<dyn Stage>>,
    cancel: Option<Cancel>,
}

impl std::fmt::Debug for ContextManager {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ContextManager").field(&self.settings).finish()
    }
}

impl ContextManager {
    /// Reads and checks the settings and the files that they name.
    ///
    /// # Errors
    /// When a name, an option, a file or a plugin is wrong.
    pub fn new(settings: Settings) -> Result<Self, Error> {
        Self::with_stages(settings, Vec::new())
    }

    /// Like [`new`](Self::new), with stages of your own that the settings may name.
    ///
    /// # Errors
    /// As for `new`, and when a stage's name is taken.
    pub fn with_stages(settings: Settings, stages: Vec<StageInfo>) -> Result<Self, Error> {
        check_budget(&settings)?;
        let config = Arc::new(Config::resolve(&settings, &stages)?);
        Ok(Self {
            settings: Arc::new(settings),
            config,
            added: Arc::new(stages),
            llm: None,
            cancel: None,
        })
    }

    /// A manager with changed settings. Changing only the budget, model or cache settings reuses
    /// the pipeline, and is cheap enough to do for each request.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Error, Settings};
    /// let manager = ContextManager::new(Settings::default())?;
    /// let tight = manager.with(|settings| settings.budget = Some(5))?;
    /// let error = tight.compress(r#"["Which train goes to Ghent?"]"#).unwrap_err();
    /// assert!(matches!(error, Error::Budget { smallest: 6.., .. }));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with(&self, change: impl FnOnce(&mut Settings)) -> Result<Self, Error> {
        let mut settings = Settings::clone(&self.settings);
        change(&mut settings);
        check_budget(&settings)?;
        let config = match settings.same_pipeline(&self.settings) {
            true => self.config.clone(),
            false => Arc::new(Config::resolve(&settings, &self.added)?),
        };
        Ok(Self { settings: Arc::new(settings), config, ..self.clone() })
    }

    /// Adds Tier 2, usually an [`llm::Tier2`](crate::llm). It runs after the stages that remove text.
    #[must_use]
    pub fn with_llm(self, tier2: impl Stage + 'static) -> Self {
        Self { llm: Some(Arc::new(tier2)), ..self }
    }

    /// The same manager, whose compressions this flag can stop. It is cheap enough for each request.
    #[must_use]
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        Self { cancel: Some(cancel), ..self.clone() }
    }

    pub(crate) fn without_llm(&self) -> Self {
        Self { llm: None, ..self.clone() }
    }

    /// Sets one option of a stage.
    ///
    /// ```
    /// # use ctxpress::{ContextManager, Settings, Value};
    /// let mut manager = ContextManager::new(Settings::default())?;
    /// manager.configure("recency", "aggressiveness", Value::Fraction(0.3))?;
    /// assert!(manager.pipeline_toml().contains("aggressiveness = 0.3"));
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    ///
    /// # Errors
    /// When the stage, the option or its type is wrong. The manager is then unchanged.
    pub fn configure(&mut self, stage: &str, option: &str, value: Value) -> Result<(), Error> {
        *self = self.with(|settings| {
            settings.options.entry(stage.into()).or_default().insert(option.into(), value);
        })?;
        Ok(())
    }

    /// Changes the preset.
    ///
    /// # Errors
    /// When there is no such preset.
    pub fn set_compression(&mut self, preset: &str) -> Result<(), Error> {
        *self = self.with(|settings| settings.preset = Some(preset.into()))?;
        Ok(())
    }

    /// Makes a stage known, so that [`Settings::stages`] and [`Settings::enable`] can name it.
    ///
    /// ```
    /// use ctxpress::stage::{Edits, Stage, StageError, View};
    /// use ctxpress::{ContextManager, Settings, StageInfo};
    ///
    /// struct Footer;
    ///
    /// impl Stage for Footer {
    ///     fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
    ///         Ok(view.rewrite(|_, part| part.text.strip_suffix(" Sent from my phone").map(Into::into)))
    ///     }
    /// }
    ///
    /// let mut manager = ContextManager::new(Settings::default())?;
    /// manager.register_stage(StageInfo::new("footer", |_| Ok(Box::new(Footer))))?;
    /// let manager = manager.with(|settings| settings.enable.push("footer".into()))?;
    /// assert_eq!(manager.compress(r#"["Running late. Sent from my phone"]"#)?.request, r#"["Running late."]"#);
    /// # Ok::<(), ctxpress::Error>(())
    /// ```
    ///
    /// # Errors
    /// When its name is taken.
    pub fn register_stage(&mut self, stage: StageInfo) -> Result<(), Error> {
        let added: Vec<StageInfo> = self.added.iter().cloned().chain([stage]).collect();
        self.config = Arc::new(Config::resolve(&self.settings, &added)?);
        self.added = Arc::new(added);
        Ok(())
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The files that the settings were read from, which a caller must not write over.
    pub fn files(&self) -> impl Iterator<Item = std::path::PathBuf> {
        self.config.files()
    }

    /// Every stage that can be named.
    pub fn stages(&self) -> &[StageInfo] {
        &self.config.catalog.0
    }

    /// The pipeline's stages, in order.
    pub fn pipeline_stages(&self) -> impl Iterator<Item = &str> {
        self.config.pipeline.stages.iter().map(|stage| stage.name.as_str())
    }

    /// Whether the pipeline includes this stage.
    pub fn runs(&self, stage: &str) -> bool {
        self.pipeline_stages().any(|name| name == stage)
    }

    /// The resolved pipeline, as a pipeline file.
    pub fn pipeline_toml(&self) -> String {
        self.config.to_toml(&self.settings)
    }

    /// The model that the settings or the pipeline file name. It overrides a request's own.
    pub fn model(&self) -> Option<&str> {
        self.settings.model.as_deref().or(self.config.pipeline.model.as_deref())
    }

    /// The pipeline file's `[proxy]` table, which is the proxy's to read.
    pub fn proxy_table(&self) -> Option<&toml::Table> {
        self.config.proxy.as_ref()
    }

    /// The cache mode that the settings or the pipeline file ask for.
    pub fn cache_mode(&self) -> crate::CacheMode {
        self.settings.cache.or(self.config.pipeline.cache).unwrap_or_default()
    }

    /// Compresses a message list or a whole request body.
    ///
    /// # Errors
    /// When the request cannot be read or cannot meet the budget, or a stage fails.
    pub fn compress(&self, request: &str) -> Result<Compressed, Error> {
        self.compress_for(request, None)
    }

    /// Like [`compress`](Self::compress), for APIs that name the model in the URL, not the body.
    ///
    /// # Errors
    /// As for `compress`.
    pub fn compress_for(&self, request: &str, model: Option<&str>) -> Result<Compressed, Error> {
        let start = Instant::now();
        let mut job = self.read(request, model)?;
        let deferred = job.with_tools_deferred(request)?;
        if let Some(deferred) = &deferred {
            let original_overhead = job.original_overhead;
            job = self.read(deferred, model)?;
            job.original_overhead = original_overhead;
        }
        let mut compressed = job.compress(self.llm.as_deref())?;
        if let Some(deferred) = &deferred {
            shift_back(&mut compressed.removed, deferred, request.trim_start_matches('\u{feff}'));
        }
        let stats = &mut compressed.stats;
        if let Some(output_tokens) = self.settings.cost_output_tokens {
            let priced = job
                .priced_model()
                .and_then(|model| stats.attach_cost(self.prices(), model, output_tokens));
            stats.warnings_emitted.extend(priced.err().map(|error| error.to_string()));
        }
        stats.elapsed_ms = start.elapsed().as_secs_f64() * 1e3;
        Ok(compressed)
    }

    /// Compresses requests in parallel on the current rayon pool, and answers in order.
    pub fn compress_many<R: AsRef<str> + Sync>(
        &self,
        requests: &[R],
    ) -> Vec<Result<Compressed, Error>> {
        requests.par_iter().map(|request| self.compress(request.as_ref())).collect()
    }

    /// Compresses on a worker thread. It works with any async runtime.
    ///
    /// # Errors
    /// As for [`compress`](Self::compress).
    pub async fn compress_async(&self, request: String) -> Result<Compressed, Error> {
        let (sender, receiver) = futures_channel::oneshot::channel();
        let manager = self.clone();
        // A panic on a pool's thread would abort the process, so it is handed to the caller.
        let compress = AssertUnwindSafe(move || manager.compress(&request));
        let work = move || drop(sender.send(catch_unwind(compress)));
        // Tier 2 waits on the network, which must not hold up a pool sized for the cores.
        if self.llm.is_some() {
            drop(std::thread::spawn(work))
        } else {
            rayon::spawn(work)
        }
        let answer = receiver.await.expect("the worker always answers");
        answer.unwrap_or_else(|panic| resume_unwind(panic))
    }

    pub(crate) fn read<'a>(
        &'a self,
        request: &'a str,
        model: Option<&str>,
    ) -> Result<Job<'a>, Error> {
        let mut job = Job::read(&self.config, &self.settings, request, model)?;
        job.cancel = self.cancel.as_ref();
        Ok(job)
    }
}

/// Makes ranges of the `deferred` request's messages into those of the `original`, whose tools differ.
fn shift_back(ranges: &mut [std::ops::Range<usize>], deferred: &str, original: &str) {
    let Some(first) = ranges.first() else { return };
    if deferred.get(..first.start) != original.get(..first.start) {
        let shifted = |at: usize| at + original.len() - deferred.len();
        ranges.iter_mut().for_each(|range| *range = shifted(range.start)..shifted(range.end));
    }
}

fn check_budget(settings: &Settings) -> Result<(), Error> {
    match settings.budget {
        Some(0) => Err(Error::Config("the budget must be at least 1 token".into())),
        _ => Ok(()),
    }
}
