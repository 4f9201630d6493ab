//! A ctxpress plugin that removes quoted e-mail history.
