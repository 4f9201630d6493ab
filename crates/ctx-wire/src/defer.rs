//! Puts large tools behind the provider's tool search, so that they are billed only once needed.
//!
//! The choice depends on the tools and never on the history, since a change to the tools loses the
//! whole cache, and any reasoning that is bound to it.

use std::borrow::Cow;
use std::ops::Range;

use ctx_providers::Model;

use crate::body::Body;
use crate::json::{Json, Object};
use crate::request::spliced;
use crate::tools::qualified;

/// A tool with no more bytes than this, about 70 tokens, costs less to keep than to search for.
const SMALL_TOOL: usize = 320;
/// With fewer bytes to defer, about 1,500 tokens, the search tool and its calls eat the saving.
const LEAST_DEFERRED: usize = 7000;

const DEFERRED: &str = r#""defer_loading":true"#;
const CACHE_MARKER: &str = "cache_control";
const CLAUDE_SEARCH: &str =
    r#""type":"tool_search_tool_bm25_20251119","name":"tool_search_tool_bm25""#;
const OPENAI_SEARCH: &str = r#""type":"tool_search""#;

struct Tool<'a> {
    json: Json<'a>,
    fields: Object<'a>,
    /// Its name, after its namespace's if it has one.
    full_name: String,
}

impl Body<'_> {
    /// The request with its large tools deferred and a search tool added, if `model` can search and
    /// that pays. A forced tool stays loaded, as does each whose name `keeps` accepts. A request
    /// with a deferral of its own is left alone.
    pub fn defer_tools(&self, model: &Model, keeps: impl Fn(&str) -> bool) -> Option<String> {
        let listed = self.fields.get("tools").filter(|tools| tools.is_array())?.items();
        let tools: Vec<Tool<'_>> = listed.iter().flat_map(|tool| members(*tool)).collect();
        // Bedrock and Vertex state a version in the body, and take tool search on other terms.
        let is_resold = self.fields.get("anthropic_version").is_some();
        if !model.searches_tools() || is_resold || tools.iter().any(Tool::is_part_of_a_search) {
            return None;
        }
        let is_claude = self.fields.get("input").is_none();
        if is_claude != model.is_claude() {
            return None;
        }
        let forced = forced_names(&self.fields);
        let is_deferred = |tool: &&Tool<'_>| {
            let name = tool.fields.string(&["name"]).unwrap_or_default();
            tool.can_be_deferred(is_claude)
                && tool.size() > SMALL_TOOL
                && !(forced.contains(&name) || keeps(&name) || keeps(&tool.full_name))
        };
        let (mut deferred, mut loaded): (Vec<_>, Vec<_>) = tools.iter().partition(is_deferred);
        // Claude wants one of the client's own tools loaded.
        if is_claude && loaded.is_empty() && !deferred.is_empty() {
            loaded.push(deferred.remove(0));
        }
        if deferred.iter().map(|tool| tool.size()).sum::<usize>() < LEAST_DEFERRED {
            return None;
        }

        // Claude refuses a cache marker on a deferred tool, so the search tool takes over the last.
        let start = |tool: &Tool<'_>| tool.json.span_in(self.source).start;
        let last_marked = tools.iter().rfind(|tool| tool.fields.get(CACHE_MARKER).is_some());
        let moved =
            last_marked.filter(|marked| loaded.iter().all(|tool| start(tool) != start(marked)));
        let marker = moved.and_then(|tool| tool.fields.get(CACHE_MARKER));
        let marker =
            marker.map_or(String::new(), |marker| format!(r#","{CACHE_MARKER}":{}"#, marker.0));
        let search = if is_claude { CLAUDE_SEARCH } else { OPENAI_SEARCH };
        let end = listed.last()?.span_in(self.source).end;
        let splices = deferred.iter().map(|tool| tool.deferral(self.source));
        let splices = splices.chain([(end..end, format!(",{{{search}{marker}}}"))]);
        Some(spliced(self.source, splices))
    }
}

/// A tool, or the tools of a namespace.
fn members(json: Json<'_>) -> Vec<Tool<'_>> {
    let outer = json.object();
    let space = outer.string(&["name"]).filter(|_| outer.kind() == "namespace");
    let members = if space.is_some() { outer.list(&["tools"]) } else { vec![json] };
    let tools = members.into_iter().map(|json| {
        let fields = json.object();
        let full_name = qualified(space.as_deref(), &fields.string(&["name"]).unwrap_or_default());
        Tool { json, fields, full_name }
    });
    tools.collect()
}

/// The tools that `tool_choice` names.
fn forced_names<'a>(body: &Object<'a>) -> Vec<Cow<'a, str>> {
    let choice = body.child(&["tool_choice"]).unwrap_or_default();
    let allowed = choice.list(&["tools"]).into_iter().map(Json::object);
    allowed.chain([choice]).filter_map(|tool| tool.string(&["name"])).collect()
}

impl Tool<'_> {
    /// Whether it is deferred, or finds tools that are. A client may list those only once found.
    fn is_part_of_a_search(&self) -> bool {
        let plain =
            |key| self.fields.string(&[key]).unwrap_or_default().replace('_', "").to_lowercase();
        self.fields.is_true("defer_loading")
            || plain("type").starts_with("toolsearch")
            || ["toolsearch", "searchtools"].contains(&plain("name").as_str())
    }

    /// Only a plain function can, and not one that the client says must stay loaded.
    fn can_be_deferred(&self, is_claude: bool) -> bool {
        let kind = self.fields.string(&["type"]);
        let is_function = match is_claude {
            true => {
                self.fields.get("input_schema").is_some()
                    && kind.is_none_or(|kind| kind == "custom")
            }
            false => {
                self.fields.get("name").is_some() && kind.is_some_and(|kind| kind == "function")
            }
        };
        is_function
            && self.fields.any(&["defer_loading", "allowed_callers", "input_examples"]).is_none()
    }

    /// Its bytes, without the layout and the cache marker, which clients change between requests.
    fn size(&self) -> usize {
        let fields = self.fields.0.iter().filter(|(key, _)| key != CACHE_MARKER);
        fields.map(|(key, value)| key.len() + value.minified().len()).sum()
    }

    /// The splice that defers it: in place of its cache marker, or else after its last member.
    fn deferral(&self, source: &str) -> (Range<usize>, String) {
        let Some(marker) = self.fields.get(CACHE_MARKER).map(|marker| marker.span_in(source))
        else {
            let end = source[..self.json.span_in(source).end - 1].trim_end().len();
            return (end..end, format!(",{DEFERRED}"));
        };
        let key_start = source[..marker.start].rmatch_indices('"').nth(1).map_or(0, |(at, _)| at);
        (key_start..marker.end, DEFERRED.into())
    }
}
