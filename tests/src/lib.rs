//! End-to-end tests of ctxpress.
