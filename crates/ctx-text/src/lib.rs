//! What is this text? Stages ask here, so that each question has one answer.

pub mod layout;
pub mod lists;
#[doc(hidden)]
pub mod scan;
pub mod terms;
