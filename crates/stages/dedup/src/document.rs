//! One text as words, and what may be done at each word.

use std::hash::BuildHasher;
use std::ops::Range;

use ctx_core::{Part, PartId, Protect, Text};
use ctx_text::layout::{BlockKind, blocks, lines, sentences};
use rustc_hash::FxBuildHasher;

/// Running text, as opposed to a label, a heading, code or a table.
pub(crate) const PROSE: u8 = 1;
pub(crate) const OPENS_SENTENCE: u8 = 1 << 1;
pub(crate) const ENDS_SENTENCE: u8 = 1 << 2;
pub(crate) const OPENS_PASSAGE: u8 = 1 << 3;
pub(crate) const ENDS_PASSAGE: u8 = 1 << 4;
/// It can be pointed to, but not replaced.
pub(crate) const STAYS: u8 = 1 << 5;
/// A pointer has taken its place, or it is part of a marker.
pub(crate) const REPLACED: u8 = 1 << 6;

/// How many bits a run's hash turns for each word.
const ROTATION: u32 = 7;

/// The longest source label, in bytes.
const LABEL_BYTES: usize = 200;

/// What a text is there for, which limits the edits to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Duty {
    /// It is only pointed to.
    Source,
    Passages,
    /// The first request, perhaps among passages. Its questions stay.
    Request,
    /// A later request. Its first and last blocks stay too, since a repeated instruction is meant.
    FollowUp,
}

pub(crate) struct Word {
    pub(crate) range: Range<usize>,
    pub(crate) hash: u64,
    pub(crate) flags: u8,
}

pub(crate) struct Document<'a> {
    pub(crate) id: PartId,
    text: &'a Text,
    is_tool_output: bool,
    pub(crate) duty: Duty,
    pub(crate) words: Vec<Word>,
    analysed: bool,
}

impl<'a> Document<'a> {
    pub(crate) fn new(id: PartId, part: &'a Part, duty: Duty) -> Self {
        let (text, is_tool_output) = (&part.text, part.output.is_some());
        let mut words = Vec::with_capacity(text.len() / 5);
        words.extend(ctx_dedup::words(text, true).map(|range| Word {
            hash: hash_word(text.as_bytes(), &range),
            range,
            flags: 0,
        }));
        let mut document = Self { id, text, is_tool_output, duty, words, analysed: false };
        for marker in text.pieces().iter().filter(|piece| piece.is_marker()) {
            document.mark(marker.range.clone(), REPLACED, [0, 0]);
        }
        document
    }

    /// Whether equal words are also spaced alike: to the byte in a tool's output, and elsewhere but
    /// for the kind of space.
    pub(crate) fn repeats(
        &self,
        words: &Range<usize>,
        source: &Self,
        there: &Range<usize>,
    ) -> bool {
        let (own, other) = (self.slice(words), source.slice(there));
        own == other
            || (!self.is_tool_output && own.split_whitespace().eq(other.split_whitespace()))
    }

    pub(crate) fn has(&self, word: usize, flags: u8) -> bool {
        self.words[word].flags & flags != 0
    }

    pub(crate) fn bytes(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].range.start..self.words[words.end - 1].range.end
    }

    pub(crate) fn slice(&self, words: &Range<usize>) -> &'a str {
        &self.text[self.bytes(words)]
    }

    pub(crate) fn word(&self, word: usize) -> &'a str {
        &self.text[self.words[word].range.clone()]
    }

    /// A hash of these words in their order.
    pub(crate) fn hash(&self, words: Range<usize>) -> u64 {
        let mix = |hash: u64, word: &Word| hash.rotate_left(ROTATION) ^ word.hash;
        self.words[words].iter().fold(0, mix)
    }

    /// The same, from the hash of the window one word earlier.
    pub(crate) fn next_hash(&self, earlier: u64, words: Range<usize>) -> u64 {
        let Some(left) = words.start.checked_sub(1) else { return self.hash(words) };
        let left = self.words[left].hash.rotate_left(ROTATION * words.len() as u32);
        earlier.rotate_left(ROTATION) ^ left ^ self.words[words.end - 1].hash
    }

    /// Sets the flags. Most texts repeat nothing and never need them.
    pub(crate) fn analyse(&mut self, protected: Protect<'_>) {
        if std::mem::replace(&mut self.analysed, true) {
            return;
        }
        let blocks = blocks(self.text);
        for (number, block) in blocks.iter().enumerate() {
            if matches!(block.kind, BlockKind::Paragraph | BlockKind::ListItem | BlockKind::Quote) {
                for passage in passages(self.text, block.range.clone()) {
                    self.mark_passage(passage);
                }
            }
            if self.duty == Duty::FollowUp && (number == 0 || number == blocks.len() - 1) {
                self.mark(block.range.clone(), STAYS, [0, 0]);
            }
        }
        for span in protected(self.text) {
            self.mark(span, STAYS, [0, 0]);
        }
    }

    fn mark_passage(&mut self, passage: Range<usize>) {
        let text = &self.text[passage.clone()];
        self.mark(passage.clone(), PROSE, [OPENS_PASSAGE, ENDS_PASSAGE]);
        for sentence in sentences(text) {
            let asks = self.duty != Duty::Passages && text[sentence.clone()].ends_with(['?', '？']);
            let bytes = passage.start + sentence.start..passage.start + sentence.end;
            self.mark(bytes, if asks { STAYS } else { 0 }, [OPENS_SENTENCE, ENDS_SENTENCE]);
        }
    }

    /// Flags the words that touch these bytes, and gives the first and the last a flag more.
    fn mark(&mut self, bytes: Range<usize>, all: u8, [first, last]: [u8; 2]) {
        let start = self.words.partition_point(|word| word.range.end <= bytes.start);
        let end = self.words.partition_point(|word| word.range.start < bytes.end);
        if start < end {
            self.words[start..end].iter_mut().for_each(|word| word.flags |= all);
            self.words[start].flags |= first;
            self.words[end - 1].flags |= last;
        }
    }
}

/// Most words fit one load from the text, whatever their length.
#[inline]
fn hash_word(text: &[u8], word: &Range<usize>) -> u64 {
    if word.len() > 16 {
        return FxBuildHasher.hash_one(&text[word.clone()]);
    }
    let sixteen = text[word.start..].first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..word.len()].copy_from_slice(&text[word.clone()]);
        padded
    });
    FxBuildHasher.hash_one(u128::from_le_bytes(sixteen) & u128::MAX >> (128 - 8 * word.len()))
}

/// The stretches of a block that lie between its labels.
fn passages(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut continues = false;
    for line in lines(&text[block.clone()]) {
        let line = block.start + line.start..block.start + line.end;
        let heads_block = line.start == block.start && line.end < block.end;
        let label = label_length(&text[line.clone()], heads_block);
        match found.last_mut() {
            Some(open) if continues && label == 0 => open.end = line.end,
            _ if label < line.len() => found.push(line.start + label..line.end),
            _ => {}
        }
        continues = label < line.len();
    }
    found
}

/// How many bytes at the start of a line name a source: `[2]`, `3.`, `<doc id="4">`, `From: a.pdf`.
fn label_length(line: &str, heads_block: bool) -> usize {
    const CLOSERS: [char; 7] = [':', ']', ')', '>', '：', '】', '）'];
    let head = &line[..line.floor_char_boundary(LABEL_BYTES)];
    let words: Vec<_> = ctx_dedup::words(head, true).take(16).collect();
    let is_number = |word: &str| word.strip_suffix('.').is_some_and(|n| n.parse::<u16>().is_ok());
    let closes = |word: &Range<usize>| head[word.clone()].ends_with(CLOSERS);
    let opens = head.trim_start().starts_with(['[', '<', '(', '【']);
    let labelled = opens || words.iter().take(4).any(closes);
    let is_short = head.len() == line.len() && !line.trim_end().ends_with(['.', '!', '?', '。']);
    if is_short
        && ((labelled && words.len() < 16) || (heads_block && (labelled || words.len() <= 8)))
    {
        return line.len();
    }
    let number = || words.first().filter(|&word| is_number(&head[word.clone()]));
    // A label may go on in brackets, as in `Result [2] (Title: Tides)`.
    let mut end = None;
    for (index, word) in words.iter().enumerate().filter(|(_, word)| labelled && closes(word)) {
        let rest = head[end.unwrap_or(0)..].trim_start();
        if index < 4 || rest.starts_with(['[', '<', '(']) || has_open_bracket(&head[..word.start]) {
            end = Some(word.end);
        }
    }
    end.or_else(|| number().map(|word| word.end)).unwrap_or(0)
}

fn has_open_bracket(text: &str) -> bool {
    text.rfind(['[', '<', '(', '【']) > text.rfind([']', '>', ')', '】'])
}
