//! Standard input and output, the same for every verb.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ctxpress::{Error, MAX_BYTES, WireError};
use same_file::Handle;

pub type Reader = BufReader<Box<dyn Read + Send>>;

/// The FILE argument.
#[derive(clap::Args)]
pub struct Input {
    /// The file to read; standard input when left out or `-`
    file: Option<PathBuf>,
}

impl Input {
    fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn name(&self) -> String {
        self.path().map_or("standard input".into(), |path| path.display().to_string())
    }

    /// Its size, if it is a file.
    pub fn len(&self) -> Option<u64> {
        Some(self.handle()?.as_file().metadata().ok()?.len())
    }

    /// What tells it from other files, if it is one.
    pub fn handle(&self) -> Option<Handle> {
        let is_file = |stdin: &Handle| stdin.as_file().metadata().is_ok_and(|it| it.is_file());
        self.path().map_or_else(|| Handle::stdin().ok().filter(is_file), regular_file)
    }

    pub fn open(&self) -> Result<Reader> {
        // After `>>`, a stream would read its own answers until the disk is full.
        let is_output = self.handle().is_some_and(|input| Handle::stdout().ok() == Some(input));
        ensure!(!is_output, "{} is both the input and the output", self.name());
        let source: Box<dyn Read + Send> = match self.path() {
            Some(path) => {
                Box::new(File::open(path).with_context(|| format!("cannot read {}", self.name()))?)
            }
            None => Box::new(io::stdin()),
        };
        Ok(BufReader::with_capacity(1 << 18, source))
    }

    /// All of it, up to the limit on a request's size.
    pub fn read(&self) -> Result<String> {
        let limit = MAX_BYTES as u64;
        ensure!(
            self.len().is_none_or(|size| size <= limit),
            "{}: {}",
            self.name(),
            WireError::TooLarge
        );
        let mut text = String::with_capacity(self.len().unwrap_or(0) as usize);
        let read = self.open()?.take(limit + 1).read_to_string(&mut text);
        read.with_context(|| format!("cannot read {}", self.name()))?;
        ensure!(text.len() <= MAX_BYTES, "{}: {}", self.name(), WireError::TooLarge);
        Ok(text)
    }
}

/// Opening anything but a regular file may wait, as a pipe does for its other end.
pub fn regular_file(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// The FILE argument of the verbs that read one request.
#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    pub input: Input,
    /// Read plain text or Markdown, as one user message
    #[arg(long)]
    pub text: bool,
}

impl Request {
    pub fn name(&self) -> String {
        self.input.name()
    }

    /// For an error in one request of a JSON list.
    pub fn name_of_item(&self, index: usize) -> String {
        format!("{}, request {}", self.name(), index + 1)
    }

    /// The request as JSON.
    pub fn read(&self) -> Result<String> {
        let source = self.input.read()?;
        match self.text {
            true => Ok(serde_json::to_string(&[source.trim_start_matches('\u{feff}')])?),
            false => Ok(source),
        }
    }

    /// The error, with the input's name and the option that would have read it.
    pub fn explain(&self, error: Error) -> anyhow::Error {
        let hint = match &error {
            Error::Request(WireError::Json(json))
                if json.to_string().starts_with("trailing ch") =>
            {
                "for one request a line, pass --jsonl, and for plain text or Markdown, --text"
            }
            Error::Request(WireError::Json(_) | WireError::TooDeep(_)) => {
                "for plain text or Markdown, pass --text"
            }
            _ => return anyhow::Error::new(error).context(self.name()),
        };
        anyhow!("{}: {error}; {hint}", self.name())
    }
}

/// Why a line of JSON Lines is not valid, with the likely cause if that is how the file was saved.
pub fn bad_line(line: &str, error: &serde_json::Error) -> anyhow::Error {
    let cause = if error.is_eof() {
        "; each record must be whole on one line, as `jq -c` writes it"
    } else if line.trim().contains('\r') {
        "; lines must end in LF or CRLF, not in CR alone"
    } else {
        ""
    };
    anyhow!("invalid JSON: {error}{cause}")
}

/// The error for a line that should hold a request, with [`bad_line`]'s cause if it is not JSON.
pub fn bad_request(line: &str, error: Error) -> anyhow::Error {
    match error {
        Error::Request(WireError::Json(json)) => bad_line(line, &json),
        error => error.into(),
    }
}

/// Writes data to standard output, ending in a newline.
pub fn print(text: &str) -> Result<()> {
    print_exactly(text)?;
    if text.ends_with('\n') { Ok(()) } else { print_exactly("\n") }
}

pub fn print_exactly(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).context("cannot write the output")
}

/// Writes a message to standard error. It may quote input, so control characters are escaped.
pub fn note(message: &str) {
    let mut safe = String::new();
    for c in message.chars() {
        if c.is_control() && c != '\n' { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    // With standard error gone there is nowhere left to report to.
    let _ = writeln!(io::stderr(), "{safe}");
}
