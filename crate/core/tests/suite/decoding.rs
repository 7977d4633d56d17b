//! Random access to compressed bytes, and the page cache.

use stackglass_core::source::{Bytes, Codec, decoded};

use crate::packing::{WRAPPERS, compress, noise, watched};

fn streamed(bytes: &Bytes, run: usize) -> Vec<u8> {
    let (mut stream, mut buffer, mut all) = (bytes.stream(), vec![0; run], Vec::new());
    while let count @ 1.. = pollster::block_on(stream.read(&mut buffer)).unwrap() {
        all.extend_from_slice(&buffer[..count]);
    }
    all
}

#[test]
fn any_mix_of_reads_and_streams_gives_the_original() {
    let data = noise(1, 400_000);
    let mut rng = fastrand::Rng::with_seed(1);
    for codec in WRAPPERS.into_iter().chain([Codec::Zlib, Codec::Deflate, Codec::Deflate64, Codec::Lzma]) {
        let packed = Bytes::new(compress(codec, &data));
        for _ in 0..3 {
            let bytes = decoded(packed.cached(), codec, data.len() as u64);
            for _ in 0..6 {
                let (start, len) = (rng.usize(..data.len()), rng.usize(..150_000));
                let part = bytes.slice(start as u64, len as u64);
                let read = if rng.bool() { part.read_all().unwrap() } else { streamed(&part, rng.usize(1000..90_000)) };
                assert!(read == data[start..data.len().min(start + len)], "{codec:?} at {start}");
            }
            assert!(bytes.read_all().unwrap() == data, "{codec:?}");
        }
    }
}

#[test]
fn concatenated_members_are_one_stream() {
    for codec in WRAPPERS {
        let packed = [compress(codec, b"first "), compress(codec, b"second")].concat();
        assert_eq!(Codec::sniff(&packed), Some(codec));
        assert_eq!(decoded(Bytes::new(packed), codec, 12).read_all().unwrap(), b"first second");
    }
}

#[test]
fn decodes_only_as_far_as_asked() {
    let data = noise(2, 6 << 20);
    let (packed, read) = watched(compress(Codec::Zstd, &data));
    let bytes = decoded(packed, Codec::Zstd, data.len() as u64);
    assert_eq!(read(), 0);
    assert_eq!(bytes.read(5, 10).unwrap(), data[5..15]);
    assert_eq!(read(), 1 << 20);
}

#[test]
fn a_false_length_or_checksum_is_an_error() {
    let mut packed = compress(Codec::Zlib, b"short");
    let bytes = decoded(Bytes::new(packed.clone()), Codec::Zlib, u64::MAX);
    assert_eq!(bytes.read(0, 5).unwrap(), b"short");
    assert!(bytes.read(1 << 60, 5).unwrap_err().to_string().contains("shorter than its stated size"));
    *packed.last_mut().unwrap() ^= 1;
    assert!(decoded(Bytes::new(packed), Codec::Zlib, 5).read_all().unwrap_err().to_string().contains("damaged"));
}

#[test]
fn a_stream_larger_than_the_cache_can_be_read_backwards() {
    const MIB: u64 = 1 << 20;
    let packed: Vec<u8> = (0..=255).flat_map(|fill| compress(Codec::Zstd, &vec![fill; MIB as usize])).collect();
    let bytes = decoded(Bytes::new(packed), Codec::Zstd, 256 * MIB);
    for index in [255, 70, 1] {
        assert_eq!(bytes.read(index * MIB - 1, 2).unwrap(), [index as u8 - 1, index as u8]);
    }
}

#[test]
fn going_back_begins_at_the_nearest_zstd_frame() {
    const FRAME: usize = 1_500_000;
    let data = noise(4, 8 * FRAME);
    let (packed, read) = watched(data.chunks(FRAME).flat_map(|frame| compress(Codec::Zstd, frame)).collect());
    let bytes = decoded(packed, Codec::Zstd, data.len() as u64);
    // A stream leaves nothing in the cache.
    assert!(streamed(&bytes, 70_000) == data);
    let before = read();
    let start = 7 * FRAME + 100_000;
    assert_eq!(bytes.read(start as u64, 10).unwrap(), data[start..start + 10]);
    assert!(read() - before <= FRAME as u64);
    for start in (1..7).rev().map(|frame| frame * FRAME - 5) {
        assert_eq!(bytes.read(start as u64, 10).unwrap(), data[start..start + 10]);
    }
}

#[test]
fn small_reads_share_a_page() {
    let data = noise(3, 1 << 20);
    let (bytes, read) = watched(data.clone());
    let bytes = bytes.cached();
    for offset in (0..1 << 20).step_by(3001).rev() {
        assert_eq!(bytes.read(offset as u64, 999).unwrap(), data[offset..offset + 999]);
    }
    assert_eq!(read(), 1 << 20);
}
