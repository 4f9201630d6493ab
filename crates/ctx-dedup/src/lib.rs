//! Exact near-duplicate detection for text chunks.
