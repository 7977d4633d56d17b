//! One unit's bytes, and the meaning of the attributes in it.

use std::ops::Range;
use std::rc::Rc;

use gimli::{AttributeValue, DebugAddrBase, DebugRngListsBase, Reader, UnitOffset, UnitType};
use hashbrown::HashMap;

use super::Slice;
use super::effort::Effort;
use super::file::DebugFile;
use super::names::DieRef;
use crate::binary::{SplitUnit, c_string_at};
use crate::error::{Error, Result};

/// Units that others refer to are kept while they fit in this, and are read again otherwise.
const MOST_KEPT_BYTES: usize = 48 << 20;

pub type Entries<'a> = gimli::EntriesRaw<'a, Slice<'a>>;
pub type Value<'a> = AttributeValue<Slice<'a>>;

/// Where a unit's part of the shared tables begins.
#[derive(Clone, Copy, Default)]
pub struct Bases {
    low_pc: u64,
    addresses: usize,
    range_lists: usize,
    /// DWARF 4's split units count their offsets into `.debug_ranges` from here.
    split_ranges: usize,
    string_offsets: u64,
}

#[derive(Clone, Copy)]
enum Address {
    Direct(u64),
    Indexed(usize),
}

#[derive(Clone, Copy)]
enum RangeList {
    At(usize),
    Indexed(usize),
}

/// The code that an entry covers.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    low: Option<Address>,
    high: Option<Address>,
    length: Option<u64>,
    list: Option<RangeList>,
}

impl Extent {
    /// Takes the attribute if it is one of those that give an extent.
    #[inline]
    pub fn take(&mut self, attribute: &gimli::Attribute<Slice>) {
        let address = || match attribute.raw_value() {
            AttributeValue::Addr(address) => Some(Address::Direct(address)),
            AttributeValue::DebugAddrIndex(index) => Some(Address::Indexed(index.0)),
            _ => None,
        };
        match attribute.name() {
            gimli::DW_AT_low_pc => self.low = address(),
            gimli::DW_AT_high_pc => (self.high, self.length) = (address(), attribute.udata_value()),
            gimli::DW_AT_ranges => match attribute.value() {
                AttributeValue::RangeListsRef(offset) => self.list = Some(RangeList::At(offset.0)),
                AttributeValue::DebugRngListsIndex(index) => self.list = Some(RangeList::Indexed(index.0)),
                _ => {}
            },
            _ => {}
        }
    }
}

/// What the unit's first entry says.
#[derive(Default)]
pub struct Root {
    pub extent: Extent,
    pub line_program: Option<u64>,
    pub has_namespaces: bool,
    pub split_id: Option<u64>,
}

pub struct Unit {
    pub file: Rc<DebugFile>,
    pub start: u64,
    pub encoding: gimli::Encoding,
    pub root: Root,
    pub bases: Bases,
    bytes: Vec<u8>,
    abbreviations: Rc<gimli::Abbreviations>,
}

#[derive(Default)]
pub struct UnitCache {
    pub files: Vec<Rc<DebugFile>>,
    kept: HashMap<(u32, u64), Rc<Unit>>,
    kept_bytes: usize,
    /// dwz and LTO let many units share one table.
    last_abbreviations: Option<((u32, usize), Rc<gimli::Abbreviations>)>,
}

impl UnitCache {
    pub fn add_file(&mut self, file: DebugFile) -> Rc<DebugFile> {
        self.files.push(Rc::new(DebugFile { id: self.files.len() as u32, ..file }));
        self.files[self.files.len() - 1].clone()
    }

    pub fn keep(&mut self, unit: &Rc<Unit>) {
        /// What a typical table of abbreviations takes once parsed.
        const OVERHEAD: usize = 16 << 10;
        if self.kept_bytes < MOST_KEPT_BYTES && self.kept.insert((unit.file.id, unit.start), unit.clone()).is_none() {
            self.kept_bytes += unit.bytes.len() + OVERHEAD;
        }
    }

    pub fn load(&mut self, file: &Rc<DebugFile>, start: u64) -> Result<Rc<Unit>> {
        if let Some(unit) = self.kept.get(&(file.id, start)) {
            return Ok(unit.clone());
        }
        let bytes = file.info.read(start, file.length_at(&file.info, start)?)?;
        let header = header_of(&bytes, file)?;
        let key = (file.id, header.debug_abbrev_offset().0);
        let abbreviations = match self.last_abbreviations.take().filter(|(last, _)| *last == key) {
            Some((_, abbreviations)) => abbreviations,
            None => Rc::new(header.abbreviations(&gimli::DebugAbbrev::new(file.abbreviations.get()?, file.endian))?),
        };
        self.last_abbreviations = Some((key, abbreviations.clone()));
        let (encoding, root, bases) = (header.encoding(), Root::default(), Bases::default());
        let mut unit = Unit { file: file.clone(), start, encoding, root, bases, bytes, abbreviations };
        unit.read_root()?;
        Ok(Rc::new(unit))
    }
}

fn header_of<'a>(bytes: &'a [u8], file: &DebugFile) -> Result<gimli::UnitHeader<Slice<'a>>> {
    Ok(gimli::DebugInfo::new(bytes, file.endian).header_from_offset(gimli::DebugInfoOffset(0))?)
}

impl Unit {
    /// False for DWARF 5's type and partial units, without reading them.
    pub fn may_have_code(file: &DebugFile, start: u64) -> Result<bool> {
        let head = file.info.read(start, 7)?;
        let mut head = file.cursor(&head);
        let (length, version, kind) = (head.u32(), head.u16(), head.u8().map(gimli::DwUt));
        let has_no_code = matches!(kind, Some(gimli::DW_UT_type | gimli::DW_UT_split_type | gimli::DW_UT_partial));
        Ok(length == Some(u32::MAX) || version < Some(5) || !has_no_code)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn holds(&self, entry: &DieRef) -> bool {
        entry.file == self.file.id && entry.offset.wrapping_sub(self.start) < self.bytes.len() as u64
    }

    /// From the given entry on, or from the root.
    pub fn entries(&self, from: Option<usize>) -> Result<Entries<'_>> {
        Ok(header_of(&self.bytes, &self.file)?.entries_raw(&self.abbreviations, from.map(UnitOffset))?)
    }

    /// The attributes of the entry at `offset`, or of the root.
    pub fn attributes(&self, offset: Option<usize>) -> Result<Vec<gimli::Attribute<Slice<'_>>>> {
        let mut entries = self.entries(offset)?;
        let abbreviation =
            entries.read_abbreviation()?.ok_or_else(|| Error::unusable("a reference leads to no entry"))?;
        let mut attributes = Vec::new();
        entries.read_attributes(abbreviation.attributes(), &mut attributes)?;
        Ok(attributes)
    }

    fn read_root(&mut self) -> Result<()> {
        let mut root = Root { has_namespaces: true, ..Root::default() };
        if let UnitType::Skeleton(id) | UnitType::SplitCompilation(id) = header_of(&self.bytes, &self.file)?.type_() {
            root.split_id = Some(id.0);
        }
        let mut bases = self.file.skeleton.map_or_else(Bases::default, |skeleton| {
            let split = gimli::DwarfFileType::Dwo;
            Bases {
                range_lists: DebugRngListsBase::default_for_encoding_and_file(self.encoding, split).0,
                string_offsets: gimli::DebugStrOffsetsBase::<usize>::default_for_encoding_and_file(self.encoding, split)
                    .0 as u64,
                ..skeleton
            }
        });
        for attribute in self.attributes(None)? {
            root.extent.take(&attribute);
            match (attribute.name(), attribute.value()) {
                (gimli::DW_AT_GNU_ranges_base, AttributeValue::DebugRngListsBase(base)) => bases.split_ranges = base.0,
                (_, AttributeValue::DebugRngListsBase(base)) => bases.range_lists = base.0,
                (_, AttributeValue::DebugAddrBase(base)) => bases.addresses = base.0,
                (_, AttributeValue::DebugStrOffsetsBase(base)) => bases.string_offsets = base.0 as u64,
                (_, AttributeValue::DebugLineRef(offset)) => root.line_program = Some(offset.0 as u64),
                (_, AttributeValue::DwoId(id)) => root.split_id = Some(id.0),
                (_, AttributeValue::Language(language)) => {
                    use gimli::{DW_LANG_C, DW_LANG_C11, DW_LANG_C17, DW_LANG_C89, DW_LANG_C99, DW_LANG_Go};
                    root.has_namespaces = ![DW_LANG_C, DW_LANG_C89, DW_LANG_C99, DW_LANG_C11, DW_LANG_C17, DW_LANG_Go]
                        .contains(&language);
                }
                _ => {}
            }
        }
        self.bases = bases;
        if let Some(low) = root.extent.low {
            self.bases.low_pc = self.address(low)?;
        }
        self.root = root;
        Ok(())
    }

    pub fn root_text(&self, names: &[gimli::DwAt]) -> Result<Option<Vec<u8>>> {
        let attribute = self.attributes(None)?.into_iter().find(|attribute| names.contains(&attribute.name()));
        Ok(attribute.and_then(|attribute| self.text(attribute.raw_value())))
    }

    /// `Some` if this is only a skeleton.
    pub fn split_unit(&self) -> Result<Option<SplitUnit>> {
        let Some(id) = self.root.split_id else { return Ok(None) };
        let name = self.root_text(&[gimli::DW_AT_dwo_name, gimli::DW_AT_GNU_dwo_name])?.unwrap_or_default();
        Ok(Some(SplitUnit {
            id,
            path: join_path(&self.root_text(&[gimli::DW_AT_comp_dir])?.unwrap_or_default(), &name),
        }))
    }

    fn address(&self, address: Address) -> Result<u64> {
        let index = match address {
            Address::Direct(address) => return Ok(address),
            Address::Indexed(index) => index,
        };
        let table = gimli::DebugAddr::from(Slice::new(self.file.addresses.get()?, self.file.endian));
        Ok(table.get_address(
            self.encoding.address_size,
            DebugAddrBase(self.bases.addresses),
            gimli::DebugAddrIndex(index),
        )?)
    }

    #[inline]
    pub fn for_each_range(&self, extent: &Extent, effort: &Effort, mut visit: impl FnMut(Range<u64>)) -> Result<()> {
        let Some(list) = extent.list else {
            let Some(low) = extent.low else { return Ok(()) };
            let (low, high) = (self.address(low)?, extent.high.map(|high| self.address(high)).transpose()?);
            visit(low..high.unwrap_or(low.saturating_add(extent.length.unwrap_or(0))));
            return Ok(());
        };
        let (file, is_old) = (&self.file, self.encoding.version < 5);
        let section = if is_old { &file.ranges } else { &file.range_lists }.get()?;
        let lists = gimli::RangeLists::new(
            gimli::DebugRanges::new(section, file.endian),
            gimli::DebugRngLists::new(section, file.endian),
        );
        let offset = match list {
            RangeList::At(offset) if is_old && file.skeleton.is_some() => {
                gimli::RangeListsOffset(offset.wrapping_add(self.bases.split_ranges))
            }
            RangeList::At(offset) => gimli::RangeListsOffset(offset),
            RangeList::Indexed(index) => lists.get_offset(
                self.encoding,
                DebugRngListsBase(self.bases.range_lists),
                gimli::DebugRngListsIndex(index),
            )?,
        };
        let addresses = gimli::DebugAddr::from(Slice::new(file.addresses.get()?, file.endian));
        let mut ranges =
            lists.ranges(offset, self.encoding, self.bases.low_pc, &addresses, DebugAddrBase(self.bases.addresses))?;
        effort.allow_for_lists(section.len());
        // `next` would pass over any number of empty ranges uncounted.
        while let Some(raw) = ranges.next_raw()? {
            effort.read_range()?;
            if let Some(range) = ranges.convert_raw(raw)? {
                visit(range.begin..range.end);
            }
        }
        Ok(())
    }

    pub fn text(&self, value: Value) -> Option<Vec<u8>> {
        let file = &self.file;
        let (section, offset) = match value {
            AttributeValue::String(text) => return Some(text.slice().to_vec()),
            AttributeValue::DebugStrRef(offset) => (&file.strings, offset.0),
            AttributeValue::DebugLineStrRef(offset) => (&file.line_strings, offset.0),
            AttributeValue::DebugStrRefSup(offset) => (&file.shared.as_ref()?.strings, offset.0),
            AttributeValue::DebugStrOffsetsIndex(index) => {
                let width = u64::from(self.encoding.format.word_size());
                let entry = file
                    .string_offsets
                    .read(self.bases.string_offsets.checked_add((index.0 as u64).checked_mul(width)?)?, width)
                    .ok()?;
                (&file.strings, Slice::new(&entry, file.endian).read_offset(self.encoding.format).ok()?)
            }
            _ => return None,
        };
        c_string_at(section, offset as u64).ok().filter(|text| !text.is_empty())
    }

    pub fn entry_at(&self, offset: usize) -> DieRef {
        DieRef { file: self.file.id, offset: self.start.wrapping_add(offset as u64), unit: Some(self.start) }
    }

    pub fn reference(&self, value: Value) -> Option<DieRef> {
        match value {
            AttributeValue::UnitRef(offset) => Some(self.entry_at(offset.0)),
            AttributeValue::DebugInfoRef(offset) => {
                Some(DieRef { file: self.file.id, offset: offset.0 as u64, unit: None })
            }
            AttributeValue::DebugInfoRefSup(offset) => {
                Some(DieRef { file: self.file.shared.as_ref()?.id, offset: offset.0 as u64, unit: None })
            }
            _ => None,
        }
    }
}

pub fn join_path(directory: &[u8], name: &[u8]) -> Vec<u8> {
    if directory.is_empty() || name.starts_with(b"/") {
        name.to_vec()
    } else {
        [directory.strip_suffix(b"/").unwrap_or(directory), name].join(&b'/')
    }
}

/// Passes over an entry's attributes, and gives the offset of its next sibling if it has children and says where that is.
#[inline]
pub fn skip_to_sibling(entries: &mut Entries, abbreviation: &gimli::Abbreviation) -> Result<Option<usize>> {
    let specs = abbreviation.attributes();
    let is_sibling = |spec: &gimli::AttributeSpecification| spec.name() == gimli::DW_AT_sibling;
    let Some(position) = abbreviation.has_children().then(|| specs.iter().rposition(is_sibling)).flatten() else {
        entries.skip_attributes(specs)?;
        return Ok(None);
    };
    entries.skip_attributes(&specs[..position])?;
    let sibling = entries.read_attribute(specs[position])?.raw_value();
    entries.skip_attributes(&specs[position + 1..])?;
    Ok(sibling_offset(sibling, entries))
}

/// A sibling that does not lie ahead would make a walk go round for ever.
#[inline]
pub fn sibling_offset(value: Value, entries: &Entries) -> Option<usize> {
    if let AttributeValue::UnitRef(offset) = value {
        Some(offset.0).filter(|&offset| offset > entries.next_offset().0)
    } else {
        None
    }
}
