//! Random access to compressed data, most of which can only be decoded from its start.

use std::io::ErrorKind;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::codec::Decoder;
use super::frames::{Start, Starts};
use super::pages::{Page, Pages, copy_from, lock};
use super::{Bytes, Codec, Pending, Source, Stream};
use crate::error::{Error, Result};

const PAGE: u64 = 64 << 10;
/// Pages on the way to a read push others out only this near to it, where the rest of the same file probably is.
const NEARBY: u64 = 32 << 20;
const PARKED_BUDGET: usize = 48 << 20;
/// One to go on with and one to go back with.
const PARKED_PER_STREAM: usize = 2;

/// Decoders between reads, oldest first, with the owner of each one's pages.
static PARKED: Mutex<Vec<(u64, Decoder)>> = Mutex::new(Vec::new());

/// The bytes that `packed` decodes to, of which there are said to be `len`. A read past the true end fails.
///
/// Nothing is decoded until it is read. Going back to a page that the cache has evicted starts the decoder again.
pub fn decoded(packed: Bytes, codec: Codec, len: u64) -> Bytes {
    Decoded::new(packed, codec, len, None).bytes()
}

/// Where decoding stopped, and why.
#[derive(Clone)]
pub(super) struct End {
    pub position: u64,
    /// A predicate, such as "is cut short". `None` for a proper end.
    pub flaw: Option<String>,
}

#[derive(Clone)]
pub(super) struct Decoded(Arc<State>);

struct State {
    packed: Bytes,
    codec: Codec,
    len: u64,
    crc: Option<u32>,
    pages: Pages,
    starts: Starts,
    end: OnceLock<End>,
    /// Held while pages are decoded, so that threads wait for a page rather than each decode up to it.
    turn: Mutex<()>,
}

impl Decoded {
    pub fn new(packed: Bytes, codec: Codec, len: u64, crc: Option<u32>) -> Self {
        let (pages, end, turn) = (Pages::new(PAGE), OnceLock::new(), Mutex::new(()));
        Self(Arc::new(State { packed, codec, len, crc, pages, starts: Starts::default(), end, turn }))
    }

    pub fn bytes(&self) -> Bytes {
        Bytes::new(self.clone())
    }

    /// Known once decoding has run into it.
    pub fn end(&self) -> Option<&End> {
        self.0.end.get()
    }

    /// Decodes the page that holds `offset`, or up to the end if that comes first.
    pub fn decode_to(&self, offset: u64) -> Result<()> {
        self.0.page(self.0.pages.start_of(offset)).map(drop)
    }
}

impl State {
    fn is_past_end(&self, offset: u64) -> bool {
        self.end.get().is_some_and(|end| offset >= end.position)
    }

    fn past_end(&self) -> Error {
        let flaw = self.end.get().and_then(|end| end.flaw.as_deref());
        Error::unusable(format!("the compressed data {}", flaw.unwrap_or("is shorter than its stated size")))
    }

    /// Of `own`, the parked decoders and a new one, that which has least to do to reach `offset`.
    fn cursor_for(&self, offset: u64, own: Option<Decoder>) -> Result<Decoder> {
        // The checksum is of everything.
        let start = if self.crc.is_some() { Start::default() } else { self.starts.last_until(offset) };
        let own = own.filter(|cursor| cursor.position >= start.position);
        let mut parked = lock(&PARKED);
        let own_position = own.as_ref().map(|cursor| cursor.position);
        let helps = |cursor: &Decoder| {
            (start.position..=offset).contains(&cursor.position) && Some(cursor.position) > own_position
        };
        let usable =
            parked.iter().enumerate().filter(|(_, (owner, cursor))| *owner == self.pages.owner && helps(cursor));
        let best = usable.max_by_key(|(_, (_, cursor))| cursor.position).map(|(index, _)| index);
        let best = best.map(|index| parked.remove(index).1);
        drop(parked);
        if let Some(cursor) = best.or(own) {
            return Ok(cursor);
        }
        let mut cursor = Decoder::at(start, &self.starts, &self.packed, self.codec)?;
        cursor.crc = self.crc.map(|_| crc32fast::Hasher::new());
        Ok(cursor)
    }

    fn park(&self, cursor: Decoder) {
        if cursor.position >= self.len || self.is_past_end(cursor.position) {
            return;
        }
        // Dropping a decoder may drop the stream that it reads, which takes the lock. So these outlive the guard.
        let mut evicted = Vec::new();
        let mut parked = lock(&PARKED);
        let mut own = parked.iter().enumerate().filter(|(_, (owner, _))| *owner == self.pages.owner);
        if let Some((oldest, _)) = own.nth_back(PARKED_PER_STREAM - 1) {
            evicted.push(parked.remove(oldest));
        }
        parked.push((self.pages.owner, cursor));
        while parked.iter().map(|(_, cursor)| cursor.memory()).sum::<usize>() > PARKED_BUDGET {
            evicted.push(parked.remove(0));
        }
    }

    /// Decodes into `into` and says how much of it is good. Only the host's failures are errors; the rest sets `end`.
    fn fill(&self, cursor: &mut Decoder, into: &mut [u8]) -> Result<usize> {
        let start = cursor.position;
        let mut outcome = cursor.fill(into);
        let mut count = (cursor.position - start) as usize;
        if cursor.position == self.len && outcome.is_ok() {
            // A decoder compares its checksum only when asked for more.
            let crc = cursor.crc.take().map(crc32fast::Hasher::finalize);
            outcome =
                if crc == self.crc { cursor.fill(&mut [0]) } else { Err(std::io::Error::other("wrong checksum")) };
            count = if outcome.is_ok() { count } else { 0 };
        }
        let flaw = match outcome {
            Ok(()) if count == into.len() => return Ok(count),
            Ok(()) => None,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Some("is cut short".into()),
            Err(error) => match Error::from(error) {
                Error::Unusable(cause) => Some(format!("is damaged ({cause})")),
                other => return Err(other),
            },
        };
        self.end.get_or_init(|| End { position: start + count as u64, flaw });
        Ok(count)
    }

    /// Decodes the rest of the cursor's page, but not past `limit`, and caches it if that is the whole page.
    fn step(&self, cursor: &mut Decoder, limit: u64, is_asked_for: bool) -> Result<Page> {
        let (from, start) = (cursor.position, self.pages.start_of(cursor.position));
        let page_end = start.saturating_add(PAGE).min(self.len);
        let mut page = vec![0; (page_end.min(limit) - from) as usize];
        let count = self.fill(cursor, &mut page)?;
        if count < page.len() {
            page.truncate(count);
            page.shrink_to_fit();
        }
        let is_wanted = |rest| rest <= NEARBY || self.pages.has_room();
        Ok(match from == start && limit.checked_sub(page_end).is_some_and(is_wanted) {
            true if is_asked_for => self.pages.put(start, page),
            true => self.pages.put_passed(start, page),
            false => Arc::new(page),
        })
    }

    /// Says whether the data goes on at `offset`.
    fn advance(&self, cursor: &mut Decoder, offset: u64) -> Result<bool> {
        while cursor.position < offset && !self.is_past_end(offset) {
            if self.step(cursor, offset, false)?.is_empty() {
                return Ok(false);
            }
        }
        Ok(!self.is_past_end(offset))
    }

    /// Short or empty where the data ends.
    fn page(&self, start: u64) -> Result<Page> {
        let _turn = lock(&self.turn);
        if self.is_past_end(start) {
            return Ok(Page::default());
        }
        if let Some(page) = self.pages.get(start) {
            return Ok(page);
        }
        let mut cursor = self.cursor_for(start, None)?;
        let page = if self.advance(&mut cursor, start)? {
            self.step(&mut cursor, start.saturating_add(PAGE).min(self.len), true)?
        } else {
            Page::default()
        };
        self.park(cursor);
        Ok(page)
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // Collected so that they are dropped after the guard.
        let _own: Vec<_> = lock(&PARKED).extract_if(.., |(owner, _)| *owner == self.pages.owner).collect();
    }
}

impl Source for Decoded {
    fn size(&self) -> u64 {
        self.0.len
    }

    fn stored_size(&self) -> u64 {
        self.0.packed.stored_len()
    }

    fn read_exact_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let state = &self.0;
        // Whoever takes everything has no use for a second copy.
        if into.len() as u64 == state.len {
            let mut run = Run { state: state.clone(), range: 0..state.len, cursor: None };
            while !run.range.is_empty() {
                run.next(&mut into[run.range.start as usize..])?;
            }
            return Ok(());
        }
        state.pages.read(offset, into, |start| state.page(start), || state.past_end())
    }

    fn stream(&self, range: Range<u64>) -> Option<Box<dyn Stream>> {
        Some(Box::new(Run { state: self.0.clone(), range, cursor: None }))
    }
}

/// Reads a range once. It keeps its decoder to itself, so that other reads of the same data cannot set it back.
struct Run {
    state: Arc<State>,
    range: Range<u64>,
    cursor: Option<Decoder>,
}

impl Run {
    fn next(&mut self, into: &mut [u8]) -> Result<usize> {
        let (state, offset) = (&self.state, self.range.start);
        let wanted = (self.range.end - offset).min(into.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let into = &mut into[..wanted];
        let mut count = 0;
        let is_decoding = self.cursor.as_ref().is_some_and(|cursor| cursor.position == offset);
        while !is_decoding && count < wanted {
            let at = offset + count as u64;
            let start = state.pages.start_of(at);
            match state.pages.get(start).map(|page| copy_from(&page, at - start, &mut into[count..])) {
                None | Some(0) => break,
                Some(copied) => count += copied,
            }
        }
        if count == 0 && !state.is_past_end(offset) {
            let mut cursor = state.cursor_for(offset, self.cursor.take())?;
            if state.advance(&mut cursor, offset)? {
                count = state.fill(&mut cursor, into)?;
            }
            self.cursor = Some(cursor);
        }
        self.range.start += count as u64;
        if count == 0 { Err(state.past_end()) } else { Ok(count) }
    }
}

impl Stream for Run {
    fn read<'a>(&'a mut self, into: &'a mut [u8]) -> Pending<'a, Result<usize>> {
        Box::pin(async { self.next(into) })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(cursor) = self.cursor.take() {
            self.state.park(cursor);
        }
    }
}
