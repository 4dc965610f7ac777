//! Launches of our own.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use copresent_table::Range;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;

use super::Gpu;
use super::arguments::Arguments;
use super::context::DEFAULT_STREAM;
use super::driver::{Driver, cu};
use crate::device::backend::Stream;
use crate::sys::error::Result;

/// A `CUfunction` whose one parameter is an address.
#[derive(Clone, Copy)]
pub struct Launch {
    pub function: usize,
    pub blocks: u32,
    /// Along x and y.
    pub threads: [u32; 2],
}

/// The fullest that a kernel can make the GPU.
#[derive(Clone, Copy)]
pub struct Occupancy {
    pub processors: u32,
    pub blocks: u32,
    pub threads_per_block: u32,
}

impl Launch {
    pub(super) fn enqueue(self, driver: &Driver, mut address: usize, stream: Stream) -> Result<()> {
        let (launch, [x, y]) = (driver.kernels()?.cuLaunchKernel, self.threads);
        let mut parameter = (&raw mut address).cast::<c_void>();
        let (function, stream) = (self.function, stream.native());
        // SAFETY: the function and the stream are live, and the driver copies the one parameter.
        let code = unsafe {
            launch(
                function,
                self.blocks,
                1,
                1,
                x,
                y,
                1,
                0,
                stream,
                &mut parameter,
                null_mut(),
            )
        };
        driver.check(code, "cuLaunchKernel")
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

    /// `queue` is given the address of the arguments, and must queue all that uses them.
    pub fn with_arguments<T>(
        &self,
        stream: Stream,
        arguments: &Arguments,
        queue: impl FnOnce(usize) -> Result<T>,
    ) -> Result<T> {
        self.rings.with(self, stream, arguments, queue)
    }

    /// With no stream, it runs on the default one and is waited for. Each result is an offset
    /// among the arguments, and where its bytes go on the host.
    pub fn launch(
        &self,
        launch: Launch,
        arguments: &Arguments,
        results: &[(usize, Range)],
        stream: Option<Stream>,
    ) -> Result<()> {
        let (driver, on) = (self.driver, stream.unwrap_or(DEFAULT_STREAM));
        // SAFETY: the source lies among the arguments, and the destination is the program's or ours.
        let download = |host, device, bytes| unsafe {
            cu!(
                driver,
                cuMemcpyDtoHAsync_v2(host, device, bytes, on.native())
            )
        };
        self.in_context(|context| {
            let is_packed = stream.is_none() && !results.is_empty();
            let parcel = is_packed.then(|| self.parcels.take(driver)).transpose()?;
            self.with_arguments(on, arguments, |block| {
                launch.enqueue(driver, block, on)?;
                match &parcel {
                    Some(parcel) => download(parcel.address(), block, arguments.bytes.len()),
                    None => (results.iter())
                        .try_for_each(|&(at, host)| download(host.start(), block + at, host.len())),
                }
            })?;
            if stream.is_none() {
                context.synchronize(on)?;
            }
            if let Some(parcel) = parcel {
                results
                    .iter()
                    .for_each(|&(at, host)| parcel.unpack(at, host));
            }
            Ok(())
        })
    }
}
