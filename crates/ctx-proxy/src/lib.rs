//! A reverse proxy that compresses LLM requests with ctxpress.
