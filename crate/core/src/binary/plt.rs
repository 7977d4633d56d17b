//! Names for PLT stubs, which have no symbols. Each is named after the slot that it jumps through.

use hashbrown::HashMap;
use object::elf;

use super::elf::Section;
use super::elf_symbols::{names_of, raw_symbols};
use super::relocate::{relocation_sections, relocations};
use super::{Elf, Symbol, SymbolTable, SymbolTableBuilder, c_string_at};
use crate::error::Result;
use crate::source::Cursor;

/// Of each kind. Linkers write two or three, and those of a damaged file may all overlap.
const MOST_SECTIONS: usize = 16;

fn is_plt(section: &Section) -> bool {
    section.is_code && (section.name.starts_with(".plt") || section.name == ".iplt")
}

pub fn holds(elf: &Elf, address: u64) -> bool {
    elf.sections.iter().any(|section| section.addresses().contains(&address) && is_plt(section))
}

/// `function_at` names the resolver of a slot that is filled by one, such as `strlen`'s inside the C library.
pub fn stub_table(elf: &Elf, function_at: impl Fn(u64) -> Option<Symbol>) -> Result<SymbolTable> {
    let dynamic = elf.section_index(".dynsym").unwrap_or(0);
    let (symbols, names) = (raw_symbols(elf, dynamic)?, names_of(elf, dynamic)?);
    let mut slots = HashMap::new();
    for table in relocation_sections(elf).take(MOST_SECTIONS) {
        slots.extend(relocations(elf, table)?.into_iter().map(|relocation| (relocation.offset, relocation)));
    }

    let mut table = SymbolTableBuilder::default();
    for (index, section) in elf.sections.iter().enumerate().filter(|(_, section)| is_plt(section)).take(MOST_SECTIONS) {
        let code = elf.section_bytes(index)?.read_all()?;
        let (mut stubs, mut offset) = (Vec::new(), 0);
        while offset < code.len() {
            let address = section.address.wrapping_add(offset as u64);
            let stub = slot_of_stub(elf, &code[offset..], address)
                .and_then(|(slot, length)| Some((slots.get(&slot)?, length)));
            stubs.extend(stub.map(|(relocation, _)| (address, relocation)));
            offset += stub.map_or(4, |(_, length)| length);
        }
        let ends = stubs.iter().skip(1).map(|&(start, _)| start).chain([section.addresses().end]);
        for (&(start, relocation), end) in stubs.iter().zip(ends) {
            let name = match symbols.get(relocation.symbol).filter(|_| relocation.symbol != 0) {
                Some(symbol) => Some(c_string_at(&names, symbol.name.into())?),
                None => function_at(relocation.addend).map(|resolver| resolver.name),
            };
            name.inspect(|name| table.add(start..end, &[name, &b"@plt"[..]].concat()));
        }
    }
    Ok(table.finish())
}

/// If a stub starts at `code`: the address of its slot, and a length that leads past its jump.
fn slot_of_stub(elf: &Elf, code: &[u8], address: u64) -> Option<(u64, usize)> {
    let word = |index: u64| Cursor::new(code, false).at(index * 4)?.u32();
    let relative = |distance: i64| address.wrapping_add_signed(distance);
    match elf.machine {
        elf::EM_X86_64 | elf::EM_386 => x86_slot(elf, code, address),
        elf::EM_AARCH64 => {
            const BTI_C: u32 = 0xd503_245f;
            let first = u64::from(word(0)? == BTI_C);
            let (adrp, ldr) = (word(first)?, word(first + 1)?);
            let pages = i64::from((((adrp >> 5 & 0x7ffff) << 2 | adrp >> 29 & 3) << 11) as i32 >> 11);
            let slot =
                (relative(first as i64 * 4 + (pages << 12)) & !0xfff).wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8);
            (adrp & 0x9f00_001f == 0x9000_0010 && ldr & 0xffc0_03ff == 0xf940_0211).then_some((slot, 16))
        }
        elf::EM_ARM => {
            let (high, middle, load) = (word(0)?, word(1)?, word(2)?);
            let distance = 8 + i64::from((high & 0xff) << 20 | (middle & 0xff) << 12 | load & 0xfff);
            (high >> 8 == 0xe2_8fc6 && load >> 12 == 0xe_5bcf).then_some((relative(distance), 12))
        }
        elf::EM_RISCV => {
            let (auipc, load) = (word(0)?, word(1)?);
            let distance = i64::from((auipc & !0xfff) as i32) + i64::from(load as i32 >> 20);
            (auipc & 0xfff == 0xe17).then_some((relative(distance), 16))
        }
        elf::EM_S390 => {
            let halfwords = Cursor::new(code.strip_prefix(b"\xc0\x10")?, true).i32()?;
            Some((relative(i64::from(halfwords) * 2), 32))
        }
        _ => None,
    }
}

fn x86_slot(elf: &Elf, code: &[u8], address: u64) -> Option<(u64, usize)> {
    let mut rest = code;
    // The jump may follow endbr, mold's load of the slot's index, and the bnd prefix.
    for (prefix, length) in [(&b"\xf3\x0f\x1e"[..], 4), (b"\x41\xbb", 6), (b"\xf2", 1)] {
        rest = if rest.starts_with(prefix) { rest.get(length..)? } else { rest };
    }
    let (opcode, operand) = (rest.get(..2)?, i64::from(Cursor::new(rest, false).at(2)?.i32()?));
    let length = code.len() - rest.len() + 6;
    let base = match opcode {
        b"\xff\x25" if elf.is_64_bit => address.wrapping_add(length as u64),
        b"\xff\x25" => 0,
        b"\xff\xa3" => elf.section_address(".got.plt").or(elf.section_address(".got"))?,
        _ => return None,
    };
    Some((base.wrapping_add_signed(operand), length.next_multiple_of(8)))
}
