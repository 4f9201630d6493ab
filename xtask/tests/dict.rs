//! From a source list to a compressed request, as docs/dictionaries.md describes.

use std::fs;
use std::path::Path;
use std::process::Command;

use ctxpress::{ContextManager, Settings};
use tempfile::TempDir;

/// Standard output, or on failure standard error.
fn xtask(folder: &Path, args: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = command.current_dir(folder).args(args.split(' ')).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn manager(folder: &Path) -> Result<ContextManager, String> {
    let settings = Settings { config: Some(folder.join("pipeline.toml")), ..Settings::default() };
    ContextManager::new(settings).map_err(|error| error.to_string())
}

#[test]
fn the_committed_dictionaries_are_up_to_date() {
    assert_eq!(xtask(Path::new("."), "dict --check"), Ok(String::new()));
}

#[test]
fn an_own_list_is_measured_inflected_and_used() {
    let folder = folder_with(&[
        ("lists/shop.txt", "stock keeping unit -> SKU ; noun\nbig -> large\n"),
        (
            "pipeline.toml",
            "extends = 'low'\n[options.abbrev]\ndictionary = 'out/shop.o200k_base.txt'",
        ),
    ]);
    let (generate, check) =
        ("dict --lists lists --out out", "dict --lists lists --out out --check");
    assert!(xtask(folder.path(), check).unwrap_err().contains("is out of date"));
    xtask(folder.path(), generate).unwrap();
    xtask(folder.path(), check).unwrap();

    let generated = fs::read_to_string(folder.path().join("out/shop.o200k_base.txt")).unwrap();
    let entries: Vec<_> = generated.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(entries, ["stock keeping unit -> SKU", "stock keeping units -> SKUs"]);

    let request = r#"[{"role":"user","content":"Add a stock keeping unit for the mugs."}]"#;
    let compressed = manager(folder.path()).unwrap().compress(request).unwrap();
    assert!(compressed.request.contains("Add an SKU for the mugs."), "{}", compressed.request);
}

#[test]
fn a_bad_line_is_reported_with_its_file() {
    let folder = folder_with(&[
        ("lists/shop.txt", "# ours\nstock keeping unit = SKU\n"),
        ("pipeline.toml", "extends = 'low'\n[options.abbrev]\ndictionary = 'lists/shop.txt'"),
    ]);
    let generating = xtask(folder.path(), "dict --lists lists --out out").unwrap_err();
    for error in [generating, manager(folder.path()).err().unwrap()] {
        assert!(error.contains("shop.txt:2: expected `long form -> short form`"), "{error}");
    }
}

#[test]
fn candidates_are_ranked_and_share_a_first_sense() {
    let index = "  1 A licence line.\nauto n 2 0 2 0 00000009 00000001\ncar n 1 0 1 0 00000001\n\
                 motor_car n 1 0 1 0 00000001\nperambulator n 1 0 1 0 00000002\nstroller n 1 0 1 0 00000002\n";
    let data = "00000001 06 n 03 car 0 motor_car 0 auto 0 000 | a vehicle\n\
                00000002 06 n 02 perambulator 0 stroller 0 000 | for a baby\n";
    let mut files = vec![
        ("index.noun", index),
        ("data.noun", data),
        ("text.txt", "The motor car and the auto hit a perambulator, then another perambulator."),
    ];
    let empty = ["index.verb", "data.verb", "index.adj", "data.adj", "index.adv", "data.adv"];
    files.extend(empty.map(|name| (name, "")));
    let list =
        xtask(folder_with(&files).path(), "dict propose --wordnet . --corpus text.txt").unwrap();
    let entries: Vec<_> = list.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(entries, ["perambulator -> stroller", "motor car -> car"]);
}
