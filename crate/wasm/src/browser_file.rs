//! A `File` as the core reads it: synchronously at any offset, or streamed from start to end.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use js_sys::Uint8Array;
use stackglass_core::binary::HEAD_BYTES;
use stackglass_core::error::{Error, Result};
use stackglass_core::source::{Bytes, CACHED_PAGE, InputFile, Source, Stream};
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, FileReaderSync};

use crate::file_stream::FileStream;

/// A synchronous read makes a buffer of its own, which need not be as large as the table that it is part of.
const LARGEST_READ: usize = 16 << 20;

const MOST_READ_AHEAD: usize = 128;

static JOB: AtomicU32 = AtomicU32::new(0);

/// Has each file checked for changes before its next read.
pub fn distrust_files() {
    JOB.fetch_add(1, Ordering::Relaxed);
}

struct BrowserFile {
    path: String,
    file: File,
    /// The file's start, which holds a recording's sizes or a binary's build id.
    head: Mutex<Vec<u8>>,
    checked_in_job: AtomicU32,
    /// The first page, if it was read ahead, until the cache takes it.
    first_page: Mutex<Vec<u8>>,
}

pub fn input_file(path: String, file: File) -> InputFile {
    with_first_page(path, file, Vec::new())
}

/// Every file is looked at, and the browser reads their first pages sooner side by side than one by one.
pub async fn input_files(files: Vec<(String, File)>) -> Vec<InputFile> {
    let read = |(_, file): &(String, File)| {
        Some(JsFuture::from(file.slice_with_f64_and_f64(0.0, CACHED_PAGE as f64).ok()?.array_buffer()))
    };
    let mut readings = files.iter().take(MOST_READ_AHEAD).map(read).collect::<Vec<_>>().into_iter();
    let mut inputs = Vec::new();
    for (path, file) in files {
        // A read that fails is tried again when it is needed, and then says why.
        let page = match readings.next().flatten() {
            Some(reading) => reading.await.map(|buffer| Uint8Array::new(&buffer).to_vec()).unwrap_or_default(),
            None => Vec::new(),
        };
        inputs.push(with_first_page(path, file, page));
    }
    inputs
}

fn with_first_page(path: String, file: File, page: Vec<u8>) -> InputFile {
    let file = BrowserFile {
        path: path.clone(),
        file,
        head: Mutex::new(page[..page.len().min(HEAD_BYTES as usize)].to_vec()),
        checked_in_job: AtomicU32::new(JOB.load(Ordering::Relaxed)),
        first_page: Mutex::new(page),
    };
    // Several stages look at a file's first bytes, and each read is a round trip to another process.
    InputFile { path, bytes: Bytes::new(file).cached() }
}

/// Browsers give the same error for a file that they may not read and for one that has changed.
pub fn unreadable(path: &str, has_been_read: bool) -> Error {
    let name = stackglass_core::findings::quote(path.as_bytes());
    Error::Unreadable(if has_been_read {
        format!(
            "{path} has changed on disk since it was handed over, so it can no longer be read. Wait until nothing writes to it, and open it again."
        )
    } else {
        format!(
            "The browser may not read {path}. After sudo perf record, run: sudo chown \"$USER\" {name}  If instead it is still being written, wait and open it again."
        )
    })
}

impl BrowserFile {
    fn read(&self, start: u64, length: usize) -> Option<Uint8Array> {
        let slice = self.file.slice_with_f64_and_f64(start as f64, (start + length as u64) as f64).ok()?;
        let buffer = FileReaderSync::new().ok()?.read_as_array_buffer(&slice).ok()?;
        (buffer.byte_length() as usize == length).then(|| Uint8Array::new(&buffer))
    }

    /// Chromium refuses to read a file that has changed, but Firefox reads whatever has its name by now.
    fn check_unchanged(&self, head: &[u8]) -> Result<()> {
        let job = JOB.load(Ordering::Relaxed);
        let is_due = self.checked_in_job.load(Ordering::Relaxed) != job && !head.is_empty();
        if is_due && self.read(0, head.len()).is_none_or(|now| now.to_vec() != head) {
            return Err(unreadable(&self.path, true));
        }
        self.checked_in_job.store(job, Ordering::Relaxed);
        Ok(())
    }
}

impl Source for BrowserFile {
    fn size(&self) -> u64 {
        self.file.size() as u64
    }

    fn read_exact_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        if let Ok(mut page) = self.first_page.lock()
            && (offset, into.len()) == (0, page.len())
        {
            into.copy_from_slice(&std::mem::take(&mut *page));
            return Ok(());
        }
        let mut head = self.head.lock().unwrap_or_else(PoisonError::into_inner);
        self.check_unchanged(&head)?;
        for (start, piece) in (offset..).step_by(LARGEST_READ).zip(into.chunks_mut(LARGEST_READ)) {
            self.read(start, piece.len()).ok_or_else(|| unreadable(&self.path, !head.is_empty()))?.copy_to(piece);
        }
        let start = &into[..into.len().min(HEAD_BYTES as usize)];
        if offset == 0 && head.len() < start.len() {
            *head = start.to_vec();
        }
        Ok(())
    }

    /// `None` in a browser whose file streams cannot fill a given buffer, and for a file that has changed.
    fn stream(&self, range: Range<u64>) -> Option<Box<dyn Stream>> {
        self.check_unchanged(&self.head.lock().unwrap_or_else(PoisonError::into_inner)).ok()?;
        Some(Box::new(FileStream::open(&self.file, range, unreadable(&self.path, true)).ok()?))
    }
}
