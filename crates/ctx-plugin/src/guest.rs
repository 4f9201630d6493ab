//! The plugin's side of each entry point. `export!` only forwards to these.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ctx_core::{Descriptor, Stage, StageError};
use serde::{Deserialize, Serialize};

use crate::abi::{Bytes, FAILED, Host, OK, PANICKED};
use crate::message::{BuildRequest, Description, Phases, ViewMessage};

/// Replies with a description of each stage.
pub fn describe(stages: &[Descriptor], host: &Host) -> i32 {
    answer(host, || Ok(stages.iter().map(Description::of).collect::<Vec<_>>()))
}

/// Builds a stage into `handle`, and replies with its phases.
pub fn build(
    stages: &[Descriptor],
    host: &Host,
    request: Bytes<'_>,
    handle: &mut *mut c_void,
) -> i32 {
    answer(host, || {
        let BuildRequest { name, options } = parse(request)?;
        let descriptor = stages.iter().find(|stage| stage.name == name);
        let descriptor =
            descriptor.ok_or_else(|| StageError(format!("there is no stage `{name}`")))?;
        let stage = (descriptor.build)(&options)?;
        let phases = Phases::of(stage.as_ref());
        *handle = Box::into_raw(Box::new(stage)).cast();
        Ok(phases)
    })
}

/// Runs a stage, and replies with its edits.
///
/// # Safety
/// `handle` comes from [`build`] and has not been freed.
pub unsafe fn run(host: &Host, view: Bytes<'_>, handle: *mut c_void) -> i32 {
    // SAFETY: the caller's promise. Stages are `Sync`, so runs may overlap.
    let stage = unsafe { &*handle.cast::<Box<dyn Stage>>() };
    answer(host, || {
        let message: ViewMessage<'_> = parse(view)?;
        message.open(&|text| host.count(text), &|text| host.protected(text), |view| stage.run(view))
    })
}

/// Drops a stage.
///
/// # Safety
/// `handle` comes from [`build`] and is not used again.
pub unsafe fn free(handle: *mut c_void) {
    // SAFETY: the caller's promise.
    let stage = unsafe { Box::from_raw(handle.cast::<Box<dyn Stage>>()) };
    // There is nobody left to tell of a panic here, and it must not cross the boundary.
    let _ = catch_unwind(AssertUnwindSafe(|| drop(stage)));
}

fn parse<'a, T: Deserialize<'a>>(json: Bytes<'a>) -> Result<T, StageError> {
    serde_json::from_slice(json.get())
        .map_err(|error| StageError(format!("unreadable request: {error}")))
}

/// Sends the outcome of `work` to the host. A panic that crossed the boundary would abort it.
fn answer<T: Serialize>(host: &Host, work: impl FnOnce() -> Result<T, StageError>) -> i32 {
    let json = || serde_json::to_string(&work()?).map_err(|error| StageError(error.to_string()));
    let (status, reply) = match catch_unwind(AssertUnwindSafe(json)) {
        Ok(Ok(json)) => (OK, json),
        Ok(Err(StageError(message))) => (FAILED, message),
        Err(panic) => {
            let formatted = panic.downcast_ref::<String>().map(String::as_str);
            let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
            (PANICKED, message.unwrap_or("no message").to_owned())
        }
    };
    host.reply(reply.as_bytes());
    status
}
