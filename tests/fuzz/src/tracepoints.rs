//! Tracing data, the format texts in it, and the payloads that those describe.

use crate::case::Case;
use crate::packing::input;
use crate::recorder::*;
use crate::scene::{MAIN, WORK, program, recording_of};
use crate::tracepoint_format::EVERY_KIND_OF_FIELD;
use crate::{fixtures, recorder};

const PAYLOAD_BYTES: usize = 68;
const TRACING_DATA: usize = 1;
const ID: u64 = 7;

/// A format file of a fixture, under our id.
fn recorded_format(path: &str) -> String {
    let recording = String::from_utf8_lossy(&fixtures::read(path)).into_owned();
    let mut lines = recording[recording.find("name: s").unwrap()..].split_inclusive('\n').collect::<Vec<_>>();
    lines.truncate(lines.iter().position(|line| line.starts_with("print fmt")).unwrap() + 1);
    lines[1] = "ID: 7\n";
    lines.concat()
}

fn tracing_data(format: &[u8]) -> Vec<u8> {
    let start = Fields(b"\x17\x08\x44tracing0.6\0\0\x08".into(), false).halves(&[4096]);
    let headers = start.bytes(b"header_page\0").words(&[0]).bytes(b"header_event\0").words(&[0]);
    headers.halves(&[0, 1]).bytes(b"sched\0").halves(&[1]).words(&[format.len() as u64]).bytes(format).0
}

/// The input is a payload, and then what `wrap` makes tracing data of.
fn case(rest: &[u8], wrap: fn(&[u8]) -> Vec<u8>) -> Case {
    let payload =
        Fields(Vec::new(), false).halves(&[4 << 16 | 20, 4 << 16 | 16]).bytes(b"worker\0\0").halves(&[1, 1, 10]);
    let seed = [&payload.words(&[1; 5]).0, rest].concat();
    let case = Case::new(seed, move |bytes| {
        let (raw, rest) = bytes.split_at(bytes.len().min(PAYLOAD_BYTES));
        let event = Event::new("", 2, ID);
        let mut recorder = recording_of(&[Event { fields: event.fields | recorder::RAW, ..event }]);
        recorder.features.push((TRACING_DATA, wrap(rest)));
        for raw in [raw, &raw[..raw.len() / 2], raw] {
            recorder.sample(Sample { period: 1, chain: &[USER, WORK, MAIN], raw, ..Sample::default() });
            recorder.record(14, 1 << 13, recorder.fields());
            recorder.record(14, 0, recorder.fields());
        }
        vec![input("perf.data", recorder.write(Layout::File))]
    });
    case.with(vec![program()]).must_open()
}

pub fn cases() -> Vec<Case> {
    let recorded = ["off-cpu/perf.data.zst", "tracepoint/perf.data.zst"].map(recorded_format);
    let formats = recorded.iter().map(String::as_bytes).chain([EVERY_KIND_OF_FIELD.as_bytes()]);
    formats.flat_map(|format| [case(format, tracing_data), case(&tracing_data(format), <[u8]>::to_vec)]).collect()
}
