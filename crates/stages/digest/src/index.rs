//! An index of the names that go with a cut. They are what an agent's later calls are made of, and
//! tell it where to look again.

use ctx_output::Known;
use rustc_hash::FxHashMap;

/// A shorter name that opens with a digit is a count, a time or a line number, and no id.
const SHORTEST_ID: usize = 6;

/// The names in these texts that nothing else shows, in their order and in at most `allowance`
/// bytes. Where not all fit, those that occur most often stay.
pub fn of(texts: &[&str], allowance: usize, known: &mut Known) -> String {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    let mut names = Vec::new();
    for name in
        texts.iter().flat_map(|text| known.unseen(text).filter(|name| is_telling(name, text)))
    {
        *counts.entry(name).or_insert_with(|| {
            names.push(name);
            0
        }) += 1;
    }
    if names.iter().map(|name| name.len() + 1).sum::<usize>() > allowance {
        let mut ranked = names.clone();
        ranked.sort_by_key(|name| std::cmp::Reverse(counts[name]));
        let mut spent = 0;
        for name in ranked {
            spent += name.len() + 1;
            if spent > allowance {
                counts.remove(name);
            }
        }
        names.retain(|name| counts.contains_key(name));
    }
    names.iter().for_each(|name| known.learn_name(name));
    names.join(" ")
}

fn is_telling(name: &str, text: &str) -> bool {
    let is_fraction = || text[..name.as_ptr().addr() - text.as_ptr().addr()].ends_with('.');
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
