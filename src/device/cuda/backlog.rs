//! The uploads of a deep copy, which wait on the host until anything else needs the device.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use copresent_table::Range;
use parking_lot::Mutex;

use super::Gpu;
use super::context::Context;
use super::parcels::{ALIGNMENT, DATA_BYTES, MAX_PIECES, Piece};
use crate::device::backend::{Direction, When};
use crate::sys::error::Result;

const MAX_UPLOAD_BYTES: usize = 16 << 10;
/// So many uploads with no kernel between them make a deep copy.
const STREAK: usize = 64;

/// No two overlap, so they can be made in any order.
#[derive(Default)]
struct Uploads {
    /// By device address: an offset in `data`, and a length.
    places: BTreeMap<usize, (usize, usize)>,
    data: Vec<u8>,
    when: Option<When>,
}

impl Uploads {
    /// False if those before it must be made first.
    fn add(&mut self, device: usize, bytes: &[u8], when: When) -> bool {
        if *self.when.get_or_insert(when) != when {
            return false;
        }
        let end = device + bytes.len();
        if let Some((&start, &(offset, length))) = self.places.range(..end).next_back()
            && start + length > device
        {
            let is_inside = start <= device && end <= start + length;
            if is_inside {
                self.data[offset + (device - start)..][..bytes.len()].copy_from_slice(bytes);
            }
            return is_inside;
        }
        let offset = self.data.len();
        let padded = offset + bytes.len().next_multiple_of(ALIGNMENT);
        if padded > DATA_BYTES || self.places.len() == MAX_PIECES {
            return false;
        }
        self.data.extend_from_slice(bytes);
        self.data.resize(padded, 0);
        self.places.insert(device, (offset, bytes.len()));
        true
    }
}

#[derive(Default)]
pub struct Backlog {
    uploads: Mutex<Uploads>,
    /// Stays set until the uploads have arrived.
    has_uploads: AtomicBool,
    streak: AtomicUsize,
    /// Code that we do not see may read device memory at any time.
    is_ruled_out: AtomicBool,
}

impl Gpu {
    /// False if the caller must make the upload.
    pub fn upload_later(&self, device: usize, bytes: &[u8], when: When) -> Result<bool> {
        let backlog = &self.backlog;
        let is_ruled_out = || backlog.is_ruled_out.load(Ordering::SeqCst);
        if bytes.len() > MAX_UPLOAD_BYTES
            || is_ruled_out()
            || backlog.streak.fetch_add(1, Ordering::Relaxed) < STREAK
            || !self.has_mover()
        {
            return Ok(false);
        }
        super::late::settle(Range::new(bytes.as_ptr() as usize, bytes.len())?);
        let mut uploads = backlog.uploads.lock();
        while !uploads.add(device, bytes, when) {
            let context = self.context()?;
            let _entered = context.enter()?;
            self.send(context, &mut uploads)?;
        }
        backlog.has_uploads.store(true, Ordering::SeqCst);
        drop(uploads);
        // Another thread may have ruled it out meanwhile.
        match is_ruled_out() {
            true => self.send_uploads().map(|()| true),
            false => Ok(true),
        }
    }

    /// Before a kernel, which a runtime may launch without a call of ours.
    #[inline]
    pub fn send_uploads(&self) -> Result<()> {
        if self.backlog.streak.load(Ordering::Relaxed) != 0 {
            self.backlog.streak.store(0, Ordering::Relaxed);
        }
        match self.backlog.has_uploads.load(Ordering::SeqCst) {
            true => self.in_context(|_| Ok(())),
            false => Ok(()),
        }
    }

    /// Before anybody else learns a device address.
    #[inline]
    pub fn stop_uploading_later(&self) -> Result<()> {
        if !self.backlog.is_ruled_out.load(Ordering::Relaxed) {
            self.backlog.is_ruled_out.store(true, Ordering::SeqCst);
        }
        self.send_uploads()
    }

    #[inline]
    pub(super) fn send_backlog(&self, context: &Context) -> Result<()> {
        if !self.backlog.has_uploads.load(Ordering::SeqCst) {
            return Ok(());
        }
        let mut uploads = self.backlog.uploads.lock();
        let sent = self.send(context, &mut uploads);
        self.backlog.has_uploads.store(false, Ordering::SeqCst);
        sent
    }

    fn send(&self, context: &Context, uploads: &mut Uploads) -> Result<()> {
        let Uploads { places, data, when } = std::mem::take(uploads);
        let piece = |(device, (offset, bytes))| {
            let host = Range::new(data.as_ptr() as usize + offset, bytes)?;
            Ok(Piece { host, device })
        };
        let pieces = places.into_iter().map(piece).collect::<Result<Vec<_>>>()?;
        when.map_or(Ok(()), |when| {
            self.move_pieces(context, &pieces, Direction::ToDevice, when)
        })
    }
}

#[test]
fn a_later_upload_changes_one_that_holds_it_and_waits_for_one_that_it_cuts() {
    let mut uploads = Uploads::default();
    assert!(uploads.add(100, &[1; 4], When::Now) && uploads.add(104, &[2; 4], When::Now));
    assert!(uploads.add(101, &[3; 2], When::Now));
    assert_eq!(
        (uploads.places.len(), &uploads.data[..4]),
        (2, &[1, 3, 3, 1][..])
    );
    for (device, bytes) in [(98, 4), (102, 4), (106, 4), (96, 16)] {
        assert!(!uploads.add(device, &vec![4; bytes], When::Now));
    }
    assert!(!uploads.add(200, &[5], When::AfterDefaultStream));
}
