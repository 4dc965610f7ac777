//! What libcopresent calls in place of CUDA's stream functions. A [`Stream`] is a `void *` in C,
//! and is also what `acc_get_cuda_stream` gives.
//!
//! Memory and arguments must stay valid until the queued work has run.

use std::ffi::c_void;

use crate::observer::{OBSERVER, Observer};
use crate::queue::{Caller, Stream};
use crate::transfer::Transfer;
use crate::{Function, globals};

/// Null if no thread can be started.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_queue_create() -> Stream {
    Stream::create()
}

/// Does not wait; queued work still runs.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_queue_destroy(stream: Stream) {
    stream.destroy();
}

/// Takes any value.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_queue_exists(stream: Stream) -> bool {
    stream.exists()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn copresent_cpu_queue_call(
    stream: Stream,
    function: Function,
    argument: *mut c_void,
) {
    let argument = argument as usize;
    // SAFETY: the caller asks for this call.
    stream.submit(move || unsafe { function(argument as *mut c_void) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn copresent_cpu_queue_upload(
    stream: Stream,
    device: *mut c_void,
    host: *const c_void,
    bytes: usize,
) {
    // SAFETY: the caller keeps both ranges valid.
    unsafe { Transfer::new(device, host, bytes) }.queue_upload(stream);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn copresent_cpu_queue_download(
    stream: Stream,
    host: *mut c_void,
    device: *const c_void,
    bytes: usize,
) {
    // SAFETY: the caller keeps both ranges valid.
    unsafe { Transfer::new(host, device, bytes) }.queue_download(stream);
}

#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_queue_synchronize(stream: Stream) {
    if let Err(abandoned) = stream.synchronize(Caller::Other) {
        abandoned.stop_thread();
    }
    stream.is_awaited_by(Stream::NULL);
}

/// Only the first observer counts.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_observe(
    wait: extern "C" fn(Stream, Stream),
    kernel: extern "C" fn(bool),
) {
    OBSERVER.get_or_init(|| Observer { wait, kernel });
}

/// Registers the declared globals of the libraries that are loaded. Repeatable. The caller must
/// not be inside libgomp.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_register_globals() {
    globals::register_all();
}

/// The same for the library at an address, while the dynamic loader starts it.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_library_starts(address: usize) {
    globals::register_object(address);
}

/// Undoes that, while the dynamic loader ends it.
#[unsafe(no_mangle)]
extern "C" fn copresent_cpu_library_ends(address: usize) {
    globals::unregister_object(address);
}
