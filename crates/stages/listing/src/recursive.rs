//! Reads the output of `ls -R`, which heads each directory's names with its whole path.

use ctx_output::is_path;

/// Fewer directories than this may be any text with a few headings.
const MIN_SECTIONS: usize = 4;

/// The text with one whole path a line, or `None` unless it lists at least `min_paths` that way.
pub fn to_paths(text: &str, min_paths: usize) -> Option<String> {
    let headings = text.lines().filter(|line| directory(line).is_some());
    headings.take(MIN_SECTIONS).nth(MIN_SECTIONS - 1)?;
    let lines: Vec<&str> = text.lines().collect();
    let (mut out, mut paths, mut at) = (String::new(), 0, 0);
    while let Some(line) = lines.get(at) {
        at += 1;
        let rows = || lines[at..].iter().take_while(|row| !row.is_empty());
        // A section ends at a blank line. Without one, the last row may be a prompt or a note.
        let section = directory(line)
            .filter(|_| rows().all(|row| !row.starts_with([' ', '\t']) && names(row).all(is_name)));
        let Some((directory, count)) = section
            .map(|directory| (directory, rows().count()))
            .filter(|(_, count)| at + count < lines.len())
        else {
            out.extend([line, "\n"]);
            continue;
        };
        for name in rows().flat_map(|row| names(row)) {
            out.extend([directory, "/", name, "\n"]);
            paths += 1;
        }
        if count == 0 {
            out.extend([directory, "/\n"]);
        }
        at += count + 1;
    }
    (paths >= min_paths).then_some(out)
}

fn directory(line: &str) -> Option<&str> {
    let directory =
        line.strip_suffix(':').filter(|path| *path == "." || (path.contains('/') && is_path(path)));
    directory.map(|path| path.trim_end_matches('/'))
}

fn names(row: &str) -> impl Iterator<Item = &str> {
    row.split('\t').flat_map(|cell| cell.split("  ")).map(str::trim).filter(|name| !name.is_empty())
}

fn is_name(name: &str) -> bool {
    !name.contains([' ', '/', ':', '<', '>', '\'', '"', ',', '{', '}', '(', '='])
}
