//! Who waits for what.

use copresent_table::section::StridedCopy;

use super::*;

/// A present array, and an OpenACC queue.
fn present() -> (Scene, Range) {
    let (scene, values) = (Scene::new(), array(1));
    scene.enter(values, TO);
    (scene.on_new_queue(), values)
}

#[test]
fn work_on_one_half_is_passed_on_the_other() {
    let (queue, values) = present();
    let (left, right) = halves(values);
    queue.kernel(left);
    queue.by(LlvmOpenMp).kernel(right);
    queue.by(LlvmOpenMp).update(right, FROM);
    assert!(queue.is_busy());
    queue.by(LlvmOpenMp).kernel(words(values, WORDS / 2 - 1, 3));
    assert!(!queue.is_busy());
}

#[test]
fn a_vague_clause_stands_for_its_whole_entry() {
    for (count, flags, role) in [
        (2, NO_COPY, Role::Data),
        (3, Flags::IMPLICIT, Role::Data),
        (3, NO_COPY, Role::Pointer),
    ] {
        let (queue, values) = present();
        queue.launch(
            &as_role(list(&[(words(values, 0, count), flags)]), role),
            || (),
        );
        queue.by(LlvmOpenMp).update(halves(values).1, FROM);
        assert!(!queue.is_busy(), "{count} words with {flags:?}");
    }
}

#[test]
fn ordering_by_entry_can_be_asked_for() {
    let (scene, values) = (Scene::ordering_by_entry(true), array(1));
    scene.enter(values, TO);
    let (queue, (left, right)) = (scene.on_new_queue(), halves(values));
    queue.kernel(left);
    queue.by(LlvmOpenMp).kernel(right);
    assert!(!queue.is_busy());
}

#[test]
fn two_readers_do_not_conflict() {
    let (queue, values) = present();
    queue.update(values, FROM);
    let block =
        StridedCopy::contiguous(array(0).start(), queue.device_address(values), values.len());
    let copy = |turn: &mut Turn| turn.copy(&block, None, Some(queue.env));
    queue.by(Api).turn(Action::Copy, copy).unwrap();
    assert!(queue.is_busy());
    queue.by(Api).kernel(values);
    assert!(!queue.is_busy());
}

#[test]
fn only_calls_wait_for_their_own_queues() {
    for (front_end, waits) in [(OpenAcc, false), (Api, true)] {
        let (scene, values) = present();
        let queue = scene.by(front_end).on_new_queue();
        queue.update(values, TO);
        scene.by(front_end).update(values, FROM);
        assert_eq!(!queue.is_busy(), waits, "{front_end:?}");
    }
}

#[test]
fn a_queue_waits_on_the_device() {
    let (first, values) = present();
    let device = first.device_address(values);
    first.launch(&list(&[(values, NO_COPY)]), move || store(device, 5));
    let second = first.by(Api).on_new_queue();
    second.update(values, FROM);
    second.fake.run(second.stream.unwrap());
    assert!(first.is_busy() && second.is_busy());
    second.fake.run_all();
    assert_eq!(host::read_pointer(values.start()), 5);
}

#[test]
fn a_new_entry_comes_with_its_upload() {
    let (queue, values) = (Scene::new().on_new_queue(), array(3));
    queue.enter(values, TO);
    queue.by(LlvmOpenMp).kernel(values);
    assert_eq!(queue.on_device(values), 3);
}

#[test]
fn the_host_side_of_a_download_is_awaited() {
    for count in [1, WORDS] {
        let (queue, values) = present();
        store(queue.device_address(values), 9);
        queue.exit(values, FROM);
        let rule = if count == 1 {
            Absent::Skip
        } else {
            Absent::Create
        };
        let read = move || assert_eq!(host::read_pointer(values.start()), 9);
        queue.by(LlvmOpenMp).launch(
            &if_absent(list(&[(words(values, 0, count), TO)]), rule),
            read,
        );
    }
}

#[test]
fn a_queued_kernels_scalar_result_is_awaited() {
    let (queue, result) = (Scene::new().on_new_queue(), array(0));
    let scalar = if_absent(list(&[(words(result, 0, 1), FROM)]), Absent::Skip);
    queue.launch(&scalar, move || store(result.start(), 4));
    queue.by(GccOpenMp).enter(result, TO);
    assert_eq!(queue.on_device(result), 4);
}

#[test]
fn a_reused_block_binds_its_own_front_end() {
    let (queue, first) = present();
    let block = queue.device_address(first);
    store(block, 8);
    queue.exit(first, FROM);
    let second = array(2);
    queue.enter(second, NO_COPY);
    assert_eq!(queue.device_address(second), block);
    queue
        .by(OpenAcc)
        .launch(&list(&[(second, NO_COPY)]), move || store(block, 2));
    queue.fake.run_all();
    assert_eq!(host::read_pointer(first.start()), 8);
}

#[test]
fn work_stays_with_memory_that_changes_hands() {
    let queue = Scene::new().on_new_queue();
    let (scene, first, second) = (queue.by(OpenAcc), array(1), array(2));
    let workspace = scene
        .env
        .device
        .allocate(first.len(), None)
        .unwrap()
        .start();
    let associate = |host| scene.turn(Action::Associate, |turn| turn.associate(host, workspace));
    associate(first).unwrap();
    queue.kernel(first);
    (scene.turn(Action::Associate, |turn| {
        turn.disassociate(first, Removal::Final)
    }))
    .unwrap();
    associate(second).unwrap();
    assert!(queue.is_busy());
    scene.by(LlvmOpenMp).kernel(second);
    assert!(!queue.is_busy());
}

#[test]
fn rows_behind_a_busy_queue_take_linear_work() {
    let work = |rows: usize| {
        let queue = Scene::new().by(Api).on_new_queue();
        for row in (0..rows).map(array) {
            queue.by(Api).enter(row, TO);
            queue.exit(row, FROM);
        }
        assert!(queue.is_busy());
        queue.fake.polls() + queue.fake.calls().len()
    };
    let (few, many) = (work(250), work(2000));
    assert!(many <= 9 * few, "{few} steps, then {many}");
}
