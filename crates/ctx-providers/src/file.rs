//! What a PDF, a sound or a video costs. Providers bill by the page and the second, not the byte.

use memchr::memmem;

use crate::Model;
use crate::image::decoded;
use crate::model_id::Family;

/// For a PDF whose page tree is compressed: a page of text with its share of the fonts.
const BYTES_PER_PAGE: usize = 25_000;
/// Compressed sound at 64 kbit/s and video at 500 kbit/s. Most files have more, and count high.
const SOUND_BYTES_PER_SECOND: usize = 8_000;
const VIDEO_BYTES_PER_SECOND: usize = 62_500;
/// What is assumed of a recording that is given by its id or address.
const UNSEEN_SECONDS: usize = 30;

impl Model {
    /// The raw cost of a file that is neither text nor an image, given its media type or format,
    /// its bytes as base64 or a data URL if the request has them, and the media resolution. A
    /// document that cannot be seen costs one page.
    pub fn file_tokens(&self, format: &str, base64: Option<&str>, detail: Option<&str>) -> usize {
        let is_gemini = matches!(self.family, Family::Gemini(_));
        let is = |names: &[&str]| names.iter().any(|name| format.contains(name));
        let seconds = |rate: usize| {
            base64.map_or(UNSEEN_SECONDS, |data| (data.len() / 4 * 3).div_ceil(rate.max(1)))
        };
        self.raw(if is(&["audio", "wav", "mp3", "ogg", "flac", "aac"]) {
            let rate = base64.and_then(wave_bytes_per_second).unwrap_or(SOUND_BYTES_PER_SECOND);
            seconds(rate) * if is_gemini { 32 } else { 10 }
        } else if is(&["video", "mp4", "mov", "webm", "mkv"]) {
            let is_sparse = matches!(self.family, Family::Gemini(Some((3.., _))))
                && !detail.is_some_and(|detail| detail.to_ascii_lowercase().ends_with("high"));
            seconds(VIDEO_BYTES_PER_SECOND) * if is_sparse { 102 } else { 300 }
        } else {
            base64.map_or(1, pages) * self.page_tokens(detail)
        })
    }

    /// Gemini sees a page as one image. Others get its text too.
    fn page_tokens(&self, detail: Option<&str>) -> usize {
        match self.family {
            Family::Gemini(Some((..3, _))) => 258,
            Family::Gemini(_) => self.estimate(self.image_tokens(None, detail.or(Some("medium")))),
            Family::Claude(_) => 1568 + self.estimate(550),
            _ => 1000,
        }
    }
}

fn pages(base64: &str) -> usize {
    let bytes = decoded(base64, usize::MAX).unwrap_or_default();
    let is_page = |at: &usize| {
        let name = bytes[at + "/Type".len()..].trim_ascii_start().strip_prefix(b"/Page");
        name.is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphabetic))
    };
    match memmem::find_iter(&bytes, "/Type").filter(is_page).count() {
        0 => (base64.len() / 4 * 3).div_ceil(BYTES_PER_PAGE).max(1),
        pages => pages,
    }
}

fn wave_bytes_per_second(base64: &str) -> Option<usize> {
    let head = decoded(base64, 64).filter(|head| head.get(8..16) == Some(b"WAVEfmt "))?;
    let rate = u32::from_le_bytes(*head.get(28..)?.first_chunk()?);
    usize::try_from(rate).ok().filter(|rate| *rate >= SOUND_BYTES_PER_SECOND)
}
