//! What each piece of a conversation is worth, for the stages that remove text.
//!
//! A text is split into [`Unit`]s, which stay or go whole. A [`Valuation`] ranks the units of a
//! conversation by what each adds to those ranked before it, so a repeat is worth nothing and the
//! best statement of a fact is worth much. A stage chooses how far down that ranking to keep, and
//! [`render`] writes what is left with its gaps marked.

#[doc(hidden)]
pub mod cues;
mod features;
mod groups;
#[doc(hidden)]
pub mod matcher;
mod novelty;
mod picks;
mod question;
mod rank;
mod render;
mod revisions;
mod standing;
mod thinning;
mod units;
mod valuation;

pub use cues::points_back;
pub use groups::{Group, exchanges, groups};
use question::Question;
pub use render::{GAP, render};
pub use revisions::Known;
pub use standing::{Standing, instructing_turns};
pub use thinning::Thinning;
pub use units::{Form, Unit, UnitKind, trimmed, units};
pub use valuation::{Item, Policy, Valuation, ValuedPart, language};
