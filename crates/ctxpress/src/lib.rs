//! Deterministic context compression for LLM chat, RAG and agent requests.
