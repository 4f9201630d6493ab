//! Write and load ctxpress stages as shared libraries.
