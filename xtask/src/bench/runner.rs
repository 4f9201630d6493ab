//! Writes inputs, runs ctxpress on them and keeps count of what went wrong.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::{NamedTempFile, TempPath};

use super::Args;
use super::meter::{Usage, measure};
use super::shapes::Shape;
use super::text::Writer;

const OVER_BUDGET: i32 = 3;

pub struct Runner<'a> {
    pub args: &'a Args,
    pub binary: PathBuf,
    /// Runs that crashed or timed out.
    pub failed: Cell<usize>,
    /// Targets that were missed.
    pub missed: Cell<usize>,
}

/// A file of JSON Lines.
pub struct Input {
    pub name: String,
    pub path: PathBuf,
    pub bytes: u64,
    pub flags: &'static [&'static str],
    _deleted_on_drop: Option<TempPath>,
}

impl Input {
    pub fn of_user(path: &Path) -> Result<Self> {
        let bytes =
            path.metadata().with_context(|| format!("cannot read {}", path.display()))?.len();
        let name = path.file_name().unwrap_or_default().display().to_string();
        Ok(Self { name, path: path.into(), bytes, flags: &[], _deleted_on_drop: None })
    }

    pub fn write(name: String, lines: impl Iterator<Item = impl AsRef<str>>) -> Result<Self> {
        let (file, path) = NamedTempFile::new()?.into_parts();
        let mut file = BufWriter::new(file);
        for line in lines {
            writeln!(file, "{}", line.as_ref()).context("cannot write a generated input")?;
        }
        file.flush()?;
        let written = Self::of_user(&path)?;
        Ok(Self { name, _deleted_on_drop: Some(path), ..written })
    }
}

/// What the stats say.
#[derive(Clone, Copy)]
pub struct Library {
    /// Wall time inside the library.
    pub ms: f64,
    /// Shows whether the input gave the feature any work.
    pub saved_pct: f64,
}

/// The best of several runs.
pub struct Timing {
    pub usage: Usage,
    pub library: Option<Library>,
    /// Why it did not finish.
    pub trouble: Option<String>,
}

impl Runner<'_> {
    /// `usual` times `--size`.
    pub fn sized(&self, usual: usize) -> usize {
        ((usual as f64 * self.args.size) as usize).max(2)
    }

    /// `count` different requests of this shape and size.
    pub fn generate(&self, shape: Shape, size: usize, count: usize) -> Result<Input> {
        let mut writer = Writer::new(self.args.seed);
        let name = format!("{count} x {size} {}", shape.name());
        let requests = (0..count).map(|_| shape.request(&mut writer, size));
        Ok(Input { flags: shape.flags(), ..Input::write(name, requests)? })
    }

    /// Whether `--only` lets a row with this text through.
    pub fn wants(&self, row: &str) -> bool {
        self.args.only.iter().all(|word| row.contains(word))
    }

    /// What ctxpress prints for these arguments.
    pub fn ask(&self, arguments: &[&OsStr]) -> Result<String> {
        let output = Command::new(&self.binary).args(arguments).output();
        let output = output.with_context(|| format!("cannot run {}", self.binary.display()))?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The tokens of the first request.
    pub fn tokens(&self, input: &Input) -> Result<usize> {
        let first = BufReader::new(File::open(&input.path)?).lines().next().transpose()?;
        let first = Input::write(String::new(), first.into_iter())?;
        Ok(self.ask(&["count".as_ref(), first.path.as_ref()])?.trim().parse()?)
    }

    /// Times `compress` on one thread. With a `stage`, the library's time is that stage's alone.
    pub fn compress(&self, input: &Input, flags: &[&str], stage: Option<&str>) -> Result<Timing> {
        let stats = NamedTempFile::new()?.into_temp_path();
        let stats_path = stats.to_str().context("the temporary folder's name is not UTF-8")?;
        let verb = ["compress", "--jsonl", "--threads", "1", "--quiet"];
        let mut timing = self.time(input, &[&verb, flags].concat(), self.args.runs.get())?;
        if timing.trouble.is_none() {
            // A run of its own, since writing stats costs time that users do not pay.
            self.time(input, &[&verb, flags, &["--stats", stats_path]].concat(), 1)?;
            timing.library = Some(Library::read(&stats, stage)?);
        }
        Ok(timing)
    }

    /// Times ctxpress with these arguments and the input's own.
    pub fn time(&self, input: &Input, arguments: &[&str], runs: usize) -> Result<Timing> {
        let words = arguments.iter().chain(input.flags).map(OsString::from);
        let command: Vec<OsString> = [self.binary.clone().into()]
            .into_iter()
            .chain(words)
            .chain([input.path.clone().into()])
            .collect();
        let mut best = measure(&command, self.args.timeout)?;
        for _ in 1..runs {
            if best.code == Some(0) {
                let next = measure(&command, self.args.timeout)?;
                best = if next.code != Some(0) || next.cpu_ms < best.cpu_ms { next } else { best };
            }
        }
        let trouble = match best.code {
            Some(0) => None,
            Some(OVER_BUDGET) => Some("budget cannot be met".into()),
            _ => {
                self.failed.set(self.failed.get() + 1);
                Some(format!(
                    "FAILED: {}",
                    if best.timed_out { "timed out" } else { &best.message }
                ))
            }
        };
        Ok(Timing { usage: best, library: None, trouble })
    }

    /// The word for a target, which is counted if it was missed.
    pub fn verdict(&self, met: bool) -> &'static str {
        self.missed.set(self.missed.get() + usize::from(!met));
        if met { "ok" } else { "MISSED" }
    }
}

impl Library {
    fn read(stats: &Path, stage: Option<&str>) -> Result<Self> {
        let (mut ms, mut before, mut saved) = (0.0, 0.0, 0.0);
        let number = |value: &Value| value.as_f64().unwrap_or(0.0);
        for line in BufReader::new(File::open(stats)?).lines() {
            let stats: Value = serde_json::from_str(&line?)?;
            ms += number(
                stage.map_or(&stats["elapsed_ms"], |stage| &stats["elapsed_ms_by_stage"][stage]),
            );
            before += number(&stats["tokens_before"]);
            saved += number(&stats["tokens_saved"]);
        }
        Ok(Self { ms, saved_pct: 100.0 * saved / before })
    }
}
