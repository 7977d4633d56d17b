//! perf's tracing data: the format files of the recorded tracepoints, among other copies from tracefs.

use hashbrown::HashMap;

use crate::source::Cursor;

const MAGIC: &[u8] = b"\x17\x08\x44tracing";
/// The longest name of a folder in tracefs.
const MAX_SYSTEM_BYTES: usize = 255;

/// Format texts by tracepoint id, which is the `config` of an event's attributes.
#[derive(Debug, Default, Clone)]
pub struct Formats {
    system_and_text: HashMap<u64, (String, String)>,
}

impl Formats {
    pub fn get(&self, id: u64) -> Option<&str> {
        self.system_and_text.get(&id).map(|(_, text)| text.as_str())
    }

    /// As perf names the event, such as `sched:sched_switch`.
    pub fn name(&self, id: u64) -> Option<String> {
        let (system, text) = self.system_and_text.get(&id)?;
        Some(format!("{system}:{}", heading(text, "name:")?))
    }

    /// Stops with `None` at the first thing that is not whole.
    fn read(&mut self, tracing_data: &[u8]) -> Option<()> {
        let mut data = Cursor::new(tracing_data.strip_prefix(MAGIC)?, false);
        let _version = string(&mut data)?;
        data.big_endian = data.u8()? != 0;
        let _long_and_page_size = data.take(5)?;
        for _header_page_and_header_event in 0..2 {
            string(&mut data)?;
            file(&mut data)?;
        }
        self.read_system(b"ftrace", &mut data)?;
        for _ in 0..data.u32()? {
            let system = string(&mut data).filter(|name| name.len() <= MAX_SYSTEM_BYTES)?;
            self.read_system(system, &mut data)?;
        }
        Some(())
    }

    fn read_system(&mut self, system: &[u8], data: &mut Cursor) -> Option<()> {
        for _ in 0..data.u32()? {
            let text = String::from_utf8_lossy(file(data)?);
            if let Some(id) = heading(&text, "ID:").and_then(|id| id.parse().ok()) {
                self.system_and_text.insert(id, (String::from_utf8_lossy(system).into(), text.into()));
            }
        }
        Some(())
    }
}

/// Reads the TRACING_DATA feature or a pipe's record of it. Damaged data gives the formats before the damage.
pub fn formats(tracing_data: &[u8]) -> Formats {
    let mut formats = Formats::default();
    formats.read(tracing_data);
    formats
}

/// What follows `key` on the line that starts with it.
pub(super) fn heading<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
}

fn string<'a>(data: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let text = data.c_string();
    data.take(text.len() as u64 + 1).map(|_| text)
}

fn file<'a>(data: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let length = data.u64()?;
    data.take(length)
}
