//! A `File` as the core reads it: synchronously at any offset, or streamed from start to end.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};

use js_sys::Uint8Array;
use stackglass_core::binary::HEAD_BYTES;
use stackglass_core::error::{Error, Result};
use stackglass_core::source::{Bytes, CACHED_PAGE, InputFile, Pending, Source, Stream};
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
}

pub fn input_file(path: String, file: File) -> InputFile {
    with_first_page(path, file, None)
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
            Some(reading) => reading.await.ok().map(|buffer| Uint8Array::new(&buffer).to_vec()),
            None => None,
        };
        inputs.push(with_first_page(path, file, page));
    }
    inputs
}

fn with_first_page(path: String, file: File, page: Option<Vec<u8>>) -> InputFile {
    let file = BrowserFile {
        path: path.clone(),
        file,
        head: Mutex::new(page.as_deref().map(head_of).unwrap_or_default().to_vec()),
        checked_in_job: AtomicU32::new(JOB.load(Ordering::Relaxed)),
    };
    // Several stages look at a file's first bytes, and each read is a round trip to another process.
    InputFile { path, bytes: Bytes::new(file).cached_with(page) }
}

fn head_of(start: &[u8]) -> &[u8] {
    &start[..start.len().min(HEAD_BYTES as usize)]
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

fn read(file: &File, start: u64, length: usize) -> Option<Uint8Array> {
    let slice = file.slice_with_f64_and_f64(start as f64, (start + length as u64) as f64).ok()?;
    let buffer = FileReaderSync::new().ok()?.read_as_array_buffer(&slice).ok()?;
    (buffer.byte_length() as usize == length).then(|| Uint8Array::new(&buffer))
}

/// Chromium refuses to read a file that has changed, but Firefox reads whatever has its name by now.
fn still_starts_with(file: &File, head: &[u8]) -> bool {
    head.is_empty() || read(file, 0, head.len()).is_some_and(|now| now.to_vec() == head)
}

impl BrowserFile {
    fn check_unchanged(&self, head: &[u8]) -> Result<()> {
        let job = JOB.load(Ordering::Relaxed);
        if self.checked_in_job.load(Ordering::Relaxed) != job && !still_starts_with(&self.file, head) {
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
        let mut head = self.head.lock().unwrap_or_else(PoisonError::into_inner);
        self.check_unchanged(&head)?;
        for (start, piece) in (offset..).step_by(LARGEST_READ).zip(into.chunks_mut(LARGEST_READ)) {
            read(&self.file, start, piece.len())
                .ok_or_else(|| unreadable(&self.path, !head.is_empty()))?
                .copy_to(piece);
        }
        if offset == 0 && head.len() < head_of(into).len() {
            *head = head_of(into).to_vec();
        }
        Ok(())
    }

    /// `None` in a browser whose file streams cannot fill a given buffer, and for a file that has changed.
    fn stream(&self, range: Range<u64>) -> Option<Box<dyn Stream>> {
        let head = self.head.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.check_unchanged(&head).ok()?;
        let stream = FileStream::open(&self.file, range).ok()?;
        Some(Box::new(CheckedStream { stream, path: self.path.clone(), file: self.file.clone(), head }))
    }
}

/// The browser opens the file anew for each part of a stream, so it may be another by the end.
struct CheckedStream {
    stream: FileStream,
    path: String,
    file: File,
    head: Vec<u8>,
}

impl Stream for CheckedStream {
    fn read<'a>(&'a mut self, into: &'a mut [u8]) -> Pending<'a, Result<usize>> {
        Box::pin(async {
            let count = self.stream.read(into).await.ok();
            count
                .filter(|_| !self.stream.has_ended() || still_starts_with(&self.file, &self.head))
                .ok_or_else(|| unreadable(&self.path, true))
        })
    }
}
