//! No crate lists a dependency that it does not use.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

fn sources(folder: &Path, all: &mut String) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() && !path.join("Cargo.toml").exists() {
            sources(&path, all);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            all.push_str(&std::fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn every_dependency_is_named_in_its_crate() {
    let metadata = ["metadata", "--no-deps", "--format-version", "1"];
    let metadata = Command::new(env!("CARGO")).args(metadata).output().unwrap().stdout;
    let metadata: Value = serde_json::from_slice(&metadata).unwrap();
    let mut unused = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        let mut source = String::new();
        sources(
            Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap(),
            &mut source,
        );
        for dependency in package["dependencies"].as_array().unwrap() {
            let name = dependency["rename"].as_str().or(dependency["name"].as_str()).unwrap();
            let name = name.replace('-', "_");
            if !source.contains(&format!("{name}::")) && !source.contains(&format!("use {name} as"))
            {
                unused.push(format!("{} in {}", name, package["name"]));
            }
        }
    }
    assert!(unused.is_empty(), "unused: {unused:#?}");
}
