//! Bounds the threads and the memory that requests take.
//!
//! Requests are sorted by size into lanes. Each lane has threads and a budget of bytes of its own,
//! so a request waits only for others of about its size.

use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prometheus_client::metrics::gauge::Gauge;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::config::Config;
use crate::error::Error;
use crate::failure::Failure;

/// The largest body of each lane, and its eighths of [`Config::max_in_flight`].
const SIZES: [(usize, usize); 3] = [(128 << 10, 1), (2 << 20, 3), (usize::MAX, 4)];
/// How often memory that large requests have freed goes back to the system.
const RELEASE_PERIOD: Duration = Duration::from_secs(1);

pub(crate) struct Lanes {
    lanes: Vec<Lane>,
    held_bytes: Gauge,
    release_memory: fn(),
}

pub(crate) struct Lane {
    pub largest: usize,
    workers: ThreadPool,
    budget: Arc<Semaphore>,
    /// Lets one request at a time go on beyond the budget. Bytes are charged as they arrive, so
    /// without it half-read requests could wait for one another for ever.
    overdraft: Arc<Semaphore>,
    has_freed: Arc<AtomicBool>,
}

impl Lanes {
    pub fn new(config: &Config, held_bytes: Gauge) -> Result<Self, Error> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let lane = |&(largest, eighths): &(usize, usize)| {
            // A panic fails its own request, by dropping the sender, and not the process.
            let workers = ThreadPoolBuilder::new().num_threads(cores).panic_handler(drop);
            let workers =
                workers.start_handler(move |_| give_way_if(largest == usize::MAX)).build();
            let budget = (config.max_in_flight / 8 * eighths).min(Semaphore::MAX_PERMITS);
            Ok(Lane {
                largest,
                workers: workers.map_err(|error| Error::Threads(error.to_string()))?,
                budget: Arc::new(Semaphore::new(budget)),
                overdraft: Arc::new(Semaphore::new(1)),
                has_freed: Arc::default(),
            })
        };
        let lanes = SIZES.iter().map(lane).collect::<Result<_, Error>>()?;
        Ok(Self { lanes, held_bytes, release_memory: config.release_memory })
    }

    fn index(&self, size: usize) -> usize {
        self.lanes.partition_point(|lane| lane.largest < size)
    }

    /// The lane for a body of this size.
    pub fn of(&self, size: usize) -> &Lane {
        &self.lanes[self.index(size)]
    }

    /// An empty share, for a body that is expected to have this size.
    pub fn share(&self, expected: usize) -> Share {
        let lane = self.index(expected);
        Share {
            lane,
            bytes: 0,
            permits: Default::default(),
            overdraft: None,
            has_freed: self.lanes[lane].has_freed.clone(),
            held_bytes: self.held_bytes.clone(),
        }
    }

    /// Adds bytes to a share, and waits until they can be afforded.
    pub async fn grow(&self, share: &mut Share, bytes: usize) {
        // A share only ever moves up, so no circle of waits can span two lanes.
        let index = self.index(share.bytes + bytes).max(share.lane);
        let lane = &self.lanes[index];
        (share.lane, share.has_freed) = (index, lane.has_freed.clone());
        if share.overdraft.as_ref().is_none_or(|(held_in, _)| *held_in != index) {
            let wanted = u32::try_from(bytes).unwrap_or(u32::MAX);
            tokio::select! {
                biased;
                Ok(more) = lane.budget.clone().acquire_many_owned(wanted) => {
                    match &mut share.permits[index] {
                        Some(held) => held.merge(more),
                        none => *none = Some(more),
                    }
                }
                Ok(permit) = lane.overdraft.clone().acquire_owned() => {
                    share.overdraft = Some((index, permit));
                }
            }
        }
        share.bytes += bytes;
        share.held_bytes.inc_by(bytes as i64);
    }

    /// Never returns. An allocator tidies up only as it is used, which an idle worker's is not.
    pub async fn give_memory_back(&self) {
        let release = self.release_memory;
        loop {
            tokio::time::sleep(RELEASE_PERIOD).await;
            for lane in self.lanes[1..].iter().filter(|lane| lane.has_freed.swap(false, Relaxed)) {
                lane.workers.spawn_broadcast(move |_| release());
            }
        }
    }
}

/// Lets this thread wait for the others. Only on Linux does a thread have a priority of its own.
fn give_way_if(is_for_large_bodies: bool) {
    if is_for_large_bodies {
        #[cfg(target_os = "linux")]
        rustix::process::nice(5).ok();
    }
}

impl Lane {
    /// Runs a job away from the threads that relay streams, unless its caller leaves first.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let (sender, receiver) = oneshot::channel();
        // The queue does not own the job, so one that is abandoned frees its body at once.
        let job = Arc::new(Mutex::new(Some(job)));
        let queued = Arc::downgrade(&job);
        self.workers.spawn_fifo(move || {
            if let Some(job) = queued.upgrade().and_then(|job| job.lock().ok()?.take()) {
                sender.send(job()).ok();
            }
        });
        receiver.await.unwrap_or(Err(Failure::Panic))
    }
}

/// The bytes that one request may hold. Dropping it frees them for others.
pub(crate) struct Share {
    lane: usize,
    bytes: usize,
    permits: [Option<OwnedSemaphorePermit>; SIZES.len()],
    /// With the lane that it is held in.
    overdraft: Option<(usize, OwnedSemaphorePermit)>,
    has_freed: Arc<AtomicBool>,
    held_bytes: Gauge,
}

impl Drop for Share {
    fn drop(&mut self) {
        self.held_bytes.dec_by(self.bytes as i64);
        self.has_freed.store(true, Relaxed);
    }
}
