use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops compressions whose result nobody waits for any more. Clones share one flag. See
/// [`ContextManager::with_cancel`](crate::ContextManager::with_cancel).
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes each end with [`Error::Cancelled`](crate::Error) before its next stage.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
