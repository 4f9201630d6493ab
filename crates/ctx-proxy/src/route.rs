//! Tells a conversation's endpoint from any other by its path.

use percent_encoding::percent_decode_str;

/// The API of a request that carries a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Interactions,
    Converse,
    Ollama,
    /// Any provider's token count. It must be compressed like the real call, but saves nothing.
    Count,
}

impl Api {
    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Responses => "responses",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::Interactions => "interactions",
            Self::Converse => "converse",
            Self::Ollama => "ollama",
            Self::Count => "count",
        }
    }
}

/// Matched at the end of the path, since gateways and clouds add prefixes of their own.
const SUFFIXES: [(&str, Api); 12] = [
    ("/chat/completions", Api::Chat),
    ("/responses", Api::Responses),
    ("/responses/input_tokens", Api::Count),
    ("/v1/messages", Api::Anthropic),
    ("/v1/messages/count_tokens", Api::Count),
    (":generateContent", Api::Gemini),
    (":streamGenerateContent", Api::Gemini),
    (":countTokens", Api::Count),
    ("/interactions", Api::Interactions),
    ("/converse", Api::Converse),
    ("/converse-stream", Api::Converse),
    ("/api/chat", Api::Ollama),
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Route {
    pub api: Api,
    /// The model, where the path names it.
    pub model: Option<String>,
}

impl Route {
    pub fn of(path: &str) -> Option<Self> {
        let path = percent_decode_str(path.trim_end_matches('/')).decode_utf8_lossy();
        let ends_in = |endings: [&str; 2]| endings.iter().any(|ending| path.ends_with(ending));
        let google_model =
            path.rsplit_once("/models/").and_then(|(_, name)| name.split([':', '@']).next());
        // Bedrock's may be an ARN, with slashes of its own.
        let bedrock_model =
            path.split_once("/model/").and_then(|(_, rest)| Some(rest.rsplit_once('/')?.0));
        let is_vertex_claude = path.contains("/publishers/anthropic/")
            && ends_in([":rawPredict", ":streamRawPredict"]);
        let is_bedrock_claude = bedrock_model.is_some_and(|model| model.contains("anthropic."))
            && ends_in(["/invoke", "/invoke-with-response-stream"]);
        let model = google_model.or(bedrock_model);
        let api = match (is_vertex_claude || is_bedrock_claude, model) {
            (true, Some("count-tokens")) => return Some(Self { api: Api::Count, model: None }),
            (true, _) => Api::Anthropic,
            (false, _) => SUFFIXES.iter().find(|(suffix, _)| path.ends_with(suffix))?.1,
        };
        Some(Self { api, model: model.map(str::to_owned) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversations_are_found_behind_any_prefix() {
        for (path, api, model) in [
            ("/openai/deployments/prod/chat/completions", Api::Chat, None),
            ("/backend-api/codex/responses/", Api::Responses, None),
            ("/anthropic/v1/messages/count_tokens", Api::Count, None),
            ("/v1beta/models/gemini-4%3AstreamGenerateContent", Api::Gemini, Some("gemini-4")),
            ("/v1/publishers/anthropic/models/claude@1:rawPredict", Api::Anthropic, Some("claude")),
            ("/v1/publishers/anthropic/models/count-tokens:rawPredict", Api::Count, None),
            ("/v1beta/interactions", Api::Interactions, None),
            ("/v1internal:streamGenerateContent", Api::Gemini, None),
            ("/model/us.amazon.nova-v1%3A0/converse", Api::Converse, Some("us.amazon.nova-v1:0")),
            ("/model/arn%3Aaws%2Fp1/converse-stream", Api::Converse, Some("arn:aws/p1")),
            ("/model/anthropic.claude/invoke", Api::Anthropic, Some("anthropic.claude")),
        ] {
            assert_eq!(Route::of(path), Some(Route { api, model: model.map(Into::into) }));
        }
    }

    #[test]
    fn neighbouring_endpoints_are_not() {
        for path in [
            "/v1/responses/compact",
            "/v1/threads/t1/messages",
            "/v1/messages/batches",
            "/v1/chat/completions/c1",
            "/v1/endpoints/7:rawPredict",
            "/api/generate",
            "/v1beta/interactions/i1/cancel",
            "/model/amazon.titan-embed/invoke",
        ] {
            assert_eq!(Route::of(path), None, "{path}");
        }
    }
}
