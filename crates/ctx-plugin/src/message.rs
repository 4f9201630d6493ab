//! The JSON that crosses the boundary. It is spelled out here, apart from the conversation model,
//! so that the model can change without changing the ABI.

use std::borrow::Cow;
use std::sync::Arc;

use ctx_core::{
    Call, Count, Descriptor, Gap, Kind, OptionSpec, Options, Part, PartId, Phase, Protect, Role,
    Stage, Text, ToolOutput, Turn, View,
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    pub(crate) name: String,
    pub(crate) summary: String,
    #[serde(default)]
    pub(crate) options: Vec<OptionSpec>,
}

impl Description {
    pub(crate) fn of(stage: &Descriptor) -> Self {
        Self {
            name: stage.name.into(),
            summary: stage.summary.into(),
            options: stage.options.into(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct BuildRequest<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) options: Cow<'a, Options>,
}

/// A stage's answers to [`Stage::phase`], asked once when it is built.
#[derive(Serialize, Deserialize)]
pub(crate) struct Phases {
    pub(crate) phase: Phase,
    /// By kind and by whether cache-stable mode is on.
    #[serde(default)]
    pub(crate) except: Vec<(Kind, bool, Phase)>,
}

impl Phases {
    pub(crate) fn of(stage: &dyn Stage) -> Self {
        let phase = stage.phase(Kind::Chat, false);
        let all = [Kind::Chat, Kind::RagDoc, Kind::Agent]
            .into_iter()
            .flat_map(|kind| [false, true].map(|stable| (kind, stable, stage.phase(kind, stable))));
        Self { phase, except: all.filter(|case| case.2 != phase).collect() }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ViewMessage<'a> {
    kind: Kind,
    stable: bool,
    frozen: usize,
    budget: Option<usize>,
    encoding: Cow<'a, str>,
    turns: Vec<TurnMessage<'a>>,
}

#[derive(Serialize, Deserialize)]
struct TurnMessage<'a> {
    origin: usize,
    role: Role,
    parts: Vec<PartMessage<'a>>,
    calls: Vec<Arc<Call>>,
    answers_calls: bool,
    fixed_tokens: usize,
    pinned: bool,
    has_media: bool,
    gap_turns: usize,
    gap_dialogue: bool,
}

#[derive(Serialize, Deserialize)]
struct PartMessage<'a> {
    /// Lets a plugin in another language address the part without counting.
    position: PartId,
    text: Cow<'a, str>,
    tokens: usize,
    locked: bool,
    thinned: bool,
    output: Option<OutputMessage>,
}

#[derive(Serialize, Deserialize)]
struct OutputMessage {
    call: Option<Arc<Call>>,
    is_error: bool,
    file: Option<Arc<str>>,
    object: bool,
}

#[cfg(feature = "host")]
impl<'a> ViewMessage<'a> {
    pub(crate) fn of(view: &View<'a>) -> Self {
        let part = |position, part: &'a Part| PartMessage {
            position,
            text: Cow::Borrowed(&part.text),
            tokens: part.text.tokens(),
            locked: part.locked,
            thinned: part.thinned,
            output: part.output.clone().map(
                |ToolOutput { call, is_error, file, object, .. }| OutputMessage {
                    call,
                    is_error,
                    file,
                    object,
                },
            ),
        };
        let turns = view.turns.iter().enumerate().map(|(index, turn)| TurnMessage {
            origin: turn.origin,
            role: turn.role,
            parts: (0..)
                .zip(&turn.parts)
                .map(|(at, each)| part(PartId { turn: index, part: at }, each))
                .collect(),
            calls: turn.calls.clone(),
            answers_calls: turn.answers_calls,
            fixed_tokens: turn.fixed_tokens,
            pinned: turn.pinned,
            has_media: turn.has_media,
            gap_turns: turn.gap.turns,
            gap_dialogue: turn.gap.dialogue,
        });
        let View { kind, stable, frozen, budget, encoding, .. } = *view;
        Self { kind, stable, frozen, budget, encoding: encoding.into(), turns: turns.collect() }
    }
}

impl PartMessage<'_> {
    fn into_part(self) -> Part {
        let Self { text, tokens, locked, thinned, output, .. } = self;
        let output = output.map(|OutputMessage { call, is_error, file, object }| ToolOutput {
            call,
            is_error,
            file,
            object,
            recalled: false,
        });
        Part { locked, thinned, output, ..Part::new(Text::new(text.into_owned(), tokens)) }
    }
}

impl ViewMessage<'_> {
    /// Rebuilds the view and lends it to `read`.
    pub(crate) fn open<T>(
        self,
        count: Count<'_>,
        protected: Protect<'_>,
        read: impl FnOnce(&View<'_>) -> T,
    ) -> T {
        let turn = |turn: TurnMessage<'_>| Turn {
            origin: turn.origin,
            role: turn.role,
            parts: turn.parts.into_iter().map(PartMessage::into_part).collect(),
            calls: turn.calls,
            answers_calls: turn.answers_calls,
            fixed_tokens: turn.fixed_tokens,
            pinned: turn.pinned,
            has_media: turn.has_media,
            gap: Gap { turns: turn.gap_turns, dialogue: turn.gap_dialogue, recall: false },
            ..Turn::empty(turn.origin, turn.role)
        };
        let Self { kind, stable, frozen, budget, encoding, turns } = self;
        let turns: Vec<_> = turns.into_iter().map(turn).collect();
        let encoding = &encoding;
        read(&View {
            kind,
            stable,
            frozen,
            budget,
            encoding,
            protected,
            ..View::new(&turns, count)
        })
    }
}
