//! The shape of a text: its blocks, its sentences and its language.
//!
//! Every function takes linear time and gives the same answer for CRLF as for LF.

mod block;
mod code;
mod form;
mod line;
mod sentence;

pub use block::{Block, BlockKind, blocks, split_blocks};
pub use code::looks_like_code;
pub use form::has_fixed_form;
pub use line::{indent, line_texts, lines, list_marker, whole_lines};
pub use sentence::{each_sentence, sentences};

pub use crate::terms::{is_english, is_foreign};
