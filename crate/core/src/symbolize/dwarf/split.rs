//! Finds a skeleton unit's other half in `.dwo` files and `.dwp` packages.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use gimli::IndexSectionId;
use hashbrown::HashMap;

use super::file::{DebugFile, WholeSection};
use super::unit::{Unit, UnitCache};
use crate::binary::{Elf, SplitUnit};
use crate::error::Result;
use crate::model::raw_file_name;
use crate::source::Bytes;

/// A file's split sections, opened once, since a package serves many units.
struct Sections {
    info: Bytes,
    abbreviations: Bytes,
    strings: Bytes,
    string_offsets: Bytes,
    range_lists: Bytes,
}

impl Sections {
    fn open(elf: &Elf) -> Result<Self> {
        Ok(Self {
            info: elf.section(".debug_info.dwo")?,
            abbreviations: elf.section(".debug_abbrev.dwo")?,
            strings: elf.section(".debug_str.dwo")?,
            string_offsets: elf.section(".debug_str_offsets.dwo")?,
            range_lists: elf.section(".debug_rnglists.dwo")?,
        })
    }

    /// Tells `pass` the ids of the units before the one that is wanted.
    fn find(
        self,
        id: u64,
        skeleton: &Unit,
        units: &mut UnitCache,
        pass: &mut dyn FnMut(u64),
    ) -> Result<Option<Rc<Unit>>> {
        let file = units.add_file(DebugFile {
            info: self.info,
            abbreviations: WholeSection::new(self.abbreviations),
            strings: self.strings,
            string_offsets: self.string_offsets,
            range_lists: WholeSection::new(self.range_lists),
            skeleton: Some(skeleton.bases),
            known_starts: RefCell::new(vec![0]),
            ..DebugFile::clone(&skeleton.file)
        });
        for start in file.unit_starts() {
            let unit = Unit::may_have_code(&file, start)?.then(|| units.load(&file, start)).transpose()?;
            match unit.as_ref().and_then(|unit| unit.root.split_id) {
                Some(own) if own == id => return Ok(unit),
                Some(other) => pass(other),
                None => {}
            }
        }
        Ok(None)
    }
}

pub struct SplitFiles<'a> {
    /// Each with its index.
    packages: Vec<(Sections, Vec<u8>)>,
    /// Those not yet looked through, the first last.
    objects_by_name: HashMap<&'a [u8], Vec<&'a Elf>>,
    /// The units that were passed in the search for others.
    objects_by_id: HashMap<u64, &'a Elf>,
}

impl<'a> SplitFiles<'a> {
    pub fn new(files: &'a [Arc<Elf>]) -> Self {
        let mut split = Self { packages: Vec::new(), objects_by_name: HashMap::new(), objects_by_id: HashMap::new() };
        for elf in files {
            match elf.section(".debug_cu_index").and_then(|index| index.read_all()) {
                Ok(index) if !index.is_empty() => {
                    split.packages.extend(Sections::open(elf).ok().map(|sections| (sections, index)))
                }
                _ => split.objects_by_name.entry(elf.file.name().as_bytes()).or_default().push(elf),
            }
        }
        split.objects_by_name.values_mut().for_each(|objects| objects.reverse());
        split
    }

    /// The unit that has the skeleton's id. One from another build has another id.
    pub fn load(&mut self, wanted: &SplitUnit, skeleton: &Unit, units: &mut UnitCache) -> Result<Option<Rc<Unit>>> {
        let packed = self
            .packages
            .iter()
            .filter_map(|(sections, index)| part_of_package(sections, index, wanted.id, skeleton.file.endian));
        let passed = self.objects_by_id.get(&wanted.id).and_then(|elf| Sections::open(elf).ok());
        for sections in packed.chain(passed) {
            if let unit @ Some(_) = sections.find(wanted.id, skeleton, units, &mut |_| {})? {
                return Ok(unit);
            }
        }
        let Some(objects) = self.objects_by_name.get_mut(raw_file_name(&wanted.path)) else { return Ok(None) };
        while let Some(elf) = objects.pop() {
            let Ok(sections) = Sections::open(elf) else { continue };
            let mut pass = |id| _ = self.objects_by_id.entry(id).or_insert(elf);
            if let unit @ Some(_) = sections.find(wanted.id, skeleton, units, &mut pass)? {
                // It may have further units.
                objects.push(elf);
                return Ok(unit);
            }
        }
        Ok(None)
    }
}

fn part_of_package(package: &Sections, index: &[u8], id: u64, endian: gimli::RunTimeEndian) -> Option<Sections> {
    let index = gimli::DebugCuIndex::new(index, endian).index().ok()?;
    let parts: Vec<_> = index.sections(index.find(id)?).ok()?.collect();
    let part = |whole: &Bytes, section| {
        let part = parts.iter().find(|part| part.section == section);
        part.map_or_else(|| whole.slice(0, 0), |part| whole.slice(part.offset.into(), part.size.into()))
    };
    Some(Sections {
        info: part(&package.info, IndexSectionId::DebugInfo),
        abbreviations: part(&package.abbreviations, IndexSectionId::DebugAbbrev),
        strings: package.strings.clone(),
        string_offsets: part(&package.string_offsets, IndexSectionId::DebugStrOffsets),
        range_lists: part(&package.range_lists, IndexSectionId::DebugRngLists),
    })
}
