//! Cleans and folds logs, and the output of builds and tests.

mod fold;
mod style;
mod terminal;
mod thin;

use ctx_core::{Descriptor, Edits, Stage, StageError, View, inventory};
use ctx_output::{Found, Payload, classify, rewrite_payloads};

inventory::submit!(Descriptor {
    name: "logs",
    summary: "Removes colour codes and progress redraws, and folds repeated lines and templates.",
    example: (
        "\u{1b}[33mwaiting for the database\u{1b}[0m\nwaiting for the database\n\
         waiting for the database\nwaiting for the database\nready",
        "waiting for the database\n[line above: 4 times in all]\nready",
    ),
    keeps: "File reads, diffs, code, the targets of links, colours that tell old text from new, \
            and every error line as a whole line.",
    loses: "Colours, padding and progress that a carriage return drew over. From aggressiveness 0.7, \
            the earlier frames of progress displays with several rows, and most of \
            each long series of routine lines.",
    options: &[],
    build: |options| Ok(Box::new(Logs { thins: options.aggressiveness >= 0.7 })),
});

struct Logs {
    thins: bool,
}

impl Stage for Logs {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        Ok(rewrite_payloads(view, |found| self.rewrite(found)))
    }
}

impl Logs {
    fn rewrite(&self, found: Found<'_>) -> Option<String> {
        if matches!(found.payload, Payload::Diff | Payload::Html) {
            return None;
        }
        // Not every diff has hunks, and colour may be all that tells old from new.
        let call = found.output.and_then(|output| output.call.as_ref());
        if call.is_some_and(|call| call.arguments.contains("diff ")) && found.text.contains('\x1b')
        {
            return None;
        }
        let rendered = terminal::render(found.text, self.thins);
        let text = rendered.as_deref().unwrap_or(found.text);
        let kind = rendered.as_deref().map_or(found.payload, classify);
        match kind {
            // In a diff of words, colour is all that tells old from new.
            Payload::Diff => return None,
            Payload::Log | Payload::Prose => {}
            // Tracebacks quote so much code that they pass for it.
            Payload::Code if text.contains("Traceback (most recent call last)") => {}
            _ => return rendered,
        }
        let lines: Vec<&str> = text.lines().collect();
        // Pasted text that is merely line by line may be a configuration file or a poem.
        if found.output.is_none() && rendered.is_none() && !thin::is_log(&lines) {
            return None;
        }
        let is_article = kind == Payload::Prose && !thin::is_log(&lines);
        let thinned = (self.thins && !is_article).then(|| thin::thin(&lines)).flatten();
        let folded = match &thinned {
            Some(thinned) => fold::fold(&thinned.lines().collect::<Vec<_>>()),
            None => fold::fold(&lines),
        };
        match folded.or(thinned) {
            Some(mut new) => {
                new.truncate(new.len() - usize::from(!text.ends_with('\n')));
                Some(new)
            }
            None => rendered,
        }
    }
}
