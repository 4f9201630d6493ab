//! Finds the file that a shell command prints.

/// Programs that print a file's lines as they are.
const PRINTERS: [&str; 18] = [
    "cat",
    "head",
    "tail",
    "sed",
    "nl",
    "less",
    "more",
    "bat",
    "batcat",
    "awk",
    "type",
    "open",
    "view",
    "get-content",
    "gc",
    "tac",
    "zcat",
    "pr",
];

/// Programs and keywords that run the command among their arguments.
const WRAPPERS: [&str; 20] = [
    "sudo",
    "env",
    "time",
    "timeout",
    "command",
    "do",
    "then",
    "else",
    "xargs",
    "find",
    "docker",
    "podman",
    "kubectl",
    "ssh",
    "bash",
    "sh",
    "zsh",
    "powershell",
    "pwsh",
    "cmd",
];

const SEARCHERS: [&str; 3] = ["grep", "egrep", "rg"];

/// The path of the file that a command prints, or an empty one if there are several.
pub(super) fn file_printed(command: &str) -> Option<String> {
    let mut files = Vec::new();
    collect_files(command, 0, &mut files);
    let in_program = [".read()", ".read_text(", ".readlines()", "readFileSync("];
    if files.is_empty() && in_program.iter().any(|call| command.contains(call)) {
        let prints = ["print", "console.log", "stdout"].iter().any(|call| command.contains(call));
        return (prints && command.lines().count() <= 12).then(String::new);
    }
    files.dedup();
    let several = files.len() > 1;
    files.pop().map(|file| if several { String::new() } else { file.to_owned() })
}

fn collect_files<'a>(command: &'a str, depth: usize, files: &mut Vec<&'a str>) {
    let words = split(command);
    for pipeline in words.split(|word| matches!(*word, ";" | "&" | "\n" | "(" | ")")) {
        let mut printed = Vec::new();
        for stage in pipeline.split(|word| *word == "|") {
            let Some(start) = stage.iter().position(|word| !word.contains('=')) else { continue };
            let mut stage = &stage[start..];
            // What `$(…)` prints is often echoed.
            for word in stage.iter().filter(|word| word.contains("$(") && depth < 2) {
                collect_files(word, depth + 1, files);
            }
            let name = program(stage[0]);
            // No list has every program that runs another, but `cat` is rarely anything else.
            let wraps_cat = stage[1..].contains(&"cat") && !SEARCHERS.contains(&name.as_str());
            if WRAPPERS.contains(&name.as_str()) || wraps_cat {
                for script in stage.iter().filter(|word| word.contains(' ') && depth < 2) {
                    collect_files(script, depth + 1, &mut printed);
                }
                let known = if name == "cmd" { &PRINTERS[..] } else { &PRINTERS[..5] };
                let inner = stage.iter().position(|word| known.contains(&&*program(word)));
                let Some(inner) = inner else { continue };
                printed.extend((stage[0] == "xargs").then_some(""));
                stage = &stage[inner..];
            }
            follow(stage, &mut printed);
        }
        files.append(&mut printed);
    }
}

/// Updates the files whose lines flow down a pipeline, for one more stage of it.
fn follow<'a>(stage: &[&'a str], printed: &mut Vec<&'a str>) {
    let (name, arguments) = (program(stage[0]), &stage[1..]);
    let has_flag = |letters: &[char]| {
        arguments.iter().any(|a| a.starts_with('-') && !a.starts_with("--") && a.contains(letters))
    };
    let operands = arguments.iter().copied().filter(|word| {
        !word.starts_with(['-', '+']) && !word.contains(['<', '>']) && word.parse::<u64>().is_err()
    });
    let is_redirected = arguments.contains(&">") && !arguments.contains(&"/dev/stdout");
    if is_redirected || (matches!(name.as_str(), "sed" | "perl") && has_flag(&['i'])) {
        printed.clear();
    } else if PRINTERS.contains(&name.as_str()) || (name == "perl" && has_flag(&['n', 'p'])) {
        let takes_script = matches!(name.as_str(), "sed" | "awk" | "perl");
        printed.extend(operands.skip(usize::from(takes_script)));
    } else if SEARCHERS.contains(&name.as_str()) {
        // Matches with their context in one file are a view of that file, and so is all of it.
        let takes_all = matches!(operands.clone().next(), Some("" | "." | "^" | ".*"));
        let is_view = takes_all || has_flag(&['A', 'B', 'C', 'v']);
        let files: Vec<_> = operands.skip(1).collect();
        if is_view && !has_flag(&['r', 'R']) && files.len() == 1 {
            printed.extend(files.into_iter().filter(|file| file.contains('.') && file.len() > 1));
        }
    } else if name == "done" && arguments.first() == Some(&"<") {
        printed.extend(operands);
    } else if arguments.contains(&"json.tool")
        || (matches!(name.as_str(), "jq" | "yq")
            && (arguments.contains(&".") || matches!(arguments, [] | ["<", _])))
    {
        // A whole file, laid out as it most likely is on disk.
        printed.extend(operands.filter(|word| !matches!(*word, "." | "json.tool")));
    } else if name == "git" && (arguments.contains(&"show") || arguments.contains(&"cat-file")) {
        printed.extend(operands.filter(|word| word.contains(':')));
    } else if !matches!(name.as_str(), "tee" | "cut" | "tr" | "expand" | "select-object") {
        printed.clear();
    }
}

fn program(word: &str) -> String {
    word.rsplit('/').next().unwrap_or(word).to_ascii_lowercase()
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
            '\'' | '"' => {
                let end = rest[1..].find(first).map_or(rest.len(), |at| at + 1);
                words.push(&rest[1..end]);
                rest.len().min(end + 1)
            }
            _ if rest.starts_with("2>") => rest.find([' ', '\n', ';', '|']).unwrap_or(rest.len()),
            _ => {
                let end = rest.find([' ', '\t', '\r', '\n', ';', '&', '|', '(', ')', '>']);
                words.push(&rest[..end.unwrap_or(rest.len())]);
                end.unwrap_or(rest.len())
            }
        };
        rest = &rest[length..];
    }
    words
}
