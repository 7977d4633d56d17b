//! Which file a line belongs to.

use stackglass_core::host::Unattended;

use crate::dwarf_builder::*;
use crate::packing::input;
use crate::recorder::{Event, Layout, USER};
use crate::scene::{WORK, recording_of, try_open};

/// Version 5, with line 1 of `file` at [`WORK`].
fn line_table(file: u8) -> Vec<u8> {
    let encoding = [1, 1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1];
    let directories = b"\x01\x01\x08\x02/build\0include\0";
    let files = b"\x02\x01\x08\x02\x0b\x02main.c\0\x00work.h\0\x01";
    let header = [&encoding[..], directories, files].concat();
    let table = fields().number(5, 2).bytes(&[8, 0]).halves(&[header.len() as u32]).bytes(&header);
    let table = table.bytes(&[0, 9, 2]).words(&[WORK]).bytes(&[4, file, 1, 2, 8, 0, 1, 1]);
    fields().halves(&[table.0.len() as u32]).bytes(&table.0).0
}

#[test]
fn version_5_counts_files_from_zero_and_names_the_compilers_directory_itself() {
    let recording = recording_of(&[Event::cycles()]).hit(1, &[USER, WORK]).write(Layout::File);
    let info = unit_from(covering_work(UNIT_WITH_LINES).halves(&[0]), &[]);
    for (file, path) in [(0, "/build/main.c"), (1, "/build/include/work.h")] {
        let program = with_dwarf(app(), &info).set(".debug_line", &line_table(file)).write();
        let mut analysis = try_open(vec![input("perf.data", recording.clone()), input("app", program)]).unwrap();
        pollster::block_on(analysis.load_lines(&Unattended)).unwrap();
        let lines = analysis.profile().lines.as_ref().unwrap();
        assert_eq!(lines.files[lines.lines[0].unwrap().file].path, path);
    }
}
