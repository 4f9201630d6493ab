//! Writes the built-in price list from the table that Pydantic's genai-prices project keeps.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ctxpress::tokens::Prices;
use serde::Deserialize;

use crate::generated::update_or_check;

const LIST: &str = "crates/ctx-providers/prices.toml";
/// Those who sell their own models. Where two list a model, the first one's price is taken.
const PROVIDERS: [&str; 9] =
    ["anthropic", "openai", "google", "deepseek", "x-ai", "mistral", "cohere", "moonshotai", "zai"];
const HEADER: &str = "\
# Written by `cargo xtask prices` from https://github.com/pydantic/genai-prices (MIT).
# List prices in US dollars per million tokens, standard tier.
# `cached` is a cache read and `write` a cache write at the shortest lifetime; each defaults to `input`.
# A request with more than `long.above` input tokens pays the factors on all of its tokens.
";

#[derive(clap::Args)]
pub struct Args {
    /// The table: prices/new_data/v2/data.json of github.com/pydantic/genai-prices
    table: PathBuf,
    /// The day whose prices to take
    #[arg(long, value_name = "YYYY-MM-DD")]
    date: String,
}

#[derive(Deserialize)]
struct Provider {
    id: String,
    models: Vec<Listing>,
}

#[derive(Deserialize)]
struct Listing {
    id: String,
    #[serde(rename = "match")]
    names: Names,
    prices: History,
}

/// The ids that a listing is for. Patterns are left out, so that no model is priced as another.
#[derive(Deserialize)]
struct Names {
    equals: Option<String>,
    #[serde(default)]
    or: Vec<Names>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum History {
    Changing(Vec<Period>),
    Fixed(Rates),
}

#[derive(Deserialize)]
struct Period {
    constraint: Option<Constraint>,
    prices: Rates,
}

/// Without a date, it names hours of the day.
#[derive(Deserialize)]
struct Constraint {
    start_date: Option<String>,
}

#[derive(Deserialize)]
struct Rates {
    input_mtok: Option<Rate>,
    cache_read_mtok: Option<Rate>,
    cache_write_mtok: Option<Rate>,
    output_mtok: Option<Rate>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rate {
    Flat(f64),
    Tiered { base: f64, tiers: Vec<Tier> },
}

#[derive(Deserialize)]
struct Tier {
    start: usize,
    price: f64,
}

pub fn run(args: &Args) -> Result<()> {
    let table = std::fs::read_to_string(&args.table);
    let table = table.with_context(|| format!("cannot read {}", args.table.display()))?;
    let list = price_list(&serde_json::from_str::<Vec<_>>(&table)?, &args.date)?;
    update_or_check(&crate::root().join(LIST), &list, false, "cargo xtask prices")
}

fn price_list(providers: &[Provider], date: &str) -> Result<String> {
    let mut list = format!("{HEADER}date = {date}\n\n[models]\n");
    let mut known = Prices::default().overridden(&list).context("--date must be YYYY-MM-DD")?;
    let listed = PROVIDERS.iter().filter_map(|id| providers.iter().find(|each| each.id == *id));
    for provider in listed {
        let mut entries = Vec::new();
        for model in &provider.models {
            let Some(entry) = model.prices.on(date).and_then(|rates| rates.entry(&provider.id))
            else {
                continue;
            };
            let id = model.id.strip_suffix("-latest").unwrap_or(&model.id);
            entries.extend(model.names.all().into_iter().chain([id]).map(|id| (id, entry.clone())));
        }
        // A model comes ahead of its dated releases, which need an entry only if they differ.
        entries.sort();
        for (name, entry) in entries {
            let line = format!("{name:?} = {entry}");
            let with = known.overridden(&format!("[models]\n{line}"))?;
            let cost = |prices: &Prices| {
                let cost = prices.estimate_cost(name, 1000, 1000).ok()?;
                Some((cost.input_usd_per_1m, cost.cached_usd_per_1m, cost.output_usd_per_1m))
            };
            let is_resold = name.contains("claude") && provider.id != "anthropic";
            let is_new = with.models().count() > known.models().count();
            if is_new && !is_resold && cost(&with) != cost(&known) {
                writeln!(list, "{line}")?;
                known = with;
            }
        }
    }
    ensure!(known.models().next().is_some(), "the table prices no model of {PROVIDERS:?}");
    Ok(list)
}

impl Names {
    fn all(&self) -> Vec<&str> {
        self.or.iter().flat_map(Self::all).chain(self.equals.as_deref()).collect()
    }
}

impl History {
    /// The last period that has begun wins. Where prices depend on the hour, that is the peak.
    fn on(&self, date: &str) -> Option<&Rates> {
        let has_begun = |period: &&Period| {
            period.constraint.as_ref().and_then(|when| when.start_date.as_deref()) <= Some(date)
        };
        match self {
            Self::Fixed(rates) => Some(rates),
            Self::Changing(periods) => periods.iter().rfind(has_begun).map(|period| &period.prices),
        }
    }
}

impl Rates {
    /// `None` for a model that does not both read and write tokens.
    fn entry(&self, provider: &str) -> Option<String> {
        let (input, output) = self.input_mtok.as_ref().zip(self.output_mtok.as_ref())?;
        let mut fields = vec![format!("provider = {provider:?}")];
        for (key, rate) in [
            ("input", Some(input)),
            ("cached", self.cache_read_mtok.as_ref()),
            ("write", self.cache_write_mtok.as_ref()),
            ("output", Some(output)),
        ] {
            fields.extend(rate.map(|rate| format!("{key} = {:?}", rate.base())));
        }
        if let Some((above, input)) = input.long() {
            let output = output.long().map_or(1.0, |(_, factor)| factor);
            fields.push(format!(
                "long = {{ above = {above}, input_factor = {input:?}, output_factor = {output:?} }}"
            ));
        }
        Some(format!("{{ {} }}", fields.join(", ")))
    }
}

impl Rate {
    fn base(&self) -> f64 {
        let (Self::Flat(base) | Self::Tiered { base, .. }) = self;
        *base
    }

    /// Where the top tier starts, and its price as a multiple of the base.
    fn long(&self) -> Option<(usize, f64)> {
        let Self::Tiered { base, tiers } = self else { return None };
        let top = tiers.last().filter(|_| *base > 0.0)?;
        Some((top.start, (top.price / base * 1e6).round() / 1e6))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_days_prices_are_listed_once_for_each_model() {
        let table = r#"[{"id": "openai", "models": [
            {"id": "a", "match": {"or": [{"equals": "a-20270101"}, {"equals": "b"}, {"regex": "c"}]},
             "prices": [
                {"prices": {"input_mtok": 9, "output_mtok": 9}},
                {"constraint": {"start_date": "2027-01-01"}, "prices": {"output_mtok": 4,
                 "input_mtok": {"base": 1, "tiers": [{"start": 100, "price": 3}]}}},
                {"constraint": {"start_date": "2027-06-01"}, "prices": {"input_mtok": 7, "output_mtok": 7}}]},
            {"id": "embedder", "match": {}, "prices": {"input_mtok": 1}}]}]"#;
        let list = price_list(&serde_json::from_str::<Vec<_>>(table).unwrap(), "2027-01-02");
        let prices = Prices::default().overridden(&list.unwrap()).unwrap();
        assert!(prices.models().eq(["a", "b"]));
        let rate = |tokens| prices.estimate_cost("a-20270101", tokens, 0).unwrap().input_usd_per_1m;
        assert_eq!((rate(100), rate(101), prices.date()), (1.0, 3.0, "2027-01-02"));
    }
}
