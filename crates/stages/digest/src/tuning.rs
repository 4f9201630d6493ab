//! How soon, and how deep, old steps are cut.

use ctx_core::HIGH;

/// A shorter text has too little to give for a marker.
pub const MIN_BYTES: usize = 240;

/// What a reply may say and still go with its step. Findings are longer.
pub const LONGEST_REMARK: usize = 600;

/// A search or a diff stays this many steps, since agents edit from what those quote.
const QUOTES_STAY: usize = 3;

/// Without recall, a name that no index has costs the agent a step to find again.
const LEAST_INDEX_SHARE: f64 = 0.12;

#[derive(Clone, Copy)]
pub struct Tuning {
    pub aggressiveness: f64,
    pub recall: bool,
    /// A file is in use for this many steps after it was last read or named.
    pub read_in_use: usize,
    /// The same for one that the agent has edited. Most edits are followed by more.
    pub edit_in_use: usize,
    /// A new request from the user counts as this many steps more: work often moves on with it.
    pub steps_per_request: usize,
    /// The age up to which a result that quotes source code stays.
    pub quotes_stay: usize,
    /// The bytes that a result keeps, for each square root of its length.
    pub result_scale: f64,
    /// The same for JSON, whose values an agent's next calls are made of.
    pub json_scale: f64,
    /// The most that an index of names may take, as a share of the text that it stands for.
    pub index_share: f64,
    /// A step may go whole from this age on, if its arguments and reasoning have this many tokens.
    pub whole_age: usize,
    pub whole_tokens: usize,
    /// The most bytes that such a step's reply, or a result that is no file, may have.
    pub whole_text: usize,
}

impl Tuning {
    /// What can be recalled is cut sooner and deeper, since a wrong cut then costs only a request.
    pub fn new(aggressiveness: f64, recall: bool) -> Self {
        let (read_in_use, edit_in_use, steps_per_request, whole_age, whole_tokens, whole_text) =
            match (recall, aggressiveness >= HIGH) {
                (false, false) => (14, 30, 10, 8, 150, 400),
                (false, true) => (4, 8, 7, 4, 0, 2000),
                (true, false) => (3, 8, 8, 3, 0, 4000),
                (true, true) => (2, 4, 8, 2, 0, 8000),
            };
        let left = 1.0 - aggressiveness;
        let depth = if recall { left * 0.15 } else { left };
        Self {
            aggressiveness,
            recall,
            read_in_use,
            edit_in_use,
            steps_per_request,
            quotes_stay: if recall || aggressiveness >= HIGH { 0 } else { QUOTES_STAY },
            result_scale: 24.0 * depth,
            json_scale: 200.0 * depth,
            index_share: if recall { 0.25 * left } else { (0.3 * left).max(LEAST_INDEX_SHARE) },
            whole_age,
            whole_tokens,
            whole_text,
        }
    }
}
