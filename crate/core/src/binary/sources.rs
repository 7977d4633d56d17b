//! Finds the source file that debug info names among the supplied files.

use std::cmp::Reverse;

use itertools::Itertools;
use md5::{Digest, Md5};

use super::places::{common_suffix, relative};
use super::{Library, PlaceKind};
use crate::model::{SourceFile, SourceFit, SourceText, file_name};

/// Twice SQLite's amalgamation.
const LARGEST_SOURCE: u64 = 20 << 20;

/// Debug info may name any path, so only what looks like source code is taken from a whole file system.
fn looks_like_source(path: &[u8]) -> bool {
    const ENDINGS: &str = "c h cc cp cpp cxx c++ hh hp hpp hxx h++ ii inc inl ipp tcc tpp def ixx cppm cu cuh s asm m mm rs \
                           go zig d nim swift f f77 f90 f95 f03 f08 for adb ads pas pp hs ml odin cr v vala y yy l ll \
                           pyx pxd pxi py rb php lua jl ex erl js mjs cjs ts java kt scala clj cs fs dart";
    const HIDDEN_FOLDERS: [&str; 9] =
        [".cargo", ".rustup", ".conan", ".conan2", ".cache", ".build", ".opam", ".julia", ".nvm"];
    let path = String::from_utf8_lossy(&relative(path)).to_lowercase();
    let has_ending = match file_name(&path).rsplit_once('.') {
        Some((_, ending)) => ENDINGS.split(' ').any(|known| known == ending),
        None => path.contains("include/c++/"),
    };
    has_ending && path.split('/').all(|part| !part.starts_with('.') || HIDDEN_FOLDERS.contains(&part))
}

impl Library {
    /// A file with the right checksum, or else the one whose path has the longest suffix in common.
    pub async fn source(&mut self, wanted: &SourceFile) -> Option<SourceText> {
        let path = wanted.path.as_bytes();
        self.list_folders().await;
        let mut candidates = self.all_named(path).await;
        for place in 0..self.places.len() {
            let spellings = match self.places[place].kind {
                PlaceKind::OwnRoot | PlaceKind::Sysroot if !looks_like_source(path) => continue,
                // What was supplied stands in for this machine's files, whose paths would always fit best.
                PlaceKind::OwnRoot if !candidates.is_empty() => continue,
                PlaceKind::OwnRoot => vec![relative(path)],
                kind => kind.spellings(path),
            };
            for spelling in spellings {
                candidates.extend(self.at(place, &spelling).await);
            }
        }

        let rank = |file_path: &str, batch| (common_suffix(file_path, &wanted.path), batch);
        let readable = candidates.iter().filter(|candidate| candidate.file.bytes.len() <= LARGEST_SOURCE);
        let ranked = readable.map(|candidate| (rank(&candidate.file.path, candidate.batch), &candidate.file));
        let mut read = ranked
            .filter(|&((common, _), _)| common > 0)
            .sorted_by_key(|&(rank, _)| Reverse(rank))
            .filter_map(|(rank, file)| Some((rank, file, file.bytes.read_all().ok()?)));
        let mut best = read.next()?;
        let fit = match wanted.md5 {
            Some(md5) if Md5::digest(&best.2)[..] == md5 => SourceFit::ChecksumAgrees,
            Some(md5) => {
                read.find(|other| Md5::digest(&other.2)[..] == md5).map_or(SourceFit::ChecksumDiffers, |other| {
                    best = other;
                    SourceFit::ChecksumAgrees
                })
            }
            None if read.take_while(|other| other.0 == best.0).any(|other| other.2 != best.2) => SourceFit::Ambiguous,
            None => SourceFit::ByPath,
        };
        Some(SourceText { path: best.1.path.clone(), text: encoding_rs::UTF_8.decode(&best.2).0.into_owned(), fit })
    }
}
