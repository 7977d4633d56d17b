//! Inputs in which many things meet many others, at sizes where work for each pair would never end.

use stackglass_core::analysis::{Analysis, Inputs};
use stackglass_core::host::Unattended;
use stackglass_core::source::InputFile;

use crate::dwarf_builder::*;
use crate::elf_builder::{CODE_OFFSET, Sections, build_id, elf};
use crate::packing::input;
use crate::recorder::{Event, Layout, Recorder, USER};
use crate::scene::{BASE, MAIN, START, WORK, open, program, recording_of, try_open};
use crate::stacks::stacks;

const NOTE_SEGMENT: u32 = 4;
const LIBRARIES: u64 = 0x7f00_0000_0000;

fn working() -> Recorder {
    let mut recorder = recording_of(&[Event::cycles()]);
    recorder.hit(1, &[USER, WORK, MAIN, START]);
    recorder
}

fn open_with(recorder: &Recorder, files: impl IntoIterator<Item = InputFile>) -> Analysis {
    try_open([input("perf.data", recorder.write(Layout::File))].into_iter().chain(files).collect()).unwrap()
}

fn reasons(analysis: &Analysis) -> Vec<&str> {
    analysis.profile().files.iter().flat_map(|files| &files.rejected).map(|file| &*file.reason).collect()
}

#[test]
fn entries_that_share_a_long_range_list_cost_only_their_unit() {
    let sound = |at| unit(&[b"\x06inner\0".to_vec(), referring(FUNCTION, at + FIRST), referring(INLINED, at + FIRST)]);
    // An empty range is passed over, but has to be read too.
    for range in [[0x200, 0x201], [1, 1]] {
        let list = [fields().words(&range).0.repeat(20_000), vec![0; 16]].concat();
        for (sharers, is_refused) in [(3, false), (50_000, true)] {
            let first = unit(&[referring(SCATTERED, 0).repeat(sharers)]);
            let info = [&first[..], &sound(first.len() as u32)].concat();
            let file = with_dwarf(app(), &info).set(".debug_ranges", &list).write();
            let analysis = open_with(&working(), [input("app", file)]);
            assert_eq!(stacks(analysis.profile(), "cycles"), ["app;_start;main;work;inner 1"]);
            assert_eq!(reasons(&analysis).concat().contains("address ranges"), is_refused);
        }
    }
}

#[test]
fn a_unit_is_not_read_for_code_that_an_earlier_one_describes() {
    let first = unit(&[b"\x06inner\0".to_vec(), referring(FUNCTION, FIRST), referring(INLINED, FIRST)]);
    let damaged = [fields().halves(&[1 << 20]).0, first[4..].to_vec()].concat();
    let listing = |at: usize| {
        let header = fields().halves(&[44]).number(2, 2).halves(&[at as u32]).bytes(&[8, 0]).halves(&[0]);
        header.words(&[WORK - 0x10, 0x100, 0, 0]).0
    };
    for (listed, is_read) in [(vec![0, first.len()], false), (vec![first.len()], true)] {
        let index: Vec<_> = listed.into_iter().flat_map(listing).collect();
        let info = [if is_read { vec![0; first.len()] } else { first.clone() }, damaged.clone()].concat();
        let file = with_dwarf(app(), &info).set(".debug_aranges", &index).write();
        let analysis = open_with(&working(), [input("app", file)]);
        assert_eq!(reasons(&analysis).concat().contains("runs past the end"), is_read);
        assert_eq!(stacks(analysis.profile(), "cycles")[0].contains("inner"), !is_read);
    }
}

#[test]
fn a_crowd_of_files_with_one_name_gives_way_to_a_later_file() {
    let other = input("app", elf(Some(BASE), &["other"], &[]));
    let crowd = (0..100_000).map(|index| InputFile { path: format!("{index}/app"), ..other.clone() });
    let mut analysis = open_with(&working(), crowd);
    assert_eq!(stacks(analysis.profile(), "cycles"), ["app;app+0x1010;app+0x1110;app+0x1210 1"]);
    let problems = &analysis.profile().file_problems;
    assert!(matches!(&problems[..], [only] if only.contains("limit of 4096 files are named app")), "{problems:?}");

    let inputs = Inputs { files: vec![program()], ..Inputs::default() };
    pollster::block_on(analysis.add(inputs, &Unattended)).unwrap();
    assert_eq!(stacks(analysis.profile(), "cycles"), ["app;_start;main;work 1"]);
}

#[test]
fn a_build_id_finds_its_file_in_a_crowd_of_one_name() {
    let mut recorder = working();
    let entry = recorder.fields().halves(&[0]).number(2, 2).number(48, 2).halves(&[u32::MAX]);
    recorder.features.push((2, entry.bytes(&build_id("_start")).halves(&[0]).bytes(b"/bin/app\0\0\0\0").0));
    let other = input("app", elf(Some(BASE), &["other"], &[]));
    // With a segment for its note, as linkers write it.
    let mut own = program().bytes.read_all().unwrap();
    let segments = fields().bytes(&own[64..120]).halves(&[NOTE_SEGMENT, 4]).words(&[504, 0, 0, 36, 36, 4]).0;
    own[0x800..][..segments.len()].copy_from_slice(&segments);
    (own[32], own[33], own[56]) = (0, 8, 2);
    for (count, listed) in [(4000, 100), (100_000, 0)] {
        let crowd = (0..count).map(|index| InputFile { path: format!("{index}/app"), ..other.clone() });
        let analysis = open_with(&recorder, crowd.chain([input("app", own.clone())]));
        assert_eq!(stacks(analysis.profile(), "cycles"), ["app;_start;main;work 1"]);
        assert_eq!(reasons(&analysis).len(), listed);
    }
}

#[test]
fn each_split_unit_finds_its_own_among_files_of_one_name() {
    const UNITS: u64 = 4000;
    const NAMED_AT: u32 = FIRST + 14;
    let root = |id| covering_work(SPLIT_UNIT).words(&[id]).bytes(b"a.dwo\0");
    let skeletons: Vec<_> = (0..UNITS).flat_map(|id| unit_from(root(id), &[])).collect();
    let calls = [b"\x06inner\0".to_vec(), referring(FUNCTION, NAMED_AT), referring(INLINED, NAMED_AT)];
    // The one with the code is passed over first and asked for last.
    let objects = (0..UNITS).rev().map(|id| {
        let info = unit_from(root(id), if id == UNITS - 1 { &calls } else { &[] });
        let file = Sections::of(elf(None, &["other"], &[])).set(".debug_abbrev.dwo", &abbreviations());
        input(&format!("{id}/a.dwo"), file.set(".debug_info.dwo", &info).write())
    });
    let analysis = open_with(&working(), objects.chain([input("app", with_dwarf(app(), &skeletons).write())]));
    assert_eq!(stacks(analysis.profile(), "cycles"), ["app;_start;main;work;inner 1"]);
    assert!(analysis.profile().files.iter().all(|files| files.missing_parts.is_empty()));
}

#[test]
fn children_share_a_huge_address_space() {
    let (maps, children) = (50_000, 20_000);
    let mut recorder = recording_of(&[Event::cycles()]);
    // From the top down, as the kernel places them.
    for index in (0..maps).rev() {
        recorder.map("/lib/old.so", LIBRARIES + index * 0x1000, 0x1000, CODE_OFFSET);
    }
    for child in 0..children {
        let own = LIBRARIES + u64::from(child) * 7919 % maps * 0x1000;
        recorder.task(10, 10).fork(100 + child, 100 + child).task(100 + child, 100 + child);
        recorder.map("/lib/new.so", own + 0x100, 0x100, CODE_OFFSET);
        recorder.hit(1, &[USER, own + 0x110, own + 0x11, own + 0x211, START]).exec("app");
        recorder.task(10, 10).hit(2, &[USER, own + 0x110, START]);
    }
    let library = |name, functions| input(name, elf(Some(0x5000), functions, &[]));
    let analysis = open(&recorder, &[library("old.so", &["low", "middle", "high"]), library("new.so", &["new"])]);
    let expected = [format!("app;_start;high;low;new {children}"), format!("app;_start;middle {}", 2 * children)];
    assert_eq!(stacks(analysis.profile(), "cycles"), expected);
}
