//! Binary data in base64, which a model cannot read.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ctx_core::{Amount, Splice};

use crate::Output;

/// A shorter run may be a key, a signature or a cursor that the agent must pass on.
const MIN_CHARACTERS: usize = 2048;
/// The same for the data of a `data:` address, which is none of those.
const MIN_DATA_CHARACTERS: usize = 256;
/// Lines of wrapped base64 are at least this long.
const MIN_LINE: usize = 60;
/// How many characters are decoded to tell binary data from text.
const SAMPLE: usize = 56;

pub fn edit(output: &Output<'_>) -> Vec<Splice> {
    let (text, mut splices, mut at) = (output.text, Vec::new(), 0);
    // Certificates and keys are copied whole.
    if !output.may_lose || text.len() < MIN_DATA_CHARACTERS || text.contains("-----BEGIN ") {
        return splices;
    }
    // Every run that is long enough covers one of the places tried.
    while let Some(byte) = text.as_bytes().get(at) {
        let start = at - text.as_bytes()[..at].iter().rev().take_while(|b| is_digit(**b)).count();
        // An escape such as `\n` or `\u003d` holds no digits.
        let start = match text.as_bytes()[start.saturating_sub(1)..] {
            [b'\\', b'u', ..] => text.ceil_char_boundary(start + 5),
            [b'\\', ..] => start + 1,
            _ => start,
        };
        let end = if is_digit(*byte) { run_end(text, start) } else { at };
        if end > start + MIN_DATA_CHARACTERS && is_blob(text, start, end) {
            splices.push(Splice::gap_of(start..end, Amount::Characters(end - start), "base64"));
        }
        at = end.max(at) + MIN_LINE / 2;
    }
    splices
}

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Where a run of digits ends. It goes on over the breaks between lines of one length.
fn run_end(text: &str, start: usize) -> usize {
    let length = |from: usize| text[from..].bytes().take_while(|byte| is_digit(*byte)).count();
    let width = length(start);
    let (mut end, mut last) = (start + width, width);
    while last == width && width >= MIN_LINE {
        let Some(line_break) =
            ["\n", "\r\n", "\\n"].into_iter().find(|b| text[end..].starts_with(b))
        else {
            break;
        };
        let next = end + line_break.len();
        last = length(next);
        // A short last line is padded to a multiple of four, which tells it from a word.
        let is_padded = text[next + last..].starts_with('=');
        if last != width && !(is_padded && last < width) {
            break;
        }
        end = next + last;
    }
    end + text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count()
}

fn is_blob(text: &str, start: usize, end: usize) -> bool {
    let sample = &text.as_bytes()[start..start + SAMPLE];
    let has = |test: fn(&u8) -> bool| text.as_bytes()[start..end].iter().any(test);
    let is_text = |bytes: Vec<u8>| {
        String::from_utf8_lossy(&bytes)
            .chars()
            .filter(|c| *c == '\u{fffd}' || (c.is_control() && !c.is_whitespace()))
            .count()
            <= 1
    };
    // A token's parts are joined by dots or hold `-` and `_`, and DNA or hexadecimal lacks a case.
    let stands_alone =
        !text[..start].ends_with(['.', '-', '_']) && !text[end..].starts_with(['-', '_']);
    (end - start >= MIN_CHARACTERS || text[..start].ends_with(";base64,"))
        && stands_alone
        && [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit].into_iter().all(has)
        && STANDARD.decode(sample).is_ok_and(|bytes| !is_text(bytes))
}
