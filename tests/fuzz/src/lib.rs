//! What the fuzz targets share: the guarantees as assertions, and readers of the dense forms.

#[path = "../../tests/tool_output/decode.rs"]
pub mod decode;
pub mod script;
#[path = "../../tests/tool_output/unfold.rs"]
pub mod unfold;

use std::sync::LazyLock;

use ctxpress::stage::{PieceKind, Role, Text, Turn};
use ctxpress::{
    CacheMode, Compressed, ContextManager, Error, Kind, PassagePlace, Settings, recall,
};
use serde_json::{Value, json};

const PRESETS: [&str; 3] = ["low", "medium", "high"];
const PLACES: [PassagePlace; 2] = [PassagePlace::System, PassagePlace::SearchResults];
const KINDS: [Option<Kind>; 3] = [None, Some(Kind::RagDoc), Some(Kind::Agent)];

/// A manager that changes nothing.
pub static READER: LazyLock<ContextManager> = LazyLock::new(|| only("low", &[]));

/// A manager that runs only these stages.
pub fn only(preset: &str, stages: &[&str]) -> ContextManager {
    let stages = Some(stages.iter().map(|stage| stage.to_string()).collect());
    ContextManager::new(Settings { preset: Some(preset.into()), stages, ..Settings::default() })
        .unwrap()
}

/// The pipeline, cache mode and budget that one byte stands for.
pub fn chosen(choice: u8, request: &str) -> ContextManager {
    static MANAGERS: LazyLock<Vec<ContextManager>> = LazyLock::new(|| {
        let settings = KINDS.into_iter().flat_map(|kind| {
            PRESETS.map(|preset| Settings {
                kind,
                preset: Some(preset.into()),
                ..Settings::default()
            })
        });
        let opened = PRESETS.map(|preset| Settings {
            kind: Some(Kind::RagDoc),
            preset: Some(preset.into()),
            passages_in: PLACES.into(),
            ..Settings::default()
        });
        let wordy = PRESETS.map(|preset| Settings {
            preset: Some(preset.into()),
            enable: ["contractions", "wordy_phrases", "number_normalize"].map(Into::into).into(),
            ..Settings::default()
        });
        settings
            .chain(opened)
            .chain(wordy)
            .map(|settings| ContextManager::new(settings).unwrap())
            .collect()
    });
    let choice = usize::from(choice);
    let manager = &MANAGERS[choice / 8 % MANAGERS.len()];
    let size = manager.estimate_tokens(request).unwrap_or(0);
    let budget = [None, None, Some(1 + size * 2 / 3), Some(1 + size / 4)][choice / 2 % 4];
    let cache = Some([CacheMode::Off, CacheMode::Stable][choice % 2]);
    manager.with(|settings| (settings.budget, settings.cache) = (budget, cache)).unwrap()
}

/// What becomes of a command's output.
pub fn fresh_result(manager: &ContextManager, result: &str) -> String {
    let [call, result] = script::tool_step(0, "shell", r#"{"command":"make report"}"#, result);
    let request = json!([{"role": "user", "content": "How is the plant?"}, call, result]);
    let done = manager.compress(&request.to_string()).unwrap();
    done.after[2].parts[0].text.to_string()
}

/// Compresses a request, and panics if a guarantee does not hold. `None` if it cannot be read.
pub fn compress_soundly(manager: &ContextManager, request: &str) -> Option<Compressed> {
    static OPEN_READER: LazyLock<ContextManager> =
        LazyLock::new(|| READER.with(|settings| settings.passages_in = PLACES.into()).unwrap());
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
    let places = &manager.settings().passages_in;
    let reader = if places.is_empty() { &READER } else { &OPEN_READER };
    let reread = reader.compress(&done.request).expect("the output can be read");
    // Pydantic AI's latest instructions still count after the message that held them has gone.
    if done.removed.is_empty() || !request.contains("\"instructions\"") {
        assert_eq!(reread.stats.tokens_before, stats.tokens_after, "the stats are true");
    }
    assert!(stats.tokens_after <= stats.token_budget.unwrap_or(usize::MAX), "the budget is met");
    // A recall is answered with or without stages, and adds text.
    if !done.before.iter().flat_map(|turn| &turn.calls).any(|call| recall::is_tool(&call.name)) {
        assert_eq!(reread.request, done.request, "with no stage, the bytes come back");
        assert!(stats.tokens_after <= stats.tokens_before, "nothing grows");
        if stats.tokens_after == stats.tokens_before {
            let request = request.strip_prefix('\u{feff}').unwrap_or(request);
            assert_eq!(done.request, request, "nothing saved, nothing changed");
        }
    }
    done.after.iter().flat_map(|turn| &turn.parts).for_each(|part| assert_lineage(&part.text));
    assert_sendable(&done, &reread.before);
    Some(done)
}

fn assert_sendable(done: &Compressed, sent: &[Turn]) {
    let texts = |turn: &Turn| {
        let fixed = turn.parts.iter().filter(|part| !part.only_passages);
        fixed.map(|part| part.text.to_string()).collect::<Vec<_>>()
    };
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

/// All between a text's pieces is the original's, and each gap's range holds its marker.
pub fn assert_lineage(text: &Text) {
    let (original, mut at, mut source): (&str, _, _) = (text.original(), 0, 0);
    for piece in text.pieces() {
        let between = &original[source..piece.source.start.max(source)];
        assert_eq!(&text[at..piece.range.start], between, "{original:?} became {text:?}");
        piece.stands_for(original);
        if let PieceKind::Gap(omitted) = &piece.kind {
            let spelt = [None, Some(text.recall_id())].map(|id| omitted.spell(id));
            assert!(spelt.iter().any(|it| *it == text[piece.range.clone()]), "{text:?} {piece:?}");
        }
        (at, source) = (piece.range.end, piece.source.end.max(source));
    }
    assert_eq!(&text[at..], &original[source..], "{original:?} became {text:?}");
}

/// Compresses a list of messages soundly, twice alike, and as an extension of the request before.
pub fn compress_in_turn(choice: u8, messages: &[Value]) -> Compressed {
    let request = json!(messages).to_string();
    let manager = chosen(choice, &request);
    let done = compress_soundly(&manager, &request).expect("the request is valid");
    if done.stats.token_budget == manager.settings().budget {
        let again = manager.compress(&request).unwrap();
        assert_eq!(again.request, done.request, "a rerun gives the same bytes");
        assert_extends_the_previous_request(&manager, messages, &done);
    }
    done
}

fn assert_extends_the_previous_request(
    manager: &ContextManager,
    messages: &[Value],
    done: &Compressed,
) {
    let is_reply = |message: &Value| message["role"] == "assistant";
    let last_step =
        (1..messages.len()).rfind(|&at| is_reply(&messages[at]) && !is_reply(&messages[at - 1]));
    let Some(last_step) = last_step.filter(|_| done.stats.cache_mode == CacheMode::Stable) else {
        return;
    };
    let Ok(previous) = manager.compress(&json!(messages[..last_step]).to_string()) else { return };
    let sent = |done: &Compressed| serde_json::from_str::<Vec<Value>>(&done.request).unwrap();
    let kept = done.stats.prefix_messages_kept;
    assert_eq!(sent(done)[..kept], sent(&previous)[..kept], "the cached prefix keeps its bytes");
}
