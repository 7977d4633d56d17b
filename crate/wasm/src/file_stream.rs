//! Streams part of a `File` through several of the browser's pipes at once.
//!
//! Chromium fills a pipe 64 KiB at a time, each a round trip through three threads. With several pipes those threads
//! find work waiting instead of being woken for it, which halves both the time and the work. A new pipe costs too much
//! to open one for each piece, so the file is dealt out in stripes, and the pipes take them in turn.

use std::ops::Range;

use js_sys::Array;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::pipe::Pipe;

const PIPES: usize = 3;
/// Smaller stripes take longer to deal, and larger ones leave the CPU's caches while they wait.
const STRIPE_BYTES: u64 = 6 << 20;
/// What Chromium holds in a pipe.
const SINGLE_RING_BYTES: u64 = 2 << 20;

pub struct FileStream {
    pipes: Vec<Pipe>,
    ring_bytes: u64,
    given: u64,
    length: u64,
}

impl FileStream {
    /// Fails in a browser whose streams cannot fill a given buffer.
    pub fn open(file: &Blob, range: Range<u64>) -> Result<Self, JsValue> {
        let length = range.end - range.start;
        // The files of a directory are read side by side anyway.
        let is_dealt = length > PIPES as u64 * STRIPE_BYTES && !Pipe::is_any_open();
        let (count, stripe_bytes, ring_bytes) =
            if is_dealt { (PIPES, STRIPE_BYTES, STRIPE_BYTES) } else { (1, length, SINGLE_RING_BYTES) };
        let open = |first: usize| {
            let starts = (0..).map(|stripe| range.start + stripe * stripe_bytes).take_while(|&start| start < range.end);
            let slice =
                |start: u64| file.slice_with_f64_and_f64(start as f64, range.end.min(start + stripe_bytes) as f64);
            let stripes: Array = starts.skip(first).step_by(count).map(slice).collect::<Result<_, _>>()?;
            Pipe::open(&Blob::new_with_blob_sequence(&stripes)?, ring_bytes as u32)
        };
        let pipes = (0..count).map(open).collect::<Result<_, _>>()?;
        Ok(Self { pipes, ring_bytes, given: 0, length })
    }

    pub fn has_ended(&self) -> bool {
        self.given == self.length
    }

    /// Reads the next bytes and says how many. Zero means the end.
    pub async fn read(&mut self, into: &mut [u8]) -> Result<usize, JsValue> {
        let due = (self.given / STRIPE_BYTES) as usize % self.pipes.len();
        self.top_up(due).await?;
        // A ring is a stripe long, so this stops at the stripe's end.
        let count = self.pipes[due].take(into);
        self.given += count as u64;
        Ok(count)
    }

    /// Draws on all pipes in a row, so that the browser refills them together while the bytes are worked on.
    async fn top_up(&mut self, due: usize) -> Result<(), JsValue> {
        // What the later stripes must have gathered, on average, for all pipes to run at one pace.
        let reserve = (self.pipes.len() as u64 - 1) * self.ring_bytes / 2;
        let is_low = |pipes: &[Pipe]| pipes[due].held() == 0 || pipes.iter().map(Pipe::held).sum::<u64>() < reserve;
        while is_low(&self.pipes) && self.pipes.iter().any(Pipe::can_draw) {
            for pipe in self.pipes.iter_mut().filter(|pipe| pipe.can_draw()) {
                pipe.draw().await?;
            }
        }
        Ok(())
    }
}

#[cfg(all(test, target_arch = "wasm32"))]
mod tests {
    use js_sys::Uint8Array;
    use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

    use super::*;

    wasm_bindgen_test_configure!(run_in_dedicated_worker);

    const ROUND: u64 = PIPES as u64 * STRIPE_BYTES;

    async fn assert_gives(stream: &mut FileStream, mut expected: &[u8], random: &mut fastrand::Rng) {
        let mut buffer = vec![0; 3 << 20];
        loop {
            let room = random.usize(1..buffer.len());
            let count = stream.read(&mut buffer[..room]).await.unwrap();
            assert_eq!(count == 0, expected.is_empty());
            assert!(buffer[..count] == expected[..count], "with {} bytes to go", expected.len());
            if count == 0 {
                return;
            }
            expected = &expected[count..];
        }
    }

    #[wasm_bindgen_test]
    async fn any_range_comes_whole_and_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut bytes = vec![0; 3 * ROUND as usize];
        random.fill(&mut bytes);
        let file = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..]))).unwrap();
        for length in [0, 1, SINGLE_RING_BYTES + 1, ROUND, ROUND + 1, 2 * ROUND, 2 * ROUND + STRIPE_BYTES + 77] {
            let start = random.u64(..1000);
            let open = || FileStream::open(&file, start..start + length).unwrap();
            let (mut first, mut beside_it) = (open(), open());
            assert_eq!((first.pipes.len() > 1, beside_it.pipes.len()), (length > ROUND, 1));
            for stream in [&mut first, &mut beside_it] {
                assert_gives(stream, &bytes[start as usize..][..length as usize], &mut random).await;
            }
        }
    }
}
