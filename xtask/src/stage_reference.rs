//! Writes docs/stages.md from the registry.

use std::fmt::Write;

use anyhow::Result;
use ctxpress::stage::{OptionKind, registered};
use ctxpress::{ContextManager, Kind, Settings};

use crate::generated::update_or_check;

const INTRODUCTION: &str = "\
# Stages

<!-- Generated from the registry by `cargo xtask docs`. -->

Every stage has the option `aggressiveness`, from 0 to 1. The presets set it to 0, 0.5 and 0.8.
[Pipelines](pipelines.md) shows how to choose stages and set options.
";

pub fn run(check: bool) -> Result<()> {
    update_or_check(&crate::root().join("docs/stages.md"), &page()?, check, "cargo xtask docs")
}

fn page() -> Result<String> {
    let mut page =
        format!("{INTRODUCTION}\n| Stage | `chat` and `agent` | `rag_doc` |\n|---|---|---|\n");
    for stage in registered() {
        let name = stage.name;
        writeln!(
            page,
            "| [`{name}`](#{name}) | {} | {} |",
            mildest(name, Kind::Chat)?,
            mildest(name, Kind::RagDoc)?
        )?;
    }
    for stage in registered() {
        let (before, after) = stage.example;
        writeln!(page, "\n## {}\n\n{}\n", stage.name, stage.summary)?;
        writeln!(
            page,
            "Before:\n\n````text\n{}\n````\n",
            before.replace('\x1b', "␛").replace('\r', "␍")
        )?;
        writeln!(page, "After:\n\n````text\n{after}\n````\n")?;
        writeln!(page, "- **Keeps:** {}\n- **Can lose:** {}", stage.keeps, stage.loses)?;
        if !stage.options.is_empty() {
            writeln!(page, "\n| Option | Type | Default | Meaning |\n|---|---|---|---|")?;
        }
        for option in stage.options {
            let (kind, default) = match &option.kind {
                OptionKind::Bool(value) => ("true or false", value.to_string()),
                OptionKind::Integer(value) => ("whole number", value.to_string()),
                OptionKind::Fraction(value) => ("0 to 1", value.to_string()),
                OptionKind::Text(value) => ("string", format!("{value:?}")),
                OptionKind::Dictionary(value) => ("name or path", format!("{value:?}")),
            };
            writeln!(page, "| `{}` | {kind} | `{default}` | {} |", option.name, option.help)?;
        }
    }
    Ok(page)
}

/// The mildest preset that runs the stage for this kind of request.
fn mildest(stage: &str, kind: Kind) -> Result<String> {
    let manager = ContextManager::new(Settings { kind: Some(kind), ..Settings::default() })?;
    for preset in manager.presets() {
        if manager.with(|settings| settings.preset = Some(preset.clone()))?.runs(stage) {
            return Ok(format!("from `{preset}`"));
        }
    }
    Ok("opt-in".into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_is_current() {
        super::run(true).unwrap();
    }

    #[test]
    fn every_stage_is_documented() {
        for stage in super::registered() {
            let texts = [stage.summary, stage.example.0, stage.example.1, stage.keeps, stage.loses];
            assert!(!texts.contains(&""), "{}", stage.name);
        }
    }
}
