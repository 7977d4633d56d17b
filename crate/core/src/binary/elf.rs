//! An ELF file's headers. Its contents stay in the file until a section is asked for.

use std::ops::Range;
use std::sync::OnceLock;

use object::read::elf::{CompressionHeader, FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef, elf};

use super::sectionless::Indexes;
use super::{normalise_build_id, relocate};
use crate::error::{Error, Result};
use crate::source::{Allowance, Bytes, Codec, Cursor, InputFile, decoded};

pub struct Elf {
    pub file: InputFile,
    pub is_64_bit: bool,
    pub big_endian: bool,
    pub machine: elf::Machine,
    /// A kernel module. Its code sections are given addresses as the kernel lays them out, with `.text` at zero.
    pub is_relocatable: bool,
    pub entry: u64,
    pub build_id: Vec<u8>,
    pub(super) segments: Vec<Segment>,
    pub(super) sections: Vec<Section>,
    /// The section numbers in its symbols are then those of headers that are gone.
    pub(super) has_inferred_sections: bool,
    /// The code of the units that `.debug_aranges` leaves out, with their starts, once a search has passed them all.
    pub unindexed_code: OnceLock<Vec<(Range<u64>, u64)>>,
}

pub(super) struct Segment {
    pub offsets: Range<u64>,
    pub address: u64,
    pub alignment: u64,
    pub is_executable: bool,
}

#[derive(Default)]
pub(super) struct Section {
    pub name: String,
    pub kind: elf::SectionType,
    pub address: u64,
    pub size: u64,
    pub link: usize,
    pub info: usize,
    pub is_code: bool,
    pub alignment: u64,
    offset: u64,
    is_compressed: bool,
    /// Kept, so that what was decoded for one reader is in the cache for the next.
    decoded: OnceLock<Bytes>,
}

impl Segment {
    pub fn len(&self) -> u64 {
        self.offsets.end - self.offsets.start
    }
}

impl Section {
    pub fn plain(name: &str, address: u64, offset: u64, size: u64) -> Self {
        let is_code = name == ".text";
        Self { name: name.into(), kind: elf::SHT_PROGBITS, address, offset, size, is_code, ..Self::default() }
    }

    pub fn addresses(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.size)
    }

    fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS && self.size > 0
    }
}

/// Calls a function that is generic over the two classes of ELF file.
macro_rules! by_class {
    ($is_64_bit:expr, $function:ident($($argument:expr),*)) => {
        if $is_64_bit {
            $function::<object::elf::FileHeader64<object::Endianness>>($($argument),*)
        } else {
            $function::<object::elf::FileHeader32<object::Endianness>>($($argument),*)
        }
    };
}
pub(super) use by_class;

pub(super) trait Class: FileHeader<Endian = Endianness> {}
impl<T: FileHeader<Endian = Endianness>> Class for T {}

impl Elf {
    pub fn parse(file: InputFile) -> Result<Self> {
        let file = InputFile { bytes: file.bytes.cached(), ..file };
        let data = ReadCache::new(file.bytes.reader());
        let parsed =
            FileKind::parse(&data).and_then(|kind| by_class!(kind == FileKind::Elf64, parse_headers(&data, &file)));
        let mut elf = parsed.map_err(|error| Error::unusable(format!("it is cut short or damaged ({error})")))?;
        if elf.is_relocatable {
            elf.lay_out_module();
        }
        Ok(elf)
    }

    /// The build id, if the first bytes of a file hold it, as they do for nearly all programs and libraries.
    pub fn build_id_in_head(head: &[u8]) -> Option<Vec<u8>> {
        fn find<C: Class>(head: &[u8]) -> Option<Vec<u8>> {
            let header = C::parse(head).ok()?;
            let endian = header.endian().ok()?;
            first_build_id(
                endian,
                header.program_headers(endian, head).ok()?.iter().map(|segment| segment.notes(endian, head)),
            )
        }
        by_class!(FileKind::parse(head).ok()? == FileKind::Elf64, find(head))
    }

    /// The build id in a bare run of this machine's notes, such as `/sys/kernel/notes`.
    pub fn build_id_in_notes(notes: &[u8]) -> Option<Vec<u8>> {
        let endian = Endianness::default();
        first_build_id::<elf::FileHeader32<Endianness>>(
            endian,
            [NoteIterator::new(endian, 4, notes).map(Some)].into_iter(),
        )
    }

    pub(super) fn endianness(&self) -> Endianness {
        if self.big_endian { Endianness::Big } else { Endianness::Little }
    }

    pub fn gimli_endian(&self) -> gimli::RunTimeEndian {
        if self.big_endian { gimli::RunTimeEndian::Big } else { gimli::RunTimeEndian::Little }
    }

    pub(super) fn section_index(&self, name: &str) -> Option<usize> {
        let old_name = name.strip_prefix(".debug_").map(|rest| format!(".zdebug_{rest}"));
        let is_named = |section: &Section| section.name == name || Some(&section.name) == old_name.as_ref();
        self.sections.iter().position(|section| section.has_bytes() && is_named(section))
    }

    pub fn has_section(&self, name: &str) -> bool {
        self.section_index(name).is_some()
    }

    pub fn section_address(&self, name: &str) -> Option<u64> {
        self.sections.iter().find(|section| section.name == name).map(|section| section.address)
    }

    /// The section's contents, uncompressed and relocated; empty if there is no such section.
    pub fn section(&self, name: &str) -> Result<Bytes> {
        let Some(index) = self.section_index(name) else { return Ok(Bytes::new(Vec::new())) };
        let bytes = self.section_bytes(index)?;
        if self.is_relocatable { relocate::apply(self, index, bytes) } else { Ok(bytes) }
    }

    pub(super) fn compressed_section(&self, name: &str) -> Option<Bytes> {
        self.section_bytes(self.section_index(name).filter(|&index| self.sections[index].is_compressed)?).ok()
    }

    pub(super) fn section_bytes(&self, index: usize) -> Result<Bytes> {
        fn compression<C: Class>(head: &[u8], endian: Endianness) -> Option<(Codec, u64, u64)> {
            let header: &C::CompressionHeader = head.read_at(0).ok()?;
            let codec = match header.ch_type(endian) {
                elf::ELFCOMPRESS_ZLIB => Codec::Zlib,
                elf::ELFCOMPRESS_ZSTD => Codec::Zstd,
                _ => return None,
            };
            Some((codec, size_of_val(header) as u64, header.ch_size(endian).into()))
        }
        let Some(section) = self.sections.get(index).filter(|section| section.has_bytes()) else {
            return Ok(Bytes::new(Vec::new()));
        };
        let stored = self.file.bytes.slice(section.offset, section.size);
        let compression = if section.is_compressed {
            by_class!(self.is_64_bit, compression(&stored.read(0, 24)?, self.endianness()))
        } else if section.name.starts_with(".zdebug_") {
            stored
                .read(0, 12)?
                .strip_prefix(b"ZLIB")
                .and_then(|size| Some((Codec::Zlib, 12, Cursor::new(size, true).u64()?)))
        } else {
            return Ok(stored);
        };
        let unknown = || Error::unusable(format!("{} is compressed in an unknown way", section.name));
        let (codec, header_bytes, length) = compression.ok_or_else(unknown)?;
        if length > Allowance::BYTES.of(stored.stored_len()) {
            return Err(Error::unusable(format!("{} {}", section.name, Allowance::BYTES.too_many_bytes())));
        }
        Ok(section.decoded.get_or_init(|| decoded(stored.slice(header_bytes, u64::MAX), codec, length)).clone())
    }

    /// False for a separate debug file, whose code sections are placeholders.
    pub fn has_code(&self) -> bool {
        self.sections.iter().any(|section| section.is_code && section.has_bytes())
    }

    pub fn address_of_offset(&self, offset: u64) -> Option<u64> {
        let segment = self.segments.iter().find(|segment| segment.offsets.contains(&offset))?;
        Some(segment.address.wrapping_add(offset - segment.offsets.start))
    }

    /// The file's bytes from `address` to the end of its segment or section.
    pub fn bytes_at(&self, address: u64) -> Option<Bytes> {
        let segments = self.segments.iter().map(|segment| (segment.address, segment.offsets.clone()));
        let code = self.sections.iter().filter(|section| self.is_relocatable && section.is_code && section.has_bytes());
        let code = code.map(|section| (section.address, section.offset..section.offset.saturating_add(section.size)));
        segments.chain(code).find_map(|(start, offsets)| {
            let offset = offsets.start.checked_add(address.checked_sub(start)?)?;
            offsets.contains(&offset).then(|| self.file.bytes.slice(offset, offsets.end - offset))
        })
    }

    /// The name and the CRC-32 of the separate debug file.
    pub(super) fn debug_link(&self) -> Option<(Vec<u8>, u32)> {
        let link = self.section(".gnu_debuglink").ok()?.read(0, 4096).ok()?;
        let link = Cursor::new(&link, self.big_endian);
        let name = link.c_string();
        Some((name.to_vec(), link.at((name.len() as u64 + 1).next_multiple_of(4))?.u32()?))
    }

    /// The path and the id of the file into which dwz moved what several debug files share.
    pub(super) fn shared_debug_link(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        let read = |name| self.section(name).ok()?.read(0, 4096).ok().filter(|bytes| !bytes.is_empty());
        if let Some(link) = read(".gnu_debugaltlink") {
            let path = Cursor::new(&link, false).c_string();
            return Some((path.to_vec(), normalise_build_id(link.get(path.len() + 1..)?)));
        }
        // DWARF 5's form: a version, a flag, the path, and a checksum after its length.
        let link = read(".debug_sup")?;
        let path = Cursor::new(link.get(3..)?, false).c_string();
        Some((path.to_vec(), normalise_build_id(link.get(path.len() + 5..)?)))
    }
}

fn parse_headers<'a, C: Class>(data: impl ReadRef<'a>, file: &InputFile) -> object::Result<Elf> {
    let header = C::parse(data)?;
    let endian = header.endian()?;
    let (segments, sections) = (header.program_headers(endian, data)?, header.sections(endian, data)?);
    // All that is read stays in memory, and a damaged file's notes may all overlap.
    const MOST_NOTES: usize = 64;
    const LARGEST_NOTES: u64 = 1 << 20;
    let small_sections = sections.iter().filter(|section| section.sh_size(endian).into() <= LARGEST_NOTES);
    let small_segments = segments.iter().filter(|segment| segment.p_filesz(endian).into() <= LARGEST_NOTES);
    let notes = (small_sections.map(|section| section.notes(endian, data)))
        .chain(small_segments.map(|segment| segment.notes(endian, data)));
    let build_id = first_build_id(endian, notes.filter(|notes| !matches!(notes, Ok(None))).take(MOST_NOTES));

    let segment = |segment: &C::ProgramHeader| {
        let (offset, size) = segment.file_range(endian);
        Segment {
            offsets: offset..offset.saturating_add(size),
            address: segment.p_vaddr(endian).into(),
            alignment: segment.p_align(endian).into(),
            is_executable: segment.p_flags(endian).contains(elf::PF_X),
        }
    };
    let section = |section: &C::SectionHeader| Section {
        name: String::from_utf8_lossy(sections.section_name(endian, section).unwrap_or_default()).into_owned(),
        kind: section.sh_type(endian),
        address: section.sh_addr(endian).into(),
        size: section.sh_size(endian).into(),
        link: section.sh_link(endian) as usize,
        info: section.sh_info(endian) as usize,
        is_code: section.sh_flags(endian).contains(elf::SHF_EXECINSTR),
        alignment: section.sh_addralign(endian).into(),
        offset: section.sh_offset(endian).into(),
        is_compressed: section.sh_flags(endian).contains(elf::SHF_COMPRESSED),
        decoded: OnceLock::new(),
    };
    let mut elf = Elf {
        file: file.clone(),
        is_64_bit: header.is_type_64(),
        big_endian: header.is_big_endian(),
        machine: header.e_machine(endian),
        is_relocatable: header.e_type(endian) == elf::ET_REL,
        entry: header.e_entry(endian).into(),
        build_id: build_id.unwrap_or_default(),
        segments: segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD).map(segment).collect(),
        sections: sections.iter().map(section).collect(),
        has_inferred_sections: false,
        unindexed_code: OnceLock::new(),
    };
    if elf.sections.is_empty() {
        let of_type = |kind| segments.iter().find(|segment| segment.p_type(endian) == kind).map(segment);
        elf.infer_sections(Indexes {
            frames: of_type(elf::PT_GNU_EH_FRAME),
            arm_frames: of_type(elf::PT_ARM_EXIDX).filter(|_| elf.machine == elf::EM_ARM),
            dynamic: of_type(elf::PT_DYNAMIC),
        });
    }
    Ok(elf)
}

fn first_build_id<'a, C: Class>(
    endian: Endianness,
    notes: impl Iterator<Item = object::Result<Option<NoteIterator<'a, C>>>>,
) -> Option<Vec<u8>> {
    let mut notes = notes.filter_map(|notes| notes.ok()?).flat_map(|notes| notes.map_while(Result::ok));
    let note = notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID)?;
    Some(normalise_build_id(note.desc()))
}
