//! Runs compression away from the threads that relay streams.

use std::num::NonZero;

use axum::body::Bytes;
use axum::http::HeaderMap;
use ctxpress::{CacheMode, Compressed, ContextManager, Stats};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

use crate::coding::Coding;
use crate::failure::Failure;
use crate::{Config, Error, Policy, headers};

/// More than one, so that a few huge requests do not hold up the small ones.
const WORKERS_PER_CORE: usize = 2;

pub(crate) struct Compressor {
    default: ContextManager,
    presets: Vec<(String, ContextManager)>,
    /// Their fixed number bounds the decoded bodies and the per-thread caches in memory.
    workers: ThreadPool,
    max_body: usize,
}

pub(crate) struct Output {
    pub request: String,
    pub stats: Stats,
    pub changed: bool,
}

impl Compressor {
    pub fn new(manager: &ContextManager, config: &Config) -> Result<Self, Error> {
        let default = match manager.cache_mode() {
            CacheMode::Auto => manager.with(|settings| settings.cache = Some(CacheMode::Stable))?,
            _ => manager.clone(),
        };
        // Options that suit the default preset may not suit another, which is then not on offer.
        let variant = |name: &String| {
            let variant = default.with(|settings| settings.preset = Some(name.clone())).ok()?;
            let is_allowed = config.policy != Policy::Strict || keeps_plugins(&default, &variant);
            is_allowed.then(|| (name.clone(), variant))
        };
        let presets = default.presets().iter().filter_map(variant).collect();
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let workers = ThreadPoolBuilder::new()
            .num_threads(cores * WORKERS_PER_CORE)
            // A panic fails its own request, by dropping the sender, and not the process.
            .panic_handler(drop)
            .build()
            .map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Self { default, presets, workers, max_body: config.max_body })
    }

    /// The manager that a request's headers ask for.
    pub fn manager(&self, headers: &HeaderMap) -> Result<ContextManager, Failure> {
        let Some(asked) = headers.get(headers::PRESET) else { return Ok(self.default.clone()) };
        let found = self.presets.iter().find(|(name, _)| asked == name);
        found.map(|(_, manager)| manager.clone()).ok_or_else(|| {
            let names: Vec<&str> = self.presets.iter().map(|(name, _)| name.as_str()).collect();
            Failure::UnknownPreset(names.join(", "))
        })
    }

    pub async fn compress(
        &self,
        manager: ContextManager,
        headers: &HeaderMap,
        body: Bytes,
        model: Option<String>,
    ) -> Result<Output, Failure> {
        let (coding, limit) = (Coding::of(headers)?, self.max_body);
        let job = move || {
            let decoded = coding.decode(&body, limit)?;
            let request = str::from_utf8(&decoded).or(Err(Failure::Undecodable))?;
            let Compressed { request: smaller, stats, .. } =
                manager.compress_for(request, model.as_deref())?;
            Ok(Output { changed: smaller != request, request: smaller, stats })
        };
        let (sender, receiver) = oneshot::channel();
        self.workers.spawn_fifo(move || {
            // A client may hang up while its request waits for a worker.
            if !sender.is_closed() {
                sender.send(job()).ok();
            }
        });
        receiver.await.unwrap_or(Err(Failure::Panic))
    }
}

/// Whether `variant` runs every stage of `default` that is not built in.
fn keeps_plugins(default: &ContextManager, variant: &ContextManager) -> bool {
    let mut plugins = default.stages().iter().filter(|stage| !stage.is_built_in());
    plugins.all(|stage| variant.runs(&stage.name) || !default.runs(&stage.name))
}
