//! Write ctxpress stages as shared libraries, and load them.
//!
//! A plugin implements the same [`Stage`] trait as the built-in stages and calls [`export!`]. It
//! talks to the host in JSON over a versioned C ABI, so the two may come from different compilers.
//! Neither side ever frees, or keeps, the other's memory. The `host` feature adds `load`.
//!
//! ```
//! use ctx_plugin::{Descriptor, Edits, Stage, StageError, View};
//!
//! struct Unsigned;
//!
//! impl Stage for Unsigned {
//!     fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
//!         Ok(view.rewrite(|_, part| Some(part.text.strip_suffix("\nSent by fax")?.to_owned())))
//!     }
//! }
//!
//! ctx_plugin::export!(Descriptor {
//!     name: "unsigned",
//!     summary: "Removes the fax footer.",
//!     example: ("Hello\nSent by fax", "Hello"),
//!     keeps: "Everything else.",
//!     loses: "How the message was sent.",
//!     options: &[],
//!     build: |_| Ok(Box::new(Unsigned)),
//! });
//! ```

#[doc(hidden)]
#[allow(unsafe_code)]
pub mod abi;
#[doc(hidden)]
#[allow(unsafe_code)]
pub mod guest;
#[cfg(feature = "host")]
#[allow(unsafe_code)]
mod host;
mod message;

pub use abi::ABI_VERSION;
pub use ctx_core::*;
#[cfg(feature = "host")]
pub use host::{Fault, PluginError, PluginStage, load};

/// Exports one or more [`Descriptor`]s from a `cdylib` crate. Call it once.
#[macro_export]
macro_rules! export {
    ($($descriptor:expr),+ $(,)?) => {
        const _: () = {
            use ::std::ffi::c_void;
            use $crate::abi::{Bytes, Host};

            static EXPORTED: &[$crate::Descriptor] = &[$($descriptor),+];

            #[unsafe(no_mangle)]
            extern "C" fn ctx_plugin_abi_version() -> u32 {
                $crate::ABI_VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn ctx_plugin_describe(host: &Host) -> i32 {
                $crate::guest::describe(EXPORTED, host)
            }

            #[unsafe(no_mangle)]
            extern "C" fn ctx_plugin_build(host: &Host, request: Bytes<'_>, stage: &mut *mut c_void) -> i32 {
                $crate::guest::build(EXPORTED, host, request, stage)
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn ctx_plugin_run(host: &Host, view: Bytes<'_>, stage: *mut c_void) -> i32 {
                // SAFETY: the host passes a stage that `ctx_plugin_build` made and that is not freed.
                unsafe { $crate::guest::run(host, view, stage) }
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn ctx_plugin_free(stage: *mut c_void) {
                // SAFETY: the host frees each stage once, after its last run.
                unsafe { $crate::guest::free(stage) }
            }
        };
    };
}
