//! The tools that a request offers, and the turn from which the model has each.

use ctx_core::Tool;

use crate::json::{Json, Object};

/// Adds the tools of a `tools` list in any provider's form. Deferred ones are left out: adding one
/// is no edit to the prefix, so nothing that is sent may depend on them until they are loaded.
pub(crate) fn offered<'a>(list: Vec<Json<'a>>, from: usize, tools: &mut Vec<Tool<'a>>) {
    const GROUPS: [&str; 3] = ["tools", "functionDeclarations", "function_declarations"];
    for entry in list {
        let outer = entry.object();
        let members = outer.list(&GROUPS);
        let space = if members.is_empty() { None } else { outer.string(&["name"]) };
        for tool in if members.is_empty() { vec![entry] } else { members } {
            let fields = tool.object();
            let inner = fields.child(&["function", "toolSpec"]);
            let name = inner.as_ref().unwrap_or(&fields).string(&["name"]).unwrap_or_default();
            // A search result repeats the tool as it was declared.
            if from > 0 || !fields.is_true("defer_loading") {
                tools.push(Tool { name: qualified(space.as_deref(), &name), schema: tool.0, from });
            }
        }
    }
}

/// The tool that a `tool_reference` or `tool_addition` block loads.
pub(crate) fn loaded_by(kind: &str, block: &Object<'_>, from: usize) -> Option<Tool<'static>> {
    let reference = block.child(&["tool"]);
    let name = match kind {
        "tool_reference" | "tool_addition" => {
            reference.as_ref().unwrap_or(block).string(&["tool_name", "name"])?
        }
        _ => return None,
    };
    Some(Tool { name: name.into_owned(), schema: "", from })
}

/// A tool's name, after that of its namespace.
pub(crate) fn qualified(space: Option<&str>, name: &str) -> String {
    match space.map(|space| space.trim_end_matches('_')) {
        Some(space) => format!("{space}__{name}"),
        None => name.to_owned(),
    }
}
