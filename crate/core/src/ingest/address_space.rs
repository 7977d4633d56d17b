//! What is mapped where, now and earlier.

use super::map_tree::{HIGH, LOW, MapTree};
use super::mapped_files::MappedFileId;

#[derive(Clone, Copy)]
pub struct Map {
    pub start: u64,
    pub end: u64,
    /// The offset in the file of the byte at `start`.
    pub offset: u64,
    pub file: MappedFileId,
    pub since: u64,
}

impl Map {
    pub fn contains(&self, address: u64) -> bool {
        (self.start..self.end).contains(&address)
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        address.wrapping_sub(self.start).wrapping_add(self.offset)
    }
}

#[derive(Default)]
pub struct AddressSpace {
    maps: MapTree,
    /// The start of the highest map, which every unwound sample asks for.
    highest_address: u64,
    /// What each change removed and when, for samples that arrive late.
    former: Vec<(MapTree, u64)>,
    pub changed_at: u64,
    /// Names this state among all states of all address spaces, once a sample has needed a name for it.
    pub version: Option<u32>,
}

impl AddressSpace {
    pub fn forked(&self) -> Self {
        Self { maps: self.maps.clone(), highest_address: self.highest_address, ..Self::default() }
    }

    pub fn highest_address(&self) -> u64 {
        self.highest_address
    }

    pub fn find(&self, address: u64) -> Option<&Map> {
        self.maps.find(address)
    }

    pub fn find_as_of(&self, address: u64, time: u64) -> Option<&Map> {
        let current = self.find(address);
        let former = || {
            let mut gone_since = self.former.iter().rev().take_while(|&&(_, until)| until > time);
            gone_since.find_map(|(maps, _)| maps.find(address).filter(|map| map.since <= time))
        };
        current.filter(|map| map.since <= time).or_else(former).or(current)
    }

    pub fn insert(&mut self, map: Map) {
        self.replace(map.start, map.end, Some(map), map.since);
    }

    /// Cuts the range out of the maps that overlap it, and puts `new` there.
    pub fn replace(&mut self, start: u64, end: u64, new: Option<Map>, time: u64) {
        if start >= end {
            return;
        }
        let (below, rest) = self.maps.split(start);
        let (removed, above) = rest.split(end);
        self.maps = match new.or_else(|| above.outermost(LOW)) {
            Some(next) => MapTree::join(&below, next, &above.split(next.end).1),
            None => below,
        };
        self.highest_address = self.maps.outermost(HIGH).map_or(0, |map| map.start);
        if !removed.is_empty() {
            self.former.push((removed, time));
        }
        (self.changed_at, self.version) = (self.changed_at.max(time), None);
    }
}
