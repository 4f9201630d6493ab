//! The C types that cross the boundary. `plugins/ctx_plugin.h` declares and documents the same.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Range;

/// The version of the C ABI and its JSON. A plugin loads only if its version is the host's.
pub const ABI_VERSION: u32 = 1;

/// The reply is the JSON result.
pub const OK: i32 = 0;
/// The reply is an error message.
pub const FAILED: i32 = 1;
/// The reply is a panic message.
pub const PANICKED: i32 = 2;

/// Bytes that are lent for one call.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    data: *const u8,
    len: usize,
    lender: PhantomData<&'a [u8]>,
}

impl<'a> Bytes<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { data: bytes.as_ptr(), len: bytes.len(), lender: PhantomData }
    }

    pub(crate) fn get(self) -> &'a [u8] {
        if self.data.is_null() {
            return &[];
        }
        // SAFETY: it was made from a slice, or by C code that promises the same for the call.
        unsafe { std::slice::from_raw_parts(self.data, self.len) }
    }
}

/// A range of bytes in a text.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// The host's services for one call. Each function takes `context` first.
#[repr(C)]
pub struct Host {
    pub(crate) context: *const c_void,
    pub(crate) reply: unsafe extern "C" fn(*const c_void, Bytes<'_>),
    pub(crate) count: unsafe extern "C" fn(*const c_void, Bytes<'_>) -> usize,
    pub(crate) protected: unsafe extern "C" fn(*const c_void, Bytes<'_>, *mut Span, usize) -> usize,
}

// SAFETY: the ABI lets any thread call the host's functions until the plugin's function returns.
unsafe impl Sync for Host {}

impl Host {
    pub(crate) fn reply(&self, bytes: &[u8]) {
        // SAFETY: a `Host` is only ever lent, with its own context, for a call still under way.
        unsafe { (self.reply)(self.context, Bytes::new(bytes)) }
    }

    pub(crate) fn count(&self, text: &str) -> usize {
        // SAFETY: as in `reply`.
        unsafe { (self.count)(self.context, Bytes::new(text.as_bytes())) }
    }

    pub(crate) fn protected(&self, text: &str) -> Vec<Range<usize>> {
        let fill = |spans: &mut [Span]| {
            let text = Bytes::new(text.as_bytes());
            // SAFETY: as in `reply`, and the host writes at most `spans.len()` spans.
            unsafe { (self.protected)(self.context, text, spans.as_mut_ptr(), spans.len()) }
        };
        let mut spans = vec![Span::default(); fill(&mut [])];
        if !spans.is_empty() {
            fill(&mut spans);
        }
        spans.iter().map(|span| span.start..span.end).collect()
    }
}
