//! The perf.data format: headers, features, records, compression and time order.

mod attr;
mod chunks;
mod event_name;
mod features;
mod framer;
mod header;
mod lane;
mod mobile;
mod order;
mod reader;
mod record;
mod sample;

use crate::source::{Cursor, Words};

pub use attr::{Attr, SampleField};
pub use features::Features;
pub use header::{Header, is_recording, why_not_a_recording};
pub use order::{LateRecord, Slot};
pub use reader::{Reader, RecordingFiles};
pub use record::{CpuMode, Mapping, Record, Stamp};
pub use sample::{CounterValue, RawSample, UserState};
