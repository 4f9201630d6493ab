//! Plugins in Rust and C: built, loaded and run.

mod build;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use ctx_core::{Call, Gap, Kind, Options, Phase, Role, ToolOutput, Turn, View};
use ctx_plugin::load;
use ctx_tests::{Outcome, ctxpress, manager, repository};
use serde_json::{Value, json};

use build::{PROBE, QUOTED_REPLY, faulty, guide, outside, with_cc};

const QUESTION: &str = "My kettle trips the fuse as soon as I switch it on. Can I return it?";

fn user(content: &str) -> Value {
    json!({"role": "user", "content": content})
}

fn thread(answer: &str) -> Value {
    json!([user(QUESTION), {"role": "assistant", "content": "Yes."}, user(&format!("{answer}\n\n> {QUESTION}"))])
}

fn compress(plugin: &Path, stage: &str, request: &Value) -> Outcome {
    ctxpress!(
        ["compress", "--plugin", plugin.to_str().unwrap(), "--stages", stage],
        request.to_string()
    )
}

#[track_caller]
fn parsed(outcome: &Outcome) -> Value {
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"))
}

#[track_caller]
fn assert_fails(outcome: &Outcome, message: &str) {
    assert!(outcome.stderr.contains(message), "{message:?} is not in {outcome:?}");
    assert_eq!((outcome.code, outcome.stdout.as_str()), (Some(1), ""));
}

#[test]
fn a_pipeline_file_loads_a_plugin_and_sets_its_options() {
    let folder = tempfile::tempdir().unwrap();
    let [config, stats] =
        ["pipeline.toml", "stats.json"].map(|name| folder.path().join(name).display().to_string());
    std::fs::copy(&*QUOTED_REPLY, folder.path().join("mail.plugin")).unwrap();
    let file = guide("In a pipeline file:")
        .replace("target/release/libctx_plugin_quoted_reply.so", "mail.plugin");
    std::fs::write(&config, file + "marker = \"[cut]\"\n").unwrap();

    let outcome =
        ctxpress!(["compress", "--config", &config, "--stats", &stats], thread("How?").to_string());
    assert_eq!(parsed(&outcome)[2], user("How?\n\n[cut]"));
    assert!(std::fs::read_to_string(stats).unwrap().contains("quoted_reply"));
    assert!(
        ctxpress!(["stages", "--config", &config], "")
            .stdout
            .contains("Removes quoted e-mail history")
    );
}

#[test]
fn the_loaded_stage_equals_its_linked_twin() {
    let (twin, loaded) =
        (ctx_plugin_quoted_reply::QUOTED_REPLY, load(&QUOTED_REPLY).unwrap().remove(0));
    assert_eq!(
        (&*loaded.name, &*loaded.summary, &*loaded.options),
        (twin.name, twin.summary, twin.options)
    );

    let reply = format!("Ja, natürlich: \"\\\0\".\n\n> {QUESTION}");
    let turns = [
        Turn::text(0, Role::User, QUESTION, &str::len),
        Turn::text(1, Role::Assistant, &reply, &str::len),
    ];
    let options = Options::defaults(twin.options, 0.0);
    let [ours, theirs] = [(twin.build)(&options), loaded.build(&options)].map(|stage| {
        let stage = stage.unwrap();
        (stage.run(&View::new(&turns, &str::len)).unwrap(), stage.phase(Kind::Chat, true))
    });
    assert_eq!(ours.0.replace.len(), 1);
    assert_eq!(ours, theirs);
}

#[test]
fn one_stage_serves_many_threads() {
    let manager = manager("low", |settings| {
        settings.plugins = vec![QUOTED_REPLY.clone()];
        settings.stages = Some(vec!["quoted_reply".into()]);
    });
    std::thread::scope(|scope| {
        for worker in 0..8 {
            let manager = &manager;
            scope.spawn(move || {
                for answer in (0..50).map(|round| format!("Order {worker}-{round}.")) {
                    let expected = user(&format!("{answer}\n\n> [quoted above]"));
                    assert_eq!(ctx_tests::compress(manager, &thread(&answer))[2], expected);
                }
            });
        }
    });
}

#[test]
fn the_guide_builds_a_plugin_outside_the_workspace() {
    let plugin = outside("disclaimer", guide("`src/lib.rs`:"));
    let request =
        serde_json::from_str(guide("Build and run it:").split('\'').nth(3).unwrap()).unwrap();
    assert_eq!(parsed(&compress(&plugin, "disclaimer", &request)), json!([user("Agreed.")]));
}

#[test]
fn the_c_plugin_runs_behind_the_guard() {
    let strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"];
    let plugin = with_cc("plugins/minimal-c/phone_footer.c", "phone_footer", &strict);
    let system = json!({"role": "system", "content": "End with:\nSent from my desk"});
    let escaped = user("{\"position\":1,\"text\":\"C:\\nSent from my phone");
    let request = json!([system, user("Süß \"ja\"\nSent from my phone"), escaped]);
    assert_eq!(
        parsed(&compress(&plugin, "phone_footer", &request)),
        json!([system, user("Süß \"ja\""), escaped])
    );
}

#[test]
fn the_whole_view_and_the_hosts_services_reach_a_plugin() {
    let call = Arc::new(Call { id: "c1".into(), name: "read".into(), arguments: "{}".into() });
    let mut turn = Turn::text(3, Role::Tool, "héllo", &str::len);
    turn.parts[0].thinned = true;
    turn.parts[0].output = Some(ToolOutput {
        call: Some(call.clone()),
        is_error: true,
        file: Some("a.rs".into()),
        object: true,
        recalled: false,
    });
    let turns = [Turn {
        calls: vec![call],
        has_media: true,
        gap: Gap { turns: 2, dialogue: true, recall: false },
        ..turn
    }];
    let view = View {
        kind: Kind::Agent,
        stable: true,
        frozen: 1,
        budget: Some(9),
        encoding: "cl100k_base",
        protected: &|text| vec![0..1, 3..text.len()],
        ..View::new(&turns, &|text| text.len() * 7)
    };
    let probe = load(&PROBE).unwrap().remove(0);
    let stage = probe.build(&Options::defaults(&probe.options, 0.0)).unwrap();
    let seen = format!("{:?}", (Kind::Agent, true, 1, Some(9), "cl100k_base", &turns));
    assert_eq!(stage.run(&view).unwrap().warnings, [&seen, "(42, [0..1, 3..6])"]);
    assert_eq!(
        [true, false].map(|stable| stage.phase(Kind::RagDoc, stable)),
        [Phase::History, Phase::Rewrite]
    );
}

#[test]
fn a_panic_fails_one_request_only() {
    let manager = manager("low", |settings| {
        settings.plugins = vec![PROBE.clone()];
        settings.stages = Some(vec!["probe".into()]);
    });
    let error = manager.compress(r#"["panic"]"#).unwrap_err().to_string();
    assert!(error.contains("panicked: asked to"), "{error}");
    assert_eq!(manager.compress(r#"["calm"]"#).unwrap().request, r#"["calm"]"#);

    let plugin = PROBE.to_str().unwrap();
    let args =
        ["compress", "--plugin", plugin, "--stages", "probe", "--set", "probe.unbuildable=true"];
    assert_fails(&ctxpress!(args, r#"["calm"]"#), "panicked: cannot be built");
}

#[test]
fn every_fault_has_its_own_message() {
    let edits = |json: &str| format!("-DEDITS={json:?}");
    for (plugin, message) in [
        (repository("absent.so"), "absent.so: cannot open the file"),
        (repository("Cargo.toml"), "not a loadable shared library"),
        (
            faulty("other", &["-Dctx_plugin_abi_version=other"]),
            "not a ctxpress plugin: it does not export `ctx_plugin_abi_version`",
        ),
        (faulty("partial", &["-DVERSION_ONLY"]), "it does not export `ctx_plugin_describe`"),
        (faulty("newer", &["-DVERSION=99", "-DVERSION_ONLY"]), "built for ABI version 99"),
        (faulty("clash", &["-DNAME=\"structure\""]), "`structure`"),
        (faulty("misnamed", &["-DNAME=\"A b\""]), "malformed output: the name \"A b\""),
        (faulty("failing", &["-DSTATUS=CTX_FAILED", &edits("no licence")]), ": no licence"),
        (faulty("status", &["-DSTATUS=7"]), "malformed output: unknown status 7"),
        (faulty("silent", &[&edits("")]), "malformed output"),
        (faulty("not_utf8", &[r#"-DEDITS="{\"warnings\":[\"\xff\"]}""#]), "malformed output"),
        (
            faulty("no_part", &[&edits(r#"{"replace":[[{"turn":9,"part":0},"x"]]}"#)]),
            "malformed output: turn 9 has no part 0",
        ),
        (
            faulty("no_turns", &[&edits(r#"{"drop":[{"start":2,"end":1}]}"#)]),
            "malformed output: there are no turns 2..1",
        ),
    ] {
        assert_fails(&compress(&plugin, "faulty", &thread("How?")), message);
    }
}

#[test]
fn only_a_named_file_is_loaded() {
    let plugin = faulty("on_the_path", &[]);
    let (folder, name) = (plugin.parent().unwrap(), plugin.file_name().unwrap().to_str().unwrap());
    let run = |directory: &Path, flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxpress-under-test"));
        command.current_dir(directory).env("LD_LIBRARY_PATH", folder);
        let request = json!({"messages": [user("Hi")], "plugins": [plugin]});
        ctx_tests::run(
            command.args(["compress", "--stages", "faulty"]).args(flags),
            request.to_string(),
        )
    };
    assert_eq!(run(folder, &["--plugin", name]).code, Some(0));
    assert_fails(&run(folder, &[]), "`faulty`");
    assert_fails(&run(&repository(""), &["--plugin", name]), "cannot open the file");
}
