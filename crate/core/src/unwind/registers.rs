//! What is known of a thread: some registers, and a copy of the top of its stack.

use super::Arch;
use super::arch::UNUSED;
use crate::model::StackEnd;
use crate::perfdata::UserState;
use crate::source::Cursor;

#[derive(Clone)]
pub struct Registers {
    values: [u64; UNUSED as usize + 1],
    known: [bool; UNUSED as usize + 1],
}

impl Registers {
    #[inline]
    pub fn sampled(arch: &Arch, user: &UserState) -> Self {
        let mut registers = Self { values: [0; _], known: [false; _] };
        let mut slots = user.register_mask;
        for value in user.registers.iter() {
            let register = arch.slots.get(slots.trailing_zeros() as usize).copied().unwrap_or(UNUSED);
            registers.set(register, Some(if arch.word_bytes == 4 { value & u64::from(u32::MAX) } else { value }));
            slots &= slots.wrapping_sub(1);
        }
        registers
    }

    #[inline]
    pub fn get(&self, register: u8) -> Option<u64> {
        (register < UNUSED && self.known[usize::from(register)]).then(|| self.values[usize::from(register)])
    }

    #[inline]
    pub fn set(&mut self, register: u8, value: Option<u64>) {
        self.values[usize::from(register)] = value.unwrap_or(0);
        self.known[usize::from(register)] = value.is_some();
    }
}

pub struct StackCopy<'a> {
    pub start: u64,
    pub bytes: Cursor<'a>,
    pub word_bytes: u64,
    pub is_full: bool,
}

impl StackCopy<'_> {
    #[inline(always)]
    pub fn word(&self, address: u64) -> Result<u64, StackEnd> {
        self.read(address, self.word_bytes)
    }

    /// A failure says why the address is not in the copy.
    #[inline(always)]
    pub fn read(&self, address: u64, bytes: u64) -> Result<u64, StackEnd> {
        let value = self.bytes.at(address.wrapping_sub(self.start)).and_then(|mut at| match bytes {
            8 => at.u64(),
            4 => at.u32().map(u64::from),
            2 => at.u16().map(u64::from),
            _ => at.u8().map(u64::from),
        });
        value.ok_or_else(|| self.why_not(address))
    }

    #[cold]
    fn why_not(&self, address: u64) -> StackEnd {
        const LARGEST_FRAME: u64 = 1 << 30;
        match address.wrapping_sub(self.start) {
            _ if self.bytes.rest.is_empty() => StackEnd::NoUserStack,
            ..LARGEST_FRAME if self.is_full => StackEnd::CopyTooSmall,
            // The kernel stops copying at the first page that is not in memory.
            ..LARGEST_FRAME => StackEnd::NoUserStack,
            _ => StackEnd::BadUnwindInfo,
        }
    }
}
