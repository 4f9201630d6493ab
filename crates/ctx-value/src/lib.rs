//! What each piece of a conversation is worth, for the stages that remove text.
//!
//! A text is split into [`Unit`]s, which stay or go whole. A [`Valuation`] ranks the units of a
//! conversation by what each adds to those ranked before it, so a repeat is worth nothing and the
//! best statement of a fact is worth much. A stage chooses how far down that ranking to keep, and
//! [`cut`] turns the rest into gaps.

mod cut;
mod features;
mod groups;
mod items;
mod novelty;
mod picks;
mod policy;
mod priority;
mod question;
mod rank;
mod relevance;
mod revisions;
mod said;
mod search;
mod settled;
mod signals;
mod thinning;
mod units;
mod valuation;
mod work;

pub use cut::cut;
pub use groups::{Group, exchanges, groups};
pub use items::{Item, Valuation, ValuedPart};
pub use policy::{Policy, Priority};
pub use question::language;
pub use search::fill_budget;
pub use settled::needed_again;
pub use signals::{has_lists, points_back};
pub use thinning::Thinning;
pub use units::{Form, Unit, UnitKind, inseparable, trimmed, units};
pub use valuation::{instructing_turns, value};
