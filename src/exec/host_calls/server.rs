//! The thread that puts a call's messages together, runs its function and sends the output.

use std::cell::OnceCell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::thread;
use std::time::Instant;

use copresent_setup::DeviceKind;
use copresent_table::Range;

use super::mail::{CHUNK_BYTES, Mail, Message, SLOTS};
use super::{REGISTRY, copresent_host_call, lock};
use crate::device::Device;
use crate::device::event::poll_pause;
use crate::mapping::tool;
use crate::runtime::callback;
use crate::sys::error::{Result, Status, error};
use crate::sys::host;

/// As large as a main thread's usually is.
const STACK_BYTES: usize = 8 << 20;
/// A slot keeps a buffer of up to this size for its next call.
const KEPT_BYTES: usize = 64 << 10;
const SWEEPS_BETWEEN_YIELDS: usize = 16;

/// Aligned for anything that a kernel may send.
#[derive(Default)]
struct Buffer(Vec<u128>, usize);

impl Buffer {
    /// Zeroed.
    fn reset(&mut self, bytes: u64) -> Result<(), Status> {
        let words = (bytes as usize).div_ceil(size_of::<u128>());
        self.0.clear();
        self.0.shrink_to(words.max(KEPT_BYTES / size_of::<u128>()));
        self.0.try_reserve(words).map_err(|_| Status::NoMemory)?;
        self.0.resize(words, 0);
        self.1 = bytes as usize;
        Ok(())
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the words cover that many bytes.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.1) }
    }
}

/// The call that is under way in a slot.
#[derive(Default)]
struct Call {
    /// Zero once it has run.
    function: usize,
    input: Buffer,
    output: Buffer,
    /// Of the input, and then of the output.
    position: usize,
}

impl Call {
    fn next_chunk<'a>(position: &mut usize, buffer: &'a mut Buffer) -> &'a mut [u8] {
        let rest = &mut buffer.bytes()[*position..];
        let bytes = rest.len().min(CHUNK_BYTES);
        *position += bytes;
        &mut rest[..bytes]
    }

    /// The error is the kernel's status.
    fn answer(&mut self, message: &mut Message) -> Result<(), i32> {
        if message.function != 0 {
            (self.function, self.position) = (std::mem::take(&mut message.function) as usize, 0);
            let room = (self.input.reset(message.input_bytes))
                .and(self.output.reset(message.output_bytes));
            room.map_err(|status| status as i32)?;
        }
        if self.function != 0 {
            let chunk = Self::next_chunk(&mut self.position, &mut self.input);
            chunk.copy_from_slice(&message.data[..chunk.len()]);
            if self.position < self.input.1 {
                return Ok(());
            }
            self.position = 0;
            self.run(message)?;
        }
        let chunk = Self::next_chunk(&mut self.position, &mut self.output);
        message.data[..chunk.len()].copy_from_slice(chunk);
        Ok(())
    }

    fn run(&mut self, message: &mut Message) -> Result<(), i32> {
        let handle = std::mem::take(&mut self.function);
        let registered = lock(&REGISTRY.get().functions).get(&handle).cloned();
        let registered = registered.unwrap_or_default();
        let running = lock(&registered);
        let (function, user) = running.ok_or(Status::BadHandle as i32)?;
        let (output, room) = (self.output.bytes().as_mut_ptr().cast(), self.output.1);
        let mut call = copresent_host_call {
            struct_size: size_of::<copresent_host_call>(),
            input: self.input.bytes().as_ptr().cast(),
            input_bytes: self.input.1,
            output,
            output_bytes: room,
            result: 0,
        };
        let span = tool::hook("host call");
        // SAFETY: the program has registered it with `user`, and the buffers have these sizes.
        let status = unsafe { function(&mut call, user as *mut c_void) };
        drop(span);
        message.result = call.result;
        if status != 0 {
            return Err(status);
        }
        let given = Range::unless_empty(call.output as usize, call.output_bytes);
        match given.map_err(|_| Status::Invalid as i32)? {
            Some(given) if given.len() > room && call.output == output => {
                return Err(Status::Invalid as i32);
            }
            Some(given) if call.output != output => {
                let mut copy = Buffer::default();
                copy.reset(given.len() as u64)
                    .map_err(|status| status as i32)?;
                host::with_bytes(given, |bytes| copy.bytes().copy_from_slice(bytes));
                self.output = copy;
            }
            _ => self.output.1 = call.output_bytes,
        }
        message.output_bytes = self.output.1 as u64;
        Ok(())
    }
}

/// If a function ends the process, its exit handlers may wait for the kernel that called it.
struct ClosesAtExit(&'static Mail);

impl Drop for ClosesAtExit {
    fn drop(&mut self) {
        self.0.close();
        callback::end_host_calls();
    }
}

fn serve(mail: &'static Mail) {
    thread_local! {
        static CLOSES: OnceCell<ClosesAtExit> = const { OnceCell::new() };
    }
    CLOSES.with(|closes| _ = closes.set(ClosesAtExit(mail)));
    callback::begin_host_calls();
    let mut calls: Vec<Call> = std::iter::repeat_with(Call::default).take(SLOTS).collect();
    let mut answer = |slot: usize, message: &mut Message| {
        message.status = calls[slot].answer(message).err().unwrap_or(0).into();
    };
    let (mut answered, mut last_call) = ([0; SLOTS], Instant::now());
    loop {
        // SAFETY: this is the mail's one server.
        if (0..SWEEPS_BETWEEN_YIELDS).any(|_| unsafe { mail.sweep(&mut answered, &mut answer) }) {
            last_call = Instant::now();
        } else {
            poll_pause(last_call.elapsed()).map_or_else(thread::yield_now, thread::sleep);
        }
    }
}

/// A forked child has a copy of the CPU device's mail, but no server.
fn close_in_children(mail: &'static Mail, device: usize) {
    static MAILS: [AtomicPtr<Mail>; copresent_setup::CPU_DEVICES] =
        [const { AtomicPtr::new(std::ptr::null_mut()) }; copresent_setup::CPU_DEVICES];
    extern "C" fn close_all() {
        // SAFETY: each is null, or a mail, which stays for good.
        let mails = MAILS
            .iter()
            .filter_map(|it| unsafe { it.load(Ordering::Acquire).as_ref() });
        mails.for_each(Mail::close);
    }
    MAILS[device].store(std::ptr::from_ref(mail).cast_mut(), Ordering::Release);
    // SAFETY: the handler is a plain function in a library that is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(close_all)) };
}

pub fn start(mail: &'static Mail, device: &Device) -> Result<()> {
    if device.kind == DeviceKind::Cpu {
        close_in_children(mail, device.number);
    }
    let builder = thread::Builder::new().name("copresent-calls".into());
    (builder
        .stack_size(STACK_BYTES)
        .spawn(move || serve(mail))
        .map(drop))
    .map_err(|cause| error!(NoMemory, "the thread for host calls cannot start: {cause}"))
}
