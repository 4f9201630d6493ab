//! Times `deduplicate` on 100,000 generated chunks of 150 words, in five shapes.
//!
//! `cargo run --release -p ctx-dedup --example scale`

use cpu_time::ProcessTime;
use ctx_dedup::{Error, Options, Removal, kept_indices};
use fastrand::Rng;

const CHUNKS: usize = 100_000;
const WORDS: usize = 150;

/// Words from a vocabulary of 200,000, with Zipf's frequencies.
fn prose(seed: usize, words: usize) -> String {
    let mut rng = Rng::with_seed(seed as u64);
    let mut text = String::new();
    for _ in 0..words {
        let mut spelling = Rng::with_seed(200_000f64.powf(rng.f64()) as u64);
        text.extend((0..spelling.usize(2..9)).map(|_| spelling.lowercase()));
        text.push(' ');
    }
    text
}

/// The process's peak resident memory so far, where Linux reports it.
fn peak_memory() -> Option<String> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().to_owned())
}

fn run(shape: &str, chunk: impl Fn(usize) -> String) -> Result<(), Error> {
    let chunks: Vec<_> = (0..CHUNKS).map(chunk).collect();
    for removal in [Removal::Safe, Removal::Group] {
        let start = ProcessTime::now();
        let kept = kept_indices(&chunks, &Options { removal, ..Options::default() })?.len();
        let (seconds, removal) = (start.elapsed().as_secs_f64(), format!("{removal:?}"));
        println!("{shape:32} {removal:6} {seconds:5.2} s CPU  {kept:6} kept");
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let near_copy = |of: usize, i: usize| prose(of, WORDS - 10) + &prose(CHUNKS + i, 10);
    run("a tenth are near copies", |i| near_copy(if i % 10 == 9 { i / 2 } else { i }, i))?;
    run("every chunk has a near copy", |i| near_copy(i % (CHUNKS / 2), i))?;
    run("all identical", |_| prose(0, WORDS))?;
    run("60% boilerplate", |i| prose(i + 1, 60) + &prose(0, 90))?;
    run("one template, own numbers", |i| format!("{}order {i}", prose(0, WORDS - 2)))?;
    if let Some(peak) = peak_memory() {
        println!("peak memory, input included: {peak}");
    }
    Ok(())
}
