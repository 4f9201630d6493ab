//! Notices when a conversation is about its own wording or layout, which must then stay as it is.

use std::ops::BitOr;
use std::sync::LazyLock;

use ctx_core::{Part, PartId, Role, Text, Turn, View};

use crate::dictionary::stock_places;
use crate::{Dictionary, Entry};

/// Requests that tend to govern the rest of a conversation.
const LANGUAGE_WORK: &str = "proofread|proofreads|proofreading|proofreader|proof read|proof-read|\
    translate|translates|translating|translation|translator|grammar|grammatical|grammatically|\
    spelling|spellcheck|copyedit|copy-edit|copy editor|verbatim|word for word|word-for-word|\
    exact words|exact wording|my english|british english|uk english|transcribe|abbreviations|\
    acronyms|contractions|sentiment|classifier|politeness";

/// Requests about one text, or in a system prompt about every message.
const REWORK: &str = "rewrite|re-write|rephrase|reword|paraphrase|classify";

/// Requests about one text, which end with the reply to them.
const TEXT_WORK: &str = "rewritten|revise|edit this|\
    edit the|edit my|correct this|correct the|correct my|polish|improve this|improve my|shorten|\
    simplify this|more concise|more formal|less formal|wordy|wording|phrasing|tone|typo|typos|\
    spell|punctuation|synonym|synonyms|word count|how many words|how many letters|\
    how many characters|how many times|count the|number of words|stand for|stands for|short for|\
    abbreviation|acronym|repeat|quote|exactly as|as written|did i say|did i write|did you say|\
    this sentence|this phrase|the sentence|the phrase|this paragraph|following text|\
    following sentence|in french|in spanish|in german|in chinese|in japanese|into french|\
    into spanish|into german|into chinese|into japanese|poem|poems|haiku|sonnet|lyrics|rhyme|\
    slogan|draft|an email|an e-mail|a letter|cover letter|a reply|a response|a message|clause|\
    search for|polite|impolite|rude|do i say|do you say";

const LAYOUT_WORK: &str = "bold|bolded|boldface|markdown|formatting|asterisks|whitespace|\
    white space|indent|indented|indentation|ascii|trailing spaces|blank lines|monospace";

/// Each cue, with the kind of work that it asks for.
pub(crate) fn cues<'a>() -> impl Iterator<Item = (&'a str, &'a str)> {
    let lists = [
        (LANGUAGE_WORK, "language"),
        (REWORK, "rework"),
        (TEXT_WORK, "text"),
        (LAYOUT_WORK, "layout"),
    ];
    lists.into_iter().flat_map(|(cues, kind)| cues.split('|').map(move |cue| (cue, kind)))
}

static CUES: LazyLock<Dictionary> =
    LazyLock::new(|| Dictionary::stock(cues().map(|(cue, kind)| Entry::new(cue, kind)).collect()));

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
        if stock_places(text).is_empty() {
            return Self::default();
        }
        *text.analysis(|_| {
            let mut subject = Self::default();
            CUES.find(text, |_, cue| match cue.short.as_str() {
                "language" => subject.language = true,
                "rework" => subject.rework = true,
                "text" => subject.text = true,
                _ => subject.layout = true,
            });
            subject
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
        let is_prefill = turn.role == Role::Assistant && index + 1 == view.turns.len();
        let is_action = turn.calls.iter().any(|call| call.name.is_empty());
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
