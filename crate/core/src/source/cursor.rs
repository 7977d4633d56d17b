//! Bounds-checked reads in the writer's byte order.

/// Each read gives `None` once the bytes run out.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    pub big_endian: bool,
}

macro_rules! integer_reads {
    ($($type:ident)*) => {$(
        #[inline(always)]
        pub fn $type(&mut self) -> Option<$type> {
            let (&bytes, rest) = self.rest.split_first_chunk()?;
            self.rest = rest;
            Some(if self.big_endian { $type::from_be_bytes(bytes) } else { $type::from_le_bytes(bytes) })
        }
    )*};
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(rest: &'a [u8], big_endian: bool) -> Self {
        Self { rest, big_endian }
    }

    integer_reads!(u8 u16 u32 i32 u64);

    #[inline(always)]
    pub fn take(&mut self, count: u64) -> Option<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(count.try_into().ok()?)?;
        self.rest = rest;
        Some(taken)
    }

    /// A cursor `offset` bytes further on.
    #[inline(always)]
    pub fn at(mut self, offset: u64) -> Option<Self> {
        self.take(offset).map(|_| self)
    }

    #[inline(always)]
    pub fn words(&mut self, count: u64) -> Option<Words<'a>> {
        Some(Words { words: self.take(count.checked_mul(8)?)?.as_chunks().0, big_endian: self.big_endian })
    }

    /// The bytes before the first NUL, or all of them.
    pub fn c_string(self) -> &'a [u8] {
        &self.rest[..memchr::memchr(0, self.rest).unwrap_or(self.rest.len())]
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.c_string()).into_owned()
    }

    /// A feature section's string: a length, then text padded with NULs.
    pub fn sized_text(&mut self) -> Option<String> {
        let length = self.u32()?;
        Some(Self::new(self.take(length.into())?, false).text())
    }
}

/// An array of `u64` that need not be aligned.
#[derive(Clone, Copy, Default)]
pub struct Words<'a> {
    words: &'a [[u8; 8]],
    big_endian: bool,
}

impl<'a> Words<'a> {
    pub fn len(self) -> usize {
        self.words.len()
    }

    pub fn is_empty(self) -> bool {
        self.words.is_empty()
    }

    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u64> + ExactSizeIterator + Clone + use<'a> {
        self.words
            .iter()
            .map(move |&word| if self.big_endian { u64::from_be_bytes(word) } else { u64::from_le_bytes(word) })
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Option<u64> {
        self.from(index).iter().next()
    }

    /// The words from `index` on.
    #[inline(always)]
    pub fn from(self, index: usize) -> Self {
        Self { words: self.words.get(index..).unwrap_or_default(), ..self }
    }

    /// The words before `index`.
    #[inline(always)]
    pub fn before(self, index: usize) -> Self {
        Self { words: self.words.get(..index).unwrap_or(self.words), ..self }
    }
}
