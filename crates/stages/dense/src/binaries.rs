//! A search's notes that it also matched inside compiled files, which repeat their sources.

use ctx_core::{Amount, Splice};

use crate::{Line, Output};

const COMPILED: [&str; 8] = [".pyc", ".pyo", ".class", ".o", ".obj", ".rlib", ".rmeta", ".beam"];

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let runs = output.lines.split(|line| !output.may_lose || !is_compiled_match(line));
    let runs = runs.filter_map(|run| Some(run.first()?.range.start..run.last()?.range.end));
    runs.map(|run| Splice::gap_of(run, Amount::Lines, "matches in compiled files")).collect()
}

fn is_compiled_match(line: &Line<'_>) -> bool {
    let older_form = || line.text.strip_prefix("Binary file ")?.strip_suffix(" matches");
    let path = line.text.strip_suffix(": binary file matches").or_else(older_form);
    path.is_some_and(|path| COMPILED.iter().any(|extension| path.ends_with(extension)))
}
