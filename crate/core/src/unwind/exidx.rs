//! 32-bit ARM's own unwind tables, `.ARM.exidx` and `.ARM.extab`. They describe a function's body, not its prologue.

use std::ops::Range;

use super::row::{Cfa, Recovery, Row};
use crate::binary::Elf;
use crate::source::Cursor;

const SP: u8 = 13;
const LINK: u8 = 14;
const PC: u8 = 15;
const CANNOT_UNWIND: u32 = 1;
const IS_COMPACT: u32 = 1 << 31;

pub struct ExidxTable {
    entries: Vec<u8>,
    address: u64,
}

/// A 31-bit signed offset from the word's own address.
fn target(word: u32, address: u64) -> u64 {
    address.wrapping_add_signed(((word << 1) as i32 >> 1).into())
}

impl ExidxTable {
    pub fn load(elf: &Elf) -> Option<Self> {
        Some(Self {
            entries: elf.section(".ARM.exidx").ok()?.read_all().ok()?,
            address: elf.section_address(".ARM.exidx")?,
        })
    }

    /// A word of the table, with its address.
    fn word(&self, index: usize, elf: &Elf) -> Option<(u32, u64)> {
        let word = Cursor::new(self.entries.get(index * 4..)?, elf.big_endian).u32()?;
        Some((word, self.address.wrapping_add(index as u64 * 4)))
    }

    fn start(&self, entry: usize, elf: &Elf) -> Option<u64> {
        self.word(entry * 2, elf).map(|(start, at)| target(start, at))
    }

    /// The last entry that starts at or before `address`.
    fn entry_before(&self, address: u64, elf: &Elf) -> Option<usize> {
        let (mut low, mut high) = (0, self.entries.len() / 8);
        while low < high {
            let middle = low.midpoint(high);
            if self.start(middle, elf)? <= address { low = middle + 1 } else { high = middle }
        }
        low.checked_sub(1)
    }

    /// The linker gives one entry to neighbouring functions that unwind alike.
    pub fn extent(&self, address: u64, elf: &Elf) -> Option<Range<u64>> {
        let entry = self.entry_before(address, elf)?;
        Some(self.start(entry, elf)? & !1..self.start(entry + 1, elf)? & !1).filter(|all| all.contains(&address))
    }

    pub fn row(&self, elf: &Elf, address: u64) -> Option<Row> {
        let (content, at) = self.word(self.entry_before(address, elf)? * 2 + 1, elf)?;
        match content {
            CANNOT_UNWIND => None,
            inline if inline & IS_COMPACT != 0 => interpret(&inline.to_be_bytes()[1..]),
            _ => {
                let entry = elf.bytes_at(target(content, at))?.read(0, 1032).ok()?;
                interpret(&instructions(Cursor::new(&entry, elf.big_endian))?)
            }
        }
    }
}

/// The instruction bytes of an entry in `.ARM.extab`.
fn instructions(mut entry: Cursor) -> Option<Vec<u8>> {
    let first = entry.u32()?;
    // After a personality routine's address, GCC's and LLVM's data start with a count of further words.
    let head = if first & IS_COMPACT == 0 { entry.u32()? } else { first }.to_be_bytes();
    let (more_words, head) = match first.to_be_bytes()[0] {
        0x80 => (0, &head[1..]),
        0x81.. => (head[1], &head[2..]),
        _ => (head[0], &head[1..]),
    };
    let rest: Vec<_> = (0..more_words).map(|_| entry.u32().map(u32::to_be_bytes)).collect::<Option<_>>()?;
    Some([head, rest.as_flattened()].concat())
}

/// Runs the instructions on a stack pointer that is a register plus an offset.
fn interpret(code: &[u8]) -> Option<Row> {
    let (mut base, mut offset, mut saved) = (SP, 0i64, Vec::new());
    let mut code = Cursor::new(code, true);
    while let Some(opcode) = code.u8().filter(|&opcode| opcode != 0xb0) {
        let low = |bits: u32| i64::from(opcode) & ((1 << bits) - 1);
        let mut popped: u16 = 0;
        match opcode {
            0x00..=0x3f => offset += low(6) * 4 + 4,
            0x40..=0x7f => offset -= low(6) * 4 + 4,
            0x80..=0x8f => popped = Some(u16::from_be_bytes([opcode, code.u8()?]) << 4).filter(|&mask| mask != 0)?,
            0x90..=0x9f if saved.is_empty() => (base, offset) = (opcode & 0xf, 0),
            0xa0..=0xaf => popped = ((2 << low(3)) - 1) << 4 | u16::from(opcode & 8 != 0) << LINK,
            0xb1 => popped = code.u8()?.into(),
            0xb2 => {
                let mut rest = gimli::EndianSlice::new(code.rest, gimli::LittleEndian);
                offset += 0x204 + i64::from(u32::try_from(gimli::leb128::read::unsigned(&mut rest).ok()?).ok()?) * 4;
                code.rest = rest.slice();
            }
            // Floating-point registers only move the stack pointer.
            0xb3 => offset += i64::from(code.u8()? & 0xf) * 8 + 12,
            0xb8..=0xbf => offset += low(3) * 8 + 12,
            0xc8 | 0xc9 => offset += i64::from(code.u8()? & 0xf) * 8 + 8,
            0xd0..=0xd7 => offset += low(3) * 8 + 8,
            _ => return None,
        }
        for register in (0..16).filter(|register| popped >> register & 1 != 0) {
            saved.push((register, offset));
            offset += 4;
        }
    }
    let recovery =
        |wanted| saved.iter().rfind(|&&(register, _)| register == wanted).map(|&(_, at)| Recovery::At(at - offset));
    let is_signal_frame = recovery(PC).is_some() && recovery(SP).is_some();
    let restored =
        (0..if is_signal_frame { PC } else { LINK }).filter_map(|register| Some((register, recovery(register)?)));
    Some(Row {
        cfa: Cfa::Register(base, offset),
        return_address: recovery(PC).or(recovery(LINK)).unwrap_or(Recovery::Register(LINK)),
        registers: restored.collect(),
        is_signal_frame,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_with_locals_and_saved_registers() {
        // sub sp, #16 after vpush {d8} after push {r4, r5, lr}
        let row = interpret(&[0x03, 0xd0, 0xa9, 0xb0]).unwrap();
        assert_eq!(row.cfa, Cfa::Register(SP, 36));
        assert_eq!(row.return_address, Recovery::At(-4));
        assert_eq!(row.registers, [(4, Recovery::At(-12)), (5, Recovery::At(-8))]);
    }

    #[test]
    fn a_frame_found_through_r7_and_a_leaf() {
        assert_eq!(interpret(&[0x97, 0x01, 0x84, 0x08]).unwrap().cfa, Cfa::Register(7, 16));
        assert_eq!(interpret(&[0xb0, 0xb0, 0xb0]).unwrap().return_address, Recovery::Register(LINK));
        assert_eq!(interpret(&[0x80, 0x00]), None);
    }
}
