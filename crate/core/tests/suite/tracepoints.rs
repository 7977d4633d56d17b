//! Tracepoint formats and payloads.

use stackglass_core::tracepoint::{Format, formats};

use crate::tracepoint_format::EVERY_KIND_OF_FIELD;

const OFF_CPU: &[u8] = include_bytes!("../../../../tests/fixtures/off-cpu/perf.data.zst");

fn recorded_tracing_data() -> Vec<u8> {
    let recording = zstd::decode_all(OFF_CPU).unwrap();
    recording[memchr::memmem::find(&recording, b"\x17\x08\x44tracing").unwrap()..].to_vec()
}

fn shown(format: &Format, payload: &[u8]) -> String {
    format.describe(payload).iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
}

#[test]
fn task_states_come_from_the_recorded_format() {
    let formats = formats(&recorded_tracing_data());
    let id = (0..5000).find(|&id| formats.name(id).as_deref() == Some("sched:sched_switch")).unwrap();
    let format = Format::parse(formats.get(id).unwrap(), false);
    for (state, letters) in [(0_u64, "R"), (1, "S"), (2, "D"), (0x80, "I"), (0x100, "R+"), (3, "S|D")] {
        let task = [&b"worker\0stale\0\0\0\0"[..], &7_i32.to_le_bytes(), &(-1_i32).to_le_bytes()].concat();
        let payload = [&[0; 8][..], &task, &state.to_le_bytes()].concat();
        assert_eq!(shown(&format, &payload), format!("prev_comm=worker prev_pid=7 prev_prio=-1 prev_state={letters}"));
        assert_eq!(format.integer("prev_state", &payload), Some(state as i64));
        assert_eq!((format.integer("next_pid", &payload), format.integer("prev_comm", &payload)), (None, None));
    }
}

#[test]
fn cut_tracing_data_gives_the_formats_that_are_whole() {
    let data = recorded_tracing_data();
    let end = memchr::memmem::find(&data, b"REC->next_prio\n").unwrap() + 15;
    let whole = formats(&data);
    let id = (0..5000).find(|&id| whole.get(id).is_some()).unwrap();
    for cut in (0..end).step_by(7).chain([end - 1, end]) {
        assert_eq!(formats(&data[..cut]).get(id), whole.get(id).filter(|_| cut == end));
    }
}

#[test]
fn every_kind_of_field_is_read_in_either_byte_order() {
    for big_endian in [false, true] {
        let number = |value: u32, width: usize| match big_endian {
            true => value.to_be_bytes()[4 - width..].to_vec(),
            false => value.to_le_bytes()[..width].to_vec(),
        };
        let numbers = [(4 << 16 | 20, 4), (4 << 16 | 16, 4), (0xffff, 2), (2, 2), (0xbeef, 4), (1, 4)];
        let mut payload: Vec<u8> = numbers.iter().flat_map(|&(value, width)| number(value, width)).collect();
        payload.extend([&b"/a\0\0"[..], &number(80, 2), &number(443, 2), b"end\0"].concat());
        let format = Format::parse(EVERY_KIND_OF_FIELD, big_endian);
        assert_eq!(shown(&format, &payload), "path=/a ports=[80, 443] deltas=[-1, 2] where=0xbeef vec=TIMER rest=end");
        assert_eq!(shown(&format, &payload[..12]), "deltas=[-1, 2]");
    }
}
