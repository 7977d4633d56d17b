//! Walks a unit's entries for the functions and inlined calls that hold the addresses.

use std::ops::Range;

use super::lines::LineTable;
use super::unit::{Entries, Extent, Unit, sibling_offset, skip_to_sibling};
use super::{Scope, Search};
use crate::error::Result;

/// Deeper inlining than any compiler allows. It bounds the chain of each address.
const DEEPEST: usize = 1024;

/// A position among a unit's entries that can jump over an entry's children.
pub struct Walk<'a> {
    unit: &'a Unit,
    pub entries: Entries<'a>,
    /// The depth at which `entries` started.
    base_depth: isize,
}

impl<'a> Walk<'a> {
    pub fn new(unit: &'a Unit) -> Result<Self> {
        Ok(Self { unit, entries: unit.entries(None)?, base_depth: 0 })
    }

    /// The next entry's offset, depth and abbreviation. Its attributes must be read or skipped next.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(usize, isize, &'a gimli::Abbreviation)>> {
        while !self.entries.is_empty() {
            let (offset, depth) = (self.entries.next_offset().0, self.base_depth + self.entries.next_depth());
            if let Some(abbreviation) = self.entries.read_abbreviation()? {
                return Ok(Some((offset, depth, abbreviation)));
            }
        }
        Ok(None)
    }

    pub fn jump(&mut self, sibling: usize, depth: isize) -> Result<()> {
        (self.entries, self.base_depth) = (self.unit.entries(Some(sibling))?, depth);
        Ok(())
    }
}

#[derive(Default)]
struct CodeEntry {
    extent: Extent,
    origin: Option<super::DieRef>,
    call_file: Option<u64>,
    call_line: u64,
    sibling: Option<usize>,
}

impl CodeEntry {
    #[inline]
    fn read(unit: &Unit, entries: &mut Entries, abbreviation: &gimli::Abbreviation) -> Result<Self> {
        let mut entry = Self::default();
        for &spec in abbreviation.attributes() {
            let attribute = entries.read_attribute_inline(spec)?;
            match attribute.name() {
                gimli::DW_AT_abstract_origin => entry.origin = unit.reference(attribute.raw_value()),
                gimli::DW_AT_call_file => entry.call_file = attribute.udata_value(),
                gimli::DW_AT_call_line => entry.call_line = attribute.udata_value().unwrap_or(0),
                gimli::DW_AT_sibling => entry.sibling = sibling_offset(attribute.raw_value(), entries),
                _ => entry.extent.take(&attribute),
            }
        }
        Ok(entry)
    }
}

impl Search<'_> {
    /// `own` are the indices of the addresses that the unit covers, of which no earlier one has `unclaimed`.
    pub(super) fn walk(
        &mut self,
        unit: &Unit,
        own: &[Range<usize>],
        unclaimed: usize,
        mut lines: Option<&mut LineTable>,
    ) -> Result<()> {
        let has_jumped = self.walk_once(unit, unclaimed, true, lines.as_deref_mut())?;
        // GCC puts the code of lambdas and local classes inside other functions and types, which the first walk jumps.
        let left = self.unclaimed(own)?;
        if has_jumped && left > 0 {
            self.walk_once(unit, left, false, lines)?;
        }
        Ok(())
    }

    /// Says whether it jumped over anything that could hold a function.
    fn walk_once(
        &mut self,
        unit: &Unit,
        mut left: usize,
        is_hasty: bool,
        mut lines: Option<&mut LineTable>,
    ) -> Result<bool> {
        let mut walk = Walk::new(unit)?;
        // The scopes around the walk's position, each with its depth. `None` is one that holds no address.
        let mut open: Vec<(isize, Option<u32>)> = Vec::new();
        let (mut held, mut has_jumped) = (Vec::<Range<usize>>::new(), false);
        while let Some((offset, depth, abbreviation)) = walk.next()? {
            while open.pop_if(|&mut (around, _)| around >= depth).is_some() {}
            if left == 0 && open.is_empty() {
                break;
            }
            let parent = open.last().and_then(|&(_, scope)| scope);
            let tag = abbreviation.tag();
            let has_code = || {
                abbreviation
                    .attributes()
                    .iter()
                    .any(|spec| matches!(spec.name(), gimli::DW_AT_low_pc | gimli::DW_AT_ranges))
            };
            let is_function = tag == gimli::DW_TAG_subprogram && has_code();
            let is_inlined = tag == gimli::DW_TAG_inlined_subroutine && parent.is_some() && open.len() < DEEPEST;
            if !is_function && !is_inlined {
                let may_hold_scopes = depth == 0
                    || matches!(
                        tag,
                        gimli::DW_TAG_namespace
                            | gimli::DW_TAG_lexical_block
                            | gimli::DW_TAG_module
                            | gimli::DW_TAG_try_block
                            | gimli::DW_TAG_catch_block
                    );
                if let Some(sibling) =
                    skip_to_sibling(&mut walk.entries, abbreviation)?.filter(|_| is_hasty && !may_hold_scopes)
                {
                    walk.jump(sibling, depth)?;
                    has_jumped = true;
                }
                continue;
            }

            let entry = CodeEntry::read(unit, &mut walk.entries, abbreviation)?;
            held.clear();
            unit.for_each_range(&entry.extent, &self.effort, |range| held.push(self.within(range)))?;
            held.iter().try_for_each(|indices| self.effort.look_at(indices.len()))?;
            // A scope takes only addresses that its parent has, so that chains stay chains whatever the ranges say.
            let (id, parent) = (self.found.scopes.len() as u32, parent.filter(|_| !is_function));
            let mut taken = 0;
            for address in held.iter().cloned().flatten() {
                if self.found.innermost[address] == parent {
                    self.found.innermost[address] = Some(id);
                    taken += 1;
                }
            }
            if taken > 0 {
                let name = self.origins.insert_full(entry.origin.unwrap_or(unit.entry_at(offset))).0 as u32;
                let call = lines
                    .as_deref_mut()
                    .zip(entry.call_file)
                    .and_then(|(table, file)| table.line(file, entry.call_line, &mut self.found.files));
                self.found.scopes.push(Scope { parent, name, call });
                left = left.saturating_sub(if is_function { taken } else { 0 });
                open.push((depth, Some(id)));
            } else if let Some(sibling) = entry.sibling.filter(|_| is_hasty) {
                walk.jump(sibling, depth)?;
                has_jumped = true;
            } else {
                open.push((depth, None));
            }
        }
        Ok(has_jumped)
    }
}
