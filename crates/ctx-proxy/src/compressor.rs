//! Decodes, compresses and records a body that is held.

use std::sync::Arc;

use axum::http::HeaderMap;
use ctxpress::{Bill, CacheMode, Cancel, Compressed, ContextManager, Stats};

use crate::coding::Coding;
use crate::config::{Config, Policy};
use crate::error::Error;
use crate::failure::Failure;
use crate::headers;
use crate::intake::Held;
use crate::journal::Journal;
use crate::lanes::Lanes;
use crate::recorder::Recorder;

pub(crate) struct Compressor {
    default: ContextManager,
    presets: Vec<(String, ContextManager)>,
    pub lanes: Lanes,
    max_body: usize,
    recorder: Option<Recorder>,
    journal: Arc<Journal>,
}

/// How to compress one body.
pub(crate) struct Order {
    pub manager: ContextManager,
    /// The model that the path names.
    pub model: Option<String>,
    /// The name to record it under, if recording is on.
    pub record_as: Option<String>,
}

pub(crate) struct Output {
    pub request: String,
    pub stats: Stats,
    pub bill: Bill,
    pub changed: bool,
}

impl Compressor {
    pub fn new(
        manager: &ContextManager,
        config: &Config,
        journal: Arc<Journal>,
    ) -> Result<Self, Error> {
        let default = manager.with(|settings| {
            if manager.cache_mode() == CacheMode::Auto {
                settings.cache = Some(CacheMode::Stable);
            }
            // Sending the original instead would rewrite the history that earlier requests sent.
            settings.best_effort = config.policy != Policy::Strict;
        })?;
        // Options that suit the default preset may not suit another, which is then not on offer.
        let variant = |name: &String| {
            let variant = default.with(|settings| settings.preset = Some(name.clone())).ok()?;
            let is_allowed = config.policy != Policy::Strict || keeps_plugins(&default, &variant);
            is_allowed.then(|| (name.clone(), variant))
        };
        let presets = default.presets().iter().filter_map(variant).collect();
        let recorder = config.record.as_ref().map(|path| {
            Recorder::new(path).map_err(|cause| Error::File { path: path.clone(), cause })
        });
        Ok(Self {
            default,
            presets,
            lanes: Lanes::new(config, journal.metrics.held_bytes.clone())?,
            max_body: config.max_body,
            recorder: recorder.transpose()?,
            journal,
        })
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

    /// Dropping the future stops the work.
    pub async fn compress(
        &self,
        order: Order,
        headers: &HeaderMap,
        held: &mut Held,
    ) -> Result<Output, Failure> {
        let coding = Coding::of(headers)?;
        let mut size = held.bytes.len();
        if coding != Coding::Identity {
            size = self.decoded_size(coding, held).await?;
            self.lanes.grow(&mut held.share, size).await;
        }
        let (body, journal) = (held.bytes.clone(), self.journal.clone());
        let Order { manager, model, record_as } = order;
        let on_drop = CancelOnDrop(Cancel::default());
        let manager = manager.with_cancel(on_drop.0.clone());
        let recording = self.recorder.clone().zip(record_as);
        let record = move |bodies: &[(&str, &str)]| {
            if let Some(Err(error)) = recording.map(|(recorder, id)| recorder.save(&id, bodies)) {
                journal.notices.once("record", "", || format!("cannot record a request: {error}"));
            }
        };
        let job = move || {
            let decoded = coding.decode(&body, size)?;
            let original = str::from_utf8(&decoded).or(Err(Failure::Undecodable))?;
            let compressed = manager.compress_for(original, model.as_deref());
            match &compressed {
                Ok(done) => record(&[("original", original), ("compressed", &done.request)]),
                Err(ctxpress::Error::Cancelled) => {}
                Err(_) => record(&[("failed", original)]),
            }
            let Compressed { request, stats, .. } = compressed?;
            let bill = stats.bill(manager.prices());
            Ok(Output { changed: request != original, request, stats, bill })
        };
        self.lanes.of(size).run(job).await
    }

    /// Each lane decodes no more than its own size, so that a small body that swells holds up no
    /// small request.
    async fn decoded_size(&self, coding: Coding, held: &Held) -> Result<usize, Failure> {
        let mut at_least = held.bytes.len();
        loop {
            let (lane, body) = (self.lanes.of(at_least), held.bytes.clone());
            let limit = lane.largest.min(self.max_body);
            match lane.run(move || coding.measure(&body, limit)).await {
                Err(Failure::TooLarge(_)) if limit < self.max_body => at_least = limit + 1,
                size => return size,
            }
        }
    }
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Whether `variant` runs every stage of `default` that is not built in.
fn keeps_plugins(default: &ContextManager, variant: &ContextManager) -> bool {
    let mut plugins = default.stages().iter().filter(|stage| !stage.is_built_in());
    plugins.all(|stage| variant.runs(&stage.name) || !default.runs(&stage.name))
}
