//! Tells a prompt's own lines from those of its passages.

use std::sync::LazyLock;

use ctx_text::terms::words;

use ctx_value::cues::{self, Cues};

/// Labels are short. A longer line that starts like one carries its passage's text too.
const LONGEST_LABEL: usize = 200;

const QUESTION_LABELS: [&str; 14] = [
    "question", "query", "q", "user", "task", "request", "frage", "anfrage", "pregunta",
    "consulta", "问题", "問題", "提问", "質問",
];
/// What labels and tags call a passage.
const PASSAGE_WORDS: &str = "document,doc,source,passage,chunk,context,result,excerpt,snippet,\
    reference,article,page,dokument,quelle,documento,fuente,文档,资料,来源,文書,出典";
static LABEL_WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    PASSAGE_WORDS.split(',').chain(["title", "url", "file", "titel", "título"]).collect()
});
const ASKING_WORDS: &str = "what,who,whom,whose,when,where,which,why,how,wer,wann,wo,wie,\
    warum,welche,qué,quién,cuál,cuándo,dónde,cómo,请";
/// Starts of words that ask for all of a text. A space at the end makes one a whole word.
const WHOLE_TEXT: &str = "summar,recap,overview,translate ,rewrite,proofread,paraphrase,outline ,\
    compare ,contrast ,extract ,review ,analyse ,analyze ,classify,each ,every ,everything,\
    contradict,inconsisten,themes,topics,takeaways,timeline,tl;dr,key points,main points,main idea,\
    list all,list the,are all,all of ,whole ,entire ,this about,these about,document about,\
    documents about,zusammenfass,fasse ,übersetze,vergleiche,worum ,resume ,resumen,resumir,traduce,\
    traducir,compara,résum,traduis,riassum,traduci,resuma,traduza,samenvat,vertaal,резюм,суммир,\
    перескаж,переведи,сравни,перечисли,요약,번역,비교,which documents,which sources,which passages,\
    of the documents,of the sources,of the passages,of these,many documents,many sources,\
    altogether,not mention,总结,概括,摘要,翻译,比较,列出,所有,要約,まとめ,翻訳,比較";

/// The line without the Markdown around its first word.
fn bare(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '#', '*', '-', '=', '[', '(', '【', '<'])
}

/// What follows the first of these words that opens the text.
fn after(
    text: &str,
    openers: impl IntoIterator<Item = &'static str>,
) -> impl Iterator<Item = &str> {
    openers.into_iter().filter_map(move |word| {
        let (head, rest) = text.split_at_checked(word.len())?;
        head.eq_ignore_ascii_case(word).then_some(rest)
    })
}

/// What follows a label such as `Question:` or `<query>`.
pub fn after_question_label(line: &str) -> Option<&str> {
    let text = bare(line);
    let text = after(text, ["user ", "user_", "my "]).next().unwrap_or(text);
    after(text, QUESTION_LABELS).find_map(|rest| {
        let rest = rest.trim_start_matches('*');
        rest.strip_prefix([':', '：', '>']).or(rest.trim().is_empty().then_some(""))
    })
}

/// A line that opens a passage.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opener {
    /// A Markdown heading of this level.
    Heading(usize),
    /// A number, a named source or a tag. The label takes this many bytes of the line.
    Label(usize),
}

pub fn opener(line: &str) -> Option<Opener> {
    let level = line.bytes().take_while(|byte| *byte == b'#').count();
    if level > 0 && line[level..].starts_with(' ') {
        return Some(Opener::Heading(level));
    }
    let text = bare(line);
    let bracketed = line[..line.len() - text.len()].contains(['[', '【']);
    let named = after(text, LABEL_WORDS.iter().copied()).find_map(|rest| {
        let number = rest.trim_start_matches([' ', '[', '#', '_', '(']);
        let colon = || rest.trim_start_matches('*').strip_prefix([':', '：']).map(|_| rest);
        after_number(number).or_else(colon).filter(|rest| !continues_a_sentence(rest))
    });
    let numbered = || after_number(text).filter(|rest| rest.starts_with([']', '】']) && bracketed);
    let listed =
        || after_number(line).filter(|rest| rest.starts_with(". ") && line.len() > LONGEST_LABEL);
    let rest = named.or_else(numbered).or_else(listed)?;
    let rest = rest.trim_start_matches([']', '】', ')', '.', ':', '：', '*']);
    let is_whole_line =
        line.len() <= LONGEST_LABEL && !line.trim_end().ends_with(['.', '。', '!', '?']);
    Some(Opener::Label(if is_whole_line { line.len() } else { line.len() - rest.len() }))
}

fn after_number(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (1..=5).contains(&(text.len() - rest.len())).then_some(rest)
}

/// "Article 5 of the treaty" is not a label.
fn continues_a_sentence(rest: &str) -> bool {
    rest.starts_with(',')
        || rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase))
}

/// The name of the tag that opens this line, and where the tag ends.
pub fn opening_tag(line: &str) -> Option<(&str, usize)> {
    let inner = line.trim_start().strip_prefix('<')?;
    let length = inner.find(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '-'))?;
    (length > 0 && inner[length..].starts_with([' ', '>']))
        .then_some((&inner[..length], line.find('>')? + 1))
}

pub fn is_passage_tag(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PASSAGE_WORDS.split(',').chain(["content", "knowledge", "text"]).any(|word| name.contains(word))
}

pub fn asks(text: &str) -> bool {
    let text = text.trim();
    let first = words(text).next().map_or(String::new(), |word| text[word.range].to_lowercase());
    let text = text.trim_end_matches(['"', '*', '”']);
    text.ends_with(['?', '？'])
        || (ASKING_WORDS.split(',').any(|word| word == first) && !text.ends_with('.'))
}

/// Whether the text speaks to the model.
pub fn instructs(text: &str) -> bool {
    const OPENERS: [&str; 17] = [
        "based on",
        "using ",
        "given ",
        "according to the",
        "please",
        "cite ",
        "if the ",
        "if you",
        "you ",
        "i ",
        "i'm ",
        "my ",
        "we ",
        "our ",
        "instructions",
        "here ",
        "below ",
    ];
    let cues = cues::USER.find(text);
    cues.has(Cues::INSTRUCTION)
        || cues.has(Cues::REQUEST)
        || after(bare(text), OPENERS).next().is_some()
}

/// Whether a heading opens a part of the prompt itself, as `# Rules` does.
pub fn heads_instructions(heading: &str) -> bool {
    const TITLES: &str = "role,persona,rule,instruction,guideline,constraint,requirement,task,goal,\
        format,output,response,answer,tone,style,example,system,rolle,regeln,anweisung,aufgabe,\
        regla,instrucci,tarea,règle,consigne,角色,规则,要求,任务,指示,ルール";
    let title = bare(heading);
    let title = after(title, ["your "]).next().unwrap_or(title);
    title.split(' ').count() <= 2 && after(title, TITLES.split(',')).next().is_some()
}

/// Whether the request needs all of the text, as a summary or a translation does.
pub fn is_broad(request: &str) -> bool {
    let lower = request.to_lowercase().replace(['.', ',', '?', '!', ':', '\n'], " ") + " ";
    WHOLE_TEXT.split(',').any(|task| {
        let in_word = |at: usize| task.is_ascii() && lower[..at].ends_with(char::is_alphabetic);
        lower.contains(task) && lower.match_indices(task).any(|(at, _)| !in_word(at))
    })
}

/// Whether the answer is likely to be a date or an amount.
pub fn wants_a_number(question: &str) -> bool {
    const PHRASES: [&str; 19] = [
        "when",
        "how many",
        "how much",
        "how long",
        "how old",
        "year",
        "date",
        "population",
        "wann",
        "wie viel",
        "cuándo",
        "cuánt",
        "año",
        "多少",
        "时间",
        "时候",
        "几",
        "いつ",
        "いくら",
    ];
    let lower = question.to_lowercase();
    PHRASES.iter().any(|phrase| lower.contains(phrase))
}

/// Whether the question leans on the one before it.
pub fn follows_up(question: &str) -> bool {
    cues::QUESTION.find(question).has(Cues::FOLLOW_UP) || words(question).nth(4).is_none()
}
