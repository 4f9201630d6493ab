//! List prices, and what a request costs at them.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use crate::model_id;

/// Why no cost could be given.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PriceError {
    /// The price list has no such model.
    #[error("no price is known for the model {0:?}; add it in a price file")]
    UnknownModel(String),
    /// A price file is not TOML of the expected shape.
    #[error("invalid price file: {0}")]
    Syntax(#[from] toml::de::Error),
    /// A price file has a name such as `gpt-5.4` without quotes, which TOML splits at the dot.
    #[error("invalid price file: {0}put a name that has a dot in quotes: [models.\"gpt-5.4\"]")]
    UnquotedName(toml::de::Error),
    /// A price file has two entries that would price the same model.
    #[error(
        "invalid price file: {0:?} and {1:?} are one model, since case and a provider's prefix are \
         ignored; keep one"
    )]
    SameModel(String, String),
    /// A price file holds a negative or infinite number.
    #[error("invalid price file: the prices of {0:?} must be finite and not negative")]
    InvalidPrice(String),
    /// An argument that is a share lies outside 0 to 1.
    #[error("{name} must be between 0 and 1, not {value}")]
    OutOfRange {
        /// The argument's name.
        name: &'static str,
        /// What was given.
        value: f64,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PriceFile {
    date: Option<Date>,
    #[serde(default)]
    models: BTreeMap<String, Price>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a date, such as 2027-01-02")]
enum Date {
    Quoted(String),
    Bare(toml::value::Datetime),
}

impl PriceFile {
    fn parse(text: &str) -> Result<Self, PriceError> {
        toml::from_str(text).map_err(|error| {
            let key = error.message().strip_prefix("unknown field `");
            match key.is_some_and(|key| key.starts_with(|c: char| c.is_ascii_digit())) {
                true => PriceError::UnquotedName(error),
                false => PriceError::Syntax(error),
            }
        })
    }
}

/// US dollars per million tokens.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    provider: Option<String>,
    input: f64,
    cached: Option<f64>,
    write: Option<f64>,
    output: f64,
    long: Option<LongContext>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LongContext {
    above: usize,
    input_factor: f64,
    output_factor: f64,
}

impl Price {
    fn is_valid(&self) -> bool {
        let factors = self.long.iter().flat_map(|long| [long.input_factor, long.output_factor]);
        let rates = [self.input, self.output].into_iter().chain(self.cached).chain(self.write);
        rates.chain(factors).all(|number| number.is_finite() && number >= 0.0)
    }

    fn cache_read_and_write(&self) -> (f64, f64) {
        (self.cached.unwrap_or(self.input), self.write.unwrap_or(self.input))
    }
}

/// What one request costs at list prices, with no cache hit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CostEstimate {
    /// Who sells the model.
    pub provider: String,
    /// The entry of the price list that was used.
    pub model: String,
    /// Tokens sent.
    pub input_tokens: usize,
    /// Tokens assumed to come back.
    pub output_tokens: usize,
    /// The cost of the input.
    pub input_cost_usd: f64,
    /// The cost of the output.
    pub output_cost_usd: f64,
    /// The two together.
    pub total_cost_usd: f64,
    /// The input rate at this request's size.
    pub input_usd_per_1m: f64,
    /// The output rate at this request's size.
    pub output_usd_per_1m: f64,
    /// The rate for input read from the cache.
    pub cached_usd_per_1m: f64,
    /// The rate for input written to the cache.
    pub cache_write_usd_per_1m: f64,
}

/// A dated list of prices by model.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    date: String,
    models: BTreeMap<String, Entry>,
}

/// A built-in price is parsed when it is first needed: a process seldom needs more than one, and
/// all of them would take longer than a small request does.
#[derive(Clone, Debug)]
struct Entry {
    toml: &'static str,
    price: OnceLock<Price>,
}

impl Entry {
    fn price(&self) -> &Price {
        self.price.get_or_init(|| {
            let parser = toml::de::ValueDeserializer::parse(self.toml);
            parser.and_then(Price::deserialize).expect("the built-in prices are valid")
        })
    }
}

impl Prices {
    /// The [`Self::cache_rates`] to assume for a model that has no price.
    pub const USUAL_CACHE_RATES: (f64, f64) = (0.1, 1.25);

    /// The list that ships with the library.
    pub fn builtin() -> &'static Self {
        static BUILTIN: LazyLock<Prices> = LazyLock::new(|| {
            let mut prices = Prices::default();
            let lines =
                include_str!("../prices.toml").lines().filter(|line| !line.starts_with('#'));
            for (key, toml) in lines.filter_map(|line| line.split_once(" = ")) {
                if key == "date" {
                    prices.date = toml.into();
                } else {
                    let entry = Entry { toml, price: OnceLock::new() };
                    prices.models.insert(model_id::bare(key.trim_matches('"')), entry);
                }
            }
            prices
        });
        &BUILTIN
    }

    /// This list with the models of a price file added, each replacing any entry of its name.
    pub fn overridden(&self, toml: &str) -> Result<Self, PriceError> {
        let file = PriceFile::parse(toml)?;
        let mut prices = self.clone();
        match file.date {
            Some(Date::Quoted(date)) => prices.date = date,
            Some(Date::Bare(date)) => prices.date = date.to_string(),
            None => {}
        }
        let mut spellings = BTreeMap::new();
        for (name, price) in file.models {
            if !price.is_valid() {
                return Err(PriceError::InvalidPrice(name));
            }
            let id = model_id::bare(&name);
            if let Some(other) = spellings.insert(id.clone(), name.clone()) {
                return Err(PriceError::SameModel(other, name));
            }
            prices.models.insert(id, Entry { toml: "", price: price.into() });
        }
        Ok(prices)
    }

    /// The day on which the prices were current.
    pub fn date(&self) -> &str {
        &self.date
    }

    /// The models that have a price, in alphabetical order.
    pub fn models(&self) -> impl Iterator<Item = &str> {
        self.models.keys().map(String::as_str)
    }

    /// What a request costs. A dated release is priced as its model, unless it has its own entry.
    pub fn estimate_cost(
        &self,
        model: &str,
        input_tokens: usize,
        output_tokens: usize,
    ) -> Result<CostEstimate, PriceError> {
        let (name, price) = self
            .entry(&model_id::bare(model))
            .ok_or_else(|| PriceError::UnknownModel(model.to_owned()))?;
        let (input_factor, output_factor) = price
            .long
            .filter(|long| input_tokens > long.above)
            .map_or((1.0, 1.0), |long| (long.input_factor, long.output_factor));
        let (input_rate, output_rate) = (price.input * input_factor, price.output * output_factor);
        let (read, write) = price.cache_read_and_write();
        let input_cost = input_tokens as f64 * input_rate / 1e6;
        let output_cost = output_tokens as f64 * output_rate / 1e6;
        let usd = |amount| rounded(amount, 8);
        Ok(CostEstimate {
            provider: price.provider.clone().unwrap_or_else(|| "custom".to_owned()),
            model: name.clone(),
            input_tokens,
            output_tokens,
            input_cost_usd: usd(input_cost),
            output_cost_usd: usd(output_cost),
            total_cost_usd: usd(input_cost + output_cost),
            input_usd_per_1m: usd(input_rate),
            output_usd_per_1m: usd(output_rate),
            cached_usd_per_1m: usd(read * input_factor),
            cache_write_usd_per_1m: usd(write * input_factor),
        })
    }

    /// The prices of a cache read and a cache write, as multiples of the model's input price.
    pub fn cache_rates(&self, model: &str) -> Option<(f64, f64)> {
        self.rates_of_bare(&model_id::bare(model))
    }

    pub(crate) fn rates_of_bare(&self, id: &str) -> Option<(f64, f64)> {
        let (_, price) = self.entry(id).filter(|(_, price)| price.input > 0.0)?;
        let (read, write) = price.cache_read_and_write();
        Some((rounded(read / price.input, 8), rounded(write / price.input, 8)))
    }

    fn entry(&self, id: &str) -> Option<(&String, &Price)> {
        let find = |id| self.models.get_key_value(id);
        find(id).or_else(|| find(model_id::undated(id))).map(|(name, entry)| (name, entry.price()))
    }
}

pub(crate) fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (number * scale).round() / scale
}
