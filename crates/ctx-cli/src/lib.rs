//! The ctxpress command.
