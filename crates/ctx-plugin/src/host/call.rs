//! One call into a plugin: the services lent to it, and its reply.

use std::ffi::c_void;
use std::sync::{Mutex, PoisonError};

use ctx_core::{Count, Protect, View};
use serde::de::DeserializeOwned;

use super::Fault;
use crate::abi::{Bytes, FAILED, Host, OK, PANICKED, Span};

struct Context<'a> {
    reply: Mutex<Vec<u8>>,
    count: Count<'a>,
    protected: Protect<'a>,
}

/// Lends `enter` a host and reads the reply. With no view, counts are 0 and nothing is protected.
pub(super) fn call<T: DeserializeOwned>(
    view: Option<&View<'_>>,
    enter: impl FnOnce(&Host) -> i32,
) -> Result<T, Fault> {
    let context = Context {
        reply: Mutex::default(),
        count: view.map_or(&|_| 0, |view| view.count),
        protected: view.map_or(&|_| Vec::new(), |view| view.protected),
    };
    let status = enter(&Host { context: (&raw const context).cast(), reply, count, protected });
    let reply = context.reply.into_inner().unwrap_or_else(PoisonError::into_inner);
    let message = || String::from_utf8_lossy(&reply).into_owned();
    match status {
        OK => serde_json::from_slice(&reply).map_err(|error| Fault::Malformed(error.to_string())),
        FAILED => Err(Fault::Failed(message())),
        PANICKED => Err(Fault::Panicked(message())),
        _ => Err(Fault::Malformed(format!("unknown status {status}"))),
    }
}

unsafe extern "C" fn reply(context: *const c_void, bytes: Bytes<'_>) {
    // SAFETY: the plugin passes back the context of the call that is under way.
    let context = unsafe { &*context.cast::<Context<'_>>() };
    context.reply.lock().unwrap_or_else(PoisonError::into_inner).extend_from_slice(bytes.get());
}

unsafe extern "C" fn count(context: *const c_void, text: Bytes<'_>) -> usize {
    // SAFETY: as in `reply`.
    let context = unsafe { &*context.cast::<Context<'_>>() };
    (context.count)(&String::from_utf8_lossy(text.get()))
}

unsafe extern "C" fn protected(
    context: *const c_void,
    text: Bytes<'_>,
    spans: *mut Span,
    room: usize,
) -> usize {
    // SAFETY: as in `reply`.
    let context = unsafe { &*context.cast::<Context<'_>>() };
    let found = str::from_utf8(text.get()).map(context.protected).unwrap_or_default();
    for (index, range) in found.iter().enumerate().take(room) {
        // SAFETY: the plugin promises room for that many spans.
        unsafe { spans.add(index).write(Span { start: range.start, end: range.end }) };
    }
    found.len()
}
