//! Launches of our own.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use copresent_table::{POINTER_BYTES, Range};
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;

use super::Gpu;
use super::arguments::Arguments;
use super::driver::{Driver, cu};
use crate::device::backend::{Backend, Stream, When};
use crate::sys::error::Result;
use crate::sys::host;

/// `CU_LAUNCH_PARAM_BUFFER_POINTER` and `CU_LAUNCH_PARAM_BUFFER_SIZE`.
const BUFFER: usize = 1;
const BUFFER_BYTES: usize = 2;

#[derive(Clone, Copy)]
pub struct Launch {
    /// A `CUfunction`.
    pub function: usize,
    pub blocks: [u32; 3],
    pub threads: [u32; 3],
    pub shared_bytes: u32,
}

/// The fullest that a kernel can make the GPU.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub processors: u32,
    pub blocks: u32,
    pub threads_per_block: u32,
}

/// The parameters that `cuLaunchKernel`'s last argument gives, if they are one buffer of words.
///
/// # Safety
/// The list must be null, or one for the driver.
pub(super) unsafe fn words_of(extra: *mut *mut c_void) -> Option<Vec<usize>> {
    // SAFETY: the list has pairs until a null, and each value is what its tag says.
    unsafe {
        let at = |i| *extra.cast::<usize>().add(i);
        if extra.is_null() || at(0) != BUFFER || at(2) != BUFFER_BYTES || at(4) != 0 {
            return None;
        }
        let bytes = *(at(3) as *const usize);
        let word = |i| (at(1) as *const usize).add(i).read_unaligned();
        (bytes.is_multiple_of(POINTER_BYTES))
            .then(|| (0..bytes / POINTER_BYTES).map(word).collect())
    }
}

impl Launch {
    /// # Safety
    /// One of the two lists must give the function all its parameters.
    pub(super) unsafe fn call(
        self,
        driver: &Driver,
        stream: Stream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Result<()> {
        let (launch, stream) = (driver.kernels()?.cuLaunchKernel, stream.native());
        let Self {
            function,
            blocks: [x, y, z],
            threads: [i, j, k],
            shared_bytes,
        } = self;
        // SAFETY: the function and the stream are live, and the driver copies the parameters.
        let code = unsafe {
            launch(
                function,
                x,
                y,
                z,
                i,
                j,
                k,
                shared_bytes,
                stream,
                parameters,
                extra,
            )
        };
        driver.check(code, "cuLaunchKernel")
    }

    /// For a function whose parameters are all words.
    pub(super) fn enqueue(self, driver: &Driver, words: &[usize], stream: Stream) -> Result<()> {
        let bytes = size_of_val(words);
        let mut extra = [
            BUFFER,
            words.as_ptr().addr(),
            BUFFER_BYTES,
            (&raw const bytes).addr(),
            0,
        ];
        let extra = if words.is_empty() {
            null_mut()
        } else {
            extra.as_mut_ptr().cast()
        };
        // SAFETY: the driver checks the buffer's size against the function.
        unsafe { self.call(driver, stream, null_mut(), extra) }
    }
}

impl Gpu {
    /// `max_threads` of zero sets no limit.
    pub fn occupancy(&self, function: usize, max_threads: u32) -> Result<Occupancy> {
        let (driver, kernels) = (self.driver, self.driver.kernels()?);
        let (mut processors, mut blocks, mut threads) = (0, 0, 0);
        let attribute = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT as _;
        // SAFETY: the function is live, and the outputs are valid.
        self.in_context(|_| unsafe {
            let code = (kernels.cuDeviceGetAttribute)(&mut processors, attribute, self.device);
            driver.check(code, "cuDeviceGetAttribute")?;
            let ask = kernels.cuOccupancyMaxPotentialBlockSize;
            let code = ask(
                &mut blocks,
                &mut threads,
                function,
                0,
                0,
                max_threads as c_int,
            );
            driver.check(code, "cuOccupancyMaxPotentialBlockSize")
        })?;
        Ok(Occupancy {
            processors: processors as u32,
            blocks: blocks as u32,
            threads_per_block: threads as u32,
        })
    }

    /// Only for `with_arguments`, which has entered the context.
    pub fn enqueue(&self, launch: Launch, parameters: &[usize], stream: Stream) -> Result<()> {
        launch.enqueue(self.driver, parameters, stream)
    }

    /// Whether the program has pinned it, so that the driver's queued copies of it do not wait.
    pub fn is_pinned(&self, range: Range) -> bool {
        !host::is_on_stack(range.start())
            && (self.driver.facts(range.start())).is_ok_and(|facts| facts.is_known())
    }

    /// The size of the device allocation that starts at an address.
    pub fn allocation_at(&self, address: usize) -> Option<usize> {
        let facts = self.driver.facts(address).ok()?;
        (facts.device().is_some() && facts.allocation_start == address)
            .then_some(facts.allocation_bytes)
    }

    /// `queue` is given a stream and the address of the arguments, and must queue all that uses
    /// them. Each result is an offset among the arguments, and where its bytes go on the host.
    pub fn with_arguments(
        &self,
        when: When,
        arguments: &Arguments,
        results: &[(usize, Range)],
        queue: impl FnOnce(Stream, usize) -> Result<()>,
    ) -> Result<()> {
        let (driver, mut parcel) = (self.driver, None);
        self.run_at(when, |stream| {
            // SAFETY: the source is among the arguments, and the destination the program's or ours.
            let download = |host, device, bytes| unsafe {
                cu!(
                    driver,
                    cuMemcpyDtoHAsync_v2(host, device, bytes, stream.native())
                )
            };
            if !results.is_empty() && !matches!(when, When::Queued(_)) {
                parcel = Some(self.parcels.take(driver)?);
            }
            self.rings.with(self, stream, arguments, |block| {
                queue(stream, block)?;
                match &parcel {
                    Some(parcel) => download(parcel.address(), block, arguments.bytes.len()),
                    None => (results.iter())
                        .try_for_each(|&(at, host)| download(host.start(), block + at, host.len())),
                }
            })
        })?;
        // Elsewhere the driver has waited, and the next kernel's scalars rely on that.
        if let When::Queued(stream) = when
            && self.reads_host_late
            && !results.is_empty()
        {
            self.synchronize(stream)?;
        }
        if let Some(parcel) = parcel {
            results
                .iter()
                .for_each(|&(at, host)| parcel.unpack(at, host));
        }
        Ok(())
    }
}
