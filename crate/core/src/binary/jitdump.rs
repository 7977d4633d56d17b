//! jitdump: a JIT's log of the code that it generated, with times, names, lines and bytes.

use hashbrown::HashMap;

use super::intervals::Intervals;
use super::{SymbolTable, SymbolTableBuilder, c_string_at};
use crate::error::{Error, Result};
use crate::source::{Bytes, Cursor};

const CODE_LOAD: u32 = 0;
const CODE_MOVE: u32 = 1;
const DEBUG_INFO: u32 = 2;
const RECORD_HEADER_BYTES: u64 = 16;
const LOAD_FIELD_BYTES: u64 = 40;

/// `perf inject` puts the code behind an ELF header. V8 and LLVM add that to their lines' addresses, and the JVM's
/// agent does not. Nothing in the file says which, but without it some function has a line in its first bytes.
const ELF_HEADER_BYTES: u64 = 64;
const SAME_FILE: &[u8] = b"\xff";

pub struct JitDump {
    pub bytes: Bytes,
    /// By the offsets of the code's bytes in the file, which stay unique when addresses are used again.
    pub symbols: SymbolTable,
    /// Times are from the CPU's counter and not from `CLOCK_MONOTONIC`.
    pub has_cpu_times: bool,
    big_endian: bool,
    pub(super) loads: Intervals<Load>,
    /// Where the code that starts at an offset was first put.
    pub load_addresses: HashMap<u64, u64>,
    /// Sorted by `code`.
    line_tables: Vec<LineTable>,
    /// What the JIT has added to the addresses of its lines.
    line_bias: u64,
}

pub(super) struct Load {
    pub time: u64,
    /// The offset of the code's bytes.
    pub code: u64,
}

struct LineTable {
    code: std::ops::Range<u64>,
    address: u64,
    record: Bytes,
}

pub struct JitPlace {
    pub offset: u64,
    /// No other code was ever at this address.
    pub is_timeless: bool,
}

impl JitDump {
    /// A log that is cut short, as that of a process that was killed, gives its whole records.
    pub fn parse(bytes: &Bytes) -> Result<Self> {
        let bytes = bytes.cached();
        let header = bytes.read(0, 40)?;
        let big_endian = header.starts_with(b"JiTD");
        let header = Cursor::new(&header, big_endian);
        let fields = header.at(8).and_then(|mut size| size.u32()).zip(header.at(32).and_then(|mut flags| flags.u64()));
        let is_jitdump = big_endian || header.rest.starts_with(b"DTiJ");
        let (header_bytes, flags) =
            fields.filter(|_| is_jitdump).ok_or_else(|| Error::unusable("it is not a jitdump file"))?;

        let (mut symbols, mut loads, mut line_tables) = (SymbolTableBuilder::default(), Vec::new(), Vec::new());
        let (mut code_by_index, mut lines_by_address) = (HashMap::new(), HashMap::new());
        let mut load_addresses = HashMap::new();
        let (mut position, mut line_bias) = (u64::from(header_bytes), ELF_HEADER_BYTES);
        loop {
            let head = bytes.read(position, RECORD_HEADER_BYTES + LOAD_FIELD_BYTES + 8)?;
            let mut head = Cursor::new(&head, big_endian);
            let (Some(kind), Some(size), Some(time)) = (head.u32(), head.u32().map(u64::from), head.u64()) else {
                break;
            };
            if size < RECORD_HEADER_BYTES || position + size > bytes.len() {
                break;
            }
            let (record, end) = (bytes.slice(position, size), position + size);
            let word = |index: u64| head.at(index * 8).and_then(|mut field| field.u64()).unwrap_or(0);
            match kind {
                CODE_LOAD if word(3) <= size => {
                    let (address, code) = (word(2), end - word(3)..end);
                    symbols.add(code.clone(), &c_string_at(&record, RECORD_HEADER_BYTES + LOAD_FIELD_BYTES)?);
                    code_by_index.insert(word(4), code.start);
                    load_addresses.insert(code.start, address);
                    loads.push((address..address.saturating_add(word(3)), Load { time, code: code.start }));
                    line_tables.extend(lines_by_address.remove(&address).map(|record| LineTable {
                        code,
                        address,
                        record,
                    }));
                }
                CODE_MOVE => {
                    let addresses = word(3)..word(3).saturating_add(word(4));
                    loads.extend(code_by_index.get(&word(5)).map(|&code| (addresses, Load { time, code })));
                }
                DEBUG_INFO if word(1) > 0 => {
                    let (address, first_line) = (word(0), word(2));
                    if first_line.wrapping_sub(address) < ELF_HEADER_BYTES {
                        line_bias = 0;
                    }
                    lines_by_address.insert(address, record);
                }
                _ => {}
            }
            position = end;
        }
        let (symbols, loads) = (symbols.finish(), Intervals::new(loads));
        Ok(Self {
            bytes,
            symbols,
            has_cpu_times: flags & 1 != 0,
            big_endian,
            loads,
            load_addresses,
            line_tables,
            line_bias,
        })
    }

    /// The code at `address`. Without a time on the log's clock, only an address that was used once has an answer.
    pub fn place(&self, address: u64, time: Option<u64>) -> Option<JitPlace> {
        let covering = self.loads.covering(address);
        let is_timeless = covering.clone().nth(1).is_none();
        let by_then = |(_, load): &&(_, Load)| is_timeless || time.is_some_and(|time| load.time <= time);
        let (addresses, load) = covering.filter(by_then).max_by_key(|(_, load)| (load.time, load.code))?;
        Some(JitPlace { offset: load.code.wrapping_add(address - addresses.start), is_timeless })
    }

    /// The source file and line of the code at an offset.
    pub fn line_at(&self, offset: u64) -> Option<(String, u32)> {
        let table = self.line_tables.get(self.line_tables.partition_point(|table| table.code.end <= offset))?;
        let address = table.address.wrapping_add(offset.checked_sub(table.code.start)?).wrapping_add(self.line_bias);
        let record = table.record.read_all().ok()?;
        let mut fields = Cursor::new(&record, self.big_endian).at(RECORD_HEADER_BYTES + 8)?;
        let (mut file, mut found) = ("", None);
        for _ in 0..fields.u64()? {
            let (start, line, _discriminator, name) = (fields.u64()?, fields.u32()?, fields.u32()?, fields.c_string());
            fields.take(name.len() as u64 + 1)?;
            // Node.js 20 writes freed memory for its file names. A NUL in one puts all later entries out of step.
            if name != SAME_FILE {
                file = str::from_utf8(name).ok().filter(|name| !name.contains(char::is_control))?;
            }
            if start.wrapping_sub(table.address) > table.code.end - table.code.start + ELF_HEADER_BYTES {
                return None;
            }
            if start <= address {
                found = Some((file, line));
            }
        }
        found.map(|(file, line)| (file.into(), line))
    }
}
