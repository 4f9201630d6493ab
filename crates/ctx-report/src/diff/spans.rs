//! Reads a text's pieces as spans, each put down to the stage that wrote it.

use std::ops::Range;

use ctxpress::stage::{Piece, PieceKind, Text};
use rustc_hash::FxHashMap;

use super::hunks::hunks;
use super::{Fate, MARKER, RECALL, Span};

/// A longer rewritten piece may be a whole new text, most of which is as it was.
const LONGEST_PLAIN_PIECE: usize = 80;

/// The original and the sent text, interleaved. `edits` are the texts that stages left, in order.
pub fn of<'a>(original: &'a Text, sent: &'a Text, edits: &[(&'a str, &'a Text)]) -> Vec<Span<'a>> {
    let mut spans = Vec::new();
    if !sent.original().same(original) {
        replaced(&mut spans, original, sent, RECALL);
        return spans;
    }
    let mut writers = FxHashMap::default();
    for (stage, text) in edits {
        for piece in text.pieces() {
            writers.entry((piece.source.clone(), &text[piece.range.clone()])).or_insert(*stage);
        }
    }
    let writer = |piece: &Piece| {
        *writers.get(&(piece.source.clone(), &sent[piece.range.clone()])).unwrap_or(&MARKER)
    };
    let (mut pieces, mut read) = (sent.pieces(), 0);
    while let Some(first) = pieces.first() {
        // Fragments of one rewritten range share their source.
        let mut source = first.source.clone();
        let shares = |piece: &&Piece| {
            let shares = piece.source.start < source.end;
            source.end = if shares { source.end.max(piece.source.end) } else { source.end };
            shares
        };
        let run;
        (run, pieces) = pieces.split_at(1 + pieces[1..].iter().take_while(shares).count());
        spans.push(Span { text: &original[read..source.start.max(read)], fate: Fate::Kept });
        let old = &original[source.start.max(read)..source.end.max(read)];
        match run {
            [piece]
                if piece.kind == PieceKind::Rewritten
                    && piece.range.len() > LONGEST_PLAIN_PIECE =>
            {
                compared(&mut spans, old, &sent[piece.range.clone()], writer(piece));
            }
            _ => {
                spans.push(Span { text: old, fate: Fate::Removed(writer(first)) });
                let added = |piece: &Piece| Span {
                    text: &sent[piece.range.clone()],
                    fate: Fate::Added(writer(piece)),
                };
                spans.extend(run.iter().map(added));
            }
        }
        read = read.max(source.end);
    }
    spans.push(Span { text: &original[read..], fate: Fate::Kept });
    spans.retain(|span| !span.text.is_empty());
    spans
}

fn replaced<'a>(spans: &mut Vec<Span<'a>>, old: &'a str, new: &'a str, stage: &'a str) {
    spans.push(Span { text: old, fate: Fate::Removed(stage) });
    spans.push(Span { text: new, fate: Fate::Added(stage) });
}

fn compared<'a>(spans: &mut Vec<Span<'a>>, old: &'a str, new: &'a str, stage: &'a str) {
    let kept = |range: Range<usize>| Span { text: &old[range], fate: Fate::Kept };
    let mut read = 0;
    for hunk in hunks(old, new) {
        spans.push(kept(read..hunk.old.start));
        read = hunk.old.end;
        replaced(spans, &old[hunk.old], &new[hunk.new], stage);
    }
    spans.push(kept(read..old.len()));
}

#[cfg(test)]
mod tests {
    use ctxpress::stage::{Amount, Splice};

    use super::*;

    #[test]
    fn each_edit_keeps_its_stage_until_a_gap_takes_it_in() {
        let original = Text::new("We utilize it. We utilize more.".into(), 0);
        let edit = |text: &Text, splices| text.spliced(splices, false, str::len).unwrap();
        let worded = edit(&original, vec![Splice::text(3..10, "use"), Splice::text(18..25, "use")]);
        let cut = edit(&worded, vec![Splice::gap(11..23, Amount::Words)]);
        let spans = of(&original, &cut, &[("lexical", &worded), ("trim", &cut)]);
        let expected = [
            ("We ", Fate::Kept),
            ("utilize", Fate::Removed("lexical")),
            ("use", Fate::Added("lexical")),
            (" it. ", Fate::Kept),
            ("We utilize more.", Fate::Removed("trim")),
            ("[3 words omitted]", Fate::Added("trim")),
        ];
        assert_eq!(spans, expected.map(|(text, fate)| Span { text, fate }));
    }
}
