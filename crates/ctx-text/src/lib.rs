//! What is this text? Stages ask here, so that each question has one answer.

pub mod layout;
mod splice;
pub mod terms;

pub use splice::splice;
