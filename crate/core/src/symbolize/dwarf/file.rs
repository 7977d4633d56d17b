//! The DWARF sections of one file. The large ones are never held whole.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use gimli::RunTimeEndian;

use crate::binary::Elf;
use crate::error::{Error, Result};
use crate::source::{Bytes, Cursor};

/// A section that gimli needs in one piece, read when first needed.
pub struct WholeSection {
    bytes: Bytes,
    loaded: OnceCell<Result<Vec<u8>>>,
}

impl WholeSection {
    pub fn new(bytes: Bytes) -> Rc<Self> {
        Rc::new(Self { bytes, loaded: OnceCell::new() })
    }

    pub fn get(&self) -> Result<&[u8]> {
        self.loaded.get_or_init(|| self.bytes.read_all()).as_deref().map_err(Error::clone)
    }
}

#[derive(Clone)]
pub struct DebugFile {
    /// Its number in the [`UnitCache`](super::UnitCache).
    pub id: u32,
    pub endian: RunTimeEndian,
    pub info: Bytes,
    pub line: Bytes,
    pub strings: Bytes,
    pub line_strings: Bytes,
    pub string_offsets: Bytes,
    pub abbreviations: Rc<WholeSection>,
    pub addresses: Rc<WholeSection>,
    pub ranges: Rc<WholeSection>,
    pub range_lists: Rc<WholeSection>,
    /// The file into which dwz moved part of this one.
    pub shared: Option<Rc<DebugFile>>,
    /// For a split unit, what it inherits from its skeleton.
    pub skeleton: Option<super::unit::Bases>,
    /// The starts of the units that have been passed so far, and of the next.
    pub known_starts: RefCell<Vec<u64>>,
}

impl DebugFile {
    pub fn open(elf: &Elf, shared: Option<Rc<Self>>) -> Result<Self> {
        let whole = |name| elf.section(name).map(WholeSection::new);
        Ok(Self {
            id: 0,
            endian: elf.gimli_endian(),
            info: elf.section(".debug_info")?,
            line: elf.section(".debug_line")?,
            strings: elf.section(".debug_str")?,
            line_strings: elf.section(".debug_line_str")?,
            string_offsets: elf.section(".debug_str_offsets")?,
            abbreviations: whole(".debug_abbrev")?,
            addresses: whole(".debug_addr")?,
            ranges: whole(".debug_ranges")?,
            range_lists: whole(".debug_rnglists")?,
            shared,
            skeleton: None,
            known_starts: RefCell::new(vec![0]),
        })
    }

    pub fn cursor<'a>(&self, bytes: &'a [u8]) -> Cursor<'a> {
        Cursor::new(bytes, self.endian == RunTimeEndian::Big)
    }

    /// The length of the unit or line program at `start`, its length field included.
    pub fn length_at(&self, section: &Bytes, start: u64) -> Result<u64> {
        const IS_64_BIT: u32 = u32::MAX;
        let mut head = [0; 12];
        section.read_at(start, &mut head)?;
        let mut head = self.cursor(&head);
        let length = match head.u32() {
            Some(IS_64_BIT) => head.u64().and_then(|length| length.checked_add(12)),
            length => length.map(|length| u64::from(length) + 4),
        };
        let fits = |&length: &u64| length > 4 && length <= section.len().saturating_sub(start);
        length.filter(fits).ok_or_else(|| Error::unusable("a unit runs past the end of its section"))
    }

    fn unit_start(&self, index: usize) -> Option<u64> {
        let mut known = self.known_starts.borrow_mut();
        while known.len() <= index {
            let last = *known.last()?;
            known.push(last + self.length_at(&self.info, last).ok()?);
        }
        Some(known[index]).filter(|&start| start < self.info.len())
    }

    pub fn unit_starts(&self) -> impl Iterator<Item = u64> {
        (0..).map_while(|index| self.unit_start(index))
    }

    /// The start of the unit that `offset` lies in.
    pub fn unit_holding(&self, offset: u64) -> Option<u64> {
        let passed = self.known_starts.borrow().partition_point(|&start| start <= offset);
        (passed - 1..).map_while(|index| self.unit_start(index)).take_while(|&start| start <= offset).last()
    }
}
