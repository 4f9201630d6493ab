//! Token counting, the model table and prices for ctxpress.
