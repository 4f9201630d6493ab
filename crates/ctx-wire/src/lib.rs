//! Provider request formats for ctxpress.
