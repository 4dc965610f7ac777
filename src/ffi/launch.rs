//! Launching hand-written kernels.

use std::ffi::{c_char, c_int, c_void};

use copresent_table::{POINTER_BYTES, Range};

use super::arguments::{operation_on, optional_queue, text};
use super::array::read_range;
use super::guard::{guard, guard_query};
use super::{copresent_kernel, copresent_queue, copresent_status};
use crate::device::code::{Class, MAX_PARAMETERS, Parameter};
use crate::device::schedule::{Loop, MAX_LOOPS};
use crate::exec::kernels::{Arguments, KERNELS, Use};
use crate::mapping::Action;
use crate::sys::error::{Error, Result, Status, fail};
use crate::sys::host;

pub const COPRESENT_ARGUMENT_READS: i32 = 1;
pub const COPRESENT_ARGUMENT_WRITES: i32 = 2;
pub const COPRESENT_ARGUMENT_INT32: i32 = 3;
pub const COPRESENT_ARGUMENT_INT64: i32 = 4;
pub const COPRESENT_ARGUMENT_FLOAT: i32 = 5;
pub const COPRESENT_ARGUMENT_DOUBLE: i32 = 6;
pub const COPRESENT_ARGUMENT_ADDRESS: i32 = 7;
pub const COPRESENT_ARGUMENT_STRUCT: i32 = 8;

#[repr(C)]
pub struct copresent_loop {
    pub begin: i64,
    pub end: i64,
}

#[repr(C)]
pub struct copresent_argument {
    pub kind: i32,
    pub host: *const c_void,
    pub bytes: usize,
    pub integer: i64,
    pub real: f64,
}

impl copresent_argument {
    #[inline]
    fn read(&self) -> Result<(Use, Parameter)> {
        let with = |it, class, word, bytes| Ok((it, Parameter { class, word, bytes }));
        let array = |it: fn(Range) -> Use| {
            let range = Range::unless_empty(self.host as usize, self.bytes)?;
            with(
                range.map_or(Use::Value, it),
                Class::Integer,
                0,
                POINTER_BYTES,
            )
        };
        let integer = self.integer as u64;
        match self.kind {
            COPRESENT_ARGUMENT_READS => array(Use::Reads),
            COPRESENT_ARGUMENT_WRITES => array(Use::Writes),
            COPRESENT_ARGUMENT_INT32 => with(Use::Value, Class::Integer, integer, 4),
            COPRESENT_ARGUMENT_INT64 => with(Use::Value, Class::Integer, integer, 8),
            COPRESENT_ARGUMENT_FLOAT => with(
                Use::Value,
                Class::Real,
                (self.real as f32).to_bits().into(),
                4,
            ),
            COPRESENT_ARGUMENT_DOUBLE => with(Use::Value, Class::Real, self.real.to_bits(), 8),
            COPRESENT_ARGUMENT_ADDRESS if integer == 0 => with(Use::Value, Class::Integer, 0, 8),
            COPRESENT_ARGUMENT_ADDRESS => with(Use::Address, Class::Integer, integer, 8),
            COPRESENT_ARGUMENT_STRUCT => {
                let range = Range::new(self.host as usize, self.bytes)?;
                with(
                    Use::Address,
                    Class::Struct,
                    range.start() as u64,
                    range.len(),
                )
            }
            kind if kind == -(Status::NotContiguous as i32) => {
                fail!(NotContiguous, "the array is strided or of assumed size")
            }
            kind => fail!(Invalid, "{kind} is no kind of argument"),
        }
    }
}

/// # Safety
/// `first` must be null, or lead to `count` elements.
#[inline]
unsafe fn list<'a, T>(
    first: *const T,
    count: c_int,
    (least, most): (usize, usize),
    what: &str,
) -> Result<&'a [T]> {
    match count as usize {
        length if !(least..=most).contains(&length) => fail!(
            Invalid,
            "a launch has {least} to {most} {what}, not {count}"
        ),
        0 => Ok(&[]),
        _ if first.is_null() => fail!(Invalid, "the list of {what} is null"),
        // SAFETY: the caller vouches for the elements.
        length => Ok(unsafe { std::slice::from_raw_parts(first, length) }),
    }
}

/// # Safety
/// Each list must be as `list` asks.
#[inline]
unsafe fn launch(
    caller: usize,
    kernel: copresent_kernel,
    schedule: &[u8],
    (loop_count, loops): (c_int, *const copresent_loop),
    (argument_count, arguments): (c_int, *const copresent_argument),
    queue: copresent_queue,
) -> Result<()> {
    // SAFETY: the caller vouches for both, and the two types of loop are alike.
    let (loops, given) = unsafe {
        (
            list(loops.cast::<Loop>(), loop_count, (1, MAX_LOOPS), "loops")?,
            list(arguments, argument_count, (0, MAX_PARAMETERS), "arguments")?,
        )
    };
    let mut arguments = Arguments::default();
    for (i, argument) in given.iter().enumerate() {
        let blame =
            |cause: Error| Error::new(cause.status, format_args!("argument {}: {cause}", i + 1));
        let (it, parameter) = argument.read().map_err(blame)?;
        arguments.uses.push(it);
        arguments.parameters.push(parameter);
    }
    let kernel = KERNELS.get(kernel)?;
    let device = ("the kernel is on device", || Ok(kernel.env));
    let by = operation_on(device, Action::Kernel, caller, optional_queue(queue)?)?;
    kernel.launch(&by, schedule, loops, &mut arguments)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_launch(
    caller: usize,
    kernel: copresent_kernel,
    schedule: *const c_char,
    loop_count: c_int,
    loops: *const copresent_loop,
    argument_count: c_int,
    arguments: *const copresent_argument,
    queue: copresent_queue,
) -> copresent_status {
    // SAFETY: the header asks for a C string, and for lists of these lengths.
    guard(|| unsafe {
        let schedule = text(schedule, "the schedule")?.to_bytes();
        launch(
            caller,
            kernel,
            schedule,
            (loop_count, loops),
            (argument_count, arguments),
            queue,
        )
    })
}

/// The first element of a contiguous Fortran array of elements of type `T`, and their count.
fn elements<T>(range: Option<Range>) -> (c_int, *const T) {
    let count = |range: Range| (range.len() / size_of::<T>()).min(c_int::MAX as usize) as c_int;
    range.map_or((0, std::ptr::null()), |range| {
        (count(range), range.start() as _)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_at_array_launch(
    caller: usize,
    kernel: copresent_kernel,
    schedule: *const c_void,
    loops: *const c_void,
    arguments: *const c_void,
    queue: copresent_queue,
) -> copresent_status {
    // SAFETY: the Fortran compiler has made the descriptors.
    guard(|| unsafe {
        let (loops, arguments) = (
            elements(read_range(loops)?),
            elements(read_range(arguments)?),
        );
        let launch = |schedule: &[u8]| launch(caller, kernel, schedule, loops, arguments, queue);
        match read_range(schedule)? {
            Some(schedule) => host::with_bytes(schedule, launch),
            None => launch(b""),
        }
    })
}

/// A failure is kept as a negative kind, for the launch to report.
///
/// # Safety
/// `array` must be null or a Fortran descriptor.
unsafe fn array_argument(array: *const c_void, kind: i32) -> copresent_argument {
    let mut found = (0, std::ptr::null());
    let status = guard_query(|| {
        // SAFETY: the caller vouches for the descriptor.
        let range = unsafe { read_range(array) }?;
        range.inspect(|range| found = (range.len(), range.start() as _));
        Ok(())
    });
    let ((bytes, host), kind) = (found, if status == 0 { kind } else { -status });
    copresent_argument {
        kind,
        host,
        bytes,
        integer: 0,
        real: 0.0,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_array_reads(array: *const c_void) -> copresent_argument {
    // SAFETY: the Fortran compiler has made the descriptor.
    unsafe { array_argument(array, COPRESENT_ARGUMENT_READS) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn copresent_array_writes(array: *const c_void) -> copresent_argument {
    // SAFETY: the Fortran compiler has made the descriptor.
    unsafe { array_argument(array, COPRESENT_ARGUMENT_WRITES) }
}
