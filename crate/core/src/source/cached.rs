//! Turns many small reads of a file into a few large ones.

use std::ops::Range;

use super::pages::Pages;
use super::{Bytes, Source, Stream};
use crate::error::{Error, Result};

/// In the browser this costs about twice as much as the smallest read.
pub const CACHED_PAGE: u64 = 256 << 10;

impl Bytes {
    /// The same bytes behind an evicting page cache. Large reads and streams bypass it.
    pub fn cached(&self) -> Self {
        if self.source.is_cached() {
            return self.clone();
        }
        self.cached_with(None)
    }

    /// For a host that has read the first [`CACHED_PAGE`] already.
    pub fn cached_with(&self, first_page: Option<Vec<u8>>) -> Self {
        let pages = Pages::new(CACHED_PAGE);
        first_page.map(|page| pages.put(0, page));
        Self::new(Cached { bytes: self.clone(), pages })
    }

    /// For a [`Source`] that passes streams on to these bytes.
    pub(super) fn stream_of(&self, range: Range<u64>) -> Option<Box<dyn Stream>> {
        Some(self.slice(range.start, range.end - range.start).stream())
    }
}

struct Cached {
    bytes: Bytes,
    pages: Pages,
}

impl Source for Cached {
    fn size(&self) -> u64 {
        self.bytes.len()
    }

    fn stored_size(&self) -> u64 {
        self.bytes.stored_len()
    }

    fn read_exact_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        if into.len() as u64 >= CACHED_PAGE {
            return self.bytes.read_at(offset, into).map(drop);
        }
        let load = |start| Ok(self.pages.put(start, self.bytes.read(start, CACHED_PAGE)?));
        self.pages.read(offset, into, load, || Error::unusable("a read passes the end of the file"))
    }

    fn stream(&self, range: Range<u64>) -> Option<Box<dyn Stream>> {
        self.bytes.stream_of(range)
    }

    fn is_cached(&self) -> bool {
        true
    }
}
