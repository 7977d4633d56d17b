//! Finds the files of one binary: by build id where the recording has one, and only otherwise by name.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;

use super::build_id::build_id_path;
use super::image::Listing;
use super::library::Candidate;
use super::locate_kernel::KernelListing;
use super::perf_map::PerfMap;
use super::places::{beside, relative};
use super::search::Search;
use super::{Elf, Image, JitDump, Library, PlaceKind, SplitUnit, SymbolTable};
use crate::model::{Binary, BinaryKind, Info, RejectionCause, UsedFile, raw_file_name};

const DEBUG_TREE: &[u8] = b"/usr/lib/debug/";
const CHANGED_SINCE: &str = "it was written after the recording, which has no build id to check it by. \
                             If it is the same build, give it with --symbols";
const VDSO_NAMES: [&str; 7] =
    ["vdso", "vdso.so", "[vdso]", "linux-vdso.so.1", "linux-gate.so.1", "vdso64.so", "vdso32.so"];

/// A binary, with what else the recording knows about it.
#[derive(Clone)]
pub struct Wanted {
    pub binary: Binary,
    /// The lowest file offset from which its code was mapped.
    pub mapped_from: u64,
    /// Names by offset that the recording itself holds.
    pub embedded: Option<Arc<SymbolTable>>,
}

/// Looks for each binary of one recording once.
#[derive(Default)]
pub struct Locator {
    pub library: Library,
    pub(super) info: Info,
    /// The recording's kernel, which modules need in order to trust a kallsyms.
    pub(super) kernel: Option<Binary>,
    pub(super) kernel_listing: Option<KernelListing>,
    images: HashMap<Binary, Arc<Image>>,
}

impl Locator {
    pub fn new(library: Library) -> Self {
        Self { library, ..Self::default() }
    }

    /// Says what is known so far of the machine that the recording was made on.
    pub fn describe(&mut self, info: &Info, kernel: Option<&Binary>) {
        (self.info, self.kernel) = (info.clone(), kernel.cloned());
    }

    /// False only if the recording names another machine or kernel.
    pub(super) fn may_be_from_here(&self) -> bool {
        let fits = |recorded: &Option<String>, own: &str| recorded.as_ref().is_none_or(|recorded| recorded == own);
        let own = self.library.this_machine.as_ref();
        own.is_some_and(|own| {
            fits(&self.info.hostname, &own.hostname) && fits(&self.info.kernel_release, &own.kernel_release)
        })
    }

    pub async fn image(&mut self, wanted: &Wanted) -> Arc<Image> {
        let binary = &wanted.binary;
        if let Some(image) = self.images.get(binary) {
            return image.clone();
        }
        let mut search = Search::new(binary);
        match binary.kind {
            BinaryKind::File => self.find_elves(&mut search, std::slice::from_ref(&binary.path)).await,
            BinaryKind::Vdso { .. } => self.find_vdso(&mut search).await,
            BinaryKind::Kernel { anchor } => self.find_kernel(&mut search, anchor).await,
            BinaryKind::Module { start } => self.find_module(&mut search, binary, start).await,
            BinaryKind::Anonymous { pid } => {
                self.find_jit_file(&mut search, format!("/tmp/perf-{pid}.map").as_bytes()).await
            }
            BinaryKind::JitDump => self.find_jit_file(&mut search, &binary.path).await,
            BinaryKind::Bpf | BinaryKind::SelfNamed | BinaryKind::Unmapped => {}
        }
        let mut image = search.image;
        if image.shift.is_none() && image.code.is_none() {
            image.shift = image.elves.first().and_then(|debug| shift_without_code(debug, wanted.mapped_from));
        }
        if let Some(table) = wanted.embedded.clone().filter(|_| image.is_empty()) {
            image.list(Listing::Embedded(table), &self.info.name, true);
        }
        self.find_shared_debug(binary, &mut image).await;
        self.images.entry(binary.clone()).or_insert(Arc::new(image)).clone()
    }

    /// `paths` are where the file may have been on the recording machine.
    pub(super) async fn find_elves(&mut self, search: &mut Search, paths: &[Vec<u8>]) {
        self.try_known_files(search, paths).await;
        if !search.is_complete() && self.library.list_folders().await {
            self.try_known_files(search, paths).await;
        }
        if search.image.code.is_none() && !search.build_id.is_empty() {
            let same_build = self.library.unidentified().filter(|elf| elf.build_id == search.build_id).collect_vec();
            same_build.into_iter().for_each(|elf| search.image.accept(elf, true));
        }
    }

    async fn try_known_files(&mut self, search: &mut Search, paths: &[Vec<u8>]) {
        search.consider(self.library.with_build_id(&search.build_id), false, &self.info);
        let leaf = if matches!(search.kind, BinaryKind::Vdso { .. }) { "vdso" } else { "elf" };
        if search.image.code.is_none() {
            self.try_paths(search, paths, leaf, |search| search.image.code.is_some()).await;
            search.consider(self.library.with_build_id(&search.build_id), false, &self.info);
        }
        if !search.is_complete() {
            let path = &search.path;
            let mut debug_paths = build_id_path(&search.build_id)
                .map(|by_id| [DEBUG_TREE, by_id.as_bytes(), b".debug"].concat())
                .into_iter()
                .collect_vec();
            if let Some((link, _)) = search.image.code.as_ref().and_then(|code| code.debug_link()) {
                let linked = beside(path, &link);
                debug_paths.extend([
                    [DEBUG_TREE, &linked].concat(),
                    beside(path, &[b".debug/", &link[..]].concat()),
                    linked,
                ]);
            }
            // The debug file of `ext4.ko.xz` is named after `ext4.ko`.
            let module = paths.first().filter(|_| matches!(search.kind, BinaryKind::Module { .. }));
            let path = module.and_then(|path| Some(&path[..memchr::memmem::rfind(path, b".ko")? + 3])).unwrap_or(path);
            debug_paths.extend([[DEBUG_TREE, path, b".debug"].concat(), [DEBUG_TREE, path].concat()]);
            self.try_paths(search, &debug_paths, "debug", Search::is_complete).await;
        }
    }

    /// Tries the supplied files that have the paths' names, then each place.
    async fn try_paths(
        &mut self,
        search: &mut Search,
        paths: &[Vec<u8>],
        cache_leaf: &str,
        is_done: fn(&Search) -> bool,
    ) {
        let mut named = Vec::new();
        for name in paths.iter().map(|path| raw_file_name(path)).unique() {
            named.extend(self.library.named(name).await);
        }
        let trusts_names = cache_leaf != "debug";
        for batch in named.chunk_by(|a, b| a.batch == b.batch) {
            search.consider(batch.to_vec(), trusts_names, &self.info);
        }
        for place in 0..self.library.places.len() {
            let kind = self.library.places[place].kind;
            let trusts_names = trusts_names && (kind != PlaceKind::OwnRoot || self.may_be_from_here());
            let cached = kind.cache_entries(&search.path, &search.build_id, cache_leaf);
            let spelled = paths.iter().filter(|path| path.starts_with(b"/")).flat_map(|path| kind.spellings(path));
            for path in cached.into_iter().chain(spelled) {
                if is_done(search) {
                    return;
                }
                let Some(found) = self.library.at(place, &path).await else { continue };
                let goes_by_name = trusts_names && kind == PlaceKind::OwnRoot && search.build_id.is_empty();
                if goes_by_name
                    && self.library.this_machine.as_ref().is_some_and(|own| (own.is_newer)(&found.file.path))
                {
                    search.reject(&found.file.path, RejectionCause::Rebuilt, CHANGED_SINCE);
                } else {
                    search.consider(vec![found], trusts_names, &self.info);
                }
            }
        }
    }

    async fn find_vdso(&mut self, search: &mut Search) {
        self.find_elves(search, &VDSO_NAMES.map(|name| name.as_bytes().to_vec())).await;
        let own = self.library.this_machine.as_ref().and_then(|machine| machine.vdso.clone());
        if let Some(own) =
            own.filter(|_| search.image.code.is_none() && (search.is_verified || self.runs_this_kernel()))
        {
            let rejected = search.image.files.rejected.len();
            search.consider(vec![Candidate::new(own, 0)], true, &self.info);
            // Nobody supplied this machine's vdso, so it is no mistake that it differs.
            search.image.files.rejected.truncate(rejected);
        }
    }

    /// The files with this name among the supplied ones, then those at this path in the places.
    pub(super) async fn files_like(&mut self, path: &[u8], trusts_own_root: bool) -> Vec<Rc<Candidate>> {
        let mut found = self.library.named(path).await;
        found.extend(self.files_at(path, trusts_own_root).await);
        if found.is_empty() && self.library.list_folders().await { self.library.named(path).await } else { found }
    }

    async fn files_at(&mut self, path: &[u8], trusts_own_root: bool) -> Vec<Rc<Candidate>> {
        let mut found = Vec::new();
        for place in 0..self.library.places.len() {
            let kind = self.library.places[place].kind;
            for path in kind.spellings(path).into_iter().filter(|_| trusts_own_root || kind != PlaceKind::OwnRoot) {
                found.extend(self.library.at(place, &path).await);
            }
        }
        found
    }

    async fn find_jit_file(&mut self, search: &mut Search, path: &[u8]) {
        for candidate in self.files_like(path, self.may_be_from_here()).await {
            let (path, bytes) = (&candidate.file.path, &candidate.file.bytes);
            let listing = match search.kind {
                BinaryKind::JitDump => JitDump::parse(bytes).map(|dump| Listing::JitDump(Arc::new(dump))),
                _ => PerfMap::parse(bytes).map(Listing::PerfMap),
            };
            match listing {
                Ok(listing) => {
                    search.image.files.code = matches!(listing, Listing::JitDump(_))
                        .then(|| UsedFile { path: path.clone(), verified: false });
                    return search.image.list(listing, path, false);
                }
                Err(error) => search.reject(path, RejectionCause::Damaged, error),
            }
        }
    }

    async fn find_shared_debug(&mut self, binary: &Binary, image: &mut Image) {
        let Some((path, id)) = image.debug.as_ref().and_then(|debug| debug.shared_debug_link()) else { return };
        let mut candidates = self.files_like(&path, true).await;
        if let Some(by_id) = build_id_path(&id) {
            candidates.extend(self.files_like(&[DEBUG_TREE, by_id.as_bytes(), b".debug"].concat(), true).await);
        }
        if !path.starts_with(b"/") {
            let linking = image.debug.iter().map(|debug| debug.file.path.as_bytes());
            for linking in linking.chain([&binary.path[..]]) {
                candidates.extend(self.files_like(&beside(linking, &path), true).await);
            }
            // In a distribution, a relative link climbs from the debug file to the top of the debug tree.
            candidates.extend(self.files_like(&[DEBUG_TREE, &relative(&path)].concat(), true).await);
        }
        let is_it = |elf: &Arc<Elf>| elf.build_id == id || elf.shared_debug_link() == Some((Vec::new(), id.clone()));
        image.shared_debug =
            candidates.iter().filter_map(|file| file.elf()?.ok()).chain(self.library.unidentified()).find(is_it);
        if image.shared_debug.is_none() {
            image.files.missing_parts.push(String::from_utf8_lossy(&path).into_owned());
        }
    }

    /// The `.dwp` packages and `.dwo` files that may hold these units of a binary. Their ids settle which do.
    pub async fn split_files(&mut self, binary: &Binary, units: &[SplitUnit]) -> Vec<Arc<Elf>> {
        let mut candidates = self.files_like(&[&binary.path, &b".dwp"[..]].concat(), true).await;
        // Many units may have one name, whose supplied files are needed only once.
        let mut supplied = HashSet::new();
        for SplitUnit { path, .. } in units {
            if supplied.contains(raw_file_name(path)) {
                candidates.extend(self.files_at(path, true).await);
            } else {
                candidates.extend(self.files_like(path, true).await);
                if !self.library.named(path).await.is_empty() {
                    supplied.insert(raw_file_name(path));
                }
            }
        }
        let packages = self.library.unidentified().filter(|elf| elf.has_section(".debug_cu_index"));
        candidates.iter().filter_map(|file| file.elf()?.ok()).chain(packages).unique_by(Arc::as_ptr).collect()
    }
}

/// A debug file keeps its segments' addresses but not their offsets. The two differ by a multiple of the alignment,
/// and the code was mapped from less than that before its start.
fn shift_without_code(debug: &Elf, mapped_from: u64) -> Option<u64> {
    let code = debug.segments.iter().filter(|segment| segment.is_executable).exactly_one().ok()?;
    let distance = code.address.checked_sub(mapped_from)?;
    Some(distance - distance.checked_rem(code.alignment)?)
}
