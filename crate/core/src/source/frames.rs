//! Decodes zstd and notes where its frames start, since decoding can begin at any of them.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex};

use zstd::stream::raw::{DParameter, Decoder, Operation};

use super::file::BytesReader;
use super::pages::lock;

/// Starting anew costs about as much as decoding this.
const LEAST_GAP: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    packed_offset: u64,
    pub position: u64,
}

/// Those that the decoders of one stream have come across, in order.
#[derive(Clone, Default)]
pub(super) struct Starts(Arc<Mutex<Vec<Start>>>);

impl Starts {
    pub fn last_until(&self, position: u64) -> Start {
        let starts = lock(&self.0);
        starts[..starts.partition_point(|start| start.position <= position)].last().copied().unwrap_or_default()
    }

    fn note(&self, start: Start) {
        let mut starts = lock(&self.0);
        if start.position >= starts.last().map_or(0, |last| last.position) + LEAST_GAP {
            starts.push(start);
        }
    }
}

pub(super) struct Frames {
    input: BufReader<BytesReader>,
    decoder: Decoder<'static>,
    is_inside_frame: bool,
    position: u64,
    starts: Starts,
}

impl Frames {
    pub fn new(mut input: BufReader<BytesReader>, window_log: u32, start: Start, starts: Starts) -> io::Result<Self> {
        input.seek(SeekFrom::Start(start.packed_offset))?;
        let mut decoder = Decoder::new()?;
        decoder.set_parameter(DParameter::WindowLogMax(window_log))?;
        Ok(Self { input, decoder, is_inside_frame: false, position: start.position, starts })
    }
}

impl Read for Frames {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.input.fill_buf()?;
            let has_input = !input.is_empty();
            if into.is_empty() || !has_input && !self.is_inside_frame {
                return Ok(0);
            }
            let status = self.decoder.run_on_buffers(input, into)?;
            self.input.consume(status.bytes_read);
            self.position += status.bytes_written as u64;
            self.is_inside_frame = status.remaining > 0;
            if !self.is_inside_frame {
                self.starts.note(Start { packed_offset: self.input.stream_position()?, position: self.position });
            }
            if status.bytes_written > 0 {
                return Ok(status.bytes_written);
            }
            if !has_input && self.is_inside_frame {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}
