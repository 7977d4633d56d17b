//! The files that the user supplied, indexed by content, and the folders in which more may be found.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;

use super::kallsyms::{Kallsyms, is_kallsyms};
use super::places::list_files;
use super::{Elf, Place, PlaceKind};
use crate::error::{Error, Result};
use crate::host::Unattended;
use crate::model::raw_file_name;
use crate::source::{InputFile, is_packed, unpack};

/// How much of a file is read to recognise it.
pub const HEAD_BYTES: u64 = 4096;
/// A supplied folder is listed up to this many entries. Files beyond are found by recorded path and build id only.
const MOST_LISTED: usize = 50_000;
/// Up to this many files are opened just to see what they are. Beyond it, a file needs a name that is looked for.
const MOST_EXAMINED: usize = 1000;
/// A binary considers this many files of one name, and of one build id.
const MOST_ALIKE: usize = 4096;

/// The machine that the analysis runs on, whose files fit only recordings that were made on it.
pub struct ThisMachine {
    pub hostname: String,
    pub kernel_release: String,
    pub kernel_build_id: Vec<u8>,
    pub vdso: Option<InputFile>,
    /// Whether the file at a path was written after the recording.
    pub is_newer: Box<dyn Fn(&str) -> bool>,
    /// Reading kallsyms takes a while, so it waits until it is known to fit.
    pub read_kallsyms: Box<dyn Fn() -> Option<InputFile>>,
}

/// A file, parsed at most once however many binaries consider it.
pub struct Candidate {
    pub file: InputFile,
    /// Counts the times that files were handed over. Where only names decide, a later file corrects an earlier one.
    pub batch: u32,
    elf: OnceCell<Option<Result<Arc<Elf>>>>,
    kallsyms: OnceCell<Result<Arc<Kallsyms>>>,
}

impl Candidate {
    pub fn new(file: InputFile, batch: u32) -> Rc<Self> {
        Rc::new(Self { file, batch, elf: OnceCell::new(), kallsyms: OnceCell::new() })
    }

    /// `None` if it is no ELF file at all. A kernel module may be compressed.
    pub fn elf(&self) -> Option<Result<Arc<Elf>>> {
        let parse = || {
            let mut file = self.file.clone();
            if is_packed(&file.bytes.read(0, HEAD_BYTES)?) {
                file.bytes = unpack(file.clone(), &Unattended)?.files.pop().map_or(file.bytes, |inner| inner.bytes);
            }
            let starts_like_elf = b"\x7fELF".starts_with(&file.bytes.read(0, 4)?);
            starts_like_elf.then(|| Elf::parse(file).map(Arc::new)).transpose()
        };
        self.elf.get_or_init(|| parse().transpose()).clone()
    }

    pub fn kallsyms(&self) -> Result<Arc<Kallsyms>> {
        self.kallsyms.get_or_init(|| Kallsyms::parse(&self.file.bytes).map(Arc::new)).clone()
    }
}

type Candidates = Vec<Rc<Candidate>>;

#[derive(Default, Clone)]
struct Namesakes {
    /// The newest batch first, once `is_sorted`.
    files: Candidates,
    is_sorted: bool,
    is_reported: bool,
}

#[derive(Default, Clone)]
pub struct Library {
    batch: u32,
    by_name: HashMap<String, Namesakes>,
    by_build_id: HashMap<Vec<u8>, Candidates>,
    /// ELF files whose first bytes have no build id: modules, `vmlinux`, and split or shared debug files.
    unidentified: Candidates,
    pub(super) kallsyms: Candidates,
    pub(super) places: Vec<Place>,
    /// How many of the places have been listed.
    listed_places: usize,
    /// Files of large folders that have not been opened, by name: a place and a path in it.
    listed: HashMap<String, Vec<(usize, Vec<u8>)>>,
    opened: HashMap<(usize, Vec<u8>), Option<Rc<Candidate>>>,
    pub(super) this_machine: Option<Rc<ThisMachine>>,
    /// One sentence for each file that could not be read.
    pub problems: Vec<String>,
}

/// What a name has in common with the other spellings of the same file.
fn name_key(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(raw_file_name(name));
    let name = [" (deleted)", ".gz", ".xz", ".zst"].iter().fold(&*name, |name, suffix| name.trim_end_matches(suffix));
    if name.contains(".ko") { name.replace('-', "_") } else { name.into() }
}

impl Library {
    pub fn begin_batch(&mut self) {
        self.batch += 1;
    }

    pub fn add_file(&mut self, file: InputFile, head: &[u8]) {
        self.index(Candidate::new(file, self.batch), head);
    }

    pub fn add_place(&mut self, place: Place) {
        self.places.push(place);
    }

    pub fn set_this_machine(&mut self, machine: ThisMachine) {
        self.this_machine = Some(Rc::new(machine));
    }

    fn index(&mut self, candidate: Rc<Candidate>, head: &[u8]) {
        let namesakes = self.by_name.entry(name_key(candidate.file.name().as_bytes())).or_default();
        namesakes.files.push(candidate.clone());
        namesakes.is_sorted = false;
        match Elf::build_id_in_head(head) {
            Some(id) => self.by_build_id.entry(id).or_default().push(candidate),
            None if head.starts_with(b"\x7fELF") || (is_packed(head) && candidate.file.name().contains(".ko")) => {
                self.unidentified.push(candidate);
            }
            None if is_kallsyms(head) => self.kallsyms.push(candidate),
            None => {}
        }
    }

    /// A file that was used, by the path that it is reported under.
    pub(super) fn file_at(&self, path: &str) -> Option<InputFile> {
        let mut known = self.by_name.values().flat_map(|named| &named.files).chain(self.opened.values().flatten());
        let own_kallsyms = || (self.this_machine.as_ref()?.read_kallsyms)().filter(|file| file.path == path);
        known.find(|known| known.file.path == path).map(|known| known.file.clone()).or_else(own_kallsyms)
    }

    pub(super) fn with_build_id(&self, id: &[u8]) -> Candidates {
        self.by_build_id.get(id).map_or_else(Vec::new, |files| files[files.len().saturating_sub(MOST_ALIKE)..].to_vec())
    }

    /// ELF files that only a full look identifies. Those of a kernel package are too many, and go by name.
    pub(super) fn unidentified(&self) -> impl Iterator<Item = Arc<Elf>> {
        let few = if self.unidentified.len() <= MOST_EXAMINED { &self.unidentified[..] } else { &[] };
        few.iter().filter_map(|candidate| candidate.elf()?.ok())
    }

    async fn namesakes(&mut self, name: &[u8]) -> Option<&mut Namesakes> {
        let key = name_key(name);
        for (place, path) in self.listed.remove(&key).unwrap_or_default() {
            self.examine(place, &path).await;
        }
        let namesakes = self.by_name.get_mut(&key)?;
        if !std::mem::replace(&mut namesakes.is_sorted, true) {
            namesakes.files.sort_by_key(|candidate| std::cmp::Reverse(candidate.batch));
        }
        Some(namesakes)
    }

    /// The newest first. A source tree may have any number of them.
    pub(super) async fn all_named(&mut self, name: &[u8]) -> Candidates {
        self.namesakes(name).await.map_or_else(Vec::new, |named| named.files.clone())
    }

    /// The newest batches that are within the limit. The best of only part of a batch could be the wrong file.
    pub(super) async fn named(&mut self, name: &[u8]) -> Candidates {
        let Some(Namesakes { files, is_reported, .. }) = self.namesakes(name).await else { return Vec::new() };
        let Some(beyond) = files.get(MOST_ALIKE) else { return files.clone() };
        let newer = files[..files.partition_point(|candidate| candidate.batch > beyond.batch)].to_vec();
        if !std::mem::replace(is_reported, true) {
            self.problems.push(format!(
                "More than the limit of {MOST_ALIKE} files are named {}, so only a build id finds one of them. \
                 Supply the right one by itself.",
                name_key(name)
            ));
        }
        newer
    }

    pub(super) async fn at(&mut self, place: usize, path: &[u8]) -> Option<Rc<Candidate>> {
        if let Some(known) = self.opened.get(&(place, path.to_vec())) {
            return known.clone();
        }
        let opened = self.places[place].folder.open(path).await;
        let candidate = opened.unwrap_or_else(|error| self.note(error)).map(|file| Candidate::new(file, self.batch));
        self.opened.insert((place, path.to_vec()), candidate.clone());
        candidate
    }

    fn note<T>(&mut self, error: Error) -> Option<T> {
        self.problems.push(error.to_string());
        None
    }

    async fn examine(&mut self, place: usize, path: &[u8]) -> Option<()> {
        let candidate = self.at(place, path).await?;
        let head = candidate.file.bytes.read(0, HEAD_BYTES).map_or_else(|error| self.note(error), Some)?;
        self.index(candidate, &head);
        Some(())
    }

    /// Looks through the supplied folders, once. Says whether there were any left to look through.
    pub(super) async fn list_folders(&mut self) -> bool {
        let unlisted = std::mem::replace(&mut self.listed_places, self.places.len())..self.places.len();
        let mut found_any = false;
        for place in unlisted {
            if self.places[place].kind != PlaceKind::Supplied {
                continue;
            }
            found_any = true;
            let (paths, is_all) = list_files(&*self.places[place].folder.clone(), MOST_LISTED).await;
            let is_small = is_all && paths.len() <= MOST_EXAMINED;
            for path in paths {
                if is_small {
                    self.examine_unpacked(place, &path).await;
                } else {
                    self.listed.entry(name_key(&path)).or_default().push((place, path));
                }
            }
        }
        found_any
    }

    /// A small folder is like its files supplied one by one, so an archive in it counts too.
    async fn examine_unpacked(&mut self, place: usize, path: &[u8]) -> Option<()> {
        let file = self.at(place, path).await?.file.clone();
        if file.name().contains(".ko") || !is_packed(&file.bytes.read(0, HEAD_BYTES).unwrap_or_default()) {
            return self.examine(place, path).await;
        }
        let unpacked = unpack(file, &Unattended).map_or_else(|error| self.note(error), Some)?;
        self.problems.extend(unpacked.problems);
        for member in unpacked.files {
            let head = member.bytes.read(0, HEAD_BYTES).unwrap_or_default();
            self.add_file(member, &head);
        }
        Some(())
    }
}
