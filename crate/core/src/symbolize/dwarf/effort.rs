//! Keeps the work on address ranges in proportion to the input. Any number of entries may name one long list of
//! ranges, and any number of ranges may hold all the addresses.

use std::cell::Cell;

use crate::error::{Error, Result};

/// Reading a range takes about as long as looking at this many addresses.
const RANGE: u64 = 16;
const FREE: u64 = 1_000_000 * RANGE;
const PER_BYTE: u64 = 4 * RANGE;
/// Enough for two walks through the deepest inlining.
const PER_ADDRESS: u64 = 256 * RANGE;

pub struct Effort {
    left: Cell<u64>,
    /// The largest section of lists so far, which counts once however many units use it.
    list_bytes: Cell<usize>,
}

impl Effort {
    pub fn new(addresses: usize) -> Self {
        Self { left: Cell::new(FREE + addresses as u64 * PER_ADDRESS), list_bytes: Cell::new(0) }
    }

    pub fn allow_for(&self, bytes: usize) {
        self.left.set(self.left.get() + bytes as u64 * PER_BYTE);
    }

    pub fn allow_for_lists(&self, bytes: usize) {
        self.allow_for(bytes.saturating_sub(self.list_bytes.get()));
        self.list_bytes.set(self.list_bytes.get().max(bytes));
    }

    #[inline]
    pub fn read_range(&self) -> Result<()> {
        self.look_at(RANGE as usize)
    }

    #[inline]
    pub fn look_at(&self, addresses: usize) -> Result<()> {
        self.left.set(self.left.get().checked_sub(addresses as u64).ok_or_else(exceeded)?);
        Ok(())
    }
}

#[cold]
fn exceeded() -> Error {
    Error::unusable("its entries repeat address ranges beyond the limit of 4 for each byte")
}
