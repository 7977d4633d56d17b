//! Writes DWARF for the function `work` of the scene's program.

use crate::elf_builder::{Sections, elf};
use crate::recorder::Fields;
use crate::scene::{BASE, WORK};

pub fn fields() -> Fields {
    Fields(Vec::new(), false)
}

pub fn app() -> Sections {
    Sections::of(elf(Some(BASE), &["_start", "main", "work"], &[]))
}

pub const UNIT: u8 = 1;
pub const FUNCTION: u8 = 2;
pub const INLINED: u8 = 3;
pub const DEFINITION: u8 = 4;
pub const DEFINITION_ELSEWHERE: u8 = 5;
pub const NAMED: u8 = 6;
pub const TYPE: u8 = 7;
pub const SCATTERED: u8 = 8;
pub const SPLIT_UNIT: u8 = 9;
pub const UNIT_WITH_LINES: u8 = 10;
/// Each is a code, a tag, whether it has children, and pairs of an attribute and a form.
const ABBREVIATIONS: [&[u8]; 10] = [
    &[UNIT, 0x11, 1, 0x11, 1, 0x12, 7],
    &[FUNCTION, 0x2e, 1, 0x11, 1, 0x12, 7, 0x31, 0x10],
    &[INLINED, 0x1d, 1, 0x11, 1, 0x12, 7, 0x31, 0x10],
    &[DEFINITION, 0x2e, 0, 0x47, 0x10],
    &[DEFINITION_ELSEWHERE, 0x2e, 0, 0x47, 0xa0, 0x3e],
    &[NAMED, 0x2e, 0, 0x03, 0x08],
    &[TYPE, 0x13, 1, 0x01, 0x13],
    &[SCATTERED, 0x2e, 0, 0x55, 0x17],
    &[SPLIT_UNIT, 0x11, 1, 0x11, 1, 0x12, 7, 0xb1, 0x42, 7, 0xb0, 0x42, 8],
    &[UNIT_WITH_LINES, 0x11, 1, 0x11, 1, 0x12, 7, 0x10, 0x17],
];
/// Of the first entry below a unit's root.
pub const FIRST: u32 = 28;

pub fn covering_work(code: u8) -> Fields {
    fields().bytes(&[code]).words(&[WORK - 0x10, 0x100])
}

pub fn referring(code: u8, target: u32) -> Vec<u8> {
    if matches!(code, FUNCTION | INLINED) { covering_work(code) } else { fields().bytes(&[code]) }.halves(&[target]).0
}

/// Version 4.
pub fn unit(entries: &[Vec<u8>]) -> Vec<u8> {
    unit_from(covering_work(UNIT), entries)
}

pub fn unit_from(root: Fields, entries: &[Vec<u8>]) -> Vec<u8> {
    let body = [root.0, entries.concat()].concat();
    fields().halves(&[7 + body.len() as u32]).number(4, 2).halves(&[0]).bytes(&[8]).bytes(&body).0
}

pub fn abbreviations() -> Vec<u8> {
    [ABBREVIATIONS.join(&[0, 0][..]), vec![0; 3]].concat()
}

pub fn with_dwarf(file: Sections, info: &[u8]) -> Sections {
    file.set(".debug_abbrev", &abbreviations()).set(".debug_info", info)
}
