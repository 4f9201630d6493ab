//! Applies splices to a text, and carries over where each piece came from.

use std::ops::Range;

use crate::marker::{self, Noun, Omitted};
use crate::{Amount, Piece, PieceKind, Splice, Text, With};

/// Prose with more characters than this to a word is written without spaces.
const LONGEST_MEAN_WORD: usize = 16;

/// The new string and its pieces, or `None` if the ranges overlap or lie outside the text.
pub(crate) fn apply(
    text: &Text,
    mut splices: Vec<Splice>,
    recall: Option<&str>,
) -> Option<(String, Vec<Piece>)> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let is_inside = |splice: &Splice| text.get(splice.range.clone()).is_some();
    if !splices.iter().all(is_inside)
        || splices.windows(2).any(|pair| pair[0].range.end > pair[1].range.start)
    {
        return None;
    }
    let mut splicer = Splicer {
        old: text,
        ahead: text.pieces(),
        at: 0,
        source: 0,
        recall,
        new: String::with_capacity(text.len()),
        pieces: Vec::with_capacity(text.pieces().len() + splices.len()),
    };
    splices.into_iter().for_each(|splice| splicer.splice(splice));
    splicer.copy(text.len());
    Some((splicer.new, splicer.pieces))
}

struct Splicer<'a> {
    old: &'a Text,
    /// The old pieces that end after `at`, and deletions not yet passed.
    ahead: &'a [Piece],
    /// How far the old text has been read.
    at: usize,
    /// The same place in the original.
    source: usize,
    recall: Option<&'a str>,
    new: String,
    pieces: Vec<Piece>,
}

impl<'a> Splicer<'a> {
    fn splice(&mut self, Splice { range, with }: Splice) {
        let whole = self.with_whole_markers(range.clone());
        match with {
            With::Gap { amount, reason } => {
                let start = whole.start.max(self.at);
                let removed = &self.old[start..whole.end.max(start)];
                let kept_break = removed.strip_suffix("\r\n").or(removed.strip_suffix('\n'));
                let length =
                    kept_break.filter(|_| amount == Amount::Lines).unwrap_or(removed).len();
                if removed.is_empty() && matches!(amount, Amount::Lines | Amount::Words) {
                    return;
                }
                self.copy(start);
                let mut piece = self.remove(start + length);
                let (count, noun) = measure(amount, piece.stands_for(self.old.original()));
                piece.kind = PieceKind::Gap(Omitted { count, noun, reason });
                self.write_gap(piece, None);
            }
            // Nothing edits the inside of a marker.
            _ if whole != range || range.start < self.at => {}
            With::Text(text) | With::Restated { text, .. } => self.rewrite(range, &text),
            With::Pointer { name, .. } | With::Echo { name } => {
                self.copy(range.start);
                let piece = Piece { kind: PieceKind::Pointer, ..self.remove(range.end) };
                self.write(piece, &marker::same_as(&name));
            }
        }
    }

    /// The range, widened at either end that lies inside a marker.
    fn with_whole_markers(&self, range: Range<usize>) -> Range<usize> {
        let around = |at: usize| {
            let piece = self.ahead.get(self.ahead.partition_point(|piece| piece.range.end <= at));
            piece.filter(|piece| piece.is_marker() && piece.range.start < at)
        };
        around(range.start).map_or(range.start, |piece| piece.range.start)
            ..around(range.end).map_or(range.end, |piece| piece.range.end)
    }

    /// Replaces the stretches between the range's markers, and keeps those.
    fn rewrite(&mut self, range: Range<usize>, mut text: &str) {
        self.copy(range.start);
        let inside = self.ahead.iter().take_while(|piece| piece.range.end <= range.end);
        for marker in inside.filter(|piece| piece.is_marker()) {
            let spelt = &self.old[marker.range.clone()];
            let found = text.split_once(spelt);
            let (before, after) = found.unwrap_or((text, ""));
            self.replace(marker.range.start, before);
            if found.is_none() && !self.new.is_empty() && !self.new.ends_with(char::is_whitespace) {
                self.replace(marker.range.start, "\n");
            }
            self.copy(marker.range.end);
            text = after;
        }
        self.replace(range.end, text);
    }

    /// Puts `text` in place of all up to `end`, as one piece for the part that differs.
    fn replace(&mut self, end: usize, text: &str) {
        let old = &self.old[self.at..end];
        if old == text {
            return self.copy(end);
        }
        let same = |pair: &(u8, u8)| pair.0 == pair.1;
        let head = text.floor_char_boundary(old.bytes().zip(text.bytes()).take_while(same).count());
        // Whole words, so that a piece can be read on its own.
        let head = text[..head].trim_end_matches(char::is_alphanumeric).len();
        let tails = old[head..].bytes().rev().zip(text[head..].bytes().rev());
        let tail = &text[text.ceil_char_boundary(text.len() - tails.take_while(same).count())..];
        let tail = tail.trim_start_matches(char::is_alphanumeric).len();
        self.copy(self.at + head);
        let piece = self.remove(end - tail);
        self.write(piece, &text[head..text.len() - tail]);
        self.copy(end);
    }

    /// Reads on towards `end`: some unchanged text, a piece, or the part of a piece that fits.
    fn read(&mut self, end: usize) -> (&'a str, Option<Piece>) {
        let (old, start): (&'a str, _) = (self.old, self.at);
        let Some(piece) = self.ahead.first().filter(|piece| piece.range.start <= start) else {
            self.at = self.ahead.first().map_or(end, |piece| piece.range.start.min(end));
            self.source += self.at - start;
            return (&old[start..self.at], None);
        };
        self.at = piece.range.end.min(end);
        if self.at == piece.range.end {
            self.ahead = &self.ahead[1..];
        }
        self.source = self.source.max(piece.source.end);
        let text = &old[start..self.at];
        let fragment = match text.len() == piece.range.len() {
            true => piece.fragment.clone(),
            false => Some(text.to_owned()),
        };
        let (range, source, kind) = (0..0, piece.source.clone(), piece.kind.clone());
        (text, Some(Piece { range, source, kind, fragment }))
    }

    fn copy(&mut self, end: usize) {
        while self.at < end || self.ahead.first().is_some_and(|piece| piece.range == (end..end)) {
            match self.read(end) {
                (text, None) => self.new.push_str(text),
                (text, Some(piece @ Piece { kind: PieceKind::Gap(_), .. })) => {
                    self.write_gap(piece, Some(text));
                }
                (text, Some(piece)) => self.write(piece, text),
            }
        }
    }

    /// Skips to `end`, and returns a piece that stands for all that it passed.
    fn remove(&mut self, end: usize) -> Piece {
        let original: &str = self.old.original();
        let source = self.source..self.source;
        let mut all = Piece { range: 0..0, source, kind: PieceKind::Rewritten, fragment: None };
        while self.at < end {
            let (text, piece) = self.read(end);
            if piece.as_ref().is_some_and(|piece| piece.fragment.is_some()) {
                all.fragment.get_or_insert_with(|| original[all.source.clone()].to_owned());
            }
            if let Some(fragment) = &mut all.fragment {
                fragment.push_str(piece.as_ref().map_or(text, |piece| piece.stands_for(original)));
            }
            let start = piece.map_or(all.source.start, |piece| piece.source.start);
            all.source = all.source.start.min(start)..self.source;
        }
        all
    }

    fn write(&mut self, piece: Piece, text: &str) {
        let start = self.new.len();
        self.new.push_str(text);
        self.pieces.push(Piece { range: start..self.new.len(), ..piece });
    }

    /// Writes a gap, as one with the gap before it if nothing but a separator lies between.
    fn write_gap(&mut self, mut piece: Piece, mut spelt: Option<&str>) {
        if let Some(joined) = self.take_joined(&piece) {
            (piece, spelt) = (joined, None);
        }
        match (spelt, &piece.kind) {
            (None, PieceKind::Gap(omitted)) => {
                let marker = omitted.spell(self.recall);
                self.write(piece, &marker);
            }
            _ => self.write(piece, spelt.unwrap_or_default()),
        }
    }

    fn take_joined(&mut self, next: &Piece) -> Option<Piece> {
        let last = self.pieces.iter().rposition(|piece| {
            piece.is_marker() || !self.new[piece.range.clone()].chars().all(is_separator)
        })?;
        let (PieceKind::Gap(first), PieceKind::Gap(second)) = (&self.pieces[last].kind, &next.kind)
        else {
            return None;
        };
        let between = &self.new[self.pieces[last].range.end..];
        let is_json = matches!(first.noun, Noun::Item | Noun::Field);
        let separates = |c: char| c.is_whitespace() || (is_json && c == ',');
        if first.noun != second.noun || !between.chars().all(separates) {
            return None;
        }
        let reason = if first.reason == second.reason { first.reason.clone() } else { "".into() };
        let mut omitted = Omitted { count: first.count + second.count, noun: first.noun, reason };
        self.pieces.truncate(last + 1);
        let mut joined = self.pieces.pop()?;
        let original: &str = self.old.original();
        let is_exact = joined.fragment.is_none() && next.fragment.is_none();
        let between = original
            .get(joined.source.end..next.source.start)
            .filter(|_| is_exact)
            .unwrap_or(between);
        if omitted.noun == Noun::Line {
            omitted.count += between.matches('\n').count().saturating_sub(1);
        }
        if !is_exact {
            let text =
                joined.fragment.get_or_insert_with(|| original[joined.source.clone()].into());
            text.extend([between, next.stands_for(original)]);
        }
        self.new.truncate(joined.range.start);
        joined.source.end = joined.source.end.max(next.source.end);
        Some(Piece { kind: PieceKind::Gap(omitted), ..joined })
    }
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ','
}

fn measure(amount: Amount, removed: &str) -> (usize, Noun) {
    match amount {
        Amount::Lines => (removed.bytes().filter(|byte| *byte == b'\n').count() + 1, Noun::Line),
        Amount::Words => {
            let words = removed.split_ascii_whitespace().count();
            let is_unspaced =
                |c: char| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}');
            let characters = removed.chars().count();
            let lacks_spaces = !removed.is_ascii()
                && removed.chars().filter(|c| is_unspaced(*c)).count() * 2 > characters;
            match lacks_spaces || characters > words * LONGEST_MEAN_WORD {
                true => (characters, Noun::Character),
                false => (words, Noun::Word),
            }
        }
        Amount::Characters(count) => (count, Noun::Character),
        Amount::Items(count) => (count, Noun::Item),
        Amount::Fields(count) => (count, Noun::Field),
    }
}
