//! Tier 2 in the pipeline: what a model's summary does to a whole request.

use ctx_tests::{compress, manager, strings};
use ctxpress::llm::{LlmBackend, LlmError, Tier2};
use ctxpress::{CacheMode, ContextManager, Settings};
use serde_json::{Value, json};

/// Longer than any one turn of the conversations below.
const SUMMARY: &str = "The user went through the depots one by one, and the assistant gave the \
    number of crates of pears that each had sent out. No depot was late, and nothing is still open.";

struct Fixed(Result<String, LlmError>);

impl LlmBackend for Fixed {
    fn summarize(&self, _transcript: &str, _max_tokens: usize) -> Result<String, LlmError> {
        self.0.clone()
    }
}

fn summarising(change: impl FnOnce(&mut Settings)) -> ContextManager {
    let tier2 = Tier2 { min_input_chars: 0, ..Tier2::new(Fixed(Ok(SUMMARY.into()))) };
    manager("low", change).with_llm(tier2)
}

fn chat() -> Value {
    let mut messages = vec![json!({"role": "system", "content": "You track fruit."})];
    for depot in 0..40 {
        messages.push(json!({"role": "user", "content": format!("And depot {depot}?")}));
        let reply = format!("Depot {depot} sent out {} crates of pears.", depot * 91);
        messages.push(json!({"role": "assistant", "content": reply}));
    }
    messages.pop();
    messages.into()
}

#[test]
fn a_chat_keeps_its_task_and_question_around_the_summary() {
    for cache in [CacheMode::Off, CacheMode::Stable] {
        let (input, manager) = (chat(), summarising(|settings| settings.cache = Some(cache)));
        let output = compress(&manager, &input);
        let output = output.as_array().unwrap();
        let roles: Vec<_> =
            output.iter().map(|message| message["role"].as_str().unwrap()).collect();
        assert_eq!(roles, ["system", "user", "assistant", "user", "assistant", "user"]);
        assert!(strings(&output[2]).contains(SUMMARY));
        assert!(output[1]["content"].as_str().unwrap().starts_with("And depot 0?"));
        assert_eq!([&output[0], &output[5]], [&input[0], &input[79]]);
    }
}

#[test]
fn an_agent_keeps_its_calls_with_their_results() {
    let mut contents = vec![json!({"role": "user", "parts": [{"text": "Audit the depots."}]})];
    for depot in 0..12 {
        let call = json!({"name": "stock", "args": {"depot": depot}});
        let answer = json!({"name": "stock", "response": {"crates": depot * 91}});
        contents.push(json!({"role": "model", "parts": [{"functionCall": call}]}));
        contents.push(json!({"role": "user", "parts": [{"functionResponse": answer}]}));
    }
    let output = compress(&summarising(|_| {}), &json!({"contents": contents}));
    let output = output["contents"].as_array().unwrap();
    assert_eq!(output.len(), 5);
    assert_eq!(output[3..], contents[23..]);
    let holder = &output[2]["parts"][0]["functionResponse"]["response"];
    assert!(holder.is_object() && strings(holder).contains(SUMMARY));
}

#[test]
fn the_budget_holds_afterwards() {
    for cache in [CacheMode::Off, CacheMode::Stable] {
        for budget in [70, 100, 150, 400] {
            let manager = summarising(|s| (s.budget, s.cache) = (Some(budget), Some(cache)));
            assert!(manager.compress(&chat().to_string()).unwrap().stats.tokens_after <= budget);
        }
    }
}

#[test]
fn a_failure_leaves_the_tier_1_result_and_a_warning() {
    let tier1 = manager("low", |_| {});
    let failing = Tier2 { min_input_chars: 0, ..Tier2::new(Fixed(Err(LlmError::Refused))) };
    let output = tier1.clone().with_llm(failing).compress(&chat().to_string()).unwrap();
    assert_eq!(output.request, tier1.compress(&chat().to_string()).unwrap().request);
    assert_eq!(output.stats.warnings_emitted.len(), 1);
    assert!(output.stats.warnings_emitted[0].contains("the model refused"));
}
