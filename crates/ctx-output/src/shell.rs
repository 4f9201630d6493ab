//! Finds the file that a command may be printing. No list has every program that prints a file or
//! runs another, so the lists name those that do something else.

use crate::vocabulary::{
    FETCHERS, PLAIN_NAMED_PRINTERS, PRINT_CALLS, PRINT_VERBS, PRINTERS, READ_CALLS, SEARCHERS,
    TALKERS, TEXT_EXTENSIONS, WORKERS, has,
};

/// How deep quoted commands may nest: a script that calls a shell that calls another.
const MAX_DEPTH: usize = 3;

/// A longer program that reads a file is there to work on it.
const LONGEST_PRINTING_PROGRAM: usize = 30;

/// The path of the file that a command prints, or an empty one if there are several.
pub(super) fn file_printed(command: &str, result: &str) -> Option<String> {
    let mut finder = Finder { result, files: Vec::new() };
    finder.command(command, 0);
    let mut files = finder.files;
    let calls = |list: &str| list.split(',').any(|call| command.contains(call));
    if files.is_empty() && command.contains('(') && calls(READ_CALLS) && calls(PRINT_CALLS) {
        return (command.lines().count() <= LONGEST_PRINTING_PROGRAM).then(String::new);
    }
    files.dedup();
    let several = files.len() > 1;
    files.pop().map(|file| if several { String::new() } else { file.to_owned() })
}

/// Whether an address is that of a file's own text, and not of a page or an API's answer.
pub(super) fn is_raw_file(url: &str) -> bool {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    let is_raw = ["://raw.", "/raw/", "://gist."].iter().any(|sign| path.contains(sign));
    is_raw || path.ends_with("/raw") || (path.contains('/') && is_text_file(path))
}

fn is_text_file(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, extension)| has(TEXT_EXTENSIONS, extension))
}

struct Finder<'a> {
    result: &'a str,
    files: Vec<&'a str>,
}

impl<'a> Finder<'a> {
    fn command(&mut self, command: &'a str, depth: usize) {
        let words = split(command);
        for pipeline in words.split(|word| matches!(*word, ";" | "&" | "\n" | "(" | ")")) {
            let start = self.files.len();
            for stage in pipeline.split(|word| *word == "|") {
                if let Some(program) = stage.iter().position(|word| !is_assignment(word)) {
                    self.stage(&stage[program..], start, depth);
                }
            }
        }
    }

    /// Follows one more stage of a pipeline, down which the files from `start` on are flowing.
    fn stage(&mut self, mut stage: &[&'a str], start: usize, depth: usize) {
        let name = program(stage[0]);
        let may_wrap = !is_reader(&name) && !has(TALKERS, &name);
        let inner = stage.iter().skip(1).position(|word| {
            let is_windows = matches!(&*name, "cmd" | "powershell" | "pwsh");
            let inner = program(word);
            // Git's `HEAD` is no program.
            (is_reader(&inner) && (is_windows || *word != "HEAD") && !word.contains("//"))
                || (is_windows && has(PLAIN_NAMED_PRINTERS, &inner))
        });
        let quoted = stage
            .iter()
            .filter(|word| (word.contains(' ') || word.contains("$(")) && depth < MAX_DEPTH);
        let scripts: Vec<_> = quoted.filter(|word| may_wrap || word.contains("$(")).collect();
        if let Some(inner) = inner.filter(|_| may_wrap) {
            self.files.extend(matches!(&*name, "xargs" | "find").then_some(""));
            stage = &stage[inner + 1..];
        }
        let is_redirected = stage.contains(&">") && !stage.contains(&"/dev/stdout");
        match self.printed(stage).filter(|_| !is_redirected) {
            Some(files) => self.files.extend(files),
            None => self.files.truncate(start),
        }
        scripts.into_iter().filter(|_| !is_redirected).for_each(|s| self.command(s, depth + 1));
    }

    /// The files that a program adds to what flows through it, or `None` if it lets nothing through.
    fn printed(&self, stage: &[&'a str]) -> Option<Vec<&'a str>> {
        let (name, arguments) = (program(stage[0]), &stage[1..]);
        let has_flag = |letters: &[char]| {
            arguments
                .iter()
                .any(|a| a.starts_with('-') && !a.starts_with("--") && a.contains(letters))
        };
        let mut operands = arguments.iter().copied().filter(|word| {
            !word.starts_with(['-', '+'])
                && !word.contains(['<', '>'])
                && word.parse::<u64>().is_err()
        });
        let is_told_to_print = arguments.iter().any(|word| has(PRINT_VERBS, word))
            && arguments.iter().any(|word| is_text_file(word));
        Some(match &*name {
            "sed" | "perl" if has_flag(&['i']) => return None,
            "perl" if has_flag(&['n', 'p']) => operands.skip(1).collect(),
            "sed" | "awk" | "gawk" => operands.skip(1).collect(),
            "done" if arguments.first() == Some(&"<") => operands.collect(),
            "tee" => Vec::new(),
            "base" if has_flag(&['d', 'D']) || arguments.contains(&"--decode") => {
                operands.collect()
            }
            _ if stage[0].starts_with('<') && is_text_file(stage[0]) => vec![&stage[0][1..]],
            name if has(PRINTERS, name) || has(PLAIN_NAMED_PRINTERS, name) => operands.collect(),
            name if has(SEARCHERS, name) => {
                // Matches with their context in one file are a view of that file, and so is all of it.
                let takes_all = matches!(operands.next(), Some("" | "." | "^" | ".*"));
                let is_view = takes_all || has_flag(&['A', 'B', 'C', 'v']);
                let mut files: Vec<_> = operands.collect();
                let is_one = is_view && !has_flag(&['r', 'R']) && files.len() == 1;
                files.retain(|file| is_one && file.contains('.') && file.len() > 1);
                files
            }
            name if has(FETCHERS, name) => operands.filter(|url| is_raw_file(url)).collect(),
            // All of a file or one branch of it, laid out as it most likely is on disk.
            "jq" | "yq" => {
                let filter = operands.clone().find(|word| !is_text_file(word)).unwrap_or(".");
                (!filter.contains(['|', '(', '{', ','])).then_some(())?;
                operands.filter(|word| *word != filter).collect()
            }
            _ if arguments.contains(&"json.tool") => {
                operands.filter(|w| *w != "json.tool").collect()
            }
            "git" if arguments.contains(&"cat-file") => vec![operands.next_back()?],
            "git" if arguments.contains(&"show") => operands.filter(|w| w.contains(':')).collect(),
            "gh" | "glab" => {
                let is_file = |word: &&str| {
                    ["/contents/", "/blobs/", "/readme", "/raw"].iter().any(|s| word.contains(s))
                };
                operands.filter(|word| is_file(word) || *word == "gist").collect()
            }
            name if has(TALKERS, name) => return None,
            _ if stage.iter().any(|word| has(WORKERS, &program(word))) && !is_told_to_print => {
                return None;
            }
            // A program that reports on a file names it. One that prints it has no need to.
            _ => {
                let is_named =
                    |path: &str| self.result.contains(path.rsplit('/').next().unwrap_or(path));
                operands.filter(|w| is_text_file(w) && !w.contains(' ') && !is_named(w)).collect()
            }
        })
    }
}

/// Whether a program's arguments decide if it prints a file.
fn is_reader(name: &str) -> bool {
    [PRINTERS, SEARCHERS, FETCHERS, "jq yq git gh glab"].iter().any(|list| has(list, name))
}

fn is_assignment(word: &str) -> bool {
    word.split(' ').next().is_some_and(|first| first.contains('='))
}

/// A program's name without its directory, its `.exe` or its version.
fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name[..name.floor_char_boundary(24)].to_ascii_lowercase();
    let bare =
        name.trim_end_matches(".exe").trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if bare.is_empty() { name } else { bare.to_owned() }
}

/// Splits a command into unquoted words and operators, leaving out here-documents. Unlike a real
/// shell it accepts anything, since the text may be a program in another language.
fn split(command: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = command;
    let mut terminator = None;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\n' if terminator.is_some() => {
                let terminator = terminator.take();
                words.push("\n");
                let body = rest[1..].split_inclusive('\n');
                let body = body.take_while(|line| Some(line.trim()) != terminator);
                1 + body.map(str::len).sum::<usize>()
            }
            ' ' | '\t' | '\r' | '\\' => 1 + usize::from(rest.starts_with("\\\n")),
            '<' if rest.starts_with("<<") => {
                let word = rest.trim_start_matches(['<', '-', ' ', '\'', '"']);
                let end = word.find(|c: char| !c.is_alphanumeric() && c != '_');
                let (name, after) = word.split_at(end.unwrap_or(word.len()));
                terminator = Some(name);
                rest.len() - after.trim_start_matches(['\'', '"']).len()
            }
            '|' if rest.starts_with("||") => {
                words.push(";");
                2
            }
            '>' if rest.starts_with(">&") => 2,
            ';' | '&' | '|' | '\n' | '(' | ')' | '>' => {
                words.push(&rest[..1]);
                1
            }
            '\'' | '"' | '`' => {
                let end = rest[1..].find(first).map_or(rest.len(), |at| at + 1);
                words.push(&rest[1..end]);
                rest.len().min(end + 1)
            }
            _ if rest.starts_with("2>") => rest.find([' ', '\n', ';', '|']).unwrap_or(rest.len()),
            _ => {
                let end = rest.find([' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '>']);
                // In a script, a string may follow a key or a bracket at once: `{cmd:"cat a"}`.
                let word = &rest.as_bytes()[..end.unwrap_or(rest.len())];
                let opens = |pair: &[u8]| b":[,".contains(&pair[0]) && b"'\"`".contains(&pair[1]);
                let end = word.windows(2).position(opens).map(|at| at + 1).or(end);
                words.push(&rest[..end.unwrap_or(rest.len())]);
                end.unwrap_or(rest.len())
            }
        };
        rest = &rest[length..];
    }
    words
}
