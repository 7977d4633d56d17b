//! One program for all targets. `FUZZ_TARGET` names the one to run, and `FUZZ_SEEDS` a folder to write its seeds to.
//!
//! Built without cargo-fuzz, it runs the inputs named on its command line.
#![cfg_attr(fuzzing, no_main)]

mod archives;
mod binaries;
mod built_binaries;
mod case;
mod fixtures;
mod imports;
mod recordings;
mod snapshots;
mod symbols;
mod tracepoints;

#[allow(dead_code, reason = "the core's tests use the rest")]
#[path = "../../../crate/core/tests/suite"]
mod suite {
    pub mod elf_builder;
    pub mod java_log;
    pub mod packing;
    pub mod recorder;
    pub mod scene;
    pub mod tour;
    pub mod tracepoint_format;
}

use std::path::Path;
use std::sync::LazyLock;

use case::Case;
use suite::{elf_builder, java_log, packing, recorder, scene, tour, tracepoint_format};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| match std::env::var("FUZZ_TARGET").unwrap_or_default().as_str() {
    "recording" => recordings::cases(),
    "tracepoint" => tracepoints::cases(),
    "symbols" => symbols::cases(),
    "unwind" => binaries::cases(),
    "archive" => archives::cases(),
    "snapshot" => snapshots::cases(),
    "import" => imports::cases(),
    other => panic!("FUZZ_TARGET is {other:?}, which is no target"),
});

fn write_seeds() {
    let Some(folder) = std::env::var_os("FUZZ_SEEDS") else { return };
    for (case, number) in CASES.iter().zip(0..=u8::MAX) {
        assert!(case.open(&case.seed).is_ok(), "seed {number} does not open");
        std::fs::write(Path::new(&folder).join(format!("seed-{number}")), [&[number], &case.seed[..]].concat())
            .unwrap();
    }
}

/// The first byte picks the case.
fn run(input: &[u8]) {
    if let [number, varied @ ..] = input
        && let Some(case) = CASES.get(usize::from(*number))
    {
        case.run(varied);
    }
}

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| run(input));

#[cfg(not(fuzzing))]
fn main() {
    write_seeds();
    std::env::args_os().skip(1).for_each(|path| run(&std::fs::read(path).unwrap()));
}
