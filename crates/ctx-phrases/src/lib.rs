//! The phrase matcher and dictionaries of the ctxpress wording stages.
