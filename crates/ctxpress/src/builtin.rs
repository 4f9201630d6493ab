//! Names every built-in stage: the linker drops a crate that nothing names, and its registration too.

use ctx_stage_abbrev as _;
use ctx_stage_alias as _;
use ctx_stage_budget as _;
use ctx_stage_contractions as _;
use ctx_stage_dedup as _;
use ctx_stage_dense as _;
use ctx_stage_digest as _;
use ctx_stage_filler as _;
use ctx_stage_gutter as _;
use ctx_stage_html as _;
use ctx_stage_json as _;
use ctx_stage_lexical as _;
use ctx_stage_listing as _;
use ctx_stage_logs as _;
use ctx_stage_number_normalize as _;
use ctx_stage_oversized as _;
use ctx_stage_recency as _;
use ctx_stage_repetition as _;
use ctx_stage_resolution as _;
use ctx_stage_structure as _;
use ctx_stage_tool_repeats as _;
use ctx_stage_trim as _;
use ctx_stage_wordy_phrases as _;

/// Whether the stage of this name is one of the above. A program's own stages register the same way.
pub fn is_own(name: &str) -> bool {
    let named =
        include_str!("builtin.rs").lines().filter_map(|line| line.strip_prefix("use ctx_stage_"));
    named.filter_map(|rest| rest.strip_suffix(" as _;")).any(|own| own == name)
}
