//! Recognises results that show a file. A missed read breaks the agent's next edit, while a false
//! one only saves less, so doubt counts as a read.

use std::borrow::Cow;

use ctx_core::{Call, Text};

use super::gutter::has_gutter;
use super::json::{self, Node, Shape};
use super::{Payload, is_path, payload, shell};

const COMMAND_KEYS: &str =
    "command commands cmd script code input keystrokes args argv commandline";
const PATH_KEYS: &str = "path paths file files filename filenames filepath pathname uri";
const WRITE_KEYS: &str = "content contents old new edits patch diff replace replacement";
const SEARCH_KEYS: &str = "pattern query regex glob";
const READ_VERBS: &str = "read view cat open show load download content contents";
const OTHER_VERBS: &str = "run exec execute test tests lint build compile list ls search grep find \
    glob delete remove move write create edit update upload diff";

/// The path of the file that a result shows: empty if unknown, `None` if it shows no file.
pub(super) fn file_shown(call: Option<&Call>, result: &Text) -> Option<String> {
    let mut request = call.map(Request::of).unwrap_or_default();
    if let Some(path) = request.read_by_command.take() {
        return Some(path);
    }
    if has_gutter(result) {
        return Some(request.path());
    }
    let gets_file = request.named("file files") && request.named("get fetch");
    let named_to_read = request.named(READ_VERBS) || (gets_file && !request.searches);
    let acts_otherwise = request.writes || request.searches || request.runs_code;
    let does_other_work = match (named_to_read, request.named(OTHER_VERBS)) {
        (true, named_otherwise) => named_otherwise && request.writes,
        (false, named_otherwise) => named_otherwise || acts_otherwise,
    };
    if does_other_work {
        return None;
    }
    let is_read = match request.paths.first() {
        Some(path) if path.ends_with('/') || path == "." => false,
        Some(path) if is_file_name(path) => true,
        Some(path) if payload(result) == Payload::Listing => !lists_directory(result, path),
        Some(_) => named_to_read || request.named("file") || payload(result) != Payload::Json,
        None if request.named("file files") && named_to_read => true,
        None => !request.runs_code && payload(result) == Payload::Code,
    };
    is_read.then(|| request.path())
}

/// The file that an action written as text reads.
pub(super) fn path_in_action(action: &str) -> Option<String> {
    let mut request = Request::of(&Call { arguments: action.to_owned(), ..Call::default() });
    let names_file = !request.paths.is_empty() && !request.writes && !request.searches;
    request.read_by_command.take().or_else(|| names_file.then(|| request.path()))
}

/// Whether the call runs a command or a program, so that its result is what that printed.
pub fn runs_code(call: &Call) -> bool {
    Request::of(call).runs_code
}

/// Whether the call puts a question to a person.
pub(super) fn asks_user(call: &Call) -> bool {
    has_word(&snake_case(&call.name), "ask human clarify clarification")
}

/// What a call's name and arguments ask for.
#[derive(Default)]
struct Request {
    name: String,
    paths: Vec<String>,
    read_by_command: Option<String>,
    runs_code: bool,
    writes: bool,
    searches: bool,
}

impl Request {
    fn of(call: &Call) -> Self {
        let mut request = Self { name: snake_case(&call.name), ..Self::default() };
        match json::parse(&call.arguments) {
            Some(arguments) => request.add_value("input", &arguments, 0),
            None => request.add_action(&call.arguments),
        }
        request
    }

    fn named(&self, words: &str) -> bool {
        has_word(&self.name, words)
    }

    fn path(mut self) -> String {
        if self.paths.len() == 1 { self.paths.remove(0) } else { String::new() }
    }

    fn add_value(&mut self, key: &str, value: &Node<'_>, depth: usize) {
        match &value.shape {
            _ if depth > 4 => {}
            Shape::Object(members) => {
                for (key, value) in members {
                    self.add_value(&snake_case(json::name(key)), value, depth + 1);
                }
            }
            Shape::Array(items) if has_word(key, COMMAND_KEYS) && value.raw.contains('"') => {
                let words: Vec<Cow<'_, str>> = items.iter().filter_map(Node::string).collect();
                self.add_argument(key, &words.join(" "));
                words.iter().for_each(|word| self.add_argument(key, word));
                items.iter().for_each(|item| self.add_value("", item, depth + 1));
            }
            Shape::Array(items) => items.iter().for_each(|v| self.add_value(key, v, depth + 1)),
            Shape::Scalar if has_word(key, WRITE_KEYS) && value.raw.starts_with('"') => {
                self.writes = true;
            }
            Shape::Scalar => {
                let Some(text) = value.string() else { return };
                match json::parse(&text).filter(|_| text.starts_with('{')) {
                    Some(nested) => self.add_value(key, &nested, depth + 1),
                    None => self.add_argument(key, &text),
                }
            }
        }
    }

    fn add_argument(&mut self, key: &str, value: &str) {
        let one_word = !value.contains(char::is_whitespace);
        if has_word(key, WRITE_KEYS) || key == "file_text" {
            self.writes = true;
        } else if has_word(key, SEARCH_KEYS) {
            self.searches = true;
        } else if let Some(path) = value.strip_prefix("file://").filter(|_| one_word) {
            self.paths.push(path.to_owned());
        } else if has_word(key, PATH_KEYS) || (one_word && is_file_name(value) && key != "url") {
            let remote = value.starts_with("http://") || value.starts_with("https://");
            self.paths.extend((!remote && !value.contains('\n')).then(|| value.to_owned()));
        } else if has_word(key, COMMAND_KEYS) && !one_word {
            self.add_command(value);
        } else if one_word && has_word(key, "command action name tool op operation mode function") {
            self.name = format!("{}_{}", self.name, snake_case(value));
        }
    }

    fn add_command(&mut self, command: &str) {
        self.runs_code = true;
        self.read_by_command = self.read_by_command.take().or_else(|| shell::file_printed(command));
    }

    /// An action is a command, JSON after a label, or tags such as `<path>` and `<parameter=path>`.
    fn add_action(&mut self, action: &str) {
        let labelled = action.starts_with(['<', '[']) || action.starts_with("Action:");
        if !labelled {
            return self.add_command(action);
        }
        self.name = snake_case(action.lines().next().unwrap_or_default());
        let arguments = action.find("{\"").or_else(|| action.find('{'));
        if let Some(Ok((arguments, _))) = arguments.map(|at| json::parse_prefix(&action[at..])) {
            self.add_value("input", &arguments, 0);
        }
        for (tag, value) in action.split('<').filter_map(|tagged| tagged.split_once('>')) {
            let key = snake_case(tag.rsplit('=').next().unwrap_or(tag));
            match value.trim() {
                "" => {}
                value if has_word(&key, "bash shell execute") => self.add_command(value),
                value => self.add_argument(&key, value),
            }
        }
        if let Some((_, input)) = action.split_once("Action Input:").filter(|_| arguments.is_none())
        {
            self.add_argument("input", input.trim().trim_matches('"'));
        }
    }
}

fn is_file_name(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    !path.contains("://") && !name.contains('@') && is_path(name)
}

fn lists_directory(result: &str, directory: &str) -> bool {
    result.lines().filter(|line| line.contains(directory)).nth(1).is_some()
}

fn has_word(snake: &str, words: &str) -> bool {
    let is_known = |word: &str| words.contains(word) && words.split(' ').any(|known| known == word);
    snake.split(['_']).any(|word| !word.is_empty() && is_known(word))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut after_lowercase = false;
    for c in name.chars().take(80) {
        if c.is_ascii_uppercase() && after_lowercase {
            snake.push('_');
        }
        snake.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
        after_lowercase = c.is_ascii_lowercase();
    }
    snake
}
