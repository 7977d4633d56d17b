//! Inline chains and lines from DWARF, reading only the units that hold the addresses, one unit at a time.

mod effort;
mod file;
mod lines;
mod names;
mod split;
mod unit;
mod walk;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;

use crate::binary::{Elf, Image, SplitUnit};
use crate::error::{Error, Result};
use crate::model::{Distinct, SourceFile, SourceLine};
use effort::Effort;
use file::DebugFile;
use lines::LineTable;
use names::DieRef;
use split::SplitFiles;
use unit::{Unit, UnitCache};

type Slice<'a> = gimli::EndianSlice<'a, gimli::RunTimeEndian>;

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self::unusable(error.to_string())
    }
}

/// A function's code, or a copy of one that was inlined into another scope.
pub struct Scope {
    pub parent: Option<u32>,
    /// An index into [`Scopes::names`].
    pub name: u32,
    /// Where the parent calls it.
    pub call: Option<SourceLine>,
}

#[derive(Default)]
pub struct Scopes {
    scopes: Vec<Scope>,
    /// For each address, the deepest scope that holds it.
    innermost: Vec<Option<u32>>,
    /// Mangled where DWARF has that, or else with their namespaces and classes.
    pub names: Vec<Option<Vec<u8>>>,
    /// For each address, if lines were asked for.
    pub lines: Vec<Option<SourceLine>>,
    pub files: Distinct<SourceFile>,
    pub missing_units: Vec<SplitUnit>,
    pub damage: Option<String>,
}

impl Scopes {
    /// The scopes of the address with this index, innermost first.
    pub fn ancestry(&self, address: usize) -> impl Iterator<Item = &Scope> {
        let scope = |index: u32| &self.scopes[index as usize];
        std::iter::successors(self.innermost.get(address).copied().flatten().map(scope), move |inner| {
            inner.parent.map(scope)
        })
    }
}

type AddressesByUnit = HashMap<u64, Vec<Range<usize>>>;

/// The search for the scopes of some sorted addresses.
struct Search<'a> {
    addresses: &'a [u64],
    found: Scopes,
    /// The entries that name the scopes, in the order of `found.names`.
    origins: Distinct<DieRef>,
    /// The entries in other units that some of those names are still to come from.
    pending: Vec<(DieRef, usize)>,
    /// The linker moves the code that it drops to address zero. Only a kernel module has real code there.
    has_code_at_zero: bool,
    effort: Effort,
}

/// Damage costs the units that it touches and no others.
pub fn find_scopes(image: &Image, split_files: &[Arc<Elf>], addresses: &[u64], with_lines: bool) -> Scopes {
    let Some(elf) = image.debug.as_ref().filter(|_| !addresses.is_empty()) else { return Scopes::default() };
    let lines = vec![None; if with_lines { addresses.len() } else { 0 }];
    let found = Scopes { innermost: vec![None; addresses.len()], lines, ..Scopes::default() };
    let mut search = Search {
        addresses,
        found,
        origins: Distinct::default(),
        pending: Vec::new(),
        has_code_at_zero: elf.is_relocatable,
        effort: Effort::new(addresses.len()),
    };
    let mut units = UnitCache::default();
    let outcome = search.read_units(elf, image.shared_debug.as_deref(), split_files, &mut units);
    search.note(outcome);
    names::resolve_pending(search.pending, &mut units, &mut search.found.names);
    search.found
}

impl Search<'_> {
    fn note(&mut self, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.found.damage.get_or_insert(error.to_string());
        }
    }

    /// The indices of the addresses in a range of code.
    #[inline]
    fn within(&self, range: Range<u64>) -> Range<usize> {
        if range.start == 0 && !self.has_code_at_zero {
            return 0..0;
        }
        let start = self.addresses.partition_point(|&address| address < range.start);
        match &self.addresses[start..] {
            rest @ [first, ..] if *first < range.end => {
                start..start + rest.partition_point(|&address| address < range.end)
            }
            _ => start..start,
        }
    }

    /// How many of the addresses with these indices no scope has yet.
    fn unclaimed(&self, indices: &[Range<usize>]) -> Result<usize> {
        let mut count = 0;
        for indices in indices {
            self.effort.look_at(indices.len())?;
            count += self.found.innermost[indices.clone()].iter().filter(|scope| scope.is_none()).count();
        }
        Ok(count)
    }

    fn read_units(
        &mut self,
        elf: &Elf,
        shared: Option<&Elf>,
        split_files: &[Arc<Elf>],
        units: &mut UnitCache,
    ) -> Result<()> {
        let shared = shared.map(|shared| DebugFile::open(shared, None)).transpose()?.map(|file| units.add_file(file));
        let file = units.add_file(DebugFile::open(elf, shared)?);
        let mut split_files = SplitFiles::new(split_files);
        let (indexed, is_index_complete) = self.consult_index(elf)?;

        let is_wanted = |(range, _): &&(Range<u64>, u64)| !self.within(range.clone()).is_empty();
        let known = elf.unindexed_code.get().filter(|_| !is_index_complete);
        let also_wanted = known.into_iter().flatten().filter(is_wanted).map(|&(_, start)| start);
        let wanted = indexed.iter().filter(|(_, own)| !own.is_empty()).map(|(&start, _)| start);
        let wanted = wanted.chain(also_wanted).sorted_unstable();

        // Clang writes no index by default, so a binary may have one for only some of its units. The others are found
        // on the same way through the section, which may be compressed and larger than the cache.
        let must_search = !is_index_complete && known.is_none();
        let all = must_search.then(|| file.unit_starts()).into_iter().flatten();
        let mut unindexed_code = Vec::new();
        for start in wanted.merge(all).dedup() {
            // Every unit that uses an inline function or a template lists the one copy that the linker kept.
            if indexed.get(&start).is_some_and(|own| self.unclaimed(own) == Ok(0)) {
                continue;
            }
            let outcome = self.read_unit(&file, start, &mut split_files, units);
            if !indexed.contains_key(&start) {
                // A damaged unit is tried by every search, so that each reports it.
                let ranges = outcome.as_deref().unwrap_or(std::slice::from_ref(&(1..u64::MAX)));
                unindexed_code.extend(ranges.iter().map(|range| (range.clone(), start)));
            }
            self.note(outcome.map(drop));
        }
        if must_search {
            elf.unindexed_code.get_or_init(|| unindexed_code);
        }
        Ok(())
    }

    /// For each unit in `.debug_aranges`, the indices of its addresses; and whether they have all of them.
    fn consult_index(&self, elf: &Elf) -> Result<(AddressesByUnit, bool)> {
        let index = elf.section(".debug_aranges")?.read_all()?;
        self.effort.allow_for(index.len());
        // For each address, the end of the longest run of covered addresses that starts there.
        let (mut units, mut run_ends) = (AddressesByUnit::new(), vec![0; self.addresses.len() + 1]);
        for header in gimli::DebugAranges::new(&index, elf.gimli_endian()).headers().map_while(Result::ok) {
            for entry in header.entries().map_while(Result::ok) {
                let inside = self.within(entry.range().begin..entry.range().end);
                run_ends[inside.start] = inside.end.max(run_ends[inside.start]);
                let own = units.entry(header.debug_info_offset().0 as u64).or_default();
                own.extend((!inside.is_empty()).then_some(inside));
            }
        }
        let mut reach = 0;
        let is_complete = (0..self.addresses.len()).all(|index| {
            reach = run_ends[index].max(reach);
            reach > index
        });
        Ok((units, is_complete))
    }

    /// Gives the ranges of its code.
    fn read_unit(
        &mut self,
        file: &Rc<DebugFile>,
        start: u64,
        split_files: &mut SplitFiles,
        units: &mut UnitCache,
    ) -> Result<Vec<Range<u64>>> {
        if !Unit::may_have_code(file, start)? {
            return Ok(Vec::new());
        }
        let unit = units.load(file, start)?;
        let mut ranges = Vec::new();
        self.effort.allow_for(unit.size());
        unit.for_each_range(&unit.root.extent, &self.effort, |range| ranges.push(range))?;
        // Where several units describe one copy of a function, the first has it.
        let own = ranges.iter().map(|range| self.within(range.clone())).collect_vec();
        let unclaimed = self.unclaimed(&own)?;
        if unclaimed == 0 {
            return Ok(ranges);
        }
        let mut line_table = if self.found.lines.is_empty() { None } else { LineTable::read(&unit)? };
        if let Some(table) = &mut line_table {
            table.assign(self)?;
        }
        let unit = match unit.split_unit()? {
            None => unit,
            Some(split) => match split_files.load(&split, &unit, units)? {
                Some(unit) => {
                    self.effort.allow_for(unit.size());
                    unit
                }
                None => {
                    self.found.missing_units.push(split);
                    unit
                }
            },
        };
        let outcome = self.walk(&unit, &own, unclaimed, line_table.as_mut());
        names::resolve_new(&self.origins, &unit, &mut self.found.names, &mut self.pending);
        outcome.map(|()| ranges)
    }
}
