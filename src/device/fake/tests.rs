//! What other tests take for granted.

use super::*;
use crate::device::{Pending, When};
use crate::sys::host;

fn first_byte(memory: Range) -> u8 {
    host::with_bytes(memory, |bytes| bytes[0])
}

#[test]
fn queued_work_runs_when_it_is_stepped_or_waited_for() {
    let (device, fake) = Fake::open();
    let [first, second] = [(); 2].map(|()| device.backend.create_stream().unwrap());
    let memory = device.allocate(1, None).unwrap();
    let write = |value, stream| {
        let when = When::Queued(stream);
        device
            .backend
            .write(memory.start(), &[value], when)
            .unwrap();
        device.record(stream).unwrap()
    };
    let (one, two) = (write(1, first), write(2, first));
    device.backend.wait(second, &two).unwrap();
    let (three, four) = (write(3, second), write(4, second));

    assert!(!fake.step(second));
    assert_eq!((first_byte(memory), fake.queued(first)), (POISON, 2));
    assert!(fake.step(first));
    assert_eq!(first_byte(memory), 1);
    assert!(!one.is_pending() && two.is_pending());
    three.wait().unwrap();
    assert_eq!(first_byte(memory), 3);
    assert!(four.is_pending());
    fake.run_all();
    assert_eq!(first_byte(memory), 4);

    let five = write(5, first);
    fake.run(first);
    let polls = fake.polls();
    assert!(!five.is_pending());
    assert_eq!(fake.polls(), polls + 1);
}

#[test]
fn only_the_chosen_call_fails() {
    let (device, fake) = Fake::open();
    fake.fail_call(2, Status::DeviceError);
    let [first, second, third] = [(); 3].map(|()| device.allocate(8, None));
    assert_eq!(second.unwrap_err().status, Status::DeviceError);
    assert!(fake.stop_failing());
    assert_eq!(fake.calls(), ["allocate"; 3]);
    assert_eq!(fake.live_allocations(), 2);

    let (first, third) = (first.unwrap(), third.unwrap());
    device.release(first, Pending::default());
    device.trim_pool(0);
    assert!(!fake.is_allocated(first) && fake.is_allocated(third));
}
