//! Turns tiktoken-rs's vocabularies and the Unicode classes of its regex engine into tables that
//! the library embeds and reads in place, so that nothing is loaded at run time.

mod classes;
#[path = "../src/layout.rs"]
mod layout;
mod vocabulary;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-changed=src/layout.rs");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    classes::write(&out)?;
    vocabulary::write(&out.join("o200k"), &tiktoken_rs::o200k_base()?)?;
    vocabulary::write(&out.join("cl100k"), &tiktoken_rs::cl100k_base()?)
}
