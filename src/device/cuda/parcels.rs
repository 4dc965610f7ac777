//! Many small copies as one: a kernel moves them between the device and a pinned buffer.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use copresent_table::Range;
use cudarc::driver::sys::CU_MEMHOSTALLOC_DEVICEMAP;
use parking_lot::Mutex;

use super::Gpu;
use super::context::{Context, DEFAULT_STREAM};
use super::driver::{Driver, cu, cu_get};
use super::launch::Launch;
use crate::device::backend::{Direction, When};
use crate::sys::error::Result;

/// For data, including padding. The kernel's table follows.
pub(super) const DATA_BYTES: usize = 256 << 10;
pub(super) const MAX_PIECES: usize = 2048;
pub(super) const ALIGNMENT: usize = 16;
/// A row of the table, which one block of threads copies, has at most this.
const ROW_BYTES: usize = 2048;
const THREADS: u32 = 256;
const MAX_ROWS: usize = MAX_PIECES + DATA_BYTES / ROW_BYTES;
/// Compiling the kernel takes milliseconds, which a few copies would not repay.
const CALLS_BEFORE_LOADING: usize = 16;

type Row = [usize; 3];

#[derive(Clone, Copy)]
pub struct Piece {
    pub host: Range,
    pub device: usize,
}

#[derive(Default)]
pub struct Parcels {
    idle: Mutex<Vec<usize>>,
    calls: AtomicUsize,
    mover: OnceLock<Option<usize>>,
}

/// A pinned buffer, which no queued work may use by the time that it is dropped.
pub struct Parcel<'a>(&'a Parcels, usize);

impl Parcels {
    /// Like the next, this needs the context to be entered.
    pub(super) fn take(&self, driver: &Driver) -> Result<Parcel<'_>> {
        let bytes = DATA_BYTES + size_of::<[Row; MAX_ROWS]>();
        // SAFETY: the flag is valid.
        let new = || unsafe { cu_get!(driver, cuMemHostAlloc(bytes, CU_MEMHOSTALLOC_DEVICEMAP)) };
        let idle = self.idle.lock().pop();
        Ok(Parcel(self, idle.map_or_else(new, Ok)?))
    }

    /// `None` if the driver cannot compile it.
    pub(super) fn mover(&self, driver: &Driver) -> Option<usize> {
        *self.mover.get_or_init(|| {
            let (kernels, text) = (
                driver.kernels().ok()?,
                concat!(include_str!("mover.ptx"), "\0"),
            );
            let (mut module, mut function) = (0, 0);
            let name = c"copresent_move".as_ptr();
            // SAFETY: both texts end with a NUL, and the module is never unloaded.
            let is_loaded = unsafe {
                (kernels.cuModuleLoadData)(&mut module, text.as_ptr()) == 0
                    && (kernels.cuModuleGetFunction)(&mut function, module, name) == 0
            };
            is_loaded.then_some(function)
        })
    }
}

impl Parcel<'_> {
    pub fn address(&self) -> usize {
        self.1
    }

    fn pack(&self, offset: usize, host: Range) {
        assert!(offset + host.len() <= DATA_BYTES);
        let to = (self.1 + offset) as *mut u8;
        // SAFETY: the range is valid (see `backend`), and this part of the buffer is ours.
        unsafe { to.copy_from_nonoverlapping(host.start() as *const u8, host.len()) };
    }

    pub fn unpack(&self, offset: usize, host: Range) {
        assert!(offset + host.len() <= DATA_BYTES);
        let from = (self.1 + offset) as *const u8;
        // SAFETY: as in `pack`.
        unsafe { from.copy_to_nonoverlapping(host.start() as *mut u8, host.len()) };
    }
}

impl Drop for Parcel<'_> {
    fn drop(&mut self) {
        self.0.idle.lock().push(self.1);
    }
}

fn offsets(pieces: &[Piece]) -> impl Iterator<Item = (usize, &Piece)> {
    pieces.iter().scan(0, |next, piece| {
        let offset = *next;
        *next += piece.host.len().next_multiple_of(ALIGNMENT);
        Some((offset, piece))
    })
}

impl Gpu {
    /// Whether `copy_together` would take these.
    pub fn can_pack(&self, pieces: &[Piece]) -> bool {
        let fits = |(offset, piece): (usize, &Piece)| offset + piece.host.len() <= DATA_BYTES;
        (2..=MAX_PIECES).contains(&pieces.len())
            && offsets(pieces).all(fits)
            && self.parcels.calls.fetch_add(1, Ordering::Relaxed) >= CALLS_BEFORE_LOADING
            && self.has_mover()
    }

    pub(super) fn has_mover(&self) -> bool {
        match self.parcels.mover.get() {
            Some(mover) => mover.is_some(),
            // Loading waits for the device.
            None if super::gate::any_closed() => false,
            None => (self.in_context(|_| Ok(self.parcels.mover(self.driver))))
                .is_ok_and(|mover| mover.is_some()),
        }
    }

    /// Makes the copies in no particular order, and waits for them.
    pub fn copy_together(&self, pieces: &[Piece], direction: Direction, when: When) -> Result<()> {
        for piece in pieces {
            super::late::settle(piece.host);
        }
        self.in_context(|context| self.move_pieces(context, pieces, direction, when))
    }

    pub(super) fn move_pieces(
        &self,
        context: &Context,
        pieces: &[Piece],
        direction: Direction,
        when: When,
    ) -> Result<()> {
        let (driver, is_upload) = (self.driver, direction == Direction::ToDevice);
        let parcel = self.parcels.take(driver)?;
        let table = parcel.address() + DATA_BYTES;
        // SAFETY: the buffer has room for the table, which nothing else uses now.
        let rows = unsafe { std::slice::from_raw_parts_mut(table as *mut Row, MAX_ROWS) };
        let mut count = 0;
        for (offset, &Piece { host, device }) in offsets(pieces) {
            if is_upload {
                parcel.pack(offset, host);
            }
            for start in (0..host.len()).step_by(ROW_BYTES) {
                let (near, far) = (parcel.address() + offset + start, device + start);
                let (to, from) = if is_upload { (far, near) } else { (near, far) };
                rows[count] = [to, from, ROW_BYTES.min(host.len() - start)];
                count += 1;
            }
        }
        let launch = Launch {
            function: (self.parcels.mover(driver)).expect("the caller has asked for it"),
            blocks: [count as u32, 1, 1],
            threads: [THREADS, 1, 1],
            shared_bytes: 0,
        };
        let enqueue = |stream| launch.enqueue(driver, &[table], stream);
        match when {
            When::Now => context.run_now(enqueue),
            _ => enqueue(DEFAULT_STREAM).and(context.synchronize(DEFAULT_STREAM)),
        }?;
        if !is_upload {
            offsets(pieces).for_each(|(offset, piece)| parcel.unpack(offset, piece.host));
        }
        Ok(())
    }
}
