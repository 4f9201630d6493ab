//! Carries edits of a string's text over to the JSON that spells it.

use ctx_core::{Amount, Splice, With};

/// Turns splices on `inner` into splices on `raw`, the quoted string that spells it. Gaps are
/// counted in characters, since the JSON has no lines there.
pub fn within_string(
    raw: &str,
    inner: &str,
    mut splices: Vec<Splice>,
) -> impl Iterator<Item = Splice> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut in_raw, mut in_inner) = (1, 0);
    let mut locate = move |offset: usize| {
        for character in inner[in_inner..offset.max(in_inner)].chars() {
            in_raw += match raw.as_bytes()[in_raw..] {
                [b'\\', b'u', ..] => 6 * character.len_utf16(),
                [b'\\', ..] => 2,
                _ => character.len_utf8(),
            };
        }
        in_inner = in_inner.max(offset);
        in_raw
    };
    splices.into_iter().map(move |Splice { mut range, with }| {
        let with = match with {
            With::Gap { amount: Amount::Lines | Amount::Words, reason } => {
                let removed = inner[range.clone()].trim_end_matches(['\r', '\n']);
                range.end = range.start + removed.len();
                With::Gap { amount: Amount::Characters(removed.chars().count()), reason }
            }
            With::Text(text) => {
                let quoted = serde_json::Value::from(text).to_string();
                With::Text(quoted[1..quoted.len() - 1].to_owned())
            }
            other => other,
        };
        Splice { range: locate(range.start)..locate(range.end), with }
    })
}
