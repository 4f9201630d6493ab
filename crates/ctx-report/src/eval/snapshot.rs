//! A request as the measures see it. Outputs are read back from their JSON like inputs, so that
//! ctxpress and any other tool are judged alike.

use std::ops::Range;

use ctx_wire::{Body, WireError};
use ctxpress::stage::{Role, Turn, steps, total_tokens};
use ctxpress::tokens::{Lifetime, Model};

#[derive(Clone)]
pub struct Snapshot {
    pub turns: Vec<Turn>,
    /// The system text that stands beside the message list.
    pub system: Option<String>,
    /// Raw tokens outside the message list.
    pub overhead: usize,
    pub model: Model,
    pub cache_lifetime: Option<Lifetime>,
    /// How much of a cache's look-back each turn takes.
    pub blocks: Vec<usize>,
    /// For each request of the conversation so far: the turns and the messages that it had.
    pub steps: Vec<(usize, usize)>,
}

impl Snapshot {
    pub fn read(body: Body<'_>, model: &Model) -> Result<Self, WireError> {
        let system = body.system();
        let request = body.read(model)?;
        let turns = &request.turns;
        // A system prompt ahead of the assistant's greeting was never sent alone.
        let was_sent = |step: &Range<usize>| {
            step.end == turns.len() || matches!(turns[step.end - 1].role, Role::User | Role::Tool)
        };
        let steps = steps(turns).filter(was_sent);
        let steps = steps.map(|step| (step.end, request.messages(step.end - 1).end)).collect();
        Ok(Self {
            cache_lifetime: request.cache_lifetime,
            blocks: turns.iter().map(|turn| request.blocks(turn)).collect(),
            turns: request.turns,
            system,
            overhead: request.overhead,
            model: model.clone(),
            steps,
        })
    }

    /// Reads what a compressor made of this request. A bare message list stands for the same body
    /// with those messages.
    pub fn read_output(&self, output: &str) -> Result<Self, WireError> {
        let read = Self::read(Body::open(output)?, &self.model)?;
        Ok(match output.trim_start_matches('\u{feff}').trim_start().starts_with('[') {
            true => Self { system: self.system.clone(), overhead: self.overhead, ..read },
            false => read,
        })
    }

    pub fn tokens(&self) -> usize {
        self.model.estimate(self.overhead + total_tokens(&self.turns))
    }

    /// The texts and call arguments of the turns that pass `include`, a line each.
    pub fn text(&self, include: impl Fn(&Turn) -> bool) -> String {
        let texts = self.turns.iter().filter(|turn| include(turn)).flat_map(|turn| {
            let arguments = turn.calls.iter().map(|call| call.arguments.as_str());
            turn.parts.iter().map(|part| &*part.text).chain(arguments)
        });
        texts.flat_map(|text| [text, "\n"]).collect()
    }
}
