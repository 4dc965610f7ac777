use super::*;
use crate::device::fake::Fake;
use crate::device::{Device, Work};

fn work_on(device: &Device, streams: &[Stream]) -> Pending {
    let work = |&stream| Work {
        event: device.record(stream).unwrap(),
        stream,
        front_end: None,
    };
    streams.iter().map(work).collect()
}

fn streams<const N: usize>(device: &Device) -> [Stream; N] {
    [(); N].map(|()| device.backend.create_stream().unwrap())
}

#[test]
fn polls_grow_with_the_allocations_not_with_the_draining_blocks() {
    const BLOCKS: usize = 2000;
    for stream_count in [1, BLOCKS] {
        let (device, fake) = Fake::open();
        let streams = streams::<BLOCKS>(device);
        for &stream in streams[..stream_count].iter().cycle().take(BLOCKS) {
            let memory = device.allocate(128, None).unwrap();
            device.release(memory, work_on(device, &[stream]));
        }
        assert_eq!(fake.live_allocations(), BLOCKS);
        assert!(fake.polls() <= (STREAMS_PER_LOOK + 1) * BLOCKS);

        streams.iter().for_each(|&stream| fake.run(stream));
        (0..BLOCKS).for_each(|_| drop(device.allocate(128, None)));
        assert_eq!(fake.live_allocations(), BLOCKS);
    }
}

#[test]
fn held_up_streams_do_not_hide_the_blocks_of_another() {
    let (device, fake) = Fake::open();
    let streams = streams::<{ 3 * STREAMS_PER_LOOK }>(device);
    let blocks = streams.map(|_| device.allocate(1000, None).unwrap());
    for (block, stream) in blocks.into_iter().zip(streams) {
        device.release(block, work_on(device, &[stream]));
    }
    fake.run(streams[streams.len() - 1]);
    let found = [(); 3].map(|()| device.allocate(1000, None).unwrap());
    let reused: Vec<_> = blocks.iter().filter(|old| found.contains(old)).collect();
    assert_eq!(reused, [&blocks[blocks.len() - 1]]);
}

#[test]
fn a_block_is_reused_at_once_only_on_the_one_stream_that_still_uses_it() {
    let (device, fake) = Fake::open();
    let [first, second] = streams(device);
    let memory = device.allocate(1000, None).unwrap();
    device.release(memory, work_on(device, &[first, second]));
    for stream in [None, Some(first), Some(second)] {
        assert_ne!(device.allocate(1000, stream).unwrap(), memory);
    }
    fake.run(first);
    assert_ne!(device.allocate(1000, Some(first)).unwrap(), memory);
    assert_eq!(device.allocate(1000, Some(second)).unwrap(), memory);
}

#[test]
fn a_reused_block_outlives_the_work_of_its_former_owner() {
    let (device, fake) = Fake::open();
    let [stream] = streams(device);
    let memory = device.allocate(1000, None).unwrap();
    device.release(memory, work_on(device, &[stream]));
    assert_eq!(device.allocate(1000, Some(stream)).unwrap(), memory);
    device.release(memory, Pending::default());
    device.trim_pool(0);
    assert!(fake.is_allocated(memory));
    fake.run(stream);
    device.trim_pool(0);
    assert_eq!(fake.live_allocations(), 0);
}

#[test]
fn a_block_that_goes_round_on_one_stream_keeps_one_event() {
    let (device, _) = Fake::open();
    let [stream] = streams(device);
    for _ in 0..10 {
        let memory = device.allocate(1000, Some(stream)).unwrap();
        device.release(memory, work_on(device, &[stream]));
    }
    assert_eq!(device.pool.shelves.lock().draining.events().len(), 1);
}

#[test]
fn the_oldest_idle_blocks_go_first_whatever_their_size() {
    let (device, fake) = Fake::open();
    device.set_pool_limit(4096);
    let blocks = [1024, 2048, 512, 1024, 2048].map(|bytes| device.allocate(bytes, None).unwrap());
    for block in blocks {
        device.release(block, Pending::default());
    }
    let kept = blocks.map(|block| fake.is_allocated(block));
    assert_eq!(kept, [false, false, true, true, true]);
    assert_eq!(device.usage().bytes_pooled, 3584);
}

#[test]
fn a_full_device_waits_for_draining_blocks() {
    let (device, _) = Fake::open_as(0, 4096);
    let [stream] = streams(device);
    let memory = device.allocate(4096, None).unwrap();
    let refusal = device.allocate(2048, None).unwrap_err();
    assert_eq!(refusal.status, Status::NoMemory);
    device.release(memory, work_on(device, &[stream]));
    assert_eq!(device.allocate(2048, None).unwrap().len(), 2048);
}
