//! Finds names for the kernel and its modules, and corrects for where they were loaded.

use std::rc::Rc;
use std::sync::Arc;

use super::elf_symbols::addresses_of;
use super::image::Listing;
use super::kallsyms::{Kallsyms, LANDMARKS, kernel_shift};
use super::library::Candidate;
use super::search::{MOST_REJECTED, Search};
use super::{Image, Locator};
use crate::model::{Binary, BinaryKind, KernelAnchor, Rejection, RejectionCause};

/// The outcome of the one search for a kallsyms.
#[derive(Default, Clone)]
pub(super) struct KernelListing {
    found: Option<FittingKallsyms>,
    rejected: Vec<Rejection>,
}

#[derive(Clone)]
struct FittingKallsyms {
    kallsyms: Arc<Kallsyms>,
    path: String,
    shift: u64,
    is_verified: bool,
}

impl Locator {
    pub(super) async fn find_kernel(&mut self, search: &mut Search, anchor: Option<KernelAnchor>) {
        let release = self.info.kernel_release.clone().unwrap_or_default();
        let paths = [
            format!("/usr/lib/debug/boot/vmlinux-{release}"),
            format!("/usr/lib/debug/lib/modules/{release}/vmlinux"),
            format!("/lib/modules/{release}/build/vmlinux"),
            format!("/boot/vmlinux-{release}"),
        ];
        self.find_elves(search, &paths.map(String::into_bytes)).await;
        if let Some(vmlinux) = search.image.debug.iter().chain(&search.image.elves).next().cloned() {
            let landmarks = addresses_of(&vmlinux, LANDMARKS).unwrap_or_default();
            let placed = match (anchor, landmarks) {
                (None, _) => {
                    Err((RejectionCause::HiddenAddresses, "kptr_restrict hid the kernel's address from the recorder"))
                }
                (_, [None, None, ..]) => Err((RejectionCause::Damaged, "it has no symbol table")),
                _ => kernel_shift(landmarks, anchor, search.is_verified),
            };
            match placed {
                Ok(shift) => return search.image.shift = Some(shift),
                Err((cause, reason)) => {
                    search.image = Image::default();
                    search.reject(&vmlinux.file.path, cause, reason);
                }
            }
        }
        let KernelListing { found, rejected } = self.kernel_listing().await;
        search.image.files.rejected.extend(rejected);
        if let Some(FittingKallsyms { kallsyms, path, shift, is_verified }) = found {
            search.image.list(Listing::Kallsyms(kallsyms, shift), &path, is_verified);
        }
    }

    pub(super) async fn find_module(&mut self, search: &mut Search, binary: &Binary, start: u64) {
        let name = binary.name();
        let name = name.trim_matches(['[', ']']).split(".ko").next().unwrap_or_default();
        let path = if binary.path.starts_with(b"/") { binary.path.clone() } else { format!("{name}.ko").into_bytes() };
        self.find_elves(search, &[path]).await;
        let listed = self
            .kernel_listing()
            .await
            .found
            .and_then(|found| Some((found.kallsyms.module_start(name, start, found.shift == 0)?, found)));
        let image = &search.image;
        let by_listing =
            || listed.as_ref().and_then(|(start, found)| listed_text_offset(image, &found.kallsyms, *start));
        let text_offset = image.elves.first().map_or(Some(0), |elf| elf.text_offset().or_else(by_listing));
        if text_offset.is_none() {
            let path = std::mem::take(&mut search.image).elves[0].file.path.clone();
            let reason = "the kernel put stubs in front of its code, and only kallsyms says how many";
            search.reject(&path, RejectionCause::HiddenAddresses, reason);
        }
        let text_offset = text_offset.unwrap_or(0);
        search.image.shift = Some(text_offset.wrapping_neg());
        if let Some((listed_start, FittingKallsyms { kallsyms, path, is_verified, .. })) = listed {
            let listing = Listing::Kallsyms(kallsyms, listed_start.wrapping_add(text_offset));
            search.image.list(listing, &path, is_verified && listed_start == start);
        }
    }

    pub(super) fn runs_this_kernel(&self) -> bool {
        let Some(own) = &self.library.this_machine else { return false };
        match self.kernel.as_ref().filter(|kernel| !kernel.build_id.is_empty()) {
            Some(kernel) => kernel.build_id == own.kernel_build_id,
            None => self.may_be_from_here(),
        }
    }

    async fn kernel_listing(&mut self) -> KernelListing {
        if let Some(listing) = &self.kernel_listing {
            return listing.clone();
        }
        let kernel = self.kernel.clone();
        let build_id = kernel.as_ref().map_or(&[][..], |kernel| &kernel.build_id);
        let anchor = kernel
            .as_ref()
            .and_then(|kernel| if let BinaryKind::Kernel { anchor } = kernel.kind { anchor } else { None });

        self.library.list_folders().await;
        let mut candidates = self.files_like(b"/proc/kallsyms", false).await;
        candidates.extend(self.library.kallsyms.clone());
        for place in 0..self.library.places.len() {
            for path in self.library.places[place].kind.cache_entries(b"[kernel.kallsyms]", build_id, "kallsyms") {
                candidates.extend(self.library.at(place, &path).await);
            }
        }
        let mut listing = KernelListing::default();
        for candidate in candidates {
            listing.consider(
                &candidate,
                anchor,
                cached_build(&candidate).filter(|_| !build_id.is_empty()).map(|id| id == build_id),
            );
        }
        if listing.found.is_none() && self.runs_this_kernel() {
            let own = self.library.this_machine.as_ref().and_then(|machine| (machine.read_kallsyms)());
            own.map(|own| Candidate::new(own, 0))
                .inspect(|own| listing.consider(own, anchor, (!build_id.is_empty()).then_some(true)));
        }
        self.kernel_listing.insert(listing).clone()
    }
}

/// How far a module's `.text` lies behind `start`, going by the first listed function that its file has too.
fn listed_text_offset(image: &Image, kallsyms: &Kallsyms, start: u64) -> Option<u64> {
    const MOST_TRIED: usize = 16;
    let starts = std::iter::successors(Some(start), |&address| kallsyms.table.next_start_after(address));
    let own = image.symbol_tables().first()?;
    starts.take(MOST_TRIED).filter_map(|address| kallsyms.table.find(address)).find_map(|listed| {
        let same = own.iter().take(MOST_TRIED).find(|symbol| symbol.name == listed.name)?;
        listed.addresses.start.checked_sub(start)?.checked_sub(same.addresses.start)
    })
}

/// The build id in the path of a kallsyms from perf's cache.
fn cached_build(candidate: &Candidate) -> Option<Vec<u8>> {
    let mut parts = candidate.file.path.rsplit('/').skip(1);
    let (id, above) = (parts.next()?, parts.next()?);
    let id = if above.len() == 2 { hex::decode(format!("{above}{id}")) } else { hex::decode(id) };
    id.ok().filter(|id| id.len() == 20).map(|id| super::normalise_build_id(&id))
}

impl KernelListing {
    /// Keeps the best fit: one of the same boot has the modules right too.
    fn consider(&mut self, candidate: &Rc<Candidate>, anchor: Option<KernelAnchor>, is_same_build: Option<bool>) {
        let path = candidate.file.path.clone();
        let fit =
            candidate.kallsyms().map_err(|error| (RejectionCause::Damaged, error.to_string())).and_then(|kallsyms| {
                let shift = if kallsyms.table.is_empty() {
                    Err((
                        RejectionCause::HiddenAddresses,
                        "its addresses are all zero, as kernel.kptr_restrict shows them to most users",
                    ))
                } else if is_same_build == Some(false) {
                    Err((RejectionCause::OtherBuild, "it is of a kernel with another build id"))
                } else {
                    kernel_shift(kallsyms.landmarks, anchor, is_same_build.is_some())
                };
                let is_verified = is_same_build.is_some() && anchor.is_some();
                let shift = shift.map_err(|(cause, reason)| (cause, reason.into()))?;
                Ok(FittingKallsyms { kallsyms, path: path.clone(), shift, is_verified })
            });
        let merit = |fit: &FittingKallsyms| (fit.shift == 0, fit.is_verified);
        match fit {
            Ok(fit) if self.found.as_ref().is_none_or(|best| merit(&fit) > merit(best)) => self.found = Some(fit),
            Ok(_) => {}
            Err(_) if self.rejected.len() >= MOST_REJECTED => {}
            Err(_) if self.rejected.iter().any(|rejection| rejection.path == path) => {}
            Err((cause, reason)) => self.rejected.push(Rejection { path, cause, reason }),
        }
    }
}
