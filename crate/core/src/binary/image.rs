//! One binary as the supplied files give it. Its addresses are those that objdump shows.

use std::sync::{Arc, OnceLock};

use super::elf_symbols::{function_table, mini_debug_info};
use super::kallsyms::Kallsyms;
use super::perf_map::PerfMap;
use super::{Elf, JitDump, Symbol, SymbolTable, plt};
use crate::model::{BinaryFiles, UsedFile};
use crate::source::Bytes;

#[derive(Default)]
pub struct Image {
    /// The file that was mapped.
    pub code: Option<Arc<Elf>>,
    /// The file that has the DWARF.
    pub debug: Option<Arc<Elf>>,
    /// The file into which dwz moved part of that DWARF.
    pub shared_debug: Option<Arc<Elf>>,
    /// Every ELF file of this build.
    pub elves: Vec<Arc<Elf>>,
    pub files: BinaryFiles,
    /// What to add to an offset to get an address, where no segments say it.
    pub(super) shift: Option<u64>,
    pub(super) listing: Option<Listing>,
    first_with_symbols: Option<Arc<Elf>>,
    symbols: OnceLock<Vec<SymbolTable>>,
    stubs: OnceLock<Option<SymbolTable>>,
}

/// Names from outside any ELF file.
pub(super) enum Listing {
    /// With what to add to an address to get the listing's.
    Kallsyms(Arc<Kallsyms>, u64),
    PerfMap(PerfMap),
    JitDump(Arc<JitDump>),
    /// From the recording itself, by offset.
    Embedded(Arc<SymbolTable>),
}

/// A compilation unit whose DWARF is in a `.dwo` file or a `.dwp` package.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SplitUnit {
    pub id: u64,
    /// The `.dwo` file, as the compiler wrote it.
    pub path: Vec<u8>,
}

impl Image {
    pub fn is_empty(&self) -> bool {
        self.elves.is_empty() && self.listing.is_none()
    }

    /// The address of a frame's offset.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        match (self.shift, &self.code) {
            (Some(shift), _) => Some(offset.wrapping_add(shift)),
            (None, Some(code)) => code.address_of_offset(offset),
            (None, None) => None,
        }
    }

    pub fn jit_dump(&self) -> Option<&Arc<JitDump>> {
        if let Some(Listing::JitDump(dump)) = &self.listing { Some(dump) } else { None }
    }

    /// The code from `address` on.
    pub fn code_at(&self, address: u64) -> Option<Bytes> {
        let generated = self.jit_dump().map(|dump| dump.bytes.slice(address, u64::MAX));
        generated.or_else(|| self.code.as_ref()?.bytes_at(address))
    }

    pub fn is_plt_stub(&self, address: u64) -> bool {
        self.code.as_ref().is_some_and(|code| plt::holds(code, address))
    }

    pub fn symbol_at(&self, address: u64) -> Option<Symbol> {
        let function_at = |address| self.symbol_tables().iter().find_map(|table| table.find(address));
        let stub = || {
            let code = self.code.as_ref().filter(|_| self.is_plt_stub(address))?;
            self.stubs.get_or_init(|| plt::stub_table(code, function_at).ok()).as_ref()?.find(address)
        };
        stub().or_else(|| function_at(address)).or_else(|| match self.listing.as_ref()? {
            Listing::Kallsyms(kallsyms, shift) => {
                let Symbol { addresses, name } = kallsyms.table.find(address.wrapping_add(*shift))?;
                Some(Symbol {
                    addresses: addresses.start.wrapping_sub(*shift)..addresses.end.wrapping_sub(*shift),
                    name,
                })
            }
            Listing::PerfMap(map) => map.find(address),
            Listing::JitDump(dump) => dump.symbols.find(address),
            Listing::Embedded(table) => table.find(address),
        })
    }

    /// How far from `address` on [`Self::symbol_at`] is sure to give `symbol` again.
    pub fn same_symbol_until(&self, address: u64, symbol: &Symbol) -> u64 {
        let others = self.symbol_tables().iter().filter_map(|table| table.next_start_after(address));
        if self.listing.is_some() { address } else { others.fold(symbol.addresses.end, u64::min) }
    }

    /// The fullest first. A damaged table costs only its own names.
    pub fn symbol_tables(&self) -> &[SymbolTable] {
        self.symbols.get_or_init(|| {
            let full = self
                .symbol_file()
                .and_then(|elf| function_table(elf, ".symtab").ok())
                .filter(|table| !table.is_empty());
            let mini = || function_table(&mini_debug_info(self.code.as_ref()?).ok()??, ".symtab").ok();
            let exported = self.code.as_ref().and_then(|code| function_table(code, ".dynsym").ok());
            full.or_else(mini).into_iter().chain(exported).collect()
        })
    }

    /// A binary may keep a reduced table, so its debug file's comes first.
    fn symbol_file(&self) -> Option<&Arc<Elf>> {
        self.debug.as_ref().filter(|elf| elf.has_section(".symtab")).or(self.first_with_symbols.as_ref())
    }

    /// Takes an ELF file of this build for the parts that are still missing.
    pub(super) fn accept(&mut self, elf: Arc<Elf>, verified: bool) {
        let used = |elf: &Elf| UsedFile { path: elf.file.path.clone(), verified };
        if self.code.is_none() && elf.has_code() {
            (self.files.code, self.code) = (Some(used(&elf)), Some(elf.clone()));
        }
        if self.debug.is_none() && elf.has_section(".debug_info") {
            (self.files.debug_info, self.debug) = (Some(used(&elf)), Some(elf.clone()));
        }
        if [".eh_frame", ".debug_frame", ".ARM.exidx"].iter().any(|name| elf.has_section(name)) {
            self.files.unwind_tables.get_or_insert_with(|| used(&elf));
        }
        if elf.has_section(".symtab") {
            self.first_with_symbols.get_or_insert_with(|| elf.clone());
        }
        self.elves.push(elf);
        let has_some_names = |elf: &&Arc<Elf>| elf.has_section(".dynsym") || elf.has_section(".gnu_debugdata");
        self.files.symbols = self.symbol_file().or(self.code.as_ref().filter(has_some_names)).map(|elf| used(elf));
    }

    /// Takes names that come by offset, for what the ELF files leave unnamed.
    pub(super) fn list(&mut self, listing: Listing, path: &str, verified: bool) {
        self.listing = Some(listing);
        self.shift.get_or_insert(0);
        self.files.symbols.get_or_insert_with(|| UsedFile { path: path.into(), verified });
    }

    /// Whether unwinding with the other image would give the same stacks.
    pub fn unwinds_like(&self, other: &Self) -> bool {
        let tables = |image: &Self| {
            let has_debug_frame = image.elves.iter().any(|elf| elf.has_section(".debug_frame"));
            (image.files.code.clone(), has_debug_frame, image.jit_dump().map(|dump| dump.bytes.len()))
        };
        // A file that is matched by name may have been replaced by another of that name.
        let is_same =
            |(a, b): (&Arc<Elf>, &Arc<Elf>)| Arc::ptr_eq(a, b) || !a.build_id.is_empty() && a.build_id == b.build_id;
        tables(self) == tables(other) && self.code.iter().zip(&other.code).all(is_same)
    }
}
