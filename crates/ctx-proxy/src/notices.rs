//! Says, once for each kind of request, that it was not compressed.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Clients choose paths, so the kinds need a bound.
const MAX_ENDPOINTS: usize = 32;
const MAX_ENDPOINT_NAME: usize = 24;

pub(crate) struct Notices {
    said: Mutex<BTreeSet<(&'static str, String)>>,
    notify: fn(&str),
}

impl Notices {
    pub fn new(notify: fn(&str)) -> Self {
        Self { said: Mutex::default(), notify }
    }

    /// Gives the message, unless one was given for this reason and subject.
    pub fn once(&self, reason: &'static str, subject: &str, message: impl FnOnce() -> String) {
        let mut said = self.said.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = said.iter().filter(|(said, _)| *said == reason).count() < MAX_ENDPOINTS;
        let is_new = has_room && said.insert((reason, subject.into()));
        drop(said);
        if is_new {
            (self.notify)(&message());
        }
    }

    /// For a request that carries something to a path that is no conversation's.
    pub fn passed(&self, method: &str, path: &str) {
        // Only a last segment that is a plain word is named, since a path may hold ids and keys.
        let last = path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let is_word = (1..=MAX_ENDPOINT_NAME).contains(&last.len())
            && last.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_".contains(&byte));
        let endpoint = if is_word { format!("`{last}`") } else { "another endpoint".into() };
        let kind = format!("a {method} to {endpoint}");
        self.once("passed", &kind, || {
            format!("{kind} was not compressed: it is no conversation that ctxpress knows")
        });
    }
}
