//! Finds out who speaks in a message.

use ctx_core::Role;

use crate::json::{Json, Object};

/// Google's APIs take a part in place of a message, as the user's: by its key, or by its type.
const BARE_PARTS: [&str; 5] = ["text", "inline_data", "inlineData", "file_data", "fileData"];
const BARE_BLOCKS: [&str; 5] = ["text", "image", "audio", "video", "document"];

/// A message with any wrappers taken off.
pub struct Message<'a> {
    pub role: Role,
    pub fields: Object<'a>,
    /// Whether it is a call, a result or the like that stands in the list itself.
    pub is_item: bool,
}

pub fn identify(message: Json<'_>) -> Result<Message<'_>, String> {
    let spoken = |role, fields| Ok(Message { role, fields, is_item: false });
    let says = |role, text| spoken(role, Object(vec![("content".into(), text)]));
    if message.is_string() {
        return says(Role::User, message);
    }
    if message.is_array()
        && let [role, text] = message.each().take(3).collect::<Vec<_>>()[..]
    {
        return says(known(&role.text())?, text);
    }
    if !message.is_object() {
        return Err("expected an object, a string or a [role, text] pair".into());
    }
    let fields = message.object();
    let kind = fields.string(&["type"]);
    if let Some(role) = fields.any(&["role", "from"]) {
        let name = role.text();
        // ShareGPT gives a call a role of its own.
        let is_call = name == "function_call";
        let role = if is_call { Role::Assistant } else { known(&name)? };
        let is_item = is_call || kind.is_some_and(|kind| kind == "additional_tools");
        return Ok(Message { role, fields, is_item });
    }
    let role = match kind.as_deref() {
        Some(kind) if matches!(kind, "constructor" | "chat") || named(kind).is_some() => {
            // LangChain wraps the fields, and may name the role by the message's class.
            let class = fields.get("lc").and_then(|_| fields.get("id")?.each().last());
            let inner = fields.child(&["data", "kwargs"]).unwrap_or(fields);
            let role = inner.get("role").or(class).map_or(kind.into(), Json::text);
            return spoken(known(&role)?, inner);
        }
        Some(kind) if BARE_BLOCKS.contains(&kind) => return says(Role::User, message),
        Some("message") => return Err("the message has no `role`".into()),
        Some("function_result") => Role::Tool,
        Some(kind) if kind.ends_with("_output") || kind.ends_with("_response") => Role::Tool,
        Some(_) => Role::Assistant,
        None if fields.get("parts").is_some() => return spoken(speaker_of_parts(&fields), fields),
        // Any other field might name a speaker.
        None if fields.0.len() == 1 && fields.any(&BARE_PARTS).is_some() => {
            return says(Role::User, message);
        }
        // A reference to an item that the server holds.
        None if fields.0.len() == 1 && fields.get("id").is_some() => Role::Assistant,
        None => return Err("the message has no `role`".into()),
    };
    Ok(Message { role, fields, is_item: true })
}

/// Gemini's default is the user. Pydantic AI has requests and responses in place of roles.
fn speaker_of_parts(fields: &Object<'_>) -> Role {
    let parts = || fields.get("parts").into_iter().flat_map(Json::each);
    let is_system = |part: Json<'_>| part.object().kind() == "system-prompt";
    match &*fields.kind() {
        "response" => Role::Assistant,
        "request" if parts().next().is_some() && parts().all(is_system) => Role::System,
        _ => Role::User,
    }
}

fn known(name: &str) -> Result<Role, String> {
    named(name).ok_or_else(|| {
        let name: String = name.chars().take(40).collect();
        format!("unknown role {name:?}: expected system, developer, user, assistant or tool")
    })
}

fn named(name: &str) -> Option<Role> {
    exactly(name).or_else(|| {
        let name = name.trim().to_ascii_lowercase();
        exactly(name.trim_end_matches("chunk").trim_end_matches("message"))
    })
}

fn exactly(name: &str) -> Option<Role> {
    match name {
        "system" | "developer" | "system_input" => Some(Role::System),
        "user" | "human" | "user_input" => Some(Role::User),
        "assistant" | "ai" | "model" | "model_output" | "chatbot" => Some(Role::Assistant),
        // ShareGPT names the product.
        "gpt" | "chatgpt" | "bard" | "bing" => Some(Role::Assistant),
        "tool" | "function" | "ipython" | "observation" => Some(Role::Tool),
        _ => None,
    }
}
