//! A recording is a row of frames: a kind, a length, a checksum, and that many bytes.

use std::io;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{BLOCK_BYTES, Digest, invalid};

pub const NOTE: u8 = b'N';
pub const BLOCK: u8 = b'B';
pub const HEAD_BYTES: usize = 13;
/// A block's digest and its length come before its compressed bytes.
pub const BLOCK_HEAD_BYTES: usize = 20;
const WORD: usize = 8;

pub struct Head {
    pub kind: u8,
    pub length: usize,
    checksum: u64,
}

/// It depends on the frame's place in the file, so that a frame that has moved is noticed.
fn checksum(position: u64, payload: &[u8]) -> u64 {
    xxh3_64_with_seed(payload, position)
}

/// `position` is that of the frame in the file.
pub fn append(out: &mut Vec<u8>, position: u64, kind: u8, payload: &[u8]) {
    out.push(kind);
    out.extend((payload.len() as u32).to_le_bytes());
    out.extend(checksum(position, payload).to_le_bytes());
    out.extend(payload);
}

impl Head {
    pub fn parse(bytes: [u8; HEAD_BYTES]) -> Self {
        let [kind, a, b, c, d, checksum @ ..] = bytes;
        Self {
            kind,
            length: u32::from_le_bytes([a, b, c, d]) as usize,
            checksum: u64::from_le_bytes(checksum),
        }
    }

    pub fn check(&self, position: u64, payload: &[u8]) -> io::Result<()> {
        let is_right = checksum(position, payload) == self.checksum;
        (is_right.then_some(())).ok_or_else(|| invalid(format!("bad checksum at byte {position}")))
    }
}

/// Swaps the rows and columns of 8 by 8 bytes.
fn transposed(mut rows: [u64; WORD]) -> [u64; WORD] {
    for (step, mask) in [
        (1, 0x00ff_00ff_00ff_00ff_u64),
        (2, 0x0000_ffff_0000_ffff),
        (4, 0x0000_0000_ffff_ffff),
    ] {
        for i in (0..WORD).filter(|i| i & step == 0) {
            let moved = ((rows[i] >> (8 * step)) ^ rows[i + step]) & mask;
            rows[i + step] ^= moved;
            rows[i] ^= moved << (8 * step);
        }
    }
    rows
}

/// Puts the first bytes of all words together, then the second, and so on, or undoes that. Signs
/// and exponents then compress. What does not fill eight words stays at the end.
fn regrouped(bytes: &[u8], is_undone: bool) -> Vec<u8> {
    let mut result = bytes.to_vec();
    let groups = bytes.len() / (WORD * WORD);
    let (from, to) = (
        bytes.as_chunks::<WORD>().0,
        result.as_chunks_mut::<WORD>().0,
    );
    for group in 0..groups {
        let (together, apart) = ((group * WORD, 1), (group, groups));
        let (source, target) = if is_undone {
            (apart, together)
        } else {
            (together, apart)
        };
        let rows = std::array::from_fn(|i| u64::from_le_bytes(from[source.0 + i * source.1]));
        for (i, row) in transposed(rows).into_iter().enumerate() {
            to[target.0 + i * target.1] = row.to_le_bytes();
        }
    }
    result
}

pub fn pack(digest: Digest, block: &[u8]) -> Vec<u8> {
    let packed = lz4_flex::block::compress(&regrouped(block, false));
    let length = (block.len() as u32).to_le_bytes();
    [&digest.to_le_bytes()[..], &length, &packed].concat()
}

/// A block's digest and length.
pub fn block_head(payload: &[u8]) -> io::Result<(Digest, usize)> {
    let &[digest @ .., a, b, c, d] =
        (payload.first_chunk::<BLOCK_HEAD_BYTES>()).ok_or_else(|| invalid("an empty block"))?;
    match u32::from_le_bytes([a, b, c, d]) as usize {
        length @ ..=BLOCK_BYTES => Ok((Digest::from_le_bytes(digest), length)),
        _ => Err(invalid("too long a block")),
    }
}

pub fn unpack(payload: &[u8]) -> io::Result<Vec<u8>> {
    let mut block = vec![0; block_head(payload)?.1];
    match lz4_flex::block::decompress_into(&payload[BLOCK_HEAD_BYTES..], &mut block) {
        Ok(length) if length == block.len() => Ok(regrouped(&block, true)),
        _ => Err(invalid("a block that cannot be unpacked")),
    }
}
