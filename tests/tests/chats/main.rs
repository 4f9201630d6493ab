//! Snapshots of what each preset, and a budget, leave of whole chats. In a chat's file, `@user` and
//! `@assistant` open the turns.

use std::fmt::Write;

use ctx_tests::{compress, manager, repository};
use ctxpress::CacheMode;
use serde_json::{Value, json};

fn read(name: &str) -> Vec<Value> {
    let file = std::fs::read_to_string(repository(&format!("tests/tests/chats/{name}.txt")));
    let file = format!("\n{}", file.unwrap());
    let turns = file.split("\n@").filter_map(|turn| turn.split_once('\n'));
    turns.map(|(role, text)| json!({"role": role, "content": text.trim_end()})).collect()
}

#[test]
fn chats() {
    for name in ["advice", "code", "draft", "french", "lists", "russian"] {
        let turns = read(name);
        let mut report = String::new();
        for (preset, budget) in
            [("low", None), ("medium", None), ("high", None), ("low", Some(200))]
        {
            let manager = manager(preset, |settings| {
                (settings.cache, settings.budget) = (Some(CacheMode::Off), budget);
            });
            let budget = budget.map(|budget| format!(", budget {budget}")).unwrap_or_default();
            writeln!(report, "======== {preset}{budget}").unwrap();
            for turn in compress(&manager, &json!(turns)).as_array().unwrap() {
                let (role, text) = (turn["role"].as_str(), turn["content"].as_str());
                match turns.iter().position(|original| original == turn) {
                    Some(at) => writeln!(report, "(turn {at} as it was)"),
                    None => writeln!(report, "@{}\n{}", role.unwrap(), text.unwrap()),
                }
                .unwrap();
            }
        }
        insta::assert_snapshot!(name, report);
    }
}
