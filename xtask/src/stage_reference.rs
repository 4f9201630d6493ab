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
[Pipelines](pipelines.md) shows how to choose stages and set options. Below, each has the mildest preset
that runs it, its options with their defaults, and a text before (`-`) and after (`+`).
";

pub fn run(check: bool) -> Result<()> {
    update_or_check(&crate::root().join("docs/stages.md"), &page()?, check, "cargo xtask docs")
}

fn page() -> Result<String> {
    let mut page = INTRODUCTION.to_owned();
    for stage in registered() {
        let (chat, rag) = (mildest(stage.name, Kind::Chat)?, mildest(stage.name, Kind::RagDoc)?);
        let when = if chat == rag { chat } else { format!("{chat}; for `rag_doc`, {rag}") };
        writeln!(page, "\n## {}\n\n{} *({when})*\n", stage.name, stage.summary)?;
        writeln!(page, "- **Keeps:** {}\n- **Can lose:** {}", stage.keeps, stage.loses)?;
        for option in stage.options {
            let (kind, default) = match &option.kind {
                OptionKind::Bool(value) => ("true or false", value.to_string()),
                OptionKind::Integer(value) => ("whole number", value.to_string()),
                OptionKind::Fraction(value) => ("0 to 1", value.to_string()),
                OptionKind::Text(value) => ("string", format!("{value:?}")),
                OptionKind::Dictionary(value) => ("name or path", format!("{value:?}")),
            };
            writeln!(page, "- `{} = {default}` ({kind}): {}", option.name, option.help)?;
        }
        let (before, after) = stage.example;
        writeln!(page, "\n````diff\n{}{}````", signed('-', before), signed('+', after))?;
    }
    Ok(page)
}

fn signed(sign: char, text: &str) -> String {
    let visible = text.replace('\x1b', "␛").replace('\r', "␍");
    visible.lines().map(|line| format!("{sign}{line}\n")).collect()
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
