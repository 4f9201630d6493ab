//! Checks stage names and options against the catalog.

use ctx_core::{OptionKind, Options, Value};

use super::layer::{Layer, Name};
use super::library::is_path;
use crate::catalog::Catalog;
use crate::error::{read_file, unknown};
use crate::{Error, StageInfo};

pub const AGGRESSIVENESS: &str = "aggressiveness";

pub fn stage<'a>(catalog: &'a Catalog, layer: &Layer, name: &Name) -> Result<&'a StageInfo, Error> {
    let missing = || layer.error(name.span(), unknown("stage", name.get_ref(), catalog.names()));
    catalog.get(name.get_ref()).ok_or_else(missing)
}

/// Checks all of a layer, so that a slip shows even in a part that this run does not use.
pub fn check(catalog: &Catalog, layer: &Layer) -> Result<(), Error> {
    let keys = &layer.keys;
    for name in keys.stages.iter().flatten().chain(&keys.enable).chain(&keys.disable) {
        stage(catalog, layer, name)?;
    }
    for name in keys.options.keys() {
        resolve(stage(catalog, layer, name)?, &[layer])?;
    }
    aggressiveness(layer)?;
    let mut nested = keys.presets.values().chain(keys.profiles.values());
    nested.try_for_each(|keys| check(catalog, &layer.nested(keys)))
}

/// A stage's options after these layers, of which the last wins.
pub fn resolve(stage: &StageInfo, layers: &[&Layer]) -> Result<Options, Error> {
    let mut options = Options::defaults(&stage.options, 0.0);
    for layer in layers {
        options.aggressiveness = aggressiveness(layer)?.unwrap_or(options.aggressiveness);
        for (key, given) in layer.keys.options.get(stage.name.as_str()).into_iter().flatten() {
            let name = key.get_ref();
            let wrong =
                |problem| layer.error(key.span(), format!("`{}.{name}` {problem}", stage.name));
            if name == AGGRESSIVENESS {
                options.aggressiveness = fraction(given).map_err(wrong)?;
            } else if let Some(spec) = stage.options.iter().find(|spec| spec.name == *name) {
                options
                    .values
                    .insert(name.clone(), typed(&spec.kind, given, layer).map_err(wrong)?);
            } else {
                let known = stage.options.iter().map(|spec| &*spec.name).chain([AGGRESSIVENESS]);
                let what = format!("`{}` option", stage.name);
                return Err(layer.error(key.span(), unknown(&what, name, known)));
            }
        }
    }
    Ok(options)
}

pub fn aggressiveness(layer: &Layer) -> Result<Option<f64>, Error> {
    let Some(given) = &layer.keys.aggressiveness else { return Ok(None) };
    let wrong = |problem| layer.error(given.span(), format!("`{AGGRESSIVENESS}` {problem}"));
    fraction(given.get_ref()).map(Some).map_err(wrong)
}

fn typed(kind: &OptionKind, given: &toml::Value, layer: &Layer) -> Result<Value, String> {
    let expected = |what: &str| format!("must be {what}, not {given}");
    match (kind, given.as_str()) {
        (OptionKind::Bool(_), _) => {
            given.as_bool().map(Value::Bool).ok_or_else(|| expected("true or false"))
        }
        (OptionKind::Integer(_), _) => {
            let number = given.as_integer().and_then(|number| usize::try_from(number).ok());
            number.map(Value::Integer).ok_or_else(|| expected("a whole number, 0 or more"))
        }
        (OptionKind::Fraction(_), _) => fraction(given).map(Value::Fraction),
        (OptionKind::Dictionary(_), Some(written)) if is_path(written) => {
            let path = layer.path(written);
            let content =
                read_file(&path).map_err(|error| format!("names a dictionary: {error}"))?;
            Ok(Value::File { path: path.display().to_string(), content })
        }
        (_, Some(text)) => Ok(Value::Text(text.into())),
        (_, None) => Err(expected("a string in quotes")),
    }
}

fn fraction(given: &toml::Value) -> Result<f64, String> {
    let number = given.as_float().or(given.as_integer().map(|number| number as f64));
    let number = number.filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| format!("must be a number from 0 to 1, such as 0.5, not {given}"))
}
