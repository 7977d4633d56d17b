//! What maps refer to. Only a file in which a frame is found becomes a binary.

use std::sync::Arc;

use hashbrown::HashMap;

use super::address_space::{AddressSpace, Map};
use super::code::KERNEL_NAME;
use crate::binary::{SymbolTable, SymbolTableBuilder, Wanted, normalise_build_id};
use crate::model::*;
use crate::perfdata::{Features, Mapping};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct MappedFileId(u32);

/// A binary whose kind and build id may still be completed when it is first hit.
struct MappedFile {
    described: Binary,
    lowest_offset: u64,
    binary: Option<BinaryId>,
}

#[derive(Default)]
pub struct MappedFiles {
    files: Vec<MappedFile>,
    file_ids: HashMap<Binary, MappedFileId>,
    pub wanted: Column<BinaryId, Wanted>,
    binary_ids: HashMap<Binary, BinaryId>,
    /// The id that each path last came with, for the records in which the kernel could not find it.
    last_build_ids: HashMap<Vec<u8>, Vec<u8>>,
}

const DELETED: &[u8] = b" (deleted)";

fn is_anonymous(path: &[u8]) -> bool {
    const PREFIXES: [&[u8]; 9] = [
        b"//anon",
        b"[heap]",
        b"/dev/zero",
        b"/anon_hugepage",
        b"[stack",
        b"/SYSV",
        b"/memfd:",
        b"[anon",
        b"/dev/ashmem/",
    ];
    path.is_empty() || PREFIXES.iter().any(|prefix| path.starts_with(prefix))
}

/// The names that simpleperf or hiperf recorded for a binary. Those of a module may be among the kernel's.
fn embedded_symbols(Wanted { binary, mapped_from, .. }: &Wanted, features: &Features) -> Option<Arc<SymbolTable>> {
    let (file, start) = match (features.embedded.get(&binary.path), binary.kind) {
        (None, BinaryKind::Module { start }) => (features.embedded.get(KERNEL_NAME)?, start),
        (file, _) => (file?, 0),
    };
    let mut table = SymbolTableBuilder::default();
    for (offsets, name) in file.symbols(*mapped_from).filter(|(offsets, _)| offsets.start >= start) {
        table.add(offsets.start - start..offsets.end - start, name);
    }
    Some(Arc::new(table.finish()))
}

impl MappedFiles {
    pub fn add(&mut self, path: &[u8], build_id: &[u8], kind: BinaryKind, offset: u64) -> MappedFileId {
        let described = Binary { path: path.to_vec(), build_id: normalise_build_id(build_id), kind };
        if !described.build_id.is_empty() && self.last_build_ids.get(path) != Some(&described.build_id) {
            self.last_build_ids.insert(described.path.clone(), described.build_id.clone());
        }
        let id = *self.file_ids.entry(described).or_insert_with_key(|described| {
            self.files.push(MappedFile { described: described.clone(), lowest_offset: offset, binary: None });
            MappedFileId(self.files.len() as u32 - 1)
        });
        let file = &mut self.files[id.0 as usize];
        file.lowest_offset = file.lowest_offset.min(offset);
        id
    }

    pub fn described(&self, file: MappedFileId) -> &Binary {
        &self.files[file.0 as usize].described
    }

    pub fn unreached(&self) -> Vec<Vec<u8>> {
        let unreached = self.files.iter().filter(|file| file.binary.is_none()).map(|file| &file.described);
        let files = unreached.filter(|binary| binary.kind == BinaryKind::File && binary.path.starts_with(b"/"));
        files.map(|binary| binary.path.clone()).collect()
    }

    /// The map that a user-space record makes in `space`.
    pub fn user_map(&mut self, mapping: &Mapping, space: &AddressSpace, time: u64) -> Map {
        let &Mapping { start, path, .. } = mapping;
        let map = |file, offset| Map { start, end: start.saturating_add(mapping.length), offset, file, since: time };
        if is_anonymous(path) || (mapping.is_huge_page && mapping.build_id.is_empty()) {
            return match self.code_moved_to_huge_pages(mapping, space) {
                Some(original) => map(original.file, original.offset_of(start)),
                None => map(self.add(b"", &[], BinaryKind::Anonymous { pid: 0 }, 0), start),
            };
        }
        if path == b"[vdso]" {
            let kind = BinaryKind::Vdso { is_64_bit: start > u32::MAX.into() };
            return map(self.add(path, mapping.build_id, kind, 0), 0);
        }
        map(self.add(path, mapping.build_id, BinaryKind::File, mapping.file_offset), mapping.file_offset)
    }

    /// Databases and runtimes copy the aligned middle of their code to anonymous huge pages at the same address.
    /// A recorder that starts later sees only the ends of the file's map, on either side.
    fn code_moved_to_huge_pages(&self, mapping: &Mapping, space: &AddressSpace) -> Option<Map> {
        const HUGE_PAGE: u64 = 2 << 20;
        let is_aligned = (mapping.start | mapping.length).is_multiple_of(HUGE_PAGE);
        let is_file = |map: &&Map| self.described(map.file).kind == BinaryKind::File;
        let around =
            space.find(mapping.start).filter(|map| map.end - mapping.start > mapping.length.saturating_sub(HUGE_PAGE));
        around.or_else(|| space.find(mapping.start.wrapping_sub(1))).filter(is_file).filter(|_| is_aligned).copied()
    }

    #[inline]
    pub fn binary_of(&mut self, file: MappedFileId, features: &Features) -> BinaryId {
        self.files[file.0 as usize].binary.unwrap_or_else(|| self.first_hit(file, features))
    }

    #[cold]
    fn first_hit(&mut self, file: MappedFileId, features: &Features) -> BinaryId {
        let binary = self.add_binary(self.completed(file, features), self.files[file.0 as usize].lowest_offset);
        self.wanted[binary].embedded = embedded_symbols(&self.wanted[binary], features);
        *self.files[file.0 as usize].binary.insert(binary)
    }

    /// The file with the build id that the recording has for it anywhere.
    pub fn completed(&self, file: MappedFileId, features: &Features) -> Binary {
        let mut binary = self.described(file).clone();
        // Some recorders gave every module the first one's id.
        let shares_id =
            |other: &MappedFile| other.described.build_id == binary.build_id && other.described.path != binary.path;
        if matches!(binary.kind, BinaryKind::Module { .. })
            && !binary.build_id.is_empty()
            && self.files.iter().any(shares_id)
        {
            binary.build_id.clear();
        } else if binary.build_id.is_empty() {
            let listed = match binary.kind {
                BinaryKind::Kernel { .. } => Some(&features.kernel_build_id),
                BinaryKind::Vdso { is_64_bit: false } if features.build_ids.contains_key(&b"[vdso32]"[..]) => {
                    features.build_ids.get(&b"[vdso32]"[..])
                }
                _ => features.build_ids.get(&binary.path).or(self.last_build_ids.get(&binary.path)),
            };
            binary.build_id = normalise_build_id(listed.map_or(&[], Vec::as_slice));
        }
        // Without an id the suffix stays, so that the file now at that path is not taken for this one.
        if !binary.build_id.is_empty() && binary.path.ends_with(DELETED) {
            binary.path.truncate(binary.path.len() - DELETED.len());
        }
        binary
    }

    pub fn add_binary(&mut self, binary: Binary, mapped_from: u64) -> BinaryId {
        *self.binary_ids.entry(binary).or_insert_with_key(|binary| {
            self.wanted.push(Wanted { binary: binary.clone(), mapped_from, embedded: None })
        })
    }
}
