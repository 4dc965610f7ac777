//! Turns a block into the fewest driver copies.

use std::ffi::c_void;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUDA_MEMCPY3D, CUmemorytype};

use super::driver::{Driver, cu};
use crate::device::backend::{Direction, Stream};
use crate::sys::error::Result;
use copresent_table::section::{Axis, StridedCopy};

const MAX_PITCH: usize = i32::MAX as usize;

pub fn enqueue(
    driver: &Driver,
    block: &StridedCopy,
    direction: Direction,
    stream: Stream,
) -> Result<()> {
    let shape = &block.shape;
    let is_pitch = |stride| (shape.row_bytes()..=MAX_PITCH).contains(&stride);
    let rows = shape.axes().first();
    let Some(&rows) =
        rows.filter(|rows| is_pitch(rows.destination_stride) && is_pitch(rows.source_stride))
    else {
        return shape.for_each_offset(0, |to, from| {
            enqueue_row(
                driver,
                block.destination + to,
                block.source + from,
                shape.row_bytes(),
                direction,
                stream,
            )
        });
    };
    let planes = shape.axes().get(1).copied().filter(|planes| {
        let is_whole_rows = |stride: usize, pitch: usize| {
            stride.is_multiple_of(pitch) && stride / pitch >= rows.count
        };
        is_whole_rows(planes.destination_stride, rows.destination_stride)
            && is_whole_rows(planes.source_stride, rows.source_stride)
    });
    shape.for_each_offset(1 + usize::from(planes.is_some()), |to, from| {
        let copy = describe(
            block.destination + to,
            block.source + from,
            shape.row_bytes(),
            rows,
            planes,
            direction,
        );
        // SAFETY: the description covers part of the block, which is valid on both sides.
        unsafe { cu!(driver, cuMemcpy3DAsync_v2(&copy, stream.native())) }
    })
}

fn enqueue_row(
    driver: &Driver,
    destination: usize,
    source: usize,
    bytes: usize,
    direction: Direction,
    stream: Stream,
) -> Result<()> {
    // SAFETY: both sides are valid until the copy has run (see `backend`).
    unsafe {
        match direction {
            Direction::ToDevice => cu!(
                driver,
                cuMemcpyHtoDAsync_v2(destination, source, bytes, stream.native())
            ),
            Direction::ToHost => cu!(
                driver,
                cuMemcpyDtoHAsync_v2(destination, source, bytes, stream.native())
            ),
            _ => cu!(
                driver,
                cuMemcpyAsync(destination, source, bytes, stream.native())
            ),
        }
    }
}

fn describe(
    destination: usize,
    source: usize,
    row_bytes: usize,
    rows: Axis,
    planes: Option<Axis>,
    direction: Direction,
) -> CUDA_MEMCPY3D {
    let memory_type = |on_host| match on_host {
        true => CUmemorytype::CU_MEMORYTYPE_HOST,
        false => CUmemorytype::CU_MEMORYTYPE_UNIFIED,
    };
    CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: memory_type(matches!(direction, Direction::ToDevice | Direction::OnHost)),
        srcHost: source as *const c_void,
        srcDevice: source as u64,
        srcArray: null_mut(),
        reserved0: null_mut(),
        srcPitch: rows.source_stride,
        srcHeight: planes.map_or(rows.count, |planes| {
            planes.source_stride / rows.source_stride
        }),
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: memory_type(matches!(direction, Direction::ToHost | Direction::OnHost)),
        dstHost: destination as *mut c_void,
        dstDevice: destination as u64,
        dstArray: null_mut(),
        reserved1: null_mut(),
        dstPitch: rows.destination_stride,
        dstHeight: planes.map_or(rows.count, |planes| {
            planes.destination_stride / rows.destination_stride
        }),
        WidthInBytes: row_bytes,
        Height: rows.count,
        Depth: planes.map_or(1, |planes| planes.count),
    }
}
