//! The function symbols of an ELF file.

use object::elf;
use object::read::elf::Sym;

use super::elf::{Class, by_class};
use super::symbols::Entry;
use super::{Elf, SymbolTable, c_string_at};
use crate::error::Result;
use crate::host::Unattended;
use crate::source::{Bytes, Cursor, InputFile, unpack};

const HIDDEN_VERSION: u16 = 1 << 15;

pub struct RawSymbol {
    pub address: u64,
    pub name: u32,
    size: u64,
    pub section: usize,
    pub kind: elf::SymbolType,
    binding: elf::SymbolBind,
}

pub fn raw_symbols(elf: &Elf, table: usize) -> Result<Vec<RawSymbol>> {
    fn parse<C: Class>(elf: &Elf, bytes: &[u8]) -> Vec<RawSymbol> {
        let endian = elf.endianness();
        let convert = |symbol: &C::Sym| {
            let (mut section, value) = (usize::from(symbol.st_shndx(endian).0), symbol.st_value(endian).into());
            if elf.has_inferred_sections && section != 0 {
                section =
                    elf.sections.iter().position(|code| code.is_code && code.addresses().contains(&value)).unwrap_or(0);
            }
            let base = elf.sections.get(section).filter(|_| elf.is_relocatable).map_or(0, |section| section.address);
            RawSymbol {
                address: base.wrapping_add(value),
                name: symbol.st_name(endian),
                size: symbol.st_size(endian).into(),
                section,
                kind: symbol.st_type(),
                binding: symbol.st_bind(),
            }
        };
        object::pod::slice_from_all_bytes::<C::Sym>(bytes).unwrap_or_default().iter().map(convert).collect()
    }
    Ok(by_class!(elf.is_64_bit, parse(elf, &elf.section_bytes(table)?.read_all()?)))
}

/// The string table that a symbol table's names are in.
pub fn names_of(elf: &Elf, table: usize) -> Result<Bytes> {
    elf.section_bytes(elf.sections.get(table).map_or(0, |table| table.link))
}

/// The functions in `.symtab` or `.dynsym`; none if the file has no such section.
pub fn function_table(elf: &Elf, section_name: &str) -> Result<SymbolTable> {
    let table = elf.section_index(section_name).unwrap_or(0);
    let names = names_of(elf, table)?;
    let (mut sized, mut labels) = (Vec::new(), Vec::new());
    let versions = if section_name == ".dynsym" { elf.section(".gnu.version")?.read_all()? } else { Vec::new() };
    let mut versions = Cursor::new(&versions, elf.big_endian);
    for symbol in raw_symbols(elf, table)? {
        // Only old programs link to it.
        let is_retired = versions.u16().is_some_and(|version| version & HIDDEN_VERSION != 0);
        let Some(section) = elf.sections.get(symbol.section).filter(|section| section.is_code) else { continue };
        let is_function = matches!(symbol.kind, elf::STT_FUNC | elf::STT_GNU_IFUNC);
        if !is_function
            && (symbol.kind != elf::STT_NOTYPE || is_assembler_mark(&c_string_at(&names, symbol.name.into())?))
        {
            continue;
        }
        let thumb_bit = u64::from(is_function && elf.machine == elf::EM_ARM);
        let start = symbol.address & !thumb_bit;
        let (is_strong, is_global) = (symbol.binding != elf::STB_WEAK, symbol.binding == elf::STB_GLOBAL);
        let rank = u8::from(is_function) << 2 | u8::from(is_strong) << 1 | u8::from(is_global && !is_retired);
        let entry = |end| Entry { start, end, name: symbol.name, rank };
        match symbol.size {
            0 => labels.push(entry(section.addresses().end)),
            size => sized.push(entry(start.saturating_add(size))),
        }
    }
    // Between two exported symbols lie functions that have none, so only a full table says where a label's code ends.
    if section_name == ".symtab" {
        add_labels(&mut sized, labels);
    }
    Ok(SymbolTable::new(sized, names))
}

/// ARM and RISC-V mark code and data with `$x` and the like.
pub fn is_assembler_mark(name: &[u8]) -> bool {
    name.is_empty() || name.starts_with(b"$") || name.starts_with(b".L")
}

/// A label outside every sized symbol covers the code up to the next symbol.
fn add_labels(entries: &mut Vec<Entry>, mut labels: Vec<Entry>) {
    entries.sort_unstable_by_key(|entry| (entry.start, entry.end));
    labels.sort_unstable_by_key(|label| label.start);
    let sized = entries.len();
    for label in &labels {
        let next = entries[..sized].partition_point(|entry| entry.start <= label.start);
        if next > 0 && entries[next - 1].end > label.start {
            continue;
        }
        let next_label = labels.get(labels.partition_point(|other| other.start <= label.start));
        let starts = entries[..sized].get(next).into_iter().chain(next_label).map(|next| next.start);
        entries.push(Entry { end: starts.fold(label.end, u64::min), ..*label });
    }
}

/// The small xz-packed ELF file in which Fedora's stripped binaries keep their local names.
pub fn mini_debug_info(elf: &Elf) -> Result<Option<Elf>> {
    if !elf.has_section(".gnu_debugdata") {
        return Ok(None);
    }
    let packed = InputFile { path: elf.file.path.clone(), bytes: elf.section(".gnu_debugdata")? };
    unpack(packed, &Unattended)?.files.pop().map(Elf::parse).transpose()
}

/// The addresses of the symbols with these names, whatever their type.
pub fn addresses_of<const N: usize>(elf: &Elf, wanted: [&str; N]) -> Result<[Option<u64>; N]> {
    let table = elf.section_index(".symtab").unwrap_or(0);
    let names = names_of(elf, table)?.read_all()?;
    let symbols = raw_symbols(elf, table)?;
    let is_named = |symbol: &RawSymbol, name: &str| {
        let rest = names.get(symbol.name as usize..).and_then(|text| text.strip_prefix(name.as_bytes()));
        rest.is_some_and(|rest| rest.first() == Some(&0))
    };
    Ok(wanted.map(|name| symbols.iter().find(|symbol| is_named(symbol, name)).map(|symbol| symbol.address)))
}
