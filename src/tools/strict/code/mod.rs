//! Runs a checked copy of each function of the program in place of the original.
//!
//! The first bytes of a function become a jump to a stub, which makes the copy at the first call.
//! The rest of the original stays as it is, so whatever leads back into it, such as an exception,
//! goes on there unchecked until the function returns.

mod cache;
mod copy;
mod elf;
mod emit;
mod stop;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use copresent_setup::{file_of, map_objects};
use iced_x86::{Decoder, DecoderOptions, Instruction};
use once_cell::race::OnceBox;
use parking_lot::Mutex;

use self::cache::Cache;
use self::copy::Scratch;
use self::emit::{Emitter, JUMP, distance};
use self::stop::MAX_INSTRUCTION_BYTES;
pub use self::stop::{Registers, Stop, Why};
use super::calls::Call;
use super::pairs::bytes;
use super::registry;
use super::shadow::{self, HOST};
use crate::sys::signals::{set_of, with_blocked};
use crate::sys::{copied_code, pages};

const JUMP_BYTES: usize = 5;
const STUB_BYTES: usize = 64;
const _: () = assert!(size_of::<Stop>() == STUB_BYTES / 2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Program,
    /// LLVM's kernels.
    Image,
    /// gfortran's library, which reads and writes arrays for the program.
    Runtime,
}

/// An object whose functions are copied. They form a list that only grows, so that it can be read
/// from anywhere.
struct Checked {
    code: Code,
    is_program: bool,
    base: AtomicUsize,
    memory: Range<usize>,
    data: Vec<Range<usize>>,
    functions: Vec<Range<usize>>,
    /// The start of the first function's.
    stubs: usize,
    calls: HashMap<usize, Call>,
    cache: Mutex<Cache>,
    next: OnceBox<Checked>,
}

/// Stands in `base` once the object is unloaded.
const GONE: usize = usize::MAX;

static FIRST: OnceBox<Checked> = OnceBox::new();
static HANDLER: OnceLock<fn(&Stop, &Registers)> = OnceLock::new();
static SCRATCH: Mutex<Option<Scratch>> = Mutex::new(None);
/// Each object that has been looked at, by its base.
static SEEN: Mutex<Option<HashSet<(usize, PathBuf)>>> = Mutex::new(None);
static UNCHECKED: AtomicU64 = AtomicU64::new(0);

/// Held while a function is copied, and across `fork`. Nobody sleeps on it, so a child has no
/// waiter to hand it to.
static IS_COPYING: AtomicBool = AtomicBool::new(false);

extern "C" fn take_turn() {
    while IS_COPYING.swap(true, Ordering::Acquire) {
        std::thread::yield_now();
    }
}

extern "C" fn end_turn() {
    IS_COPYING.store(false, Ordering::Release);
}

pub fn start(handler: fn(&Stop, &Registers)) {
    HANDLER.get_or_init(|| handler);
    *SCRATCH.lock() = Some(Scratch::new());
    // SAFETY: the handlers are plain functions in a library that is never unloaded.
    unsafe { libc::pthread_atfork(Some(take_turn), Some(end_turn), Some(end_turn)) };
}

fn objects() -> impl Iterator<Item = &'static Checked> {
    let all = std::iter::successors(FIRST.get(), |object| object.next.get());
    all.filter(|object| object.base.load(Ordering::Relaxed) != GONE)
}

fn object_at(address: usize) -> Option<&'static Checked> {
    objects().find(|object| object.memory.contains(&address))
}

pub fn kind_at(address: usize) -> Option<Code> {
    object_at(address).map(|object| object.code)
}

pub fn function_at(address: usize) -> Option<Range<usize>> {
    let functions = &object_at(address)?.functions;
    let function = functions.get(functions.partition_point(|it| it.end <= address))?;
    function.contains(&address).then(|| function.clone())
}

/// The library function that an instruction jumps to.
pub fn call_through(jump: &Instruction) -> Option<Call> {
    let slot = jump
        .is_jmp_near_indirect()
        .then(|| jump.ip_rel_memory_address() as usize)?;
    object_at(slot)?.calls.get(&slot).copied()
}

pub fn unchecked_functions() -> u64 {
    UNCHECKED.load(Ordering::Relaxed)
}

pub fn forget_object(base: usize) {
    let mut gone = objects().filter(|it| it.base.load(Ordering::Relaxed) == base);
    gone.next()
        .inspect(|it| it.base.store(GONE, Ordering::Relaxed));
    SEEN.lock()
        .get_or_insert_default()
        .retain(|it| it.0 != base);
}

/// Takes over those that are new. `takes_any_program` does so even for a program that shows no
/// sign of being the user's.
pub fn check_loaded_objects(takes_any_program: bool) -> Result<(), String> {
    let loaded = map_objects(|object| {
        let ends = object.segments().next().zip(object.segments().last());
        (
            object.base(),
            object.path().to_owned(),
            ends.map_or(0..0, |(a, z)| a.start..z.end),
        )
    });
    let mut seen = SEEN.lock();
    for (base, path, memory) in loaded {
        let is_program = path.as_os_str().is_empty();
        let is_new = seen.get_or_insert_default().insert((base, path.clone()));
        let is_wanted = is_program && takes_any_program;
        if (is_new || is_wanted && object_at(memory.start).is_none())
            && let Some(contents) = elf::read(&path, file_of(&path), base, is_wanted)
        {
            take_over(contents, (base, memory), is_program).ok_or_else(|| {
                let cause = std::io::Error::last_os_error();
                format!(
                    "the code of {} cannot be changed or copied: {cause}",
                    file_of(&path).display()
                )
            })?;
        }
    }
    Ok(())
}

fn take_over(
    contents: elf::Contents,
    (base, memory): (usize, Range<usize>),
    is_program: bool,
) -> Option<()> {
    let elf::Contents {
        code,
        mut functions,
        calls,
        data,
        globals,
    } = contents;
    if code == Code::Program {
        data.iter()
            .for_each(|it| shadow::change(it.clone(), 0, HOST));
    }
    for (variable, is_link) in globals.into_iter().filter(|it| !it.0.is_empty()) {
        match is_link {
            true => shadow::change(variable, HOST, 0),
            false => registry::declare(variable),
        }
    }
    // The jump is written in one piece, since other threads may be running.
    functions.retain(|function| function.start % 64 <= 56);
    let Some(text) = (functions.first().zip(functions.last())).map(|(a, z)| a.start..z.end) else {
        return Some(());
    };
    let mut cache = Cache::near(&memory, text.len() + 2 * functions.len())?;
    let mut out = Emitter {
        cache: &mut cache,
        code,
    };
    out.align(STUB_BYTES);
    let stubs = out.here();
    for function in &functions {
        let stub = out.here();
        out.to(&JUMP, stub + JUMP_BYTES);
        let again = out.stop(Why::Entry, function.start, bytes(function.clone()), None);
        out.fill(again, stub);
        assert!(out.here() <= stub + STUB_BYTES);
        out.align(STUB_BYTES);
    }
    let object = Box::new(Checked {
        code,
        is_program,
        base: base.into(),
        memory,
        data,
        functions,
        stubs,
        calls,
        cache: Mutex::new(cache),
        next: OnceBox::new(),
    });
    let last = std::iter::successors(Some(&FIRST), |slot| Some(&slot.get()?.next)).last()?;
    let object = last.get_or_init(|| object);
    changing_code(text, || {
        for (number, function) in object.functions.iter().enumerate() {
            redirect(function.start, object.stubs + number * STUB_BYTES);
        }
    })
}

fn changing_code(code: Range<usize>, change: impl FnOnce()) -> Option<()> {
    let start = code.start & !(pages::page_bytes() - 1);
    // SAFETY: these pages are code, which stays readable and executable throughout.
    let allow = |access| unsafe {
        let access = access | libc::PROT_READ | libc::PROT_EXEC;
        (libc::mprotect(start as *mut _, code.end + 8 - start, access) == 0).then_some(())
    };
    allow(libc::PROT_WRITE)?;
    change();
    allow(0)
}

/// Replaces five bytes of writable code at once. They must lie in one cache line with three more.
fn overwrite(code: usize, five: &[u8]) {
    let mut word: [u8; 8] = bytes(code..code + 8).try_into().expect("these are eight");
    word[..JUMP_BYTES].copy_from_slice(&five[..JUMP_BYTES]);
    // SAFETY: the caller has made it writable, and x86 stores a word in one cache line atomically.
    unsafe { std::arch::asm!("mov [{}], {}", in(reg) code, in(reg) u64::from_le_bytes(word)) };
}

fn redirect(code: usize, target: usize) {
    let distance = distance(code + JUMP_BYTES, target).expect("the cache is near its object");
    let [a, b, c, d] = distance.to_le_bytes();
    overwrite(code, &[JUMP[0], a, b, c, d]);
}

impl Checked {
    fn number_of(&self, function: usize) -> Option<usize> {
        (self
            .functions
            .binary_search_by_key(&function, |it| it.start))
        .ok()
    }

    /// What a copy calls in place of a function.
    fn entry_of(&self, function: usize) -> Option<usize> {
        Some(self.stubs + self.number_of(function)? * STUB_BYTES)
    }

    /// The record at the end of a function's stub.
    fn stop_of(&self, function: usize) -> Option<&'static Stop> {
        let end = self.entry_of(function)? + STUB_BYTES;
        // SAFETY: `take_over` has written it there, and caches stay.
        Some(unsafe { &*((end - size_of::<Stop>()) as *const Stop) })
    }

    fn restore(&self, function: usize) -> Option<()> {
        let original = &self.stop_of(function)?.bytes;
        changing_code(function..function + JUMP_BYTES, || {
            overwrite(function, original)
        })
    }

    fn copy_function(&self, stop: &Stop) -> Option<()> {
        let mut scratch = SCRATCH.lock();
        let (stub, number) = (
            self.entry_of(stop.original)?,
            self.number_of(stop.original)?,
        );
        // Another thread may have come first.
        if bytes(stub + 1..stub + JUMP_BYTES) != [0; 4] {
            return Some(());
        }
        let out = Emitter {
            cache: &mut self.cache.lock(),
            code: self.code,
        };
        let function = self.functions[number].clone();
        let copy = copy::copy(self, function, &stop.bytes, out, scratch.as_mut()?);
        if copy.is_none() {
            UNCHECKED.fetch_add(1, Ordering::Relaxed);
            self.restore(stop.original)?;
        }
        redirect(stub, copy.unwrap_or(stop.original));
        Some(())
    }
}

fn handle(stop: &Stop, registers: &Registers) {
    if !matches!(stop.why, Why::Entry) {
        return HANDLER.get().expect("it has started")(stop, registers);
    }
    let all = set_of(1..=libc::SIGRTMAX());
    let copied = with_blocked(&all, || {
        take_turn();
        let copied = object_at(stop.original).and_then(|object| object.copy_function(stop));
        end_turn();
        copied
    });
    copied.expect("a function's entry can be changed back");
}

/// The instruction that the program has at an address in its code.
pub fn original_at(address: usize) -> Instruction {
    let mut code = [0; 2 * MAX_INSTRUCTION_BYTES];
    let object = object_at(address);
    let length = object
        .map_or(0, |it| it.memory.end - address)
        .min(MAX_INSTRUCTION_BYTES);
    code[..length].copy_from_slice(bytes(address..address + length));
    if let Some(function) = function_at(address).filter(|it| address - it.start < JUMP_BYTES)
        && let Some(stop) = object.and_then(|it| it.stop_of(function.start))
    {
        let changed = &stop.bytes[address - function.start..JUMP_BYTES];
        code[..changed.len()].copy_from_slice(changed);
    }
    Decoder::with_ip(64, &code, address as u64, DecoderOptions::NONE).decode()
}

pub fn original_in(function: Range<usize>) -> impl Iterator<Item = Instruction> {
    let next = move |it: &Instruction| {
        let next = it.next_ip() as usize;
        (!it.is_invalid() && next < function.end).then(|| original_at(next))
    };
    std::iter::successors(Some(original_at(function.start)), next)
}

/// For a process that is about to end: lets the program's own code run at an address, or at the one
/// that it stands for. `None` outside that code.
pub fn revert_to_original(address: usize) -> Option<usize> {
    let address = copied_code::original(address);
    let object = object_at(address).filter(|object| object.code != Code::Runtime)?;
    let function = function_at(address).map_or(address, |function| function.start);
    if bytes(function..function + 1) == JUMP {
        object.restore(function);
    }
    Some(address)
}
