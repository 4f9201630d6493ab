//! Works through JSON Lines on several threads, in order and in constant memory.

use std::io::{BufRead, Read};
use std::num::NonZeroUsize;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use crate::io::{Input, Reader};

/// Enough work to outweigh handing it to a thread, yet too little to crowd the processor's cache.
const BATCH_BYTES: usize = 1 << 15;
/// Batches that each thread may be ahead of the writer.
const BATCHES_AHEAD: usize = 4;

/// Lines with their numbers. Blank ones are left out.
type Batch = Vec<(usize, Result<String>)>;

/// Gives each line to `work`, and the results to `take`, a batch at a time. It stops at the first
/// error, which names its line, after taking the results before it.
pub fn map<T: Send + 'static>(
    input: &Input,
    threads: Option<NonZeroUsize>,
    work: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
    mut take: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let name = input.name();
    let progress = progress_bar(input.len());
    let work = move |batch: Batch| {
        let mut done = Vec::with_capacity(batch.len());
        let mut bytes = 0;
        let outcome = batch.into_iter().try_for_each(|(number, line)| {
            let result =
                line.inspect(|line| bytes += line.len()).and_then(|line| work(line.trim_end()));
            result.map(|value| done.push(value)).with_context(|| format!("{name}, line {number}"))
        });
        (done, bytes, outcome)
    };
    let mut take = |(done, bytes, outcome): (Vec<T>, usize, Result<()>)| {
        take(done)?;
        progress.inc(bytes as u64);
        outcome
    };
    let batches = batches(input.open()?);
    let threads = threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    if threads == 1 {
        return batches.map(work).try_for_each(take);
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    let (queue, queued) = mpsc::sync_channel(threads * BATCHES_AHEAD);
    let work = Arc::new(work);
    // Never joined: after an error it may be waiting for input that will not come.
    std::thread::spawn(move || {
        for batch in batches {
            let ((sender, receiver), work) = (mpsc::channel(), work.clone());
            pool.spawn_fifo(move || drop(sender.send(work(batch))));
            if queue.send(receiver).is_err() {
                break;
            }
        }
    });
    queued.into_iter().try_for_each(|receiver| take(receiver.recv()?))
}

/// A batch ends when no more input is at hand, so that a caller who waits for each answer gets it.
fn batches(mut reader: Reader) -> impl Iterator<Item = Batch> + Send {
    let (mut number, mut ended) = (0, false);
    std::iter::from_fn(move || {
        let (mut batch, mut bytes) = (Batch::new(), 0);
        while !ended && (batch.is_empty() || (bytes < BATCH_BYTES && !reader.buffer().is_empty())) {
            let mut line = String::new();
            number += 1;
            match reader.by_ref().take(ctxpress::MAX_BYTES as u64 + 2).read_line(&mut line) {
                Ok(0) => ended = true,
                Ok(_) if line.trim_start_matches('\u{feff}').trim_start().is_empty() => {}
                Ok(length) => {
                    bytes += length;
                    batch.push((number, Ok(line)));
                }
                Err(error) => {
                    ended = true;
                    batch.push((number, Err(error.into())));
                }
            }
        }
        (!batch.is_empty()).then_some(batch)
    })
}

/// Shown only at a terminal, and cleared when dropped.
fn progress_bar(length: Option<u64>) -> ProgressBar {
    let (bar, template) = match length {
        Some(length) => (ProgressBar::new(length), "{wide_bar} {bytes}/{total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{bytes} read, {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        // The data goes to the same screen, and shows the progress itself.
        return ProgressBar::hidden();
    }
    bar.with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}
