//! Cache markers: what those of a request ask for, and where to add some.

use ctx_core::{Role, Turn};
use ctx_providers::Lifetime;

use crate::json::{Json, Object};
use crate::role::identify;
use crate::{Body, Request};

pub(crate) const MARKERS: [&str; 6] = [
    "cache_control",
    "cachePoint",
    "prompt_cache_breakpoint",
    "prompt_cache_options",
    "cachedContent",
    "cached_content",
];

const ANTHROPIC: &str = r#""cache_control":{"type":"ephemeral"}"#;
const CONVERSE: &str = r#"{"cachePoint":{"type":"default"}}"#;

/// The lifetime that this object's marker asks for, if it has one.
pub(crate) fn lifetime(fields: &Object<'_>) -> Option<Lifetime> {
    let in_vercel = || {
        let options = fields.child(&["providerOptions"])?.child(&["anthropic", "bedrock"])?;
        options.any(&["cacheControl", "cachePoint"])
    };
    let ttl = match fields.any(&MARKERS).or_else(in_vercel) {
        Some(marker) => marker.object().string(&["ttl"]),
        None if fields.string(&["kind"])? == "cache-point" => fields.string(&["ttl"]),
        None => return None,
    };
    Some(if ttl.is_some_and(|ttl| ttl.ends_with('h')) { Lifetime::Long } else { Lifetime::Short })
}

impl Request<'_> {
    /// How many steps of a cache's look-back the turn takes. A run of calls or results counts once.
    pub fn blocks(&self, turn: &Turn) -> usize {
        let texts = turn.parts.iter().filter(|part| !turn.answers_calls || part.output.is_none());
        let reasons = self.signed(turn.origin).is_some() && !turn.reasoning_removed;
        let others = [reasons, !turn.calls.is_empty(), turn.answers_calls, turn.has_media];
        texts.count() + others.into_iter().filter(|has| *has).count()
    }
}

impl Body<'_> {
    /// The request with a marker after its system text, which conversations share, and one at its
    /// end. Claude's own format, Converse, gateways' chat format and LangChain's are understood.
    /// `None` if there is no place for either.
    pub fn with_cache_markers(&self) -> Option<String> {
        let content = |message: &Json<'_>| {
            let content =
                identify(*message).ok().filter(|_| message.is_object())?.fields.get("content");
            content.map(|it| it.span_in(self.source))
        };
        let is_system = |message: &&Json<'_>| {
            identify(**message).is_ok_and(|message| message.role == Role::System)
        };
        let system = self.fields.get("system").map(|system| system.span_in(self.source));
        let system = system.or_else(|| content(self.messages.iter().take_while(is_system).last()?));
        let mut spans: Vec<_> =
            system.into_iter().chain(self.messages.last().and_then(content)).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        let mut marked = self.source.to_owned();
        for span in spans.into_iter().rev() {
            if let Some(content) = with_marker(Json(&self.source[span.clone()])) {
                marked.replace_range(span, &content);
            }
        }
        (marked.len() > self.source.len()).then_some(marked)
    }
}

/// A string or a list of blocks, with a marker at its end. Thinking and blank text cannot take one.
fn with_marker(content: Json<'_>) -> Option<String> {
    if let Some(text) = content.string() {
        let block = format!(r#"[{{"type":"text","text":{},{ANTHROPIC}}}]"#, content.0);
        return (!text.trim().is_empty()).then_some(block);
    }
    let last = content.items().pop().filter(|last| content.is_array() && last.is_object())?;
    let (block, end) = (last.object(), last.span_in(content.0).end);
    let is_blank = block.string(&["text"]).is_some_and(|text| text.trim().is_empty());
    let (at, marker) =
        if block.get("type").is_some() { (end - 1, ANTHROPIC) } else { (end, CONVERSE) };
    // Vercel's SDK names its blocks so, and would not pass the marker on.
    let is_foreign = block.kind().contains('-');
    (!is_blank && !is_foreign && !crate::reasoning::is_thinking(&block))
        .then(|| format!("{},{marker}{}", &content.0[..at], &content.0[at..]))
}
