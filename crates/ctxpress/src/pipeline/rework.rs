//! Mode off: the whole history is reworked for the latest question.

use ctx_core::{Phase, Turn, total_tokens};

use super::Job;
use super::fold::remove_thinking;
use super::runner::{Record, Runner};
use crate::Error;

/// A looser cut is tried when references save more than one part in this many of the room.
const WORTH_A_RETRY: usize = 25;

/// One way to finish the turns, with the records of its edits.
pub struct Finished {
    /// The turns before references.
    pub turns: Vec<Turn>,
    /// The turns after them.
    pub referenced: Vec<Turn>,
    /// The edits from `turns` to `referenced`.
    pub references: Vec<Record>,
    cuts: Vec<Record>,
}

/// Thins the turns and meets the budget. The runner is left with the records of all edits but
/// the references.
pub fn run(
    job: &Job<'_>,
    runner: &mut Runner<'_>,
    mut turns: Vec<Turn>,
    room: Option<usize>,
) -> Result<Finished, Error> {
    runner.run(&[Phase::History], &mut turns, 0)?;
    runner.run_llm(&mut turns)?;
    let mut finished = finish(runner, turns, None)?;
    if let Some(room) = room.filter(|room| total_tokens(&finished.referenced) > *room) {
        let mut turns = finished.turns;
        let closed = turns.iter().rfind(|turn| turn.opens_round()).map_or(0, |turn| turn.origin);
        remove_thinking(&mut turns, closed, &job.request);
        finished = cut(runner, turns, room)?;
    }
    runner.records.append(&mut finished.cuts);
    Ok(finished)
}

/// References made after a cut can leave room that the cut could have used, so it may try twice.
fn cut(runner: &mut Runner<'_>, turns: Vec<Turn>, room: usize) -> Result<Finished, Error> {
    let fits = |finished: &Finished| total_tokens(&finished.referenced) <= room;
    let tight = finish(runner, turns.clone(), Some(room))?;
    let spare = total_tokens(&tight.turns).saturating_sub(total_tokens(&tight.referenced));
    if !fits(&tight) || spare * WORTH_A_RETRY <= room {
        return Ok(tight);
    }
    let loose = finish(runner, turns, Some(room + spare * 3 / 4))?;
    Ok(if fits(&loose) { loose } else { tight })
}

/// Cuts the turns to `size`, if there is one, and makes references. It leaves no record in the runner.
fn finish(
    runner: &mut Runner<'_>,
    mut turns: Vec<Turn>,
    size: Option<usize>,
) -> Result<Finished, Error> {
    let earlier = runner.records.len();
    if let Some(size) = size {
        runner.fit(&mut turns, 0, size)?;
    }
    let cuts = runner.records.split_off(earlier);
    let (referenced, references) = runner.referenced(turns.clone())?;
    Ok(Finished { turns, referenced, references, cuts })
}
