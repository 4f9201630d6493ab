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

    /// The size of a body once decoded, found without holding it. It gives up past `limit` bytes.
    pub fn measure(self, body: &[u8], limit: usize) -> Result<usize, Failure> {
        let mut reader = self.reader(body)?.take((limit as u64).saturating_add(1));
        let size = io::copy(&mut reader, &mut io::sink()).or(Err(Failure::Undecodable))?;
        usize::try_from(size).ok().filter(|size| *size <= limit).ok_or(Failure::TooLarge(limit))
    }

    /// Decodes a whole body that has been measured.
    pub fn decode(self, body: &[u8], size: usize) -> Result<Cow<'_, [u8]>, Failure> {
        if self == Self::Identity {
            return Ok(body.into());
        }
        let mut decoded = Vec::with_capacity(size);
        self.reader(body)?.read_to_end(&mut decoded).or(Err(Failure::Undecodable))?;
        Ok(decoded.into())
    }

    fn reader(self, body: &[u8]) -> Result<Box<dyn Read + '_>, Failure> {
        Ok(match self {
            Self::Identity => Box::new(body),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(body)),
            Self::Deflate => Box::new(flate2::bufread::ZlibDecoder::new(body)),
            Self::Brotli => Box::new(brotli_decompressor::Decompressor::new(body, BROTLI_BUFFER)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(body).or(Err(Failure::Undecodable))?),
        })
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
