//! A window that moves through a text file.

use crate::error::{Error, Result};
use crate::host::{Host, Progress, Stage};
use crate::source::InputFile;

const RUN: usize = 4 << 20;
const MAX_ITEM_BYTES: usize = 64 << 20;

pub struct Text<'a> {
    file: &'a InputFile,
    host: &'a dyn Host,
    /// Goes by the byte order mark, as PowerShell's `>` writes UTF-16.
    decoder: encoding_rs::Decoder,
    buffer: Vec<u8>,
    consumed: usize,
    /// The file offset of the buffer's end.
    read: u64,
}

impl<'a> Text<'a> {
    pub fn open(file: &'a InputFile, host: &'a dyn Host) -> Result<Self> {
        let decoder = encoding_rs::UTF_8.new_decoder();
        let mut text = Self { file, host, decoder, buffer: Vec::new(), consumed: 0, read: 0 };
        text.extend()?;
        Ok(text)
    }

    pub fn window(&self) -> &[u8] {
        &self.buffer[self.consumed..]
    }

    pub fn consume(&mut self, count: usize) {
        self.consumed += count;
    }

    /// Adds to the window, and says whether the file had more.
    pub fn extend(&mut self) -> Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        if self.buffer.len() > MAX_ITEM_BYTES {
            let (path, limit) = (&self.file.path, MAX_ITEM_BYTES >> 20);
            return Err(Error::unusable(format!("{path} has a line or record over the limit of {limit} MiB.")));
        }
        self.host.progress(Progress { stage: Stage::Reading, done: self.read, total: self.file.bytes.len() })?;
        // A long item is parsed anew each time, so its window doubles.
        let run = self.file.bytes.read(self.read, self.buffer.len().clamp(RUN, 4 * RUN) as u64)?;
        self.read += run.len() as u64;
        let start = self.buffer.len();
        self.buffer.resize(start + self.decoder.max_utf8_buffer_length(run.len()).expect("a run is small"), 0);
        let (_, _, written, _) = self.decoder.decode_to_utf8(&run, &mut self.buffer[start..], false);
        self.buffer.truncate(start + written);
        Ok(!run.is_empty())
    }

    /// The next line, with its line break if it has one.
    pub fn line(&mut self) -> Result<Option<&[u8]>> {
        let len = loop {
            match memchr::memchr2(b'\n', b'\r', self.window()) {
                Some(end) if self.window()[end..].starts_with(b"\r\n") => break end + 2,
                Some(end) => break end + 1,
                None if self.extend()? => {}
                None => break self.window().len(),
            }
        };
        self.consume(len);
        Ok((len > 0).then(|| &self.buffer[self.consumed - len..self.consumed]))
    }
}
