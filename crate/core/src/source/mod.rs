//! Bytes at `u64` offsets. A file is never held whole, because users' files outgrow wasm32's 4 GiB.

mod allowance;
mod cached;
mod codec;
mod cursor;
mod decoded;
mod file;
mod folder;
mod frames;
mod pages;
mod unpack;

pub use allowance::Allowance;
pub use cached::CACHED_PAGE;
pub use codec::Codec;
pub use cursor::{Cursor, Words};
pub use decoded::decoded;
pub use file::{Bytes, BytesReader, InputFile, Pending, Source, Stream};
pub use folder::{Folder, FolderEntry};
pub use unpack::{Unpacked, is_packed, unpack};
