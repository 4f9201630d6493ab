use std::path::PathBuf;

/// Why a manager cannot be built or a request cannot be compressed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be read.
    #[error(transparent)]
    Request(#[from] ctx_wire::WireError),
    /// A setting or a pipeline file is wrong. The message gives the file and line, if any.
    #[error("{0}")]
    Config(String),
    /// A file that the settings name cannot be read.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// A plugin cannot be loaded.
    #[error(transparent)]
    Plugin(#[from] ctx_plugin::PluginError),
    /// A price is unknown, or a price file is wrong.
    #[error(transparent)]
    Price(#[from] ctx_providers::PriceError),
    /// A stage failed or panicked.
    #[error("stage `{stage}` failed: {cause}")]
    Stage {
        /// Its name.
        stage: String,
        /// What it reported.
        cause: ctx_core::StageError,
    },
    /// The request holds no text for a recall.
    #[error("{0}")]
    Recall(String),
    /// The caller [cancelled](crate::Cancel) it.
    #[error("the compression was cancelled")]
    Cancelled,
    /// The request cannot be made to fit.
    #[error(
        "the request does not fit a budget of {budget} tokens: the smallest size possible is \
         {smallest} tokens, as {reason}"
    )]
    Budget {
        /// The budget asked for.
        budget: usize,
        /// The smallest budget that this request can meet.
        smallest: usize,
        /// What holds it there.
        reason: &'static str,
    },
}

/// "unknown stage `x`", with the nearest known name, or all of them if none is near.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |candidate: &str| strsim::damerau_levenshtein(&name.to_lowercase(), candidate);
    let name = name.escape_debug();
    match known.iter().min_by_key(|candidate| distance(candidate)) {
        Some(near) if distance(near) <= near.len().div_ceil(3) => {
            format!("unknown {what} `{name}`; did you mean `{near}`?")
        }
        _ => format!("unknown {what} `{name}`; expected one of: {}", known.join(", ")),
    }
}

pub(crate) fn read_file(path: &std::path::Path) -> Result<String, Error> {
    std::fs::read_to_string(path).map_err(|cause| Error::File { path: path.to_owned(), cause })
}
