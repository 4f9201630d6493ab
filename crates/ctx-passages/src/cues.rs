//! The word lists that passages are read with. They stand in `ctx-text/lists/*.passages.txt`, and
//! the English file says what each is for.

use ctx_text::lists::List;

pub static QUESTION_LABEL: List = List::new("passage-question-label");
pub static ANSWER_LABEL: List = List::new("passage-answer-label");
pub static RULES_TITLE: List = List::new("passage-rules-title");
pub static SOURCE_LABEL: List = List::new("passage-source-label");
pub static HEADER: List = List::new("passage-header");
pub static WHOLE_TASK: List = List::new("passage-whole-task");
pub static COUNT: List = List::new("passage-count");
pub static WHICH: List = List::new("passage-which");
pub static OTHERS: List = List::new("passage-others");
pub static AGGREGATE: List = List::new("passage-aggregate");
pub static WANTS_NUMBER: List = List::new("passage-wants-number");
pub static EXCEPTION: List = List::new("passage-exception");
pub static REVISION: List = List::new("passage-revision");
pub static COMPOUNDS: List = List::new("passage-compounds");
pub static FOLLOW_UP: List = List::new("follow-up");
pub static REQUEST: List = List::new("request");
static QUESTION_WORD: List = List::new("passage-question-word");
static ADDRESS: List = List::new("passage-address");
static INSTRUCTION: List<2> = List::several(["instruction", "request"]);

/// An instruction shows itself within this many bytes. Further on, passages have such words too.
const OPENING: usize = 120;

/// The line without the Markdown, brackets or quotation marks ahead of its first word.
pub fn bare(line: &str) -> &str {
    line.trim_start_matches([
        '\u{feff}', ' ', '\t', '#', '*', '-', '=', '[', '(', '【', '<', '"', '\'',
    ])
}

/// What follows a label such as `Question:`, `<query>` or `"question":`.
pub fn after_question_label(line: &str) -> Option<&str> {
    let rest = QUESTION_LABEL.strip(bare(line))?.trim_start_matches(['*', '"', '\'', ' ']);
    rest.strip_prefix([':', '：', '>']).or(rest.trim().is_empty().then_some(""))
}

pub fn asks(text: &str) -> bool {
    let text = text.trim().trim_end_matches(['"', '*', '”']);
    text.ends_with(['?', '？', '؟']) || (QUESTION_WORD.opens(bare(text)) && !text.ends_with('.'))
}

/// Whether the text opens as one that speaks to the model does.
pub fn opens_as_instruction(text: &str) -> bool {
    ADDRESS.opens(bare(text)) || INSTRUCTION.opens(bare(text))
}

/// Whether the text may speak to the model. Many a passage says "must" too.
pub fn instructs(text: &str) -> bool {
    opens_as_instruction(text) || INSTRUCTION.is_in(opening(text))
}

pub fn opening(text: &str) -> &str {
    &text[..text.floor_char_boundary(OPENING)]
}
