//! What an image costs, in the model's own tokens.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::model_id::Family;

/// Width and height in pixels.
type Size = (usize, usize);

/// Reads the size from the header of an image in base64 or a data URL.
pub(crate) fn size(source: &str) -> Option<Size> {
    // Most headers come first, but a JPEG's follows its metadata and thumbnails.
    [1 << 10, 1 << 17, 1 << 22].into_iter().find_map(|limit| {
        let size = imagesize::blob_size(&decoded(source, limit)?).ok()?;
        (size.width > 0 && size.height > 0).then_some((size.width, size.height))
    })
}

/// The bytes behind the first `limit` symbols of base64, in either alphabet, or of a data URL.
pub(crate) fn decoded(source: &str, limit: usize) -> Option<Vec<u8>> {
    let encoded = if source.starts_with("data:") { source.split_once(',')?.1 } else { source };
    let symbols = encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).take(limit);
    let standard = symbols.map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let head: Vec<u8> = standard.collect();
    STANDARD.decode(&head[..head.len() / 4 * 4]).ok()
}

pub(crate) enum ImageRule {
    Flat(usize),
    /// OpenAI's 512-pixel tiles, after scaling to fit 2048 by 768.
    Tiles {
        base: usize,
        each: usize,
    },
    /// Square patches of `side` pixels, at `percent` tokens per hundred.
    Patches {
        side: usize,
        most: usize,
        percent: usize,
    },
    /// Gemini before 3: crops of 256 to 768 pixels.
    Crops,
}

impl ImageRule {
    pub(crate) fn of(family: Family, id: &str, detail: Option<&str>) -> Self {
        let detail = detail.unwrap_or_default().to_ascii_lowercase();
        let detail = detail.trim_start_matches("media_resolution_");
        let tiles = |base, each| match detail {
            "low" => Self::Flat(base),
            _ => Self::Tiles { base, each },
        };
        let patches = |most, percent| Self::Patches { side: 32, most, percent };
        match family {
            Family::Claude(version) => {
                let older = version.is_some_and(|version| version < (4, 7));
                Self::Patches { side: 28, most: if older { 1568 } else { 4784 }, percent: 100 }
            }
            Family::Gemini(Some((..3, _))) => match detail {
                "low" => Self::Flat(64),
                "medium" => Self::Flat(256),
                _ => Self::Crops,
            },
            Family::Gemini(_) => Self::Flat(match detail {
                "low" => 280,
                "medium" => 560,
                "ultra_high" => 2240,
                _ => 1120,
            }),
            Family::Gpt { omni: true, .. } if id.contains("mini") => tiles(2833, 5667),
            Family::Gpt { version, .. } if version >= (5, 2) => {
                let full =
                    detail == "original" || (version >= (5, 5) && matches!(detail, "" | "auto"));
                patches(if full { 10_000 } else { 2500 }, 120)
            }
            Family::Gpt { .. } if id.contains("nano") => patches(1536, 246),
            Family::Gpt { .. } | Family::Reasoning(_) if id.contains("mini") => patches(1536, 172),
            _ => tiles(85, 170),
        }
    }

    /// The cost at this size, or the most that any size costs.
    pub(crate) fn tokens(&self, size: Option<Size>) -> usize {
        let cover = |(width, height): Size, side: usize| {
            width.div_ceil(side).saturating_mul(height.div_ceil(side))
        };
        match *self {
            Self::Flat(tokens) => tokens,
            Self::Tiles { base, each } => {
                base + each * cover(size.map_or((2048, 768), fit_for_tiles), 512)
            }
            Self::Patches { side, most, percent } => {
                (size.map_or(most, |size| cover(size, side).min(most)) * percent).div_ceil(100)
            }
            Self::Crops => {
                const MOST: usize = 16;
                258 * size.map_or(MOST, |(width, height)| match width.max(height) {
                    ..=384 => 1,
                    _ => cover((width, height), (width.min(height) / 3 * 2).clamp(256, 768))
                        .min(MOST),
                })
            }
        }
    }
}

fn fit_for_tiles((width, height): Size) -> Size {
    let (long, short) = (width.max(height) as f64, width.min(height) as f64);
    let scale = (2048.0 / long).min(768.0 / short).min(1.0);
    ((long * scale).round() as usize, (short * scale).round().max(1.0) as usize)
}
