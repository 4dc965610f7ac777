//! A byte of marks for each byte of the process. Checked code tests them before each access.
//!
//! Like that code, this reads and writes them without a lock: a lost mark only hides a finding,
//! and each finding is confirmed by the values.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

/// A write here matters to the other side. Like the next four, a write clears it.
pub const WATCHED: u8 = 1;
/// The host's copy is older than the device's.
pub const HOST_OLD: u8 = 1 << 1;
pub const DEVICE_OLD: u8 = 1 << 2;
pub const UNWRITTEN: u8 = 1 << 3;
/// Written by queued work that has not been waited for.
pub const PENDING: u8 = 1 << 4;
pub const STATE: u8 = WATCHED | HOST_OLD | DEVICE_OLD | UNWRITTEN | PENDING;
/// The program's own memory, which a GPU could not reach.
pub const HOST: u8 = 1 << 5;
/// Around and between the blocks of the device.
pub const CLOSED: u8 = 1 << 6;
/// An attached pointer, whose two sides are meant to differ.
pub const ATTACHED: u8 = 1 << 7;

pub const CHUNK_BITS: u32 = 32;
pub const PAGE_BITS: u32 = 12;
pub const STAMPS: usize = 1 << 22;
const CHUNK_BYTES: usize = 1 << CHUNK_BITS;
const PAGE_BYTES: usize = 1 << PAGE_BITS;
/// An access that starts on one page may end this far into the next.
const OVERHANG: usize = 64;

/// In the first 2 GiB, where any instruction can name it.
#[repr(C)]
pub struct Tables {
    /// What to add to an address to get that of its marks, for each 4 GiB.
    pub offsets: [AtomicUsize; 1 << 16],
    /// When a write last cleared marks, by a hash of their page.
    pub stamps: [AtomicU32; STAMPS],
    pub clock: AtomicU32,
}

/// With the marks, all zero, that stand for every chunk that has none.
static TABLES: OnceLock<(&Tables, usize)> = OnceLock::new();

pub fn reserve(bytes: usize, flags: libc::c_int) -> Option<usize> {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a new mapping disturbs nothing.
    let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) };
    (start != libc::MAP_FAILED).then_some(start as usize)
}

fn new_chunk() -> Option<usize> {
    let start = reserve(CHUNK_BYTES + PAGE_BYTES, 0)?;
    // SAFETY: this is only advice, which keeps core dumps small.
    unsafe { libc::madvise(start as *mut _, CHUNK_BYTES, libc::MADV_DONTDUMP) };
    Some(start)
}

pub fn start() -> Option<()> {
    // SAFETY: the mapping is never given back, and zeros are valid tables.
    let tables = unsafe { &*(reserve(size_of::<Tables>(), libc::MAP_32BIT)? as *const Tables) };
    let blank = new_chunk()?;
    for (chunk, offset) in tables.offsets.iter().enumerate() {
        offset.store(blank.wrapping_sub(chunk << CHUNK_BITS), Relaxed);
    }
    tables.clock.store(1, Relaxed);
    TABLES.set((tables, blank)).ok()
}

pub fn tables() -> &'static Tables {
    TABLES.get().expect("the strict check has started").0
}

fn marks_address(address: usize) -> usize {
    let offset = &tables().offsets[(address >> CHUNK_BITS) & 0xffff];
    (address & ((1 << 48) - 1)).wrapping_add(offset.load(Relaxed))
}

fn is_blank(address: usize) -> bool {
    let blank = TABLES.get().map(|tables| tables.1);
    Some(marks_address(address & !(CHUNK_BYTES - 1))) == blank
}

/// Each part of the range that lies in one chunk: its start, and its marks.
fn parts(range: Range<usize>) -> impl Iterator<Item = (usize, &'static mut [u8])> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let end = range.end.min((start | (CHUNK_BYTES - 1)).saturating_add(1));
        let part = (start < end).then(|| std::mem::replace(&mut start, end))?;
        let marks = marks_address(part) as *mut u8;
        // SAFETY: every address has marks for as long as the process lives, and any value is valid.
        Some((part, unsafe {
            std::slice::from_raw_parts_mut(marks, end - part)
        }))
    })
}

/// False if there is no address space left for marks.
fn provide(address: usize) -> bool {
    static MAKING: Mutex<()> = Mutex::new(());
    if !is_blank(address) {
        return true;
    }
    let (_making, chunk) = (MAKING.lock(), (address >> CHUNK_BITS) & 0xffff);
    let made = is_blank(address).then(new_chunk).flatten();
    let offset = made.map(|marks| marks.wrapping_sub(chunk << CHUNK_BITS));
    offset.inspect(|&offset| tables().offsets[chunk].store(offset, Relaxed));
    !is_blank(address)
}

/// Takes the marks `off` from each byte, and gives it `on`.
pub fn change(range: Range<usize>, off: u8, on: u8) {
    if range.is_empty() {
        return;
    } else if on == 0 {
        // Writing zeros over zeros would cost memory.
        for (_, marks) in parts(range).filter(|&(start, _)| !is_blank(start)) {
            let pages = marks.chunks_mut(PAGE_BYTES);
            for page in pages.filter(|page| page.iter().fold(0, |all, it| all | it) & off != 0) {
                page.iter_mut().for_each(|mark| *mark &= !off);
            }
        }
        return;
    }
    let mut starts = (range.clone()).step_by(CHUNK_BYTES).chain([range.end - 1]);
    if starts.all(provide) {
        for (_, marks) in parts(range) {
            marks.iter_mut().for_each(|mark| *mark = *mark & !off | on);
        }
    }
}

/// For memory that has been given back. The marks of whole pages are given back too.
pub fn forget(range: Range<usize>) {
    const WORTH_A_CALL: usize = 1 << 20;
    if range.len() < WORTH_A_CALL {
        return change(range, !0, 0);
    }
    let pages = range.start.next_multiple_of(PAGE_BYTES)..range.end & !(PAGE_BYTES - 1);
    change(range.start..pages.start, !0, 0);
    change(pages.end..range.end, !0, 0);
    for (_, marks) in parts(pages).filter(|&(start, _)| !is_blank(start)) {
        // SAFETY: these pages are ours, and read as zeros afterwards.
        unsafe { libc::madvise(marks.as_mut_ptr().cast(), marks.len(), libc::MADV_DONTNEED) };
    }
}

pub fn at(address: usize) -> u8 {
    // SAFETY: every address has marks.
    unsafe { (marks_address(address) as *const u8).read_volatile() }
}

/// The first byte of the range for which `marks & mask == value` is as `wanted`.
fn find(range: Range<usize>, (mask, value): (u8, u8), wanted: bool) -> Option<usize> {
    const STEP: usize = 64;
    let is_it = |mark: &u8| (mark & mask == value) == wanted;
    parts(range).find_map(|(start, marks)| {
        let near = marks.iter().take(8).position(is_it);
        let position = near.or_else(|| {
            let has_it = |step: &[u8]| step.iter().fold(false, |any, mark| any | is_it(mark));
            let steps = marks.as_chunks::<STEP>().0;
            let step = steps
                .iter()
                .position(|it| has_it(it))
                .unwrap_or(steps.len());
            Some(step * STEP + marks[step * STEP..].iter().position(is_it)?)
        });
        position.map(|position| start + position)
    })
}

pub fn first_with(range: Range<usize>, marks: u8) -> Option<usize> {
    find(range, (marks, 0), false)
}

/// The longest stretches of the range in which `marks & mask == value`.
pub fn runs(mut range: Range<usize>, mask: u8, value: u8) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = find(range.clone(), (mask, value), true)?;
        range.start = find(start..range.end, (mask, value), false).unwrap_or(range.end);
        Some(start..range.start)
    })
}

fn stamp(address: usize) -> &'static AtomicU32 {
    &tables().stamps[(marks_address(address) >> PAGE_BITS) % STAMPS]
}

/// What checked code does before it writes.
pub fn note_write(range: Range<usize>) {
    if let Some(first) = first_with(range.clone(), STATE) {
        change(first..range.end, STATE, 0);
        let now = tables().clock.load(Relaxed);
        let pages = (first & !(PAGE_BYTES - 1)..range.end).step_by(PAGE_BYTES);
        pages.for_each(|page| stamp(page).store(now, Relaxed));
    }
}

/// The parts of the range in which marks may have been cleared since the last look, which this
/// notes in `seen`.
pub fn written_since(range: Range<usize>, seen: &mut u32) -> Vec<Range<usize>> {
    let since = std::mem::replace(seen, tables().clock.fetch_add(1, Relaxed) + 1);
    let mut found = Vec::<Range<usize>>::new();
    let pages = ((range.start - OVERHANG) & !(PAGE_BYTES - 1)..range.end).step_by(PAGE_BYTES);
    for page in pages.filter(|&page| stamp(page).load(Relaxed) >= since) {
        let part = page.max(range.start)..range.end.min(page + PAGE_BYTES + OVERHANG);
        match found.last_mut() {
            Some(last) if last.end >= part.start => last.end = part.end,
            _ => found.push(part),
        }
    }
    found
}

#[test]
fn marks_are_found_across_chunks_and_writes_are_noticed_once() {
    start();
    let border = 0x1234 << CHUNK_BITS;
    let range = border - 10_000..border + 10_000;
    change(range.clone(), 0, WATCHED | HOST);
    let mut seen = 0;
    written_since(range.clone(), &mut seen);
    note_write(border - 3..border + 5);
    let parts = written_since(range.clone(), &mut seen);
    let written: Vec<_> = parts
        .into_iter()
        .flat_map(|it| runs(it, STATE, 0))
        .collect();
    assert_eq!(written, std::slice::from_ref(&(border - 3..border + 5)));
    assert_eq!((at(border), at(range.end)), (HOST, 0));
    assert!(written_since(range.clone(), &mut seen).is_empty());
    forget(range.start..border + (2 << 20));
    assert_eq!(first_with(range, !0), None);
}
