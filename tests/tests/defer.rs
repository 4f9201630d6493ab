//! `defer_tools`: large tools go behind the provider's tool search.

use ctxpress::{ContextManager, Protection, Settings};
use serde_json::{Value, json};

const CLAUDE: &str = "claude-sonnet-4-6";
const GPT: &str = "gpt-5.6";

fn schema(fields: usize) -> Value {
    let field = |n| {
        let about = format!("Sets column {n} of the record, if the account may change it.");
        (format!("column_{n}"), json!({"type": "string", "description": about}))
    };
    json!({"type": "object", "properties": (0..fields).map(field).collect::<serde_json::Map<_, _>>()})
}

fn tool(model: &str, name: &str, fields: usize) -> Value {
    match model.starts_with("claude") {
        true => json!({"name": name, "input_schema": schema(fields)}),
        false => json!({"type": "function", "name": name, "parameters": schema(fields)}),
    }
}

/// A request with the tool `small`, and forty large ones.
fn request(model: &str) -> Value {
    let large = (0..40).map(|n| tool(model, &format!("large_{n}"), 12));
    let tools: Vec<Value> = [tool(model, "small", 1)].into_iter().chain(large).collect();
    let list = if model.starts_with("claude") { "messages" } else { "input" };
    json!({"model": model, "tools": tools, list: [{"role": "user", "content": "Why?"}]})
}

fn manager() -> ContextManager {
    let protect = Protection { tools: vec!["guarded".into()], ..Protection::default() };
    ContextManager::new(Settings { defer_tools: true, protect, ..Settings::default() }).unwrap()
}

/// The tools that are sent, which must not depend on the request's layout.
fn sent_tools(request: &Value) -> Vec<Value> {
    let [compact, pretty] = [format!("{request}"), format!("\u{feff}{request:#}")].map(|request| {
        let sent = manager().compress(&request).unwrap().request;
        serde_json::from_str::<Value>(sent.trim_start_matches('\u{feff}')).unwrap()
    });
    assert_eq!(compact, pretty);
    compact["tools"].as_array().unwrap().clone()
}

fn loaded_names(tools: &[Value]) -> Vec<&str> {
    let loaded = tools.iter().filter(|tool| tool["defer_loading"] != true);
    loaded.filter_map(|tool| tool["name"].as_str().or(tool["type"].as_str())).collect()
}

fn add(request: &mut Value, tool: Value) {
    request["tools"].as_array_mut().unwrap().push(tool);
}

#[test]
fn large_tools_are_deferred_behind_a_search_and_nothing_else_changes() {
    let claude_search =
        json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"});
    for (model, search) in [(CLAUDE, claude_search), (GPT, json!({"type": "tool_search"}))] {
        let (original, mut expected) = (request(model).to_string(), request(model));
        for tool in &mut expected["tools"].as_array_mut().unwrap()[1..] {
            tool["defer_loading"] = true.into();
        }
        add(&mut expected, search);
        let done = manager().compress(&original).unwrap();
        assert_eq!(serde_json::from_str::<Value>(&done.request).unwrap(), expected);

        let plain = ContextManager::new(Settings::default()).unwrap();
        let untouched = plain.compress(&original).unwrap();
        assert_eq!(untouched.request, original, "it is off by default");
        assert_eq!(done.stats.tokens_before, untouched.stats.tokens_before);
        assert_eq!(
            done.stats.tokens_after,
            plain.compress(&done.request).unwrap().stats.tokens_before
        );
        assert!(
            done.stats.tokens_after < done.stats.tokens_before / 5,
            "{}",
            done.stats.headline()
        );
        let budgeted = manager().with(|settings| settings.budget = Some(done.stats.tokens_after));
        assert!(budgeted.unwrap().compress(&original).is_ok());
    }
}

#[test]
fn forced_protected_and_recall_tools_stay_loaded() {
    let allowed = json!([{"type": "function", "name": "large_7"}]);
    for (model, choice) in [
        (CLAUDE, json!({"type": "tool", "name": "large_7"})),
        (GPT, json!({"type": "function", "name": "large_7"})),
        (GPT, json!({"type": "allowed_tools", "mode": "auto", "tools": allowed})),
    ] {
        let mut request = request(model);
        request["tool_choice"] = choice;
        let mut pinned = tool(model, "pinned", 12);
        pinned["defer_loading"] = false.into();
        for kept in [tool(model, "guarded", 12), tool(model, "ctxpress_recall", 12), pinned] {
            add(&mut request, kept);
        }
        let expected = ["small", "large_7", "guarded", "ctxpress_recall", "pinned"];
        assert_eq!(loaded_names(&sent_tools(&request)).split_last().unwrap().1, expected);
    }
}

#[test]
fn a_namespace_has_its_functions_deferred_and_not_itself() {
    let mut request = request(GPT);
    let members = [tool(GPT, "recall", 12), tool(GPT, "other", 12)];
    add(&mut request, json!({"type": "namespace", "name": "mcp__ctxpress", "tools": members}));
    let tools = sent_tools(&request);
    assert_eq!(loaded_names(&tools), ["small", "mcp__ctxpress", "tool_search"]);
    assert_eq!(loaded_names(tools[41]["tools"].as_array().unwrap()), ["recall"]);
}

#[test]
fn claude_keeps_one_tool_loaded_and_no_cache_marker_on_a_deferred_one() {
    let (long, short) = (json!({"type": "ephemeral", "ttl": "1h"}), json!({"type": "ephemeral"}));
    let markers = |request: &Value| -> Vec<(Value, Value)> {
        let marked =
            sent_tools(request).into_iter().filter(|tool| !tool["cache_control"].is_null());
        marked.map(|tool| (tool["name"].clone(), tool["cache_control"].clone())).collect()
    };
    let mut request = request(CLAUDE);
    request["tools"].as_array_mut().unwrap().remove(0);
    request["tools"][39]["cache_control"] = long.clone();
    assert_eq!(loaded_names(&sent_tools(&request)), ["large_0", "tool_search_tool_bm25"]);
    assert_eq!(markers(&request), [("tool_search_tool_bm25".into(), long)]);

    // A long lifetime may not follow a short one.
    add(&mut request, tool(CLAUDE, "small", 1));
    request["tools"][40]["cache_control"] = short.clone();
    assert_eq!(markers(&request), [("small".into(), short)]);
}

#[test]
fn the_choice_holds_as_tools_are_called_and_added() {
    let mut request = request(CLAUDE);
    let first = sent_tools(&request);
    let call = json!({"type": "tool_use", "id": "c1", "name": "large_3", "input": {}});
    let result = json!({"type": "tool_result", "tool_use_id": "c1", "content": "Done."});
    let step = [
        json!({"role": "assistant", "content": [call]}),
        json!({"role": "user", "content": [result]}),
    ];
    request["messages"].as_array_mut().unwrap().extend(step);
    assert_eq!(sent_tools(&request), first);
    add(&mut request, tool(CLAUDE, "late", 30));
    assert_eq!(loaded_names(&sent_tools(&request)), loaded_names(&first));
}

#[test]
fn a_request_is_left_alone_where_deferral_is_the_clients_own_or_could_be_refused() {
    let changed = |model, change: &dyn Fn(&mut Value)| {
        let mut request = request(model);
        change(&mut request);
        request
    };
    let as_chat = |request: &mut Value| {
        request["messages"] = request.as_object_mut().unwrap().remove("input").unwrap();
    };
    for request in [
        changed(CLAUDE, &|request| request["tools"][5]["defer_loading"] = true.into()),
        changed(CLAUDE, &|request| add(request, tool(CLAUDE, "ToolSearch", 1))),
        changed(GPT, &|request| add(request, json!({"type": "tool_search"}))),
        changed(CLAUDE, &|request| request["anthropic_version"] = "bedrock-2023-05-31".into()),
        changed(CLAUDE, &|request| request["tools"].as_array_mut().unwrap().truncate(4)),
        changed(CLAUDE, &|request| request["tools"] = json!([])),
        changed(CLAUDE, &|request| request["model"] = "glm-5".into()),
        changed(GPT, &as_chat),
        request("claude-3-5-haiku"),
        request("gpt-5.2"),
    ] {
        assert_eq!(Value::from(sent_tools(&request)), request["tools"]);
    }
}

#[test]
fn a_pipeline_file_can_turn_it_on() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, manager().pipeline_toml()).unwrap();
    let settings = Settings { config: Some(file.path().into()), ..Settings::default() };
    let done = ContextManager::new(settings).unwrap().compress(&request(GPT).to_string()).unwrap();
    assert!(done.request.contains("defer_loading"));
}
