//! The compression formats, and a decoder that knows its place in one.

use std::io::{self, BufReader, Read};

use super::Bytes;
use super::frames::{Frames, Start, Starts};
use crate::error::Result;

const INPUT_RUN: u64 = 1 << 20;
/// What `zstd --long=30` and the largest xz dictionaries need. More would not fit in the page's memory.
const MAX_WINDOW_LOG: u32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    Gzip,
    Zlib,
    Deflate,
    /// What Windows uses in zip archives for files over 2 GB.
    Deflate64,
    Xz,
    Zstd,
    Bzip2,
    /// The forerunner of xz, in older packages.
    Lzma,
}

impl Codec {
    /// Recognises the formats that have a magic number, from their first ten bytes.
    pub fn sniff(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Self::Bzip2,
            _ => return None,
        })
    }

    /// About how much of its output a decoder remembers.
    fn usual_window(self) -> u64 {
        match self {
            Self::Gzip | Self::Zlib | Self::Deflate | Self::Deflate64 => 64 << 10,
            Self::Zstd | Self::Bzip2 => 4 << 20,
            Self::Xz | Self::Lzma => 8 << 20,
        }
    }
}

/// A decoder and how far it has come. It can only go forward.
pub(super) struct Decoder {
    decoder: Box<dyn Read + Send>,
    codec: Codec,
    input_run: u64,
    pub position: u64,
    /// Of the output so far, for containers that keep the checksum outside the stream.
    pub crc: Option<crc32fast::Hasher>,
}

impl Decoder {
    pub fn new(packed: &Bytes, codec: Codec) -> Result<Self> {
        Self::at(Start::default(), &Starts::default(), packed, codec)
    }

    /// `start` is one of `starts`, which the decoder adds to.
    pub fn at(start: Start, starts: &Starts, packed: &Bytes, codec: Codec) -> Result<Self> {
        let input_run = packed.len().clamp(1, INPUT_RUN);
        let input = BufReader::with_capacity(input_run as usize, packed.reader());
        let max_window_kb = 1 << (MAX_WINDOW_LOG - 10);
        let decoder: Box<dyn Read + Send> = match codec {
            Codec::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            Codec::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
            Codec::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(input)),
            Codec::Deflate64 => Box::new(deflate64::Deflate64Decoder::with_buffer(input)),
            Codec::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(input, true, max_window_kb)),
            Codec::Lzma => Box::new(lzma_rust2::LzmaReader::new_mem_limit(input, max_window_kb, None)?),
            Codec::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            Codec::Zstd => {
                // Only the window that the data fills is ever touched, but wasm32 cannot even reserve 2 GiB.
                let window_log = MAX_WINDOW_LOG + u32::from(usize::BITS > 32);
                Box::new(Frames::new(input, window_log, start, starts.clone())?)
            }
        };
        Ok(Self { decoder, codec, input_run, position: start.position, crc: None })
    }

    /// Fills `into` unless the stream ends or fails first. Either way `position` tells how far it came.
    pub fn fill(&mut self, mut into: &mut [u8]) -> io::Result<()> {
        while !into.is_empty() {
            let count = self.decoder.read(into)?;
            if count == 0 {
                break;
            }
            if let Some(crc) = &mut self.crc {
                crc.update(&into[..count]);
            }
            self.position += count as u64;
            into = &mut into[count..];
        }
        Ok(())
    }

    /// An estimate, as the decoders do not tell.
    pub fn memory(&self) -> usize {
        (self.input_run + self.codec.usual_window()) as usize
    }
}
