//! Presets, profiles, pipeline files and protection.

use std::path::Path;

use ctx_core::{Descriptor, Edits, Role, Stage, StageError, View, inventory};
use ctx_tests::{compress, ctxpress, manager, repository};
use ctxpress::{ContextManager, Kind, Protection, Settings};
use serde_json::json;

const REQUEST: &str = r#"["We do not cache it in order to save time."]"#;

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn load(path: &Path, settings: Settings) -> Result<ContextManager, String> {
    ContextManager::new(Settings { config: Some(path.into()), ..settings })
        .map_err(|error| error.to_string())
}

fn listed(manager: &ContextManager) -> Vec<String> {
    manager.preview(REQUEST).unwrap().stages.into_iter().map(|stage| stage.name).collect()
}

#[test]
fn presets_have_aliases_and_are_ordinary_pipeline_files() {
    for (alias, preset) in [("light", "low"), ("med", "medium"), ("mid", "medium"), ("max", "high")]
    {
        let file =
            load(&repository(&format!("presets/{preset}.toml")), Settings::default()).unwrap();
        assert_eq!(manager(alias, |_| {}).pipeline_toml(), file.pipeline_toml());
    }
}

#[test]
fn a_profile_merges_with_the_preset_but_yields_to_a_list_of_stages() {
    let rag = manager("high", |settings| settings.kind = Some(Kind::RagDoc));
    assert!(
        rag.runs("dedup") && rag.runs("trim") && !rag.runs("lexical") && !rag.runs("resolution")
    );
    let exact = rag.with(|settings| {
        settings.stages = Some(["alias", "lexical", "filler"].map(String::from).into());
        settings.disable = vec!["filler".into()];
    });
    assert_eq!(listed(&exact.unwrap()), ["alias", "lexical"]);
    assert_eq!(
        listed(&manager("high", |settings| settings.kind = Some(Kind::Agent))),
        listed(&manager("high", |_| {}))
    );
}

#[test]
fn a_file_extends_another_and_defines_presets_and_profiles() {
    let base =
        "extends = \"low\"\nenable = [\"contractions\"]\n[presets.tiny]\nstages = [\"filler\"]\n";
    let team = "\u{feff}extends = \"base.toml\"\r\n[profiles.legal]\r\nextends = \"rag_doc\"\r\ndisable = [\"filler\"]\r\n[options.digest]\r\naggressiveness = 1\r\n";
    let folder = folder(&[("base.toml", base), ("team.toml", team)]);
    let path = folder.path().join("team.toml");
    let team = load(&path, Settings::default()).unwrap();
    assert_eq!(team.compress(REQUEST).unwrap().request, r#"["We don't cache it to save time."]"#);
    assert!(
        !team.runs("recency")
            && team.pipeline_toml().contains("[options.digest]\naggressiveness = 1.0")
    );
    assert_eq!(
        listed(&team.with(|settings| settings.preset = Some("tiny".into())).unwrap()),
        ["filler", "contractions"]
    );
    let legal = team.with(|settings| settings.profile = Some("legal".into())).unwrap();
    assert!(!legal.runs("filler") && legal.preview(REQUEST).unwrap().context_type == Kind::RagDoc);

    let printed = ctxpress!(
        ["stages", "--resolved", "--config", path.to_str().unwrap(), "--type", "legal"],
        ""
    )
    .stdout;
    std::fs::write(&path, &printed).unwrap();
    assert_eq!(load(&path, Settings::default()).unwrap().pipeline_toml(), printed);
}

#[test]
fn a_slip_gets_its_file_its_line_and_a_suggestion() {
    let cases = [
        (
            "\nstages = [\n\"filler\",\n\"recncy\"]",
            "p.toml:4: unknown stage `recncy`; did you mean `recency`?",
        ),
        ("\nstage = []", "p.toml:2: unknown key `stage`; did you mean `stages`?"),
        (
            "[options.trim]\nagressiveness = 1",
            "p.toml:2: unknown `trim` option `agressiveness`; did you mean `aggressiveness`?",
        ),
        (
            "[options.trim]\n\naggressiveness = \"0.5\"",
            "p.toml:3: `trim.aggressiveness` must be a number from 0 to 1, such as 0.5, not \"0.5\"",
        ),
        ("extends = \"hihg\"", "p.toml:1: unknown preset `hihg`; did you mean `high`?"),
        ("cache = \"stabel\"", "p.toml:1: unknown value `stabel`; did you mean `stable`?"),
        ("\nstages = \"filler\"", "p.toml:2: invalid type: string \"filler\", expected a sequence"),
        ("extends = \"q.toml\"", "q.toml:2: `extends` forms a cycle"),
        ("extends = \"gone.toml\"", "p.toml:1: cannot read"),
        (
            "[presets.a]\nextends = \"b\"\n[presets.b]\nextends = \"a\"",
            "p.toml:4: `extends` forms a cycle: a -> b -> a",
        ),
        ("[presets.unused]\ndisable = [\"filer\"]", "p.toml:2: unknown stage `filer`"),
        ("[protect]\npatterns = [\"(\"]", "p.toml:1: protected pattern"),
    ];
    for (text, message) in cases {
        let folder = folder(&[("p.toml", text), ("q.toml", "\nextends = \"p.toml\"")]);
        let error = load(&folder.path().join("p.toml"), Settings::default()).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_message_a_role_a_tool_or_a_pattern_can_be_pinned() {
    let call = |id: &str| json!({"id": id, "type": "function", "function": {"name": id, "arguments": "{}"}});
    let request = json!([
        {"role": "user", "content": "Look in order to be sure."},
        {"role": "assistant", "content": "I will look in order to know.", "tool_calls": [call("stock"), call("price")]},
        {"role": "tool", "tool_call_id": "stock", "content": "{\n    \"left\": 4,\n    \"bin\": 7\n}"},
        {"role": "tool", "tool_call_id": "price", "content": "{\n    \"each\": 9,\n    \"tax\": 2\n}"},
    ]);
    let unchanged = |output: serde_json::Value| {
        (0..4).filter(|&at| output[at] == request[at]).collect::<Vec<_>>()
    };
    let with = |protect: Protection| {
        unchanged(compress(&manager("low", |settings| settings.protect = protect), &request))
    };
    assert_eq!(with(Protection::default()), [0; 0]);
    assert_eq!(with(Protection { messages: vec![1], ..Protection::default() }), [1]);
    assert_eq!(with(Protection { roles: vec![Role::Tool], ..Protection::default() }), [2, 3]);

    let folder = folder(&[("p.toml", "[protect]\ntools = [\"price\"]")]);
    let path = folder.path().join("p.toml");
    let done = ctxpress!(
        ["compress", "--config", path.to_str().unwrap(), "--protect-pattern", r"order to \w+ sure"],
        request.to_string()
    );
    assert_eq!(unchanged(serde_json::from_str(&done.stdout).unwrap()), [0, 3]);
}

struct FirstWord;

impl Stage for FirstWord {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(view.rewrite(|_, part| part.text.split(' ').next().map(Into::into)))
    }
}

inventory::submit!(Descriptor {
    name: "first_word",
    summary: "Keeps the first word.",
    example: ("a b", "a"),
    keeps: "The first word.",
    loses: "The rest.",
    options: &[],
    build: |_| Ok(Box::new(FirstWord)),
});

#[test]
fn a_stage_from_another_crate_registers_through_inventory() {
    let mut manager = manager("low", |settings| settings.stages = Some(vec!["first_word".into()]));
    assert_eq!(manager.compress(REQUEST).unwrap().request, r#"["We"]"#);
    let clash =
        manager.register_stage(ctxpress::StageInfo::new("first_word", |_| Ok(Box::new(FirstWord))));
    assert!(clash.unwrap_err().to_string().contains("name clash"));
}

#[test]
fn a_resolved_pipeline_keeps_its_prices() {
    let folder = folder(&[
        ("team.toml", "prices = 'prices.toml'"),
        ("prices.toml", "models.house = { input = 1, output = 2 }"),
    ]);
    let team = load(&folder.path().join("team.toml"), Settings::default()).unwrap();
    let resolved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&resolved, team.pipeline_toml()).unwrap();
    let again = load(resolved.path(), Settings::default()).unwrap();
    assert!(again.prices().models().any(|model| model == "house"));
}

#[test]
fn a_files_own_preset_wins_over_its_top_level() {
    let folder =
        folder(&[("a.toml", "stages = [\"json\"]\n[presets.wording]\nstages = [\"filler\"]\n")]);
    let under = |preset: &str| {
        let settings = Settings { preset: Some(preset.into()), ..Settings::default() };
        listed(&load(&folder.path().join("a.toml"), settings).unwrap())
    };
    assert_eq!([under("wording"), under("high")], [["filler"], ["json"]]);
}
