use std::sync::mpsc;

use super::*;

#[test]
fn a_gate_opens_while_the_completion_thread_is_in_a_hook() {
    let (has_begun, begun) = mpsc::channel();
    let (gate, opened) = mpsc::channel::<()>();
    let (has_ended, ended) = mpsc::channel();
    let first = Event::manual();
    first.complete(Ok(()));
    let waits_for_gate = move |_: &Outcome| {
        has_begun.send(()).unwrap();
        has_ended.send(opened.recv()).unwrap();
    };
    first.on_complete(waits_for_gate).unwrap();
    begun.recv().unwrap();

    let second = Event::manual();
    second.keep_until_complete(gate);
    assert!(ended.try_recv().is_err());
    second.complete(Ok(()));
    assert_eq!(ended.recv(), Ok(Err(mpsc::RecvError)));
}

#[test]
fn a_completed_event_keeps_nothing() {
    let (event, kept) = (Event::manual(), Arc::new(()));
    event.complete(Ok(()));
    event.keep_until_complete(kept.clone());
    assert_eq!(Arc::strong_count(&kept), 1);
}
