//! Recognises results that show a file. A missed read breaks the agent's next edit, while a false
//! one only saves less, so doubt counts as a read.

use std::borrow::Cow;

use ctx_core::{Call, Text};

use crate::json::{self, Node, Shape};
use crate::payload::is_numbered;
use crate::vocabulary::{
    COMMAND_KEYS, INSTRUCTING_TOOLS, OTHER_VERBS, PATH_KEYS, READ_VERBS, SEARCH_KEYS, WRITE_KEYS,
    has,
};
use crate::{Payload, is_path, payload, shell};

/// The path of the file that a result shows: empty if unknown, `None` if it shows no file.
pub(super) fn file_shown(call: Option<&Call>, result: &Text) -> Option<String> {
    // With the call out of sight, only a terminal's codes show that this is no file.
    let Some(request) = call.map(Request::of) else {
        return (!result.contains('\x1b')).then(String::new);
    };
    if let Some(path) = request.read_by_command(result) {
        return Some(path);
    }
    if is_numbered(result) {
        return Some(request.path());
    }
    let runs_code = !request.commands.is_empty();
    let gets_file = request.named("file files") && request.named("get fetch");
    let named_to_read = request.named(READ_VERBS) || (gets_file && !request.searches);
    let acts_otherwise = request.writes || request.searches || runs_code;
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
        _ if request.searches && request.named("grep search find") => false,
        Some(path) if payload(result) == Payload::Listing => !lists_directory(result, path),
        Some(_) => named_to_read || request.named("file") || payload(result) != Payload::Json,
        None if request.named("file files") && named_to_read => true,
        None => !runs_code && payload(result) == Payload::Code,
    };
    is_read.then(|| request.path())
}

/// The file that an action written as text reads.
pub(super) fn path_in_action(action: &str) -> Option<String> {
    let request = Request::of(&Call { arguments: action.to_owned(), ..Call::default() });
    let names_file = !request.paths.is_empty() && !request.writes && !request.searches;
    request.read_by_command("").or_else(|| names_file.then(|| request.path()))
}

/// Whether the call runs a command or a program, so that its result is what that printed.
pub fn runs_code(call: &Call) -> bool {
    !Request::of(call).commands.is_empty()
}

/// The same, but for a tool's plain `input`, which may as well be a query.
pub fn runs_shell(call: &Call) -> bool {
    ["\"command", "\"cmd\""].iter().any(|key| call.arguments.contains(key)) && runs_code(call)
}

/// Whether the call puts a question to a person, or loads instructions.
pub(super) fn asks_or_loads_rules(call: &Call) -> bool {
    let request = Request::of(call);
    request.named(INSTRUCTING_TOOLS) || request.has_question
}

/// What a call's name and arguments ask for.
#[derive(Default)]
struct Request {
    name: String,
    paths: Vec<String>,
    commands: Vec<String>,
    has_question: bool,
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

    fn read_by_command(&self, result: &str) -> Option<String> {
        self.commands.iter().find_map(|command| shell::file_printed(command, result))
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
        self.has_question |= has_word(key, "question questions");
        if has_word(key, WRITE_KEYS) || key == "file_text" {
            self.writes = true;
        } else if has_word(key, SEARCH_KEYS) {
            self.searches = true;
        } else if let Some(path) = value.strip_prefix("file://").filter(|_| one_word) {
            self.paths.push(path.to_owned());
        } else if one_word && value.starts_with("http") && shell::is_raw_file(value) {
            self.paths.push(value.rsplit("://").next().unwrap_or(value).to_owned());
        } else if has_word(key, "command cmd code")
            && (value.starts_with("./") || value.contains('('))
        {
            self.add_command(value);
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
        self.commands.push(command.to_owned());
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
    snake.split('_').any(|word| has(words, word))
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
