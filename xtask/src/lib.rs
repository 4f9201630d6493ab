//! Generates the dictionaries and docs of ctxpress, and runs its benchmarks.
