//! What ctxpress needs to know about a model.

use crate::Prices;
use crate::image::{self, ImageRule};
use crate::model_id::{self, Family};
use crate::rules::{Binding, Entries, Rules};
use ctx_tokens::Encoding;

/// How a model counts, caches and treats its own thinking.
///
/// A *raw* count is one in [`Model::encoding`]. For a model with no public tokenizer,
/// [`Model::estimate`] turns it into a cautious figure in the model's own tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    pub(crate) id: String,
    pub(crate) family: Family,
}

impl Model {
    /// Looks a model up. Provider prefixes, Bedrock and Vertex ids and release dates are
    /// understood. With no name, or an unknown one, counting is in o200k.
    pub fn named(name: Option<&str>) -> Self {
        let id = name.map(model_id::bare).unwrap_or_default();
        let family =
            if id.is_empty() { Family::Unnamed } else { Family::of(model_id::undated(&id)) };
        Self { id, family }
    }

    /// The encoding that raw counts are in.
    pub fn encoding(&self) -> Encoding {
        match self.family {
            Family::Gpt { version, omni: false } if version <= (4, 0) => Encoding::Cl100k,
            Family::Embedding => Encoding::Cl100k,
            _ => Encoding::O200k,
        }
    }

    /// Whether the model's own tokenizer is not, or is not known to be, [`Model::encoding`].
    pub fn is_estimate(&self) -> bool {
        matches!(self.family, Family::Gpt { version: (6.., _), .. }) || self.percent() != 100
    }

    /// The model's own tokens for a raw count, rounded up.
    pub fn estimate(&self, raw: usize) -> usize {
        saturate((raw as u128 * self.percent()).div_ceil(100))
    }

    /// The largest raw count whose [`Model::estimate`] is within `budget`.
    pub fn allowance(&self, budget: usize) -> usize {
        saturate(budget as u128 * 100 / self.percent())
    }

    /// The raw cost of an image, given its bytes as base64 or a data URL, and the request's
    /// `detail` or media resolution. An image whose size cannot be read costs the most possible.
    pub fn image_tokens(&self, base64_or_data_url: Option<&str>, detail: Option<&str>) -> usize {
        let size = base64_or_data_url.and_then(image::size);
        self.raw(ImageRule::of(self.family, &self.id, detail).tokens(size))
    }

    /// How it treats a history that changed ahead of its signed reasoning.
    pub fn binding(&self) -> Binding {
        self.rules().binding
    }

    /// Whether cached input may cost a quarter of the full price or less. Only models known to
    /// have no such cache say no.
    pub fn caches_cheaply(&self) -> bool {
        self.rules().is_cheap
    }

    /// Whether nothing is cached unless the request has cache markers.
    pub fn needs_cache_markers(&self) -> bool {
        self.rules().entries == Entries::AtMarkers
    }

    pub(crate) fn rules(&self) -> Rules {
        Rules::of(self.family, &self.id)
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    /// The built-in prices of a cache read and a cache write, as multiples of the input price.
    pub fn cache_rates(&self) -> Option<(f64, f64)> {
        Prices::builtin().rates_of_bare(&self.id)
    }

    /// The model's own tokens per hundred raw ones. Each is the top of the range measured over
    /// whole requests, not the middle, so that a budget holds.
    fn percent(&self) -> u128 {
        match self.family {
            Family::Claude(Some(version)) if version <= (4, 6) => 130,
            Family::Claude(_) => 170,
            Family::Gemini(_) | Family::Unknown => 125,
            _ => 100,
        }
    }

    /// The raw count that stands for so many of the model's own tokens.
    pub(crate) fn raw(&self, own: usize) -> usize {
        saturate((own as u128 * 100).div_ceil(self.percent()))
    }
}

fn saturate(count: u128) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
