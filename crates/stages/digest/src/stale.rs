//! Reads of a file that a later read has replaced.

use ctx_core::{Part, Turn};
use ctx_output::{gutter, json};
use rustc_hash::{FxHashMap, FxHashSet};

/// The newest read of each file, and its lines once they are needed.
pub struct LatestReads<'a>(FxHashMap<&'a str, (&'a Part, Option<FxHashSet<&'a str>>)>);

impl<'a> LatestReads<'a> {
    /// The newest reads among these turns.
    pub fn of(turns: &'a [Turn]) -> Self {
        let parts = turns.iter().flat_map(|turn| &turn.parts);
        let reads = parts.filter_map(|part| Some((part.file()?, (part, None))));
        Self(reads.filter(|(path, _)| !path.is_empty()).collect())
    }

    /// Whether a later read shows nearly all of this one. Another part of the file does not.
    pub fn supersede(&mut self, part: &Part) -> bool {
        let Some((latest, lines)) = part.file().and_then(|path| self.0.get_mut(path)) else {
            return false;
        };
        if std::ptr::eq(*latest, part) || latest.text.len() * 10 < part.text.len() * 7 {
            return false;
        }
        let lines = lines.get_or_insert_with(|| content(latest).collect());
        let (all, shown) = content(part).fold((0, 0), |(all, shown), line| {
            (all + 1, shown + usize::from(lines.contains(line)))
        });
        shown * 10 >= all * 8 && place(part) == place(latest)
    }
}

/// The words of a call that say where its path leads: a directory, a host, a branch. Files of one
/// name in two places are often alike, and read in order to be compared.
fn place(part: &Part) -> Vec<String> {
    let path = part.file().unwrap_or_default();
    let call = part.output.as_ref().and_then(|output| output.call.as_ref());
    let arguments = call.map_or("", |call| &call.arguments);
    let moves = |word: &str| match word {
        "cd" | "pushd" | "-C" => !path.starts_with('/'),
        _ => matches!(word, "ssh" | "exec"),
    };
    let in_command = |command: &str| -> Vec<String> {
        let words = command.split([' ', '\n', ';']).filter(|word| !word.starts_with("-i"));
        let pairs = words.clone().zip(words.skip(1));
        pairs.filter(|(word, _)| moves(word)).map(|(_, to)| to.to_owned()).collect()
    };
    let Some(parsed) = json::parse(arguments) else { return in_command(arguments) };
    let values = parsed.members().iter().filter(|(key, _)| json::name(key) != "command");
    let names = values.filter_map(|(_, value)| value.string());
    let names = names.filter(|name| name != path && !name.contains([' ', ',']));
    let commands = parsed.members().iter().filter_map(|(_, value)| value.string());
    names.map(String::from).chain(commands.flat_map(|command| in_command(&command))).collect()
}

fn content(part: &Part) -> impl Iterator<Item = &str> {
    gutter::contents(part).filter(|line| !line.trim_ascii().is_empty())
}
