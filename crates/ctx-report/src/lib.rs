//! Shows what a compression did ([`diff`]), and measures what it saves and loses ([`eval`]).
//!
//! ```
//! use ctx_report::diff::{Diff, TextStyle};
//! use ctxpress::{ContextManager, Settings};
//!
//! let manager = ContextManager::new(Settings::default())?;
//! let compressed = manager.compress(r#"["We cache it in order to save time."]"#)?;
//! let text = Diff::of(&compressed).text(TextStyle::default());
//! assert!(text.contains("We cache it [-in order to-]{+to+}‹abbrev› save time."));
//! # Ok::<(), ctxpress::Error>(())
//! ```

pub mod diff;
pub mod eval;
mod show;
