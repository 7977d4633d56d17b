//! Zip archives. Their members are compressed one by one, so only those that are read get decoded.

use std::io::{self, BufReader, Read};

use rawzip::extra_fields::{ExtraFieldId, ExtraFields};
use rawzip::{ErrorKind, ReaderAt, ZipArchive, ZipLocator};

use super::{CUT, Content, HEAD, Unpacker, damaged, header};
use crate::error::{Error, Result};
use crate::source::codec::Decoder;
use crate::source::decoded::Decoded;
use crate::source::{Bytes, Codec};

const ENCRYPTED: u16 = 1;
const SIZES_FOLLOW: u16 = 1 << 3;

impl ReaderAt for Bytes {
    fn read_at(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        Ok(Bytes::read_at(self, offset, into)?)
    }
}

/// The header in front of a member's data.
struct Local {
    flags: u16,
    method: u16,
    /// Zero or wrong if the sizes follow the data.
    packed_len: u64,
    name: Vec<u8>,
    data: u64,
}

impl Local {
    fn read(content: &Content, offset: u64) -> Result<Self> {
        let header: [u8; 30] = header(content, offset)?;
        if !header.starts_with(b"PK\x03\x04") {
            return Err(damaged("a header is not where it should be"));
        }
        let word = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let (name_start, name_bytes) = (offset + header.len() as u64, u64::from(word(26)));
        let extra_fields = content.read(name_start + name_bytes, word(28).into())?;
        let zip64 = ExtraFields::new(&extra_fields).find(|(id, _)| *id == ExtraFieldId::ZIP64);
        let long_len = zip64.and_then(|(_, sizes)| sizes.get(8..)?.first_chunk().copied()).map(u64::from_le_bytes);
        Ok(Self {
            flags: word(6),
            method: word(8),
            packed_len: long_len.unwrap_or(u64::from(word(18)) | u64::from(word(20)) << 16),
            name: content.read(name_start, name_bytes)?,
            data: name_start + name_bytes + u64::from(word(28)),
        })
    }

    /// `None` for a member that is stored as it is.
    fn codec(&self) -> Result<Option<Codec>, String> {
        Ok(Some(match self.method {
            _ if self.flags & ENCRYPTED != 0 => return Err("it is encrypted".into()),
            0 => return Ok(None),
            8 => Codec::Deflate,
            9 => Codec::Deflate64,
            12 => Codec::Bzip2,
            93 => Codec::Zstd,
            95 => Codec::Xz,
            other => return Err(format!("zip method {other} is not supported")),
        }))
    }
}

impl Unpacker<'_> {
    pub(super) fn zip(&mut self, path: &str, bytes: &Bytes) -> Result<()> {
        let content = Content::whole(bytes.clone(), self.meter);
        let mut buffer = vec![0; 4 * rawzip::RECOMMENDED_BUFFER_SIZE];
        match ZipLocator::new().locate_in_reader(bytes.clone(), &mut buffer, bytes.len()) {
            Ok(archive) => self.listed_members(path, &content, &archive, &mut buffer),
            Err(_) => self.unlisted_members(path, &content),
        }
    }

    fn listed_members(
        &mut self,
        path: &str,
        content: &Content,
        zip: &ZipArchive<Bytes>,
        buffer: &mut [u8],
    ) -> Result<()> {
        let mut entries = zip.entries(buffer);
        while let Some(entry) = entries.next_entry().map_err(failure)? {
            let member = self.entry_path(path, entry.file_path().as_ref())?;
            if entry.is_dir() || entry.mode().is_symlink() {
                continue;
            }
            let (packed_len, len) = (entry.compressed_size_hint(), entry.uncompressed_size_hint());
            let outcome = Local::read(content, entry.local_header_offset()).and_then(|local| match local.codec() {
                Ok(None) => self.member(&member, content, local.data, packed_len).map(drop),
                Ok(Some(codec)) => {
                    self.lazy_member(&member, content.slice(local.data, packed_len)?, codec, len, entry.crc32())
                }
                Err(reason) => {
                    self.note(format!("{member} was left out, as {reason}."));
                    Ok(())
                }
            });
            self.tolerate(&member, outcome)?;
        }
        Ok(())
    }

    fn lazy_member(&mut self, path: &str, packed: Bytes, codec: Codec, len: u64, crc: u32) -> Result<()> {
        let mut head = vec![0; len.min(HEAD) as usize];
        let mut cursor = Decoder::new(&packed, codec)?;
        cursor.fill(&mut head).map_err(super::read_failure)?;
        if cursor.position < head.len() as u64 || len <= HEAD && crc32fast::hash(&head) != crc {
            return Err(damaged("wrong checksum"));
        }
        self.meter.see(&head);
        self.meter.count_bytes(len)?;
        self.add(path, &Content::whole(Decoded::new(packed, codec, len, Some(crc)).bytes(), self.meter), &head)
    }

    /// The list of members is at the end, so a cut archive has to be read from header to header.
    fn unlisted_members(&mut self, path: &str, content: &Content) -> Result<()> {
        let mut offset = 0;
        loop {
            let local = Local::read(content, offset)?;
            let member = self.entry_path(path, &local.name)?;
            let codec = local.codec().map_err(|_| Error::unusable(CUT))?;
            let rest = content.slice(local.data, u64::MAX)?;
            let is_sized = local.flags & SIZES_FOLLOW == 0;
            let is_folder = local.name.ends_with(b"/");
            let mut packed_len = if is_sized || is_folder { local.packed_len } else { rest.len() };
            match codec {
                _ if is_folder => {}
                None => drop(self.member(&member, content, local.data, packed_len)?),
                Some(codec) => self.inside(&member, rest.slice(0, packed_len), codec, |unpacker, content| {
                    unpacker.add(&member, content, &content.head(0, HEAD)?)
                })?,
            }
            if !is_sized && codec == Some(Codec::Deflate) {
                let mut decoder =
                    flate2::bufread::DeflateDecoder::new(BufReader::with_capacity(1 << 20, rest.reader()));
                let limit = if is_folder { 1 } else { u64::MAX };
                io::copy(&mut decoder.by_ref().take(limit), &mut io::sink()).map_err(super::read_failure)?;
                packed_len = decoder.total_in();
            }
            // The sizes may stand between the data and the next header, in one of four forms.
            let gap = memchr::memmem::find(&rest.read(packed_len, 28)?, b"PK\x03\x04");
            offset = local.data + packed_len + gap.ok_or_else(|| Error::unusable(CUT))? as u64;
        }
    }
}

fn failure(error: rawzip::Error) -> Error {
    match error.into_kind() {
        ErrorKind::IO(error) => super::read_failure(error),
        other => damaged(other),
    }
}
