//! What was removed or rewritten, and by which stage.

mod html;
mod hunks;
mod spans;
mod text;

use std::cmp::Reverse;

use ctxpress::stage::{Part, Role, Turn};
use ctxpress::tokens::Model;
use ctxpress::{Change, Compressed, StageStats, Stats};

pub use self::text::TextStyle;
use crate::show::{grouped, label};

/// Stands as the stage of the note that marks dropped turns, which the pipeline itself writes.
pub const MARKER: &str = "marker";

/// Stands as the stage of text that the model recalled.
pub const RECALL: &str = "recall";

/// What became of a piece of text, and through which stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate<'a> {
    /// It is in both requests.
    Kept,
    /// It is in the original only.
    Removed(&'a str),
    /// It is in the compressed request only.
    Added(&'a str),
}

impl<'a> Fate<'a> {
    /// The stage that removed or added the text.
    pub fn stage(self) -> Option<&'a str> {
        match self {
            Self::Kept => None,
            Self::Removed(stage) | Self::Added(stage) => Some(stage),
        }
    }
}

/// A piece of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span<'a> {
    /// The text, unescaped.
    pub text: &'a str,
    /// What became of it.
    pub fate: Fate<'a>,
}

/// One turn of the original request.
#[derive(Debug)]
pub struct TurnDiff<'a> {
    /// The turn as it came.
    pub turn: &'a Turn,
    /// Its tokens then.
    pub tokens_before: usize,
    /// Its tokens now.
    pub tokens_after: usize,
    /// The stage that dropped it.
    pub dropped_by: Option<&'a str>,
    /// Whether its thinking blocks were removed.
    pub lost_thinking: bool,
    /// Each stage that edited it, with the tokens that it saved here.
    pub stages: Vec<(&'a str, usize)>,
    /// Its texts. Without the added spans they spell the original, and without the removed ones
    /// what is sent.
    pub parts: Vec<Vec<Span<'a>>>,
}

/// A compression, turn by turn.
#[derive(Debug)]
pub struct Diff<'a> {
    /// Its figures.
    pub stats: &'a Stats,
    /// Every turn that came in.
    pub turns: Vec<TurnDiff<'a>>,
}

impl<'a> Diff<'a> {
    /// Works out the diff of a finished compression.
    pub fn of(compressed: &'a Compressed) -> Self {
        let Compressed { stats, before, after, changes, .. } = compressed;
        let mut by_turn: Vec<(Vec<&Change>, Option<&Turn>)> =
            vec![Default::default(); before.len()];
        changes.iter().for_each(|change| by_turn[change.turn].0.push(change));
        after.iter().for_each(|turn| by_turn[turn.origin].1 = Some(turn));
        let model = Model::named(stats.model.as_deref());
        let turns = before.iter().zip(by_turn).map(|(turn, (changes, sent))| {
            TurnDiff::new(turn, sent, &changes, &stats.stages, &model)
        });
        Self { stats, turns: turns.collect() }
    }

    /// The stages that changed something, those that saved most first.
    fn active_stages(&self) -> Vec<&'a StageStats> {
        let edited = |name: &str| {
            self.turns.iter().any(|turn| turn.stages.iter().any(|(stage, _)| *stage == name))
        };
        let mut stages: Vec<_> =
            self.stats.stages.iter().filter(|stage| edited(&stage.name)).collect();
        stages.sort_by_key(|stage| Reverse(stage.tokens_saved));
        stages
    }
}

impl<'a> TurnDiff<'a> {
    fn new(
        turn: &'a Turn,
        sent: Option<&'a Turn>,
        changes: &[&'a Change],
        all_stages: &'a [StageStats],
        model: &Model,
    ) -> Self {
        let (mut stages, mut dropped_by) = (Vec::<(&str, isize)>::new(), None);
        let mut edits = vec![Vec::new(); turn.parts.len()];
        for change in changes {
            let stage = all_stages[change.stage].name.as_str();
            match stages.iter_mut().find(|(name, _)| *name == stage) {
                Some((_, saved)) => *saved += change.tokens_saved,
                None => stages.push((stage, change.tokens_saved)),
            }
            match &change.after {
                Some(text) => edits[change.part].push((stage, text)),
                None => dropped_by = Some(stage),
            }
        }
        let spans = |(at, part): (usize, &'a Part)| match (sent, dropped_by) {
            (Some(sent), _) => spans::of(&part.text, &sent.parts[at].text, &edits[at]),
            (None, stage) => {
                vec![Span { text: &part.text, fate: Fate::Removed(stage.unwrap_or(MARKER)) }]
            }
        };
        let estimated =
            |(stage, saved): (_, isize)| (stage, model.estimate(saved.max(0).cast_unsigned()));
        Self {
            turn,
            tokens_before: model.estimate(turn.tokens()),
            tokens_after: model.estimate(sent.map_or(0, Turn::tokens)),
            dropped_by,
            lost_thinking: sent.is_some_and(|sent| sent.reasoning_removed),
            stages: stages.into_iter().map(estimated).collect(),
            parts: turn.parts.iter().enumerate().map(spans).collect(),
        }
    }

    /// Whether it is sent in any other form than it came, or not at all.
    pub fn is_changed(&self) -> bool {
        self.dropped_by.is_some()
            || self.lost_thinking
            || self.parts.iter().flatten().any(|span| span.fate != Fate::Kept)
    }

    fn role(&self) -> &'static str {
        match self.turn.role {
            Role::System => "system",
            Role::Assistant => "assistant",
            Role::User if !self.turn.answers_calls => "user",
            Role::User | Role::Tool => "tool",
        }
    }

    /// The tool whose result this is.
    fn tool(&self) -> Option<String> {
        let call = self.turn.parts.iter().find_map(|part| part.output.as_ref()?.call.as_ref())?;
        Some(label(&call.name, 40))
    }

    /// Its calls, one a line.
    fn calls(&self) -> impl Iterator<Item = String> {
        let calls = self.turn.calls.iter();
        calls.map(|call| format!("{}({})", label(&call.name, 40), label(&call.arguments, 160)))
    }

    fn size(&self) -> String {
        let (before, after) = (grouped(self.tokens_before), grouped(self.tokens_after));
        if self.is_changed() { format!("{before} → {after}") } else { before }
    }

    /// What happened to it besides edits to its text.
    fn event(&self) -> Option<String> {
        let dropped = self.dropped_by.map(|stage| format!("dropped by {}", label(stage, 40)));
        dropped.or_else(|| self.lost_thinking.then(|| "thinking removed".into()))
    }
}

/// Each span, with its stage where a label is due: after the first of the edits in a row that one
/// stage made in a paragraph. A label on every edit would bury the text.
fn labelled<'s, 'a>(
    spans: &'s [Span<'a>],
) -> impl Iterator<Item = (Span<'a>, Option<&'a str>)> + 's {
    let mut named = None;
    spans.iter().enumerate().map(move |(at, span)| {
        let stage = span.fate.stage();
        let goes_on = spans.get(at + 1).is_some_and(|next| next.fate.stage() == stage);
        let due = stage.filter(|_| !goes_on && stage != named);
        named = due.or(named).filter(|_| stage.is_some() || !span.text.contains("\n\n"));
        (*span, due)
    })
}
