use super::*;
use crate::device::fake::Fake;
use crate::device::{ALIGNMENT, Device, Work};

fn work_on(device: &Device, streams: &[Stream]) -> Pending {
    let work = |&stream| Work {
        event: device.record(stream).unwrap(),
        stream,
    };
    streams.iter().map(work).collect()
}

fn streams<const N: usize>(device: &Device) -> [Stream; N] {
    [(); N].map(|()| device.backend.create_stream().unwrap())
}

#[test]
fn polls_grow_with_the_allocations_not_with_the_draining_blocks() {
    const BLOCKS: usize = CROWD as usize;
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

/// A device whose next small blocks come from slabs, and the blocks that make it so.
fn crowded(capacity: usize) -> (&'static Device, &'static Fake, Vec<Range>) {
    let (device, fake) = Fake::open_as(0, capacity);
    let crowd = (0..CROWD).map(|_| device.allocate(1, None).unwrap());
    (device, fake, crowd.collect())
}

fn release_all(device: &Device, blocks: impl IntoIterator<Item = Range>) {
    (blocks.into_iter()).for_each(|block| device.release(block, Pending::default()));
}

#[test]
fn many_small_blocks_take_few_allocations_and_all_go_back() {
    const ROWS: usize = 4 * SLAB_BYTES / 64;
    let (device, fake, crowd) = crowded(1 << 30);
    let before = device.usage().bytes_in_use;
    let row = |index| Range::new(0x1010 + 64 * index, 64).unwrap();
    let rows = (0..ROWS).map(|index| device.allocate_for(row(index), None).unwrap());
    let rows: Vec<_> = rows.collect();
    assert_eq!(device.usage().driver_allocations, CROWD + 4);
    assert_eq!(device.usage().bytes_in_use - before, 64 * ROWS as u64);

    release_all(device, rows.iter().copied().skip(1));
    device.trim_pool(0);
    assert_eq!(fake.live_allocations() as u64, CROWD + 1);
    release_all(device, crowd.into_iter().chain([rows[0]]));
    device.trim_pool(0);
    assert_eq!(
        (fake.live_allocations(), device.usage().bytes_in_use),
        (0, 0)
    );
}

#[test]
fn packed_blocks_are_aligned_and_never_overlap() {
    let (device, fake, _) = crowded(1 << 30);
    let mut live = std::collections::BTreeMap::new();
    for round in 0..30_000usize {
        let bytes = 1 + round.wrapping_mul(7919) % [40, 300, 17_000][round % 3];
        let alignment = 1 << (round % 11);
        let host = Range::new(3 * alignment, bytes).unwrap();
        let memory = device.allocate_for(host, None).unwrap();
        assert!(memory.start().is_multiple_of(alignment.min(ALIGNMENT)));
        assert!(memory.len() == bytes && fake.is_allocated(memory));
        let last_before_end = live.range(..memory.end()).next_back();
        assert!(last_before_end.is_none_or(|(_, old): (_, &Range)| old.end() <= memory.start()));
        live.insert(memory.start(), memory);
        if round % 5 < 2 {
            let victim = live.range(..memory.start()).nth_back(round % 7);
            let victim = victim.map(|(&start, _)| start);
            release_all(device, victim.and_then(|start| live.remove(&start)));
        }
    }
    assert!(
        device
            .allocate(8, None)
            .unwrap()
            .start()
            .is_multiple_of(ALIGNMENT)
    );
}

#[test]
fn a_packed_block_under_queued_work_keeps_its_place_and_its_slab() {
    let (device, fake, _) = crowded(1 << 30);
    let [stream] = streams(device);
    let memory = device.allocate(1000, None).unwrap();
    device.release(memory, work_on(device, &[stream]));
    let other = device.allocate(1000, None).unwrap();
    assert_ne!(other, memory);
    assert_eq!(device.allocate(1000, Some(stream)).unwrap(), memory);

    release_all(device, [memory, other]);
    device.trim_pool(0);
    assert!(fake.is_allocated(memory));
    fake.run(stream);
    device.trim_pool(0);
    assert!(!fake.is_allocated(memory));
}

#[test]
fn one_block_that_comes_and_goes_keeps_its_slab_in_the_pool() {
    let (device, _, _) = crowded(1 << 30);
    for _ in 0..100 {
        release_all(device, device.allocate(1000, None));
    }
    assert_eq!(device.usage().driver_allocations, CROWD + 1);
}

#[test]
fn there_are_no_slabs_without_room_or_with_the_pool_off() {
    let (tight, _, _) = crowded(SLAB_BYTES);
    let (roomy, _, _) = crowded(1 << 30);
    roomy.set_pool_limit(0);
    for device in [tight, roomy] {
        (0..3).for_each(|_| drop(device.allocate(1000, None)));
        assert_eq!(device.usage().driver_allocations, CROWD + 3);
    }
}
