//! An index of the names that go with a cut. They are what an agent's later calls are made of, and
//! tell it where to look again.

use std::cmp::Reverse;

use ctx_output::Known;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A shorter name that opens with a digit is a count, a time or a line number, and no id.
const SHORTEST_ID: usize = 6;
/// For sizing the table.
const BYTES_PER_NAME: usize = 48;

/// The names in these texts that nothing else shows, in their order and in at most `allowance`
/// bytes. Where not all fit, those that occur most often stay.
pub fn of(texts: &[&str], allowance: usize, known: &mut Known) -> String {
    let bytes: usize = texts.iter().map(|text| text.len()).sum();
    let mut places = FxHashMap::with_capacity_and_hasher(bytes / BYTES_PER_NAME, FxBuildHasher);
    // How often each occurs, where it first does, and the name.
    let mut names = Vec::with_capacity(places.capacity());
    for text in texts {
        for name in known.unseen(text).filter(|name| is_telling(name, text)) {
            let at = *places.entry(name).or_insert(names.len());
            names.extend((at == names.len()).then_some((Reverse(0), at, name)));
            names[at].0.0 += 1;
        }
    }
    names.sort_by_key(|name| name.0);
    let mut spent = 0;
    names.retain(|(.., name)| {
        spent += name.len() + 1;
        spent <= allowance
    });
    names.sort_unstable_by_key(|name| name.1);
    let names: Vec<_> = names.into_iter().map(|(.., name)| name).collect();
    names.iter().for_each(|name| known.learn_name(name));
    names.join(" ")
}

fn is_telling(name: &str, text: &str) -> bool {
    let is_fraction =
        || matches!(text.as_bytes()[..name.as_ptr().addr() - text.as_ptr().addr()], [.., b'.']);
    match name.starts_with(|c: char| c.is_ascii_digit()) {
        true => name.len() >= SHORTEST_ID && !is_fraction(),
        false => !name.ends_with('-'),
    }
}

/// A gap's reason, with an index if there is one.
pub fn reason(what: &str, index: &str) -> String {
    match (what, index) {
        (what, "") => what.to_owned(),
        ("", index) => format!("naming {index}"),
        (what, index) => format!("{what}, naming {index}"),
    }
}
