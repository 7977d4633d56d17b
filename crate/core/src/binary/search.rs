//! Decides which of the files that turn up for a binary are of its build.

use std::rc::Rc;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;
use object::elf;

use super::library::Candidate;
use super::places::common_suffix;
use super::{Elf, Image};
use crate::error::Result;
use crate::model::{Binary, BinaryKind, Info, Rejection, RejectionCause};

/// Of the files that are turned down for one binary, this many are reported.
pub(super) const MOST_REJECTED: usize = 100;

/// An image in the making.
pub(super) struct Search {
    pub image: Image,
    /// The recorded id, or else that of the file that was taken by name.
    pub build_id: Vec<u8>,
    pub is_verified: bool,
    pub path: Vec<u8>,
    pub kind: BinaryKind,
    /// Each is kept, so that its address stays its own.
    seen: HashMap<*const Candidate, Rc<Candidate>>,
}

impl Search {
    pub fn new(binary: &Binary) -> Self {
        let Binary { path, build_id, kind } = binary.clone();
        Self { image: Image::default(), is_verified: !build_id.is_empty(), build_id, path, kind, seen: HashMap::new() }
    }

    pub fn is_complete(&self) -> bool {
        self.image.code.is_some() && (self.image.debug.is_some() || matches!(self.kind, BinaryKind::Vdso { .. }))
    }

    pub fn reject(&mut self, path: &str, cause: RejectionCause, reason: impl ToString) {
        let rejection = Rejection { path: path.into(), cause, reason: reason.to_string() };
        let rejected = &mut self.image.files.rejected;
        if rejected.len() < MOST_REJECTED && !rejected.contains(&rejection) {
            rejected.push(rejection);
        }
    }

    fn parse(&mut self, candidate: Rc<Candidate>) -> Option<Arc<Elf>> {
        if self.seen.insert(Rc::as_ptr(&candidate), candidate.clone()).is_some() {
            return None;
        }
        candidate.elf()?.map_err(|error| self.reject(&candidate.file.path, RejectionCause::Damaged, error)).ok()
    }

    /// Takes the files that are of this build. Without a build id, `trusts_names` lets the best fit by path settle it.
    pub fn consider(&mut self, candidates: Vec<Rc<Candidate>>, trusts_names: bool, info: &Info) {
        let mut elves = candidates.into_iter().filter_map(|candidate| self.parse(candidate)).collect_vec();
        if self.build_id.is_empty() && self.image.code.is_none() && trusts_names {
            self.choose_by_name(&elves, info);
            elves.retain(|elf| self.image.code.as_ref().is_some_and(|code| !Arc::ptr_eq(code, elf)));
        }
        for elf in elves {
            if self.is_complete() {
                break;
            } else if self.build_id.is_empty() {
                self.consider_linked(elf);
            } else if elf.build_id == self.build_id {
                self.image.accept(elf, self.is_verified);
            } else {
                let has = if elf.build_id.is_empty() {
                    "no build id".into()
                } else {
                    format!("build id {}", hex::encode(&elf.build_id))
                };
                self.reject(
                    &elf.file.path,
                    RejectionCause::OtherBuild,
                    format!("it has {has}, not {}", hex::encode(&self.build_id)),
                );
            }
        }
    }

    fn choose_by_name(&mut self, elves: &[Arc<Elf>], info: &Info) {
        let recorded = String::from_utf8_lossy(&self.path).into_owned();
        let shared_parts = |elf: &&Arc<Elf>| common_suffix(&elf.file.path, &recorded);
        let has_its_class = |elf: &Elf| self.kind != BinaryKind::Vdso { is_64_bit: !elf.is_64_bit };
        let (native, foreign): (Vec<_>, Vec<_>) =
            elves.iter().filter(|elf| elf.has_code() && has_its_class(elf)).partition(|elf| runs_on(elf, info));
        for elf in foreign {
            self.reject(&elf.file.path, RejectionCause::OtherBuild, "it is for another kind of CPU");
        }
        let best = native.into_iter().max_set_by_key(shared_parts);
        let identity = |elf: &&Arc<Elf>| (elf.build_id.clone(), elf.build_id.is_empty().then(|| elf.file.bytes.len()));
        if !best.iter().map(identity).all_equal() {
            let reason = "the recording has no build id to tell it from another file of that name; supply only one";
            best.iter().for_each(|elf| self.reject(&elf.file.path, RejectionCause::Ambiguous, reason));
        } else if let Some(&elf) = best.first() {
            self.build_id = elf.build_id.clone();
            self.image.accept(elf.clone(), false);
        }
    }

    /// Without build ids, only the checksum in the binary's debug link ties a debug file to it.
    fn consider_linked(&mut self, elf: Arc<Elf>) {
        let Some((_, expected)) = self.image.code.as_ref().and_then(|code| code.debug_link()) else { return };
        match checksum(&elf) {
            Ok(actual) if actual == expected => self.image.accept(elf, false),
            Ok(_) => self.reject(
                &elf.file.path,
                RejectionCause::OtherBuild,
                "its checksum is not the one in the binary's debug link",
            ),
            Err(error) => self.reject(&elf.file.path, RejectionCause::Damaged, error),
        }
    }
}

fn checksum(elf: &Elf) -> Result<u32> {
    const RUN: u64 = 4 << 20;
    let mut hasher = crc32fast::Hasher::new();
    for run in 0..elf.file.bytes.len().div_ceil(RUN) {
        hasher.update(&elf.file.bytes.read(run * RUN, RUN)?);
    }
    Ok(hasher.finalize())
}

fn runs_on(file: &Elf, info: &Info) -> bool {
    let spellings: &[&str] = match file.machine {
        elf::EM_X86_64 => &["x86_64"],
        elf::EM_386 => &["x86", "i"],
        elf::EM_AARCH64 => &["aarch64", "arm64"],
        elf::EM_ARM => &["aarch64", "arm"],
        elf::EM_RISCV => &["riscv"],
        elf::EM_PPC64 => &["ppc"],
        elf::EM_S390 => &["s390"],
        _ => &[""],
    };
    info.architecture.as_ref().is_none_or(|name| spellings.iter().any(|spelling| name.starts_with(spelling)))
}
