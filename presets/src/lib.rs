//! The built-in presets and profiles of ctxpress.
