//! Standard input and output, the same for every verb.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ctxpress::{MAX_BYTES, WireError};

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
        self.path()?.metadata().ok().filter(|about| about.is_file()).map(|about| about.len())
    }

    pub fn open(&self) -> Result<Reader> {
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

    /// Creates a file for output, unless that would wipe this input.
    pub fn create_beside(&self, path: &Path) -> Result<SideFile> {
        let input = self.path().map_or_else(same_file::Handle::stdin, same_file::Handle::from_path);
        let is_input = path.is_file() && input.ok() == same_file::Handle::from_path(path).ok();
        ensure!(!is_input, "{} is the input, and would be overwritten", path.display());
        File::create(path).map(SideFile).with_context(|| format!("cannot write {}", path.display()))
    }
}

/// An output other than standard output. If its reader leaves, the work is cut short, so its errors
/// must not pass for a closed standard output.
pub struct SideFile(File);

impl Write for SideFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => io::Error::other(error),
            _ => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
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
pub fn bad_request(line: &str, error: ctxpress::Error) -> anyhow::Error {
    match error {
        ctxpress::Error::Request(WireError::Json(json)) => bad_line(line, &json),
        error => error.into(),
    }
}

/// Writes data to standard output, ending in a newline.
pub fn print(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    let end = if text.ends_with('\n') { "" } else { "\n" };
    let written = out.write_all(text.as_bytes()).and_then(|()| out.write_all(end.as_bytes()));
    written.and_then(|()| out.flush()).context("cannot write the output")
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
