//! Links, references and unwind rules that lead back to themselves.

use stackglass_core::source::InputFile;

use crate::dwarf_builder::*;
use crate::elf_builder::{Sections, build_id, elf};
use crate::mutations::fixture;
use crate::packing::input;
use crate::recorder::{Event, Fields, Layout, USER};
use crate::scene::{BASE, MAIN, START, WORK, costs, recording_of, survives, try_open};
use crate::stacks::stacks;

fn only_stack(files: &[InputFile]) -> String {
    let recording = recording_of(&[Event::cycles()]).hit(1, &[USER, WORK, MAIN, START]).write(Layout::File);
    let analysis = try_open([&[input("perf.data", recording)], files].concat()).unwrap();
    let stack = stacks(analysis.profile(), "cycles").remove(0);
    assert!(survives(Ok(analysis)));
    stack
}

/// `work` has two inlined calls: one whose origin is the unit's first entry, and within that a sound one.
fn inlining(first: Vec<u8>) -> Vec<u8> {
    let named = FIRST + first.len() as u32;
    let calls = [referring(FUNCTION, FIRST), referring(INLINED, FIRST), referring(INLINED, named)];
    unit(&[first, b"\x06inner\0".to_vec(), calls.concat()])
}

#[test]
fn a_cycle_of_origins_costs_only_its_own_name() {
    let length = inlining(referring(DEFINITION, 0)).len() as u32;
    let to_itself = inlining(referring(DEFINITION, FIRST));
    let between_units =
        [inlining(referring(DEFINITION, length + FIRST)), unit(&[referring(DEFINITION, FIRST)])].concat();
    let sibling_behind = inlining([referring(TYPE, FIRST), vec![0]].concat());
    for info in [to_itself, between_units, sibling_behind] {
        assert_eq!(only_stack(&[input("app", with_dwarf(app(), &info).write())]), "app;_start;main;work;inner 1");
    }
}

#[test]
fn inlining_ends_at_the_limit() {
    let info = unit(&[b"\x06inner\0".to_vec(), referring(FUNCTION, FIRST), referring(INLINED, FIRST).repeat(50_000)]);
    let stack = only_stack(&[input("app", with_dwarf(app(), &info).write())]);
    assert_eq!(stack, format!("app;_start;main;work{} 1", ";inner".repeat(1023)));
}

#[test]
fn debug_links_may_lead_in_a_circle() {
    let link = |file: Sections, name: &str| file.set(".gnu_debuglink", format!("{name:\0<12}").as_bytes());
    let debug = with_dwarf(app(), &inlining(referring(DEFINITION, FIRST)));
    let files = [("app", link(app(), "a.debug")), ("a.debug", link(debug, "b.debug")), ("b.debug", link(app(), "app"))];
    assert_eq!(only_stack(&files.map(|(name, file)| input(name, file.write()))), "app;_start;main;work;inner 1");
    assert_eq!(only_stack(&[input("app", link(app(), "app").write())]), "app;_start;main;work 1");
}

#[test]
fn dwz_links_may_lead_in_a_circle() {
    let sharing = |file, name: &str, id| {
        let link = [name.as_bytes(), b"\0", &build_id(id)].concat();
        with_dwarf(file, &inlining(referring(DEFINITION_ELSEWHERE, FIRST))).set(".gnu_debugaltlink", &link).write()
    };
    let shared = input("shared", sharing(Sections::of(elf(Some(BASE), &["other"], &[])), "app", "_start"));
    for app in [sharing(app(), "app", "_start"), sharing(app(), "shared", "other")] {
        assert_eq!(only_stack(&[input("app", app), shared.clone()]), "app;_start;main;work;inner 1");
    }
}

#[test]
fn a_cycle_of_unwind_rules_ends_at_its_first_turn() {
    let (frame_of_eight_bytes, no_frame) = ([0x0c, 7, 8], [0x0c, 7, 0]);
    let (returns_to_itself, never_computed) = (&[0x16, 16, 2, 0x80, 0][..], &[0x16, 16, 3, 0x2f, 0xfd, 0xff][..]);
    for (is_signal_frame, frame, return_address) in [
        (false, frame_of_eight_bytes, returns_to_itself),
        (false, no_frame, returns_to_itself),
        (true, no_frame, returns_to_itself),
        (false, frame_of_eight_bytes, never_computed),
    ] {
        let (start, data): (&[u8], &[u8]) = if is_signal_frame { (b"\x01zS\0", &[0]) } else { (b"\x01\0", &[]) };
        let sized = |entry: Fields| fields().halves(&[entry.0.len() as u32]).bytes(&entry.0).0;
        let common = fields().halves(&[u32::MAX]).bytes(start).bytes(&[1, 0x78, 16]).bytes(data).bytes(&frame);
        let everywhere = fields().halves(&[0]).words(&[1, 1 << 32]).bytes(data).bytes(return_address);
        let kitchen = Sections::of(fixture("dwarf/kitchen").bytes.read_all().unwrap()).set(".eh_frame", &[]);
        let kitchen = kitchen.set(".debug_frame", &[sized(common), sized(everywhere)].concat()).write();

        let open = |kitchen| try_open(vec![fixture("dwarf/perf.data.zst"), kitchen]).unwrap();
        let analysis = open(input("kitchen", kitchen));
        assert_eq!(costs(&analysis), costs(&open(fixture("dwarf/kitchen"))));
        let stacks = stacks(analysis.profile(), costs(&analysis)[0].0);
        assert!(stacks.iter().any(|stack| stack.contains(";chop ")), "{stacks:?}");
        assert!(
            stacks.iter().all(|stack| stack.contains("tables do not fit") && stack.matches(';').count() <= 5),
            "{stacks:?}"
        );
    }
}
