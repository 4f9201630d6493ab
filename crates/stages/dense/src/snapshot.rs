//! A page's accessibility tree as Playwright prints it, without its bullets and labels.

use ctx_core::Splice;

use crate::{Line, Output};

const NOTE: &str =
    "[In this snapshot, [e1] stands for [ref=e1], and * after it for [cursor=pointer]]";
const REF: &str = " [ref=";
const POINTER: &str = " [cursor=pointer]";

/// Fewer elements do not repay the note.
const MIN_REFS: usize = 20;

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    if output.text.matches(REF).nth(MIN_REFS - 1).is_none() {
        return Vec::new();
    }
    let is_node = |line: &Line<'_>| line.text.trim_ascii_start().starts_with("- ");
    let refs = |tree: &[Line<'_>]| tree.iter().filter(|line| line.text.contains(REF)).count();
    let trees = output.lines.split(|line| !is_node(line)).filter(|tree| refs(tree) >= MIN_REFS);
    let edit = |tree: &[Line<'_>]| {
        let nodes = tree.iter().map(|line| line.replace(node(line)));
        [tree[0].precede(NOTE)].into_iter().chain(nodes).collect::<Vec<_>>()
    };
    trees.flat_map(edit).collect()
}

fn node(line: &Line<'_>) -> String {
    let (indent, body) = (line.indent(), &line.text[line.indent().len() + 2..]);
    // A page's own text may say `[ref=`. It stands in quotes, or after a colon.
    let is_outside_text = |(at, _): &(usize, &str)| {
        let before = body[..*at].replace("\\\\", "").replace("\\\"", "");
        before.matches('"').count() % 2 == 0
            && !before.rsplit('"').next().is_some_and(|tail| tail.contains(':'))
            && !before.split('"').next().is_some_and(|role| role.contains(':'))
    };
    let found = body.match_indices(REF).take(4).find(is_outside_text);
    let Some((at, (id, rest))) =
        found.and_then(|(at, _)| Some((at, body[at + REF.len()..].split_once(']')?)))
    else {
        return [indent, body].concat();
    };
    let (star, rest) = rest.strip_prefix(POINTER).map_or(("", rest), |rest| ("*", rest));
    [indent, &body[..at], " [", id, "]", star, rest].concat()
}
