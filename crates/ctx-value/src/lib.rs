//! The valuation of text that the ctxpress history stages share.
