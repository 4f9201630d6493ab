//! What the fuzz targets share: the guarantees as assertions, and readers of the dense forms.

#[path = "../../tests/tool_output/decode.rs"]
pub mod decode;
#[path = "../../tests/tool_output/unfold.rs"]
pub mod unfold;

use std::sync::LazyLock;

use ctxpress::stage::{Role, Turn};
use ctxpress::{CacheMode, Compressed, ContextManager, Error, Kind, Settings};
use serde_json::{Value, json};

const PRESETS: [&str; 3] = ["low", "medium", "high"];
const KINDS: [Option<Kind>; 3] = [None, Some(Kind::RagDoc), Some(Kind::Agent)];

/// A manager that runs only these stages.
pub fn only(preset: &str, stages: &[&str]) -> ContextManager {
    let stages = Some(stages.iter().map(|stage| stage.to_string()).collect());
    ContextManager::new(Settings { preset: Some(preset.into()), stages, ..Settings::default() })
        .unwrap()
}

/// The preset, type, cache mode and budget that one byte stands for.
pub fn chosen(choice: u8, request: &str) -> ContextManager {
    static MANAGERS: LazyLock<Vec<ContextManager>> = LazyLock::new(|| {
        let settings = KINDS.into_iter().flat_map(|kind| {
            PRESETS.map(|preset| Settings {
                kind,
                preset: Some(preset.into()),
                ..Settings::default()
            })
        });
        settings.map(|settings| ContextManager::new(settings).unwrap()).collect()
    });
    let choice = usize::from(choice);
    let manager = &MANAGERS[choice / 8 % MANAGERS.len()];
    let size = manager.estimate_tokens(request).unwrap_or(0);
    let budget = [None, None, Some(1 + size * 2 / 3), Some(1 + size / 4)][choice / 2 % 4];
    let cache = Some([CacheMode::Off, CacheMode::Stable][choice % 2]);
    manager.with(|settings| (settings.budget, settings.cache) = (budget, cache)).unwrap()
}

/// A call and its result.
pub fn tool_step(id: usize, name: &str, arguments: &Value, result: &str) -> [Value; 2] {
    let (id, function) =
        (format!("c{id}"), json!({"name": name, "arguments": arguments.to_string()}));
    [
        json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": id, "content": result}),
    ]
}

/// What becomes of a command's output.
pub fn fresh_result(manager: &ContextManager, result: &str) -> String {
    let [call, result] = tool_step(0, "shell", &json!({"command": "make report"}), result);
    let request = json!([{"role": "user", "content": "How is the plant?"}, call, result]);
    let done = manager.compress(&request.to_string()).unwrap();
    done.after[2].parts[0].text.to_string()
}

/// Compresses a request, and panics if a guarantee does not hold. `None` if it cannot be read.
pub fn compress_soundly(manager: &ContextManager, request: &str) -> Option<Compressed> {
    static READER: LazyLock<ContextManager> = LazyLock::new(|| only("low", &[]));
    let done = match manager.compress(request) {
        Ok(done) => done,
        Err(Error::Request(_)) => return None,
        Err(Error::Budget { budget, smallest, .. }) => {
            assert!(smallest > budget);
            let manager = manager.with(|settings| settings.budget = Some(smallest)).unwrap();
            manager.compress(request).expect("the smallest size can be met")
        }
        Err(error) => panic!("{error}"),
    };
    let stats = &done.stats;
    let reread = READER.compress(&done.request).expect("the output can be read");
    assert_eq!(reread.request, done.request, "with no stage, the bytes come back");
    assert_eq!(reread.stats.tokens_before, stats.tokens_after, "the stats are true");
    assert!(
        stats.tokens_after <= stats.tokens_before.min(stats.token_budget.unwrap_or(usize::MAX))
    );
    if stats.tokens_after == stats.tokens_before {
        assert_eq!(
            done.request,
            request.strip_prefix('\u{feff}').unwrap_or(request),
            "nothing saved, nothing changed"
        );
    }
    assert_sendable(&done, &reread.before);
    Some(done)
}

fn assert_sendable(done: &Compressed, sent: &[Turn]) {
    let texts =
        |turn: &Turn| turn.parts.iter().map(|part| part.text.to_string()).collect::<Vec<_>>();
    let system = |turns: &[Turn]| {
        turns.iter().filter(|turn| turn.role == Role::System).map(texts).collect::<Vec<_>>()
    };
    assert_eq!(system(sent), system(&done.before));
    assert_eq!(sent.len(), done.after.len(), "no turns merge");
    assert_eq!(done.after.last().map(|turn| turn.origin + 1).unwrap_or(0), done.before.len());
    for (sent, planned) in sent.iter().zip(&done.after) {
        let original = &done.before[planned.origin];
        assert_eq!((sent.role, &sent.calls), (original.role, &original.calls));
        assert_eq!(sent.parts.len(), planned.parts.len());
        for (sent, planned) in sent.parts.iter().zip(&planned.parts) {
            // A result that must be an object gets a wrapper around plain text, which reading takes off.
            let is_wrapped = planned.output.as_ref().is_some_and(|output| output.object)
                && serde_json::from_str::<Value>(&planned.text)
                    .is_ok_and(|object| object == json!({"result": &*sent.text}));
            assert!(*sent.text == *planned.text || is_wrapped, "{sent:?} for {planned:?}");
        }
        for (new, old) in sent.parts.iter().zip(&original.parts) {
            assert!(
                !new.text.trim().is_empty() || old.text.trim().is_empty(),
                "no text becomes blank"
            );
            let call = |part: &ctxpress::stage::Part| part.output.as_ref()?.call.clone();
            assert_eq!(call(new), call(old), "a result stays with its call");
        }
    }
    for pair in done.after.windows(2).filter(|pair| pair[0].origin + 1 < pair[1].origin) {
        assert!(
            !done.before[pair[0].origin + 1].answers_calls || pair[0].calls.is_empty(),
            "a call keeps its results"
        );
    }
}
