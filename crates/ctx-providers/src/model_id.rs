//! Reads a model's id as gateways and clouds spell it.

/// What gateways and Bedrock write before a model's own name, with a `.` or a `:`.
const PREFIXES: [&str; 14] = [
    "anthropic",
    "apac",
    "au",
    "azure",
    "azure_openai",
    "bedrock",
    "eu",
    "global",
    "google",
    "google_genai",
    "jp",
    "openai",
    "us",
    "us-gov",
];

/// The id in lower case, without its provider, path or Bedrock revision, and with any release date.
pub(crate) fn bare(id: &str) -> String {
    let id = id.trim().to_ascii_lowercase();
    let mut name = id.rsplit('/').next().unwrap_or_default();
    while let Some((prefix, rest)) = name.split_once(['.', ':'])
        && PREFIXES.contains(&prefix)
    {
        name = rest;
    }
    if !name.starts_with("claude") {
        return name.to_owned();
    }
    name = name.split(['@', ':', '[']).next().unwrap_or_default();
    if let Some((stem, revision)) = name.rsplit_once("-v")
        && is_number(revision)
    {
        name = stem;
    }
    name.replace('.', "-")
}

/// A bare id without `-latest`, `-2024-08-06`, `-20250929`, `-0613` or `-001`.
pub(crate) fn undated(name: &str) -> &str {
    let mut fields = name.rsplit('-');
    let mut digits = || fields.next().filter(|field| is_number(field)).map_or(0, str::len);
    let date = match [digits(), digits(), digits()] {
        [2, 2, 4] => "2024-08-06".len(),
        [len @ (3 | 4 | 8), ..] => len,
        _ => return name.strip_suffix("-latest").unwrap_or(name),
    };
    &name[..name.len().saturating_sub(date + 1)]
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Major and minor.
pub(crate) type Version = (u8, u8);

/// The line of models that an id belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// No model was named.
    Unnamed,
    /// OpenAI's GPT models. GPT-4o is version 4.0 with `omni` set.
    Gpt {
        version: Version,
        omni: bool,
    },
    /// OpenAI's o-series, by generation.
    Reasoning(u8),
    /// OpenAI's embedding and base models.
    Embedding,
    /// OpenAI's other o200k models.
    OtherOpenAi,
    /// The version is `None` for a model that this table has not heard of.
    Claude(Option<Version>),
    Gemini(Option<Version>),
    Unknown,
}

impl Family {
    /// The family of a bare, undated id.
    pub(crate) fn of(name: &str) -> Self {
        let name = name.strip_prefix("ft:").unwrap_or(name);
        let fields = || name.split(['-', ':', '_']);
        if fields().any(|field| field == "claude") {
            const LINES: [&str; 6] = ["haiku", "sonnet", "opus", "fable", "mythos", "instant"];
            let mut numbers = fields().filter_map(|field| field.parse().ok());
            let version = numbers.next().map(|major| (major, numbers.next().unwrap_or(0)));
            return Self::Claude(version.filter(|_| fields().any(|field| LINES.contains(&field))));
        }
        let mut fields = fields();
        match (fields.next().unwrap_or_default(), fields.next().unwrap_or_default()) {
            ("gemini", version) => Self::Gemini(dotted(version)),
            ("gpt" | "chatgpt", "4o") => Self::Gpt { version: (4, 0), omni: true },
            ("gpt", "35") => Self::Gpt { version: (3, 5), omni: false },
            ("gpt", "oss" | "realtime" | "audio") | ("codex", _) => Self::OtherOpenAi,
            ("gpt", version) => {
                dotted(version).map_or(Self::Unknown, |version| Self::Gpt { version, omni: false })
            }
            ("text", "embedding") | ("davinci" | "babbage", _) => Self::Embedding,
            (first, _) => match first.strip_prefix('o').map(str::parse) {
                Some(Ok(generation)) => Self::Reasoning(generation),
                _ => Self::Unknown,
            },
        }
    }
}

fn dotted(version: &str) -> Option<Version> {
    let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
    Some((major.parse().ok()?, minor.parse().ok()?))
}
