//! Where `compress` writes: standard output, `--output` and `--stats`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use same_file::Handle;
use tempfile::NamedTempFile;

use crate::io::{Input, regular_file};

/// The files that are in use, and what for. No output may be one of them.
pub struct InUse {
    open: Vec<(Handle, &'static str)>,
    /// Outputs, which may not exist yet.
    written: Vec<PathBuf>,
}

impl InUse {
    /// The input, and the files that the `settings` were read from.
    pub fn new(input: &Input, settings: impl IntoIterator<Item = PathBuf>) -> Self {
        let settings = settings.into_iter().filter_map(|path| regular_file(&path));
        let settings = settings.map(|file| (file, "a file of this run's settings"));
        let open = input.handle().map(|file| (file, "the input")).into_iter().chain(settings);
        Self { open: open.collect(), written: Vec::new() }
    }

    pub fn claim_stdout(&mut self) -> Result<()> {
        let Ok(stdout) = Handle::stdout() else { return Ok(()) };
        if let Some((_, purpose)) = self.open.iter().find(|(open, _)| *open == stdout) {
            bail!("standard output is {purpose}, which would be damaged");
        }
        self.open.push((stdout, "standard output"));
        Ok(())
    }

    /// Takes a path for an output, and returns it without links.
    fn claim(&mut self, path: &Path) -> Result<PathBuf> {
        let file = regular_file(path);
        if let Some((_, purpose)) = self.open.iter().find(|(open, _)| Some(open) == file.as_ref()) {
            bail!("{} is {purpose}, and would be overwritten", path.display());
        }
        let folder = std::path::absolute(path)?.parent().map(Path::canonicalize).transpose();
        let folder = folder.with_context(|| cannot_write(path))?.unwrap_or_default();
        let real = path.canonicalize().unwrap_or(folder.join(path.file_name().unwrap_or_default()));
        if self.written.contains(&real) && !is_stream(path) {
            bail!("--output and --stats are both {}", path.display());
        }
        self.written.push(real.clone());
        Ok(real)
    }
}

/// An output other than standard output.
pub enum Destination {
    /// Written as the work goes on.
    Direct(File),
    /// Moved to its path once it is whole, so that a failure leaves what was there.
    Draft(NamedTempFile, PathBuf),
}

impl Destination {
    pub fn direct(path: &Path, in_use: &mut InUse) -> Result<Self> {
        in_use.claim(path)?;
        File::create(path).map(Self::Direct).with_context(|| cannot_write(path))
    }

    pub fn draft(path: &Path, in_use: &mut InUse) -> Result<Self> {
        if is_stream(path) {
            return Self::direct(path, in_use);
        }
        let real = in_use.claim(path)?;
        let create = || {
            let folder = real.parent().unwrap_or(&real);
            // Created as any file is, where a temporary one would be private.
            let draft = tempfile::Builder::new()
                .prefix(".ctxpress")
                .make_in(folder, |path| File::create_new(path))?;
            if real.exists() {
                // A file that may not be written is not replaced either.
                let old = File::options().append(true).open(&real)?;
                draft.as_file().set_permissions(old.metadata()?.permissions())?;
            }
            io::Result::Ok(draft)
        };
        Ok(Self::Draft(create().with_context(|| cannot_write(path))?, real))
    }

    /// If its reader leaves, the work is cut short, so that must not pass for a closed standard
    /// output.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        let file = match self {
            Self::Direct(file) => file,
            Self::Draft(draft, _) => draft.as_file_mut(),
        };
        file.write_all(text.as_bytes()).map_err(io::Error::other)
    }

    pub fn finish(self) -> Result<()> {
        let Self::Draft(draft, path) = self else { return Ok(()) };
        draft.persist(&path).map(drop).with_context(|| cannot_write(&path))
    }
}

/// A pipe or a device, which must not be replaced by a file.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
