//! Notices when a conversation is about its own wording or layout, which must then stay as it is.

use std::ops::BitOr;

use ctx_core::{Part, PartId, Role, Text, Turn, View};
use ctx_output::is_text_action;
use ctx_text::lists::List;

static CUES: List<4> =
    List::several(["language-work", "rewording-work", "text-work", "layout-work"]);

/// What the user or the system prompt has made the subject.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subject {
    language: bool,
    rework: bool,
    text: bool,
    layout: bool,
}

impl Subject {
    fn of(text: &Text) -> Self {
        *text.analysis(|text| {
            let [language, rework, text, layout] = CUES.which_in(text);
            Self { language, rework, text, layout }
        })
    }

    fn raised_by(turn: &Turn) -> Self {
        let written = turn.parts.iter().filter(|part| part.output.is_none());
        written.map(|part| Self::of(&part.text)).fold(Self::default(), Self::bitor)
    }

    /// Whether the choice of words matters here.
    pub fn is_wording(self) -> bool {
        self.language || self.rework || self.text
    }

    /// Whether the work is translation or proofreading, where a whole reply may be the text at issue.
    pub fn is_language(self) -> bool {
        self.language
    }

    /// Whether white space and Markdown matter here.
    pub fn is_layout(self) -> bool {
        self.layout
    }
}

impl BitOr for Subject {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            language: self.language || other.language,
            rework: self.rework || other.rework,
            text: self.text || other.text,
            layout: self.layout || other.layout,
        }
    }
}

/// A text that the user or the model wrote.
pub struct Authored<'a> {
    /// Its position.
    pub id: PartId,
    /// Its turn.
    pub turn: &'a Turn,
    /// The part itself.
    pub part: &'a Part,
    /// What is the subject at this point.
    pub subject: Subject,
    /// Whether a stage may edit it. Besides locked text, this rules out an action that the model
    /// wrote as text, and a reply that it is asked to continue.
    pub is_open: bool,
}

impl Authored<'_> {
    /// Whether it is open, and its wording is not the subject.
    pub fn may_reword(&self) -> bool {
        self.is_open && !self.subject.is_wording()
    }
}

/// The texts of the user and the model, in order. In cache-stable mode each depends only on the
/// turns up to it. Otherwise the latest request counts for all, since it may ask about any of them.
pub fn authored<'a>(view: &View<'a>) -> Vec<Authored<'a>> {
    let latest = view.latest_request().filter(|_| !view.stable);
    // The request may quote the reply that it answers, or ask for more in the same words.
    let answered = latest.and_then(|index| index.checked_sub(1));
    let latest = latest.map(|index| Subject::raised_by(&view.turns[index])).unwrap_or_default();
    let (mut lasting, mut current) = (Subject::default(), Subject::default());
    let mut found = Vec::with_capacity(view.turns.len());
    for (index, turn) in view.turns.iter().enumerate() {
        if turn.role == Role::System || turn.is_human() {
            let raised = Subject::raised_by(turn);
            let rework = lasting.rework || (raised.rework && turn.role == Role::System);
            lasting = Subject { text: false, rework, ..lasting | raised };
            // A request and the text that it is about may come as two turns.
            let continues = index > 0 && view.turns[index - 1].is_human();
            current = if continues { current | raised } else { raised };
        }
        if turn.role == Role::System {
            continue;
        }
        current.text |= turn.role == Role::Assistant && Some(index) == answered;
        let is_prefill = turn.role == Role::Assistant && index + 1 == view.turns.len();
        let is_action = is_text_action(turn);
        for (part, value) in turn.parts.iter().enumerate().filter(|(_, p)| p.output.is_none()) {
            let id = PartId { turn: index, part };
            let is_open = view.can_edit(id) && !is_prefill && !is_action;
            found.push(Authored {
                id,
                turn,
                part: value,
                subject: lasting | current | latest,
                is_open,
            });
        }
    }
    found
}
