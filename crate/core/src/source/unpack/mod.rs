//! Finds the files inside compressed files, archives and packages, without holding them in memory.

mod content;
mod deb;
mod head;
mod meter;
mod rpm;
mod tar;
mod zip;

use std::io::BufReader;

use self::content::Content;
use self::head::{HEAD, Heads};
use self::meter::Meter;
use super::codec::Decoder;
use super::{Bytes, Codec, InputFile, decoded};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::model::file_name;

/// A tar.gz is two layers, and a module in a package in a zip is five.
const MAX_LAYERS: usize = 8;
const MAX_PROBLEMS: usize = 10;
const CUT: &str = "is cut short";

#[derive(Default)]
pub struct Unpacked {
    /// In the order of the archive, which is also the cheapest order to read them in.
    pub files: Vec<InputFile>,
    /// A sentence for each part that is cut, damaged or left out.
    pub problems: Vec<String>,
}

#[derive(Clone, Copy)]
enum Packing {
    Compressed(Codec),
    Tar,
    Zip,
    Deb,
    Rpm,
}

impl Packing {
    fn sniff(head: &[u8]) -> Option<Self> {
        Some(match head {
            [b'P', b'K', 3, 4, ..] => Self::Zip,
            [0xed, 0xab, 0xee, 0xdb, ..] => Self::Rpm,
            _ if head.starts_with(b"!<arch>\ndebian-binary") => Self::Deb,
            _ if tar::is_header(head) => Self::Tar,
            _ => Self::Compressed(Codec::sniff(head)?),
        })
    }
}

/// Whether [`unpack`] would look inside a file that starts like this. A tar file takes 512 bytes to recognise.
pub fn is_packed(head: &[u8]) -> bool {
    Packing::sniff(head).is_some()
}

/// The regular files in `file`, through any nesting; or `file` itself if it is not packed.
///
/// A compressed file loses its suffix: `ext4.ko.xz` gives `ext4.ko`. Damage is no error, but passing a limit is.
pub fn unpack(file: InputFile, host: &dyn Host) -> Result<Unpacked> {
    let head = file.bytes.read(0, 512)?;
    if !is_packed(&head) {
        return Ok(Unpacked { files: vec![file], problems: Vec::new() });
    }
    let (meter, bytes) = Meter::new(&file, host);
    let mut unpacker = Unpacker { meter: &meter, heads: Heads::new(), layers: 0, found: Unpacked::default() };
    unpacker.add(&file.path, &Content::whole(bytes.cached(), &meter), &head)?;
    Ok(unpacker.found)
}

struct Unpacker<'a> {
    meter: &'a Meter<'a>,
    heads: Heads,
    layers: usize,
    found: Unpacked,
}

impl Unpacker<'_> {
    /// Adds a file, or what is in it. This calls itself through the formats, at most [`MAX_LAYERS`] deep.
    fn add(&mut self, path: &str, content: &Content, head: &[u8]) -> Result<()> {
        let Some(packing) = Packing::sniff(head) else {
            return content.all().map(|bytes| self.keep(path, bytes, head));
        };
        if self.layers == MAX_LAYERS {
            self.note(format!("{path} was left out, as it is nested deeper than the limit of {MAX_LAYERS} layers."));
            return Ok(());
        }
        self.layers += 1;
        let outcome = match packing {
            Packing::Compressed(codec) => content.all().and_then(|packed| self.compressed(path, packed, codec)),
            Packing::Tar => self.tar(path, content),
            Packing::Zip => content.all().and_then(|bytes| self.zip(path, &bytes)),
            Packing::Deb => self.deb(path, content),
            Packing::Rpm => self.rpm(path, content),
        };
        self.layers -= 1;
        self.tolerate(path, outcome)
    }

    fn keep(&mut self, path: &str, bytes: Bytes, head: &[u8]) {
        self.found.files.push(InputFile { path: path.into(), bytes: self.heads.keep(bytes, head) });
    }

    fn compressed(&mut self, path: &str, packed: Bytes, codec: Codec) -> Result<()> {
        if codec == Codec::Xz && self.xz_binary(path, &packed)? {
            return Ok(());
        }
        self.inside(path, packed, codec, |unpacker, content| {
            let head = content.head(0, HEAD)?;
            unpacker.add(if is_packed(&head) { path } else { without_suffix(path) }, content, &head)
        })
    }

    /// Runs `read` on what `packed` decodes to, then decodes the rest for the sake of its checksum.
    fn inside(
        &mut self,
        path: &str,
        packed: Bytes,
        codec: Codec,
        read: impl FnOnce(&mut Self, &Content) -> Result<()>,
    ) -> Result<()> {
        let content = Content::open_ended(packed.clone(), codec, self.meter);
        let outcome = read(self, &content);
        // bsdtar pads its compressed output with zeros, which decoders take for a damaged second stream.
        let is_padded = outcome.is_ok() && packed.read(packed.len().saturating_sub(8), 8)? == [0; 8];
        if is_padded && tar::is_header(&content.read(0, 512)?) {
            return Ok(());
        }
        self.tolerate(path, outcome)?;
        content.all()?;
        content.flaw().map_or(Ok(()), |flaw| Err(Error::unusable(flaw)))
    }

    /// A kernel package holds thousands of modules, and xz is slow. Its index gives their sizes without decoding.
    fn xz_binary(&mut self, path: &str, packed: &Bytes) -> Result<bool> {
        let Ok(len) = lzma_rust2::xz_uncompressed_size(BufReader::new(packed.reader())) else { return Ok(false) };
        let mut head = vec![0; len.min(HEAD) as usize];
        let is_binary = Decoder::new(packed, Codec::Xz)?.fill(&mut head).is_ok() && head.starts_with(b"\x7fELF");
        if is_binary {
            self.meter.count_bytes(len)?;
            self.keep(without_suffix(path), decoded(packed.clone(), Codec::Xz, len), &head);
        }
        Ok(is_binary)
    }

    /// Adds the `len` bytes at `offset` as `path`. Gives its place in `found`, unless it was an archive itself.
    fn member(&mut self, path: &str, archive: &Content, offset: u64, len: u64) -> Result<Option<usize>> {
        let head = archive.head(offset, len)?;
        let bytes = archive.slice(offset, len)?;
        let (place, is_cut) = (self.found.files.len(), bytes.len() < len);
        if !is_cut || !bytes.is_empty() {
            self.add(path, &Content::whole(bytes, self.meter), &head)?;
        }
        if is_cut {
            return Err(Error::unusable(format!("{CUT} in {}", file_name(path))));
        }
        Ok(self.found.files.get(place).filter(|file| file.path.len() <= path.len()).map(|_| place))
    }

    /// Adds another name for a member.
    fn link(&mut self, path: &str, place: usize) {
        self.found.files.push(InputFile { path: path.into(), bytes: self.found.files[place].bytes.clone() });
    }

    /// The path of an entry, which also counts towards the limit.
    fn entry_path(&self, archive: &str, name: &[u8]) -> Result<String> {
        let name = String::from_utf8_lossy(name);
        let parts = name.split('/').filter(|part| !matches!(*part, "" | "." | ".."));
        let path = itertools::join(std::iter::once(archive).chain(parts), "/");
        self.meter.count_name(path.as_bytes())?;
        self.meter.count_member()?;
        Ok(path)
    }

    /// Turns damage into a problem. The formats report it as a predicate, such as "is cut short".
    fn tolerate(&mut self, path: &str, outcome: Result<()>) -> Result<()> {
        match outcome {
            Err(Error::Unusable(flaw)) if !self.meter.is_over_limit() => {
                // One cut shows in every layer around it, and the innermost says most.
                if !self.found.problems.last().is_some_and(|last| last.starts_with(&format!("{path} "))) {
                    self.note(format!("{path} {flaw}, so only what could be read of it is used."));
                }
                Ok(())
            }
            other => other,
        }
    }

    fn note(&mut self, problem: String) {
        if self.found.problems.len() < MAX_PROBLEMS {
            self.found.problems.push(problem);
        }
    }
}

fn without_suffix(path: &str) -> &str {
    [".gz", ".xz", ".zst", ".zstd", ".bz2"].iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::unusable(format!("is damaged ({cause})"))
}

/// Words a library's complaint as a predicate, and lets the host's own errors through.
fn read_failure(error: std::io::Error) -> Error {
    error.downcast().unwrap_or_else(damaged)
}

/// Packages may also use the lzma format, whose first bytes are too common to go by elsewhere.
fn payload_codec(head: &[u8]) -> Option<Codec> {
    Codec::sniff(head).or(head.starts_with(&[0x5d, 0, 0]).then_some(Codec::Lzma))
}

fn ascii_number(digits: &[u8], radix: u32) -> Result<u64> {
    let number = str::from_utf8(digits).ok().and_then(|text| u64::from_str_radix(text.trim(), radix).ok());
    number.ok_or_else(|| damaged("a header holds no number"))
}

/// Exactly `N` bytes.
fn header<const N: usize>(content: &Content, offset: u64) -> Result<[u8; N]> {
    content.read(offset, N as u64)?.try_into().map_err(|_| Error::unusable(CUT))
}
