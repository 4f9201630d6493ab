//! Token counting.
//!
//! Counts equal tiktoken's. The vocabularies are compiled in as ready-made tables, so the first
//! call is as quick as any other and nothing is downloaded.
//!
//! ```
//! assert_eq!(ctx_tokens::Encoding::O200k.count("How many tokens is this?"), 6);
//! ```

mod ascii;
mod batch;
mod counter;
mod encoding;
mod layout;
mod memo;
mod merge;
mod pieces;
mod vocabulary;

pub use encoding::Encoding;
