//! Loading a plugin, and running its stages like any other.

mod call;
mod error;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ctx_core::{Edits, Kind, OptionSpec, Options, Phase, Stage, StageError, View};
use libloading::Library;
use serde::Serialize;

use crate::abi::{ABI_VERSION, Bytes, Host, OK};
use crate::message::{BuildRequest, Description, Phases, ViewMessage};
use call::call;
pub use error::{Fault, PluginError};

/// Loads the plugin at `path` and lists its stages. The library stays loaded until the process ends.
///
/// A plugin is native code with all the rights of the process, and loading it already runs some of
/// that code. Pass only a path that the user chose. No search path is consulted.
pub fn load(path: &Path) -> Result<Vec<PluginStage>, PluginError> {
    let described =
        Plugin::open(path).and_then(|plugin| Ok((plugin.describe()?, Arc::new(plugin))));
    let (stages, plugin) = described.map_err(|fault| PluginError { path: path.into(), fault })?;
    let stage = |Description { name, summary, options }| PluginStage {
        name,
        summary,
        options,
        plugin: plugin.clone(),
    };
    Ok(stages.into_iter().map(stage).collect())
}

/// A stage that a loaded plugin offers.
#[derive(Clone, Debug)]
pub struct PluginStage {
    /// Its name in pipelines.
    pub name: String,
    /// One sentence on what it does.
    pub summary: String,
    /// Its options, apart from `aggressiveness`.
    pub options: Vec<OptionSpec>,
    plugin: Arc<Plugin>,
}

impl PluginStage {
    /// Builds the stage inside the plugin.
    pub fn build(&self, options: &Options) -> Result<Box<dyn Stage>, StageError> {
        let plugin = &self.plugin;
        let request =
            BuildRequest { name: Cow::Borrowed(&self.name), options: Cow::Borrowed(options) };
        let (request, mut handle) = (to_json(&request)?, None);
        let phases = call(None, |host| {
            let mut pointer = std::ptr::null_mut();
            // SAFETY: the plugin has declared this ABI, and the arguments outlive the call.
            let status = unsafe { (plugin.build)(host, lend(&request), &mut pointer) };
            handle = (status == OK).then(|| Handle { pointer, plugin: plugin.clone() });
            status
        });
        let phases = phases.map_err(|fault| plugin.error(fault))?;
        Ok(Box::new(BuiltStage {
            handle: handle.expect("a reply is read only on success"),
            phases,
        }))
    }
}

#[derive(Debug)]
struct Plugin {
    path: PathBuf,
    describe: unsafe extern "C" fn(&Host) -> i32,
    build: unsafe extern "C" fn(&Host, Bytes<'_>, &mut *mut c_void) -> i32,
    run: unsafe extern "C" fn(&Host, Bytes<'_>, *mut c_void) -> i32,
    free: unsafe extern "C" fn(*mut c_void),
}

impl Plugin {
    fn open(path: &Path) -> Result<Self, Fault> {
        // The loader would look for a bare file name in its own search path.
        let absolute = path.canonicalize().map_err(Fault::Missing)?;
        // SAFETY: the user vouches for the library by naming it.
        let library = unsafe { Library::new(&absolute) }
            .map_err(|error| Fault::NotALibrary(error.source().unwrap_or(&error).to_string()))?;
        // Unloading would pull the code from under its threads and thread-local destructors.
        let library = ManuallyDrop::new(library);
        // SAFETY: the first signature is the same in every version, and the rest are this version's.
        unsafe {
            let version: unsafe extern "C" fn() -> u32 =
                symbol(&library, "ctx_plugin_abi_version")?;
            match version() {
                ABI_VERSION => Ok(Self {
                    path: path.into(),
                    describe: symbol(&library, "ctx_plugin_describe")?,
                    build: symbol(&library, "ctx_plugin_build")?,
                    run: symbol(&library, "ctx_plugin_run")?,
                    free: symbol(&library, "ctx_plugin_free")?,
                }),
                other => Err(Fault::WrongVersion(other)),
            }
        }
    }

    fn describe(&self) -> Result<Vec<Description>, Fault> {
        // SAFETY: the plugin has declared this ABI, and the host outlives the call.
        let stages: Vec<Description> = call(None, |host| unsafe { (self.describe)(host) })?;
        if stages.is_empty() {
            return Err(Fault::Malformed("it describes no stage".into()));
        }
        check_names(stages.iter().map(|stage| &*stage.name))?;
        for stage in &stages {
            check_names(
                stage.options.iter().map(|option| &*option.name).chain(["aggressiveness"]),
            )?;
        }
        Ok(stages)
    }

    fn error(&self, fault: Fault) -> StageError {
        StageError(PluginError { path: self.path.clone(), fault }.to_string())
    }
}

/// # Safety
/// `T` is the symbol's type, and the library is never unloaded.
unsafe fn symbol<T: Copy>(library: &Library, name: &'static str) -> Result<T, Fault> {
    // SAFETY: the caller's promise.
    unsafe { library.get::<T>(name) }.map(|symbol| *symbol).map_err(|_| Fault::NotAPlugin(name))
}

fn check_names<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), Fault> {
    let mut seen = BTreeSet::new();
    for name in names {
        let allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
        if name.is_empty() || !name.bytes().all(allowed) {
            return Err(Fault::Malformed(format!("the name {name:?} is not in snake case")));
        }
        if !seen.insert(name) {
            return Err(Fault::Malformed(format!("the name `{name}` is used twice")));
        }
    }
    Ok(())
}

/// JSON with a zero byte after it, for the sake of plugins in C.
fn to_json(message: &impl Serialize) -> Result<Vec<u8>, StageError> {
    let mut json = serde_json::to_vec(message).map_err(|error| StageError(error.to_string()))?;
    json.push(0);
    Ok(json)
}

fn lend(json: &[u8]) -> Bytes<'_> {
    Bytes::new(&json[..json.len() - 1])
}

/// A stage that lives in the plugin's memory.
struct Handle {
    pointer: *mut c_void,
    plugin: Arc<Plugin>,
}

// SAFETY: the ABI lets any thread run or free a stage, and lets runs overlap.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this plugin built the stage, and nothing uses it after this.
        unsafe { (self.plugin.free)(self.pointer) }
    }
}

struct BuiltStage {
    handle: Handle,
    phases: Phases,
}

impl Stage for BuiltStage {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let Handle { pointer, plugin } = &self.handle;
        let message = to_json(&ViewMessage::of(view))?;
        // SAFETY: this plugin built the stage, and the arguments outlive the call.
        call(Some(view), |host| unsafe { (plugin.run)(host, lend(&message), *pointer) })
            .and_then(|edits| check_positions(edits, view))
            .map_err(|fault| plugin.error(fault))
    }

    fn phase(&self, kind: Kind, stable: bool) -> Phase {
        let exception = self.phases.except.iter().find(|case| (case.0, case.1) == (kind, stable));
        exception.map_or(self.phases.phase, |case| case.2)
    }
}

/// An edit to something that does not exist is a bug to report, not a proposal to refuse.
fn check_positions(edits: Edits, view: &View<'_>) -> Result<Edits, Fault> {
    for (id, _) in &edits.replace {
        if view.turns.get(id.turn).is_none_or(|turn| id.part >= turn.parts.len()) {
            return Err(Fault::Malformed(format!("turn {} has no part {}", id.turn, id.part)));
        }
    }
    match edits.drop.iter().find(|&run| view.turns.get(run.clone()).is_none()) {
        Some(run) => Err(Fault::Malformed(format!("there are no turns {run:?} to drop"))),
        None => Ok(edits),
    }
}
