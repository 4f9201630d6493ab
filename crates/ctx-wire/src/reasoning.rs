//! Recognises signed reasoning, and finds the bytes that would remove it.

use std::ops::Range;

use crate::json::Object;

/// Where LangChain keeps reasoning, among a message's or a block's extra fields.
pub(crate) const IN_LANGCHAIN: [&str; 3] =
    ["signature", "reasoning", "__gemini_function_call_thought_signatures__"];

/// What kind of signed reasoning a turn holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signed {
    /// It stays or goes with its turn: Gemini's signatures and OpenAI's reasoning items. Where a
    /// changed history makes it stale, the provider ignores it once its round has closed.
    Loose,
    /// Claude's thinking. Where a changed history makes it stale, it must be removed.
    Bound {
        /// What removing it saves, or `None` if the turn holds nothing else.
        removable_tokens: Option<usize>,
    },
}

impl Signed {
    /// What a turn holds that has both.
    pub(crate) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Bound { removable_tokens: a }, Self::Bound { removable_tokens: b }) => {
                Self::Bound { removable_tokens: a.zip(b).map(|(a, b)| a + b) }
            }
            (Self::Loose, other) | (other, Self::Loose) => other,
        }
    }
}

/// Whether a content block is Claude's thinking, as Anthropic, Bedrock or a framework spells it.
pub(crate) fn is_thinking(block: &Object<'_>) -> bool {
    const OTHERS: [&str; 5] =
        ["itemId", "encrypted_content", "thought_signature", "thoughtSignature", "google"];
    match &*block.kind() {
        "redacted_thinking" | "reasoning_content" => true,
        // OpenAI's reasoning has an id, and cannot be parted from what follows it.
        "thinking" | "reasoning" => match block.string(&["provider_name"]) {
            Some(provider) => matches!(&*provider, "anthropic" | "bedrock"),
            None if holds(block, &["anthropic"]) => true,
            None => block.get("id").is_none() && !holds(block, &OTHERS),
        },
        "non_standard" => block
            .child(&["value"])
            .is_some_and(|value| value.kind() != "non_standard" && is_thinking(&value)),
        _ => block.get("reasoningContent").is_some(),
    }
}

/// Whether a block of this type is reasoning, of any provider.
pub(crate) fn is_reasoning(kind: &str) -> bool {
    matches!(kind, "reasoning" | "thinking" | "thought" | "redacted-reasoning")
}

/// Whether a block, a call or a message holds reasoning that stays with it.
pub(crate) fn is_signed(fields: &Object<'_>) -> bool {
    const KEYS: [&str; 3] = ["thoughtSignature", "thought_signature", "extra_content"];
    const IN_FRAMEWORKS: [&str; 5] = [
        "providerOptions",
        "providerMetadata",
        "callProviderMetadata",
        "provider_details",
        "provider_specific_fields",
    ];
    fields.any(&KEYS).is_some()
        || fields.child(&IN_FRAMEWORKS).is_some_and(|options| holds(&options, &KEYS))
        || fields
            .child(&["extras", "additional_kwargs"])
            .is_some_and(|it| it.any(&IN_LANGCHAIN).is_some())
}

/// Whether one of these keys stands in the object, or in an object inside it.
fn holds(fields: &Object<'_>, keys: &[&str]) -> bool {
    let inside = |fields: &Object<'_>| fields.any(keys).is_some();
    let children = fields.0.iter().map(|(_, value)| value.object());
    inside(fields)
        || children
            .into_iter()
            .any(|child| inside(&child) || child.0.iter().any(|(_, value)| inside(&value.object())))
}

/// What to cut from a list to remove the items at these ascending positions, each with one of its
/// commas. `None` if nothing would be left.
pub(crate) fn removals(items: &[Range<usize>], removed: &[usize]) -> Option<Vec<Range<usize>>> {
    let last_kept = (0..items.len()).rfind(|index| removed.binary_search(index).is_err())?;
    let with_comma = |&index: &usize| match index < last_kept {
        true => items[index].start..items[index + 1].start,
        false => items[index - 1].end..items[index].end,
    };
    Some(removed.iter().map(with_comma).collect())
}
