//! One of the browser's streams, read into a ring buffer.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ReadableStream, ReadableStreamByobReader, ReadableStreamReadResult};

thread_local! {
    /// Chromium can collect a stream that only its pending read refers to, and that read then never ends.
    static LIVE_STREAMS: js_sys::Set = js_sys::Set::new(&JsValue::UNDEFINED);
}

pub struct Pipe {
    stream: ReadableStream,
    reader: ReadableStreamByobReader,
    ring: Uint8Array,
    capacity: u64,
    /// Bytes of the blob: in all, drawn from the browser, and taken out of the ring.
    length: u64,
    drawn: u64,
    taken: u64,
}

impl Pipe {
    pub fn open(blob: &Blob, capacity: u32) -> Result<Self, JsValue> {
        let stream = blob.stream();
        let reader = ReadableStreamByobReader::new(&stream)?;
        LIVE_STREAMS.with(|live| live.add(&stream).add(&reader));
        let (ring, length) = (Uint8Array::new_with_length(capacity), blob.size() as u64);
        Ok(Self { stream, reader, ring, capacity: capacity.into(), length, drawn: 0, taken: 0 })
    }

    pub fn is_any_open() -> bool {
        LIVE_STREAMS.with(|live| live.size() > 0)
    }

    pub fn held(&self) -> u64 {
        self.drawn - self.taken
    }

    pub fn can_draw(&self) -> bool {
        self.drawn < self.length && self.held() < self.capacity
    }

    /// Moves what the browser has ready into the ring, or waits for some.
    pub async fn draw(&mut self) -> Result<(), JsValue> {
        let room = self.stretch(self.drawn, self.capacity - self.held());
        let result = JsFuture::from(self.reader.read_with_array_buffer_view(&room)).await?;
        let filled: Uint8Array = result.unchecked_into::<ReadableStreamReadResult>().get_value().unchecked_into();
        // Each read moves the memory to a new buffer object.
        self.ring = Uint8Array::new(&filled.buffer());
        self.drawn += u64::from(filled.length());
        if filled.length() == 0 { Err("the file has shrunk".into()) } else { Ok(()) }
    }

    /// Gives no more than lies before the ring's end.
    pub fn take(&mut self, into: &mut [u8]) -> usize {
        let bytes = self.stretch(self.taken, self.held().min(into.len() as u64));
        let count = bytes.length() as usize;
        bytes.copy_to(&mut into[..count]);
        self.taken += count as u64;
        count
    }

    fn stretch(&self, position: u64, most: u64) -> Uint8Array {
        let start = position % self.capacity;
        self.ring.subarray(start as u32, self.capacity.min(start + most) as u32)
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        LIVE_STREAMS.with(|live| live.delete(&self.stream) && live.delete(&self.reader));
        // Awaited only so that a stream that has failed does not report it again as unhandled.
        drop(JsFuture::from(self.reader.cancel()));
    }
}
