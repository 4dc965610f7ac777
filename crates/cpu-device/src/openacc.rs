//! The OpenACC part of libgomp's plugin interface: kernel launches, async queues and properties.
//!
//! libgomp passes valid pointers throughout, and keeps them valid until queued work has run.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::ptr::null_mut;

use crossbeam_utils::atomic::AtomicCell;

use crate::exit::{self, Abandoned};
use crate::libgomp::{self, Interface};
use crate::observer::around_kernel;
use crate::queue::{Caller, Stream};
use crate::stack::Frames;
use crate::transfer::Transfer;
use crate::{Function, memory};

/// The size of the largest scalar, a double-precision complex number.
const SCALAR_BYTES: usize = 16;

/// libgomp's handle of an async queue. `acc_set_cuda_stream` replaces the stream in it.
struct AsyncQueue(AtomicCell<Stream>);

impl AsyncQueue {
    fn stream(&self) -> Stream {
        self.0.load()
    }

    fn wait(&self) -> bool {
        let waited = self.stream().synchronize(Caller::Libgomp);
        waited.map_or_else(Abandoned::report_to_libgomp, |()| true)
    }
}

/// A kernel's argument block: one address or value for each item of its construct.
enum Arguments {
    /// GCC 12 keeps the block on the launching thread's stack.
    Copied(Vec<usize>),
    /// Later releases upload it, in queue order.
    OnDevice(usize),
}

impl Arguments {
    /// # Safety
    /// The arguments must be those of libgomp's launch call.
    unsafe fn new(items: usize, host: *const usize, device: *const usize) -> Self {
        if libgomp::interface() != Interface::Gcc12 {
            return Self::OnDevice(device as usize);
        }
        // Absent `no_create` data has no device address, and keeps its host address.
        // SAFETY: both arrays have an element for each item.
        let address = |item| match unsafe { (*device.add(item), *host.add(item)) } {
            (0, host) => host,
            (device, _) => device,
        };
        Self::Copied((0..items).map(address).collect())
    }

    /// # Safety
    /// `kernel` must be the one that the arguments are for.
    unsafe fn launch(mut self, kernel: Function) {
        let block = match &mut self {
            Self::Copied(addresses) => addresses.as_mut_ptr().cast(),
            Self::OnDevice(address) => *address as *mut c_void,
        };
        // SAFETY: as the caller promises.
        around_kernel(|| unsafe { kernel(block) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_exec(
    kernel: Function,
    items: usize,
    host: *const usize,
    device: *const usize,
    _dimensions: *const c_uint,
    _mapping: *const c_void,
) {
    // SAFETY: libgomp prepared the arguments for this kernel.
    unsafe { Arguments::new(items, host, device).launch(kernel) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_async_exec(
    kernel: Function,
    items: usize,
    host: *const usize,
    device: *const usize,
    _dimensions: *const c_uint,
    _mapping: *const c_void,
    queue: &AsyncQueue,
) {
    // SAFETY: these are libgomp's arguments.
    let arguments = unsafe { Arguments::new(items, host, device) };
    // SAFETY: libgomp prepared them for this kernel, and unmaps the data only after it.
    queue
        .stream()
        .submit(move || unsafe { arguments.launch(kernel) });
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_async_construct(_device: c_int) -> Option<Box<AsyncQueue>> {
    let stream = Stream::create();
    (stream != Stream::NULL).then(|| Box::new(AsyncQueue(AtomicCell::new(stream))))
}

/// `acc_shutdown` finishes the queued work. Exit does not wait for it, as it might never end.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_async_destruct(queue: Box<AsyncQueue>) -> bool {
    let finished = exit::has_begun() || queue.wait();
    queue.stream().is_awaited_by(Stream::NULL);
    queue.stream().destroy();
    finished
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_async_test(queue: &AsyncQueue) -> c_int {
    let is_idle = queue.stream().pending().is_none();
    if is_idle {
        queue.stream().is_awaited_by(Stream::NULL);
    }
    is_idle.into()
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_async_synchronize(queue: &AsyncQueue) -> bool {
    let has_finished = queue.wait();
    queue.stream().is_awaited_by(Stream::NULL);
    has_finished
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_async_serialize(
    first: &AsyncQueue,
    second: &AsyncQueue,
) -> bool {
    second.stream().follow(first.stream());
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_async_queue_callback(
    queue: &AsyncQueue,
    callback: Function,
    argument: *mut c_void,
) {
    let argument = argument as usize;
    // SAFETY: libgomp asks for this call.
    let call = move || unsafe { callback(argument as *mut c_void) };
    queue.stream().submit_bookkeeping(call);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_async_host2dev(
    _device: c_int,
    device: *mut c_void,
    host: *const c_void,
    bytes: usize,
    queue: &AsyncQueue,
) -> bool {
    // SAFETY: libgomp passes valid ranges.
    unsafe { Transfer::new(device, host, bytes) }.queue_upload(queue.stream());
    true
}

/// `acc kernels` copies its scalars back unasked, and their routine may return at once. CUDA
/// survives that because it finishes downloads to ordinary memory before it returns; here only
/// those of scalars on the stack are finished.
#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_async_dev2host(
    _device: c_int,
    host: *mut c_void,
    device: *const c_void,
    bytes: usize,
    queue: &AsyncQueue,
) -> bool {
    // SAFETY: libgomp passes valid ranges.
    unsafe { Transfer::new(host, device, bytes) }.queue_download(queue.stream());
    let is_local_scalar = bytes <= SCALAR_BYTES && Frames::holding(host as usize).is_some();
    !is_local_scalar || queue.wait()
}

/// Required since GCC 16.
#[unsafe(no_mangle)]
unsafe extern "C" fn GOMP_OFFLOAD_openacc_async_dev2dev(
    _device: c_int,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    queue: &AsyncQueue,
) -> bool {
    // SAFETY: libgomp passes valid ranges.
    let transfer = unsafe { Transfer::new(to, from, bytes) };
    queue.stream().submit(move || transfer.copy());
    true
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_cuda_get_stream(queue: &AsyncQueue) -> Stream {
    queue.stream()
}

/// As with CUDA, the queue takes the stream over, and destroys its own.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_cuda_set_stream(queue: &AsyncQueue, stream: Stream) -> c_int {
    if !stream.exists() {
        return 0;
    }
    let previous = queue.0.swap(stream);
    if previous != stream {
        stream.follow(previous);
        previous.destroy();
    }
    1
}

/// libgomp takes the stream functions only together with these two.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_cuda_get_current_device() -> *mut c_void {
    null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_cuda_get_current_context() -> *mut c_void {
    null_mut()
}

/// The device keeps nothing for a host thread.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_create_thread_data(_device: c_int) -> *mut c_void {
    null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_destroy_thread_data(_data: *mut c_void) {}

/// The result is a C union of a size and a string's address.
#[unsafe(no_mangle)]
extern "C" fn GOMP_OFFLOAD_openacc_get_property(_device: c_int, property: c_int) -> usize {
    const MEMORY: c_int = 1;
    const FREE_MEMORY: c_int = 2;
    const NAME: c_int = 0x10001;
    const VENDOR: c_int = 0x10002;
    const DRIVER: c_int = 0x10003;
    let text = |text: &'static CStr| text.as_ptr() as usize;
    match property {
        MEMORY => memory::machine_bytes(libc::_SC_PHYS_PAGES),
        FREE_MEMORY => memory::machine_bytes(libc::_SC_AVPHYS_PAGES),
        NAME => text(c"copresent CPU device"),
        VENDOR | DRIVER => text(c"copresent"),
        _ => 0,
    }
}
