//! The built-in presets and profiles, as text. They are a crate so that packages include them.

/// Each preset's name and file, mildest first.
pub const PRESETS: [(&str, &str); 3] = [
    ("low", include_str!("../low.toml")),
    ("medium", include_str!("../medium.toml")),
    ("high", include_str!("../high.toml")),
];

/// Other names for the presets.
pub const ALIASES: [(&str, &str); 4] =
    [("light", "low"), ("med", "medium"), ("mid", "medium"), ("max", "high")];

/// Each profile's name and file.
pub const PROFILES: [(&str, &str); 3] = [
    ("chat", include_str!("../chat.toml")),
    ("rag_doc", include_str!("../rag_doc.toml")),
    ("agent", include_str!("../agent.toml")),
];
