//! Sorted, disjoint maps as a balanced tree whose nodes never change, so that a copy shares all that it leaves alone.
//!
//! The recursion is as deep as the tree is high: under 50 levels.

use std::rc::Rc;

use super::address_space::Map;

#[derive(Clone, Default)]
pub struct MapTree(Option<Rc<Node>>);

struct Node {
    /// The lower and the higher maps. Their heights differ by one at most.
    sides: [MapTree; 2],
    map: Map,
    height: u8,
}

pub const LOW: usize = 0;
pub const HIGH: usize = 1;

impl MapTree {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn find(&self, address: u64) -> Option<&Map> {
        let mut node = self.0.as_ref()?;
        while !node.map.contains(address) {
            node = node.sides[usize::from(address >= node.map.end)].0.as_ref()?;
        }
        Some(&node.map)
    }

    pub fn outermost(&self, side: usize) -> Option<Map> {
        std::iter::successors(self.0.as_ref(), |node| node.sides[side].0.as_ref()).last().map(|node| node.map)
    }

    /// What is mapped below `address`, and from there on. A map around it is cut in two.
    pub fn split(&self, address: u64) -> (Self, Self) {
        let Some(Node { sides: [low, high], map, .. }) = self.0.as_deref() else { return Default::default() };
        if map.end <= address {
            let (below, above) = high.split(address);
            (if above.is_empty() { self.clone() } else { Self::join(low, *map, &below) }, above)
        } else if map.start >= address {
            let (below, above) = low.split(address);
            let above = if below.is_empty() { self.clone() } else { Self::join(&above, *map, high) };
            (below, above)
        } else {
            let (none, rest) = (Self::default(), Map { start: address, offset: map.offset_of(address), ..*map });
            (Self::join(low, Map { end: address, ..*map }, &none), Self::join(&none, rest, high))
        }
    }

    /// `map` must lie between the two.
    pub fn join(low: &Self, map: Map, high: &Self) -> Self {
        let (side, tall, short) = if low.height() > high.height() { (LOW, low, high) } else { (HIGH, high, low) };
        let Some(top) = tall.higher_than(short.height() + 1) else { return Self::node(LOW, low, map, high) };
        let (outer, inner) = top.seen_from(side);
        let joined = if side == LOW { Self::join(inner, map, short) } else { Self::join(short, map, inner) };
        let Some(heavy) = joined.higher_than(outer.height() + 1) else {
            return Self::node(side, outer, top.map, &joined);
        };
        let (near, far) = heavy.seen_from(side);
        let Some(middle) = near.higher_than(far.height()) else {
            return Self::node(side, &Self::node(side, outer, top.map, near), heavy.map, far);
        };
        let (first, second) = middle.seen_from(side);
        let (first, second) = (Self::node(side, outer, top.map, first), Self::node(side, second, heavy.map, far));
        Self::node(side, &first, middle.map, &second)
    }

    /// With `first` on this side of the map.
    #[inline(never)]
    fn node(side: usize, first: &Self, map: Map, second: &Self) -> Self {
        let sides = if side == LOW { [first, second] } else { [second, first] }.map(Self::clone);
        Self(Some(Rc::new(Node { sides, map, height: first.height().max(second.height()) + 1 })))
    }

    fn height(&self) -> u8 {
        self.0.as_ref().map_or(0, |node| node.height)
    }

    fn higher_than(&self, height: u8) -> Option<&Node> {
        self.0.as_deref().filter(|node| node.height > height)
    }
}

impl Node {
    fn seen_from(&self, side: usize) -> (&MapTree, &MapTree) {
        (&self.sides[side], &self.sides[1 - side])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ingest::mapped_files::MappedFileId;

    fn is_balanced(tree: &MapTree) -> bool {
        tree.0.as_deref().is_none_or(|Node { sides: [low, high], .. }| {
            low.height().abs_diff(high.height()) <= 1 && is_balanced(low) && is_balanced(high)
        })
    }

    #[test]
    fn overlapping_maps_leave_a_balanced_tree_that_agrees_with_an_array() {
        let (mut tree, mut offsets, mut random) = (MapTree::default(), [None; 600], 1_u64);
        for turn in 0..2000 {
            random = random.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            let start = (random >> 33) % 500;
            let end = start + 1 + (random >> 20) % if turn % 50 == 0 { 100 } else { 4 };
            let map = Map { start, end, offset: turn * 1000, file: MappedFileId::default(), since: 0 };
            tree = MapTree::join(&tree.split(start).0, map, &tree.split(end).1);
            (start..end).for_each(|address| offsets[address as usize] = Some(map.offset_of(address)));
            assert!(is_balanced(&tree));
            assert!((0..600).map(|address| tree.find(address).map(|map| map.offset_of(address))).eq(offsets));
        }
    }
}
