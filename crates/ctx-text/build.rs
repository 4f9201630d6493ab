//! Lists the files of `lists/`, so that adding a language is adding a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=lists");
    let mut languages = BTreeMap::<_, Vec<_>>::new();
    for file in fs::read_dir("lists")? {
        let name = file?.file_name().to_string_lossy().into_owned();
        if let Some((code, _)) = name.split_once('.').filter(|_| name.ends_with(".txt")) {
            // `Language::ENGLISH` and `Language::OTHER` are the first two.
            let order = (code != "en", code != "other", code.to_owned());
            let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/lists/{name}")"#);
            languages.entry(order).or_default().push(format!("include_str!({path})"));
        }
    }
    let rows = languages.into_iter().map(|((.., code), mut files)| {
        files.sort();
        format!("({code:?}, &[{}]),", files.join(", "))
    });
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("languages.rs"), format!("&[{}]", rows.collect::<String>()))
}
