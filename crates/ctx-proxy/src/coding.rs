//! Content encodings.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use axum::http::HeaderMap;
use axum::http::header::CONTENT_ENCODING;

use crate::failure::Failure;
use crate::headers;

const BROTLI_BUFFER: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    Identity,
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    pub fn of(headers: &HeaderMap) -> Result<Self, Failure> {
        let mut names = headers::list(headers, CONTENT_ENCODING).filter(|name| name != "identity");
        match (names.next().as_deref(), names.next()) {
            (None, _) => Ok(Self::Identity),
            (Some("gzip" | "x-gzip"), None) => Ok(Self::Gzip),
            (Some("deflate"), None) => Ok(Self::Deflate),
            (Some("br"), None) => Ok(Self::Brotli),
            (Some("zstd"), None) => Ok(Self::Zstd),
            _ => Err(Failure::UnknownEncoding),
        }
    }

    /// Decodes a whole body, giving up once it passes `limit` bytes.
    pub fn decode(self, body: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Failure> {
        let reader: Box<dyn Read> = match self {
            Self::Identity => return Ok(body.into()),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(body)),
            Self::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(body)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(body, BROTLI_BUFFER)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(body).or(Err(Failure::Undecodable))?),
        };
        let mut decoded = Vec::new();
        match reader.take((limit as u64).saturating_add(1)).read_to_end(&mut decoded) {
            Ok(length) if length > limit => Err(Failure::TooLarge(limit)),
            Ok(_) => Ok(decoded.into()),
            Err(_) => Err(Failure::Undecodable),
        }
    }

    /// A writer that decodes a stream into `sink`, piece by piece.
    pub fn decoder(self, sink: impl Write + Send + 'static) -> io::Result<Box<dyn Write + Send>> {
        Ok(match self {
            Self::Identity => Box::new(sink),
            Self::Gzip => Box::new(flate2::write::MultiGzDecoder::new(sink)),
            Self::Deflate => Box::new(flate2::write::ZlibDecoder::new(sink)),
            Self::Brotli => {
                Box::new(brotli_decompressor::DecompressorWriter::new(sink, BROTLI_BUFFER))
            }
            Self::Zstd => Box::new(zstd::stream::write::Decoder::new(sink)?),
        })
    }
}
