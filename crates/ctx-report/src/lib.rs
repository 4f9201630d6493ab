//! Diff views and fidelity studies for ctxpress.
