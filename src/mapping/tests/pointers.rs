//! Attached pointers, and the work that reaches data through them.

use super::*;

fn attached(scene: Scene) -> (Range, Range) {
    let (holder, target) = holder_and_target();
    (scene.try_enter(&linking(list(&[(holder, TO), (target, TO)]), holder))).unwrap();
    assert_eq!(scene.on_device(holder), scene.device_address(target));
    (holder, target)
}

/// Arrays that each point to the next.
fn chain(scene: Scene, length: usize) -> Vec<Range> {
    let nodes: Vec<_> = (0..length).map(|_| array(0)).collect();
    nodes.iter().for_each(|&node| scene.enter(node, TO));
    for pair in nodes.windows(2) {
        store(pair[0].start(), pair[1].start());
        scene.attach(pair[0]);
    }
    nodes
}

#[test]
fn a_removed_target_leaves_the_hosts_value_and_an_ordinary_pointer() {
    for front_end in [OpenAcc, LlvmOpenMp] {
        let scene = Scene::new().by(front_end);
        let (holder, target) = attached(scene);
        scene.by(GccOpenMp).exit(target, NO_COPY);
        assert_eq!(scene.on_device(holder), target.start());
        store(holder.start(), 0);
        scene.update(holder, TO);
        assert_eq!(scene.on_device(holder), 0);
    }
}

#[test]
fn a_carrier_goes_with_its_target() {
    let (scene, (holder, target)) = (Scene::new(), holder_and_target());
    let member = linking(
        as_role(
            list(&[(target, TO), (words(holder, 0, 1), NO_COPY)]),
            Role::Carrier,
        ),
        holder,
    );
    scene.try_enter(&member).unwrap();
    scene.try_enter(&member).unwrap();
    scene.by(LlvmOpenMp).exit(target, Flags::FINALIZE);
    assert_eq!(scene.state(), (vec![], 0));
}

#[test]
fn a_kernel_on_the_head_is_awaited_at_the_tail() {
    // The longer one is past the bound of the walk.
    for length in [3, 100] {
        let queue = Scene::new().on_new_queue();
        let nodes = chain(queue.by(OpenAcc), length);
        queue.kernel(nodes[0]);
        queue.by(LlvmOpenMp).update(nodes[length - 1], FROM);
        assert!(!queue.is_busy(), "{length}");
    }
}

#[test]
fn a_kernel_on_the_head_awaits_work_on_the_tail() {
    for length in [3, 1100] {
        let queue = Scene::new().on_new_queue();
        let nodes = chain(queue.by(OpenAcc), length);
        queue.update(nodes[length - 1], TO);
        queue.by(LlvmOpenMp).update(nodes[0], FROM);
        assert!(queue.is_busy(), "a copy follows no pointers");
        queue.by(LlvmOpenMp).kernel(nodes[0]);
        assert!(!queue.is_busy(), "{length}");
    }
}

#[test]
fn no_walk_visits_all_of_a_long_chain() {
    let scene = Scene::new();
    let nodes = chain(scene, 1100);
    for end in [nodes[0], nodes[1099]] {
        assert!(
            scene
                .env
                .reachable(vec![scene.env.visible(end).unwrap()])
                .is_none()
        );
    }
    let (holder, _) = attached(scene);
    let found = scene
        .env
        .reachable(vec![scene.env.visible(holder).unwrap()]);
    assert_eq!(found.unwrap().len(), 2);
}

#[test]
fn a_target_keeps_the_work_that_reached_it() {
    let part_ways: [fn(Scene, Range); 2] =
        [Scene::detach, |queue, holder| queue.exit(holder, NO_COPY)];
    for part in part_ways {
        let queue = Scene::new().on_new_queue();
        let (holder, target) = attached(queue.by(OpenAcc));
        queue.kernel(holder);
        part(queue, holder);
        assert!(queue.is_busy());
        queue.by(LlvmOpenMp).update(target, FROM);
        assert!(
            queue.fake.queued(queue.stream.unwrap()) <= 1,
            "only the detach may be left"
        );
    }
}

#[test]
fn one_queues_detach_does_not_overtake_anothers_kernel() {
    let scene = Scene::new();
    let (holder, target) = holder_and_target();
    scene
        .try_enter(&list(&[(holder, TO), (target, TO)]))
        .unwrap();
    let (slot, device) = (scene.device_address(holder), scene.device_address(target));
    let seen = array(0);
    let queues = [scene.on_new_queue(), scene.on_new_queue()];
    for (i, queue) in queues.into_iter().enumerate() {
        let result = words(seen, i, 1).start();
        let member = linking(list(&[(target, NO_COPY)]), holder);
        queue.launch(&member, move || store(result, host::read_pointer(slot)));
    }
    // The second queue attaches if it can, the first runs to its detach, and the second goes on.
    scene.fake.step(queues[1].stream.unwrap());
    scene.fake.run(queues[0].stream.unwrap());
    scene.fake.run_all();
    for i in 0..2 {
        assert_eq!(host::read_pointer(words(seen, i, 1).start()), device);
    }
    assert_eq!(scene.on_device(holder), target.start());
}

#[test]
fn threads_that_attach_and_remove_one_member_always_see_it_attached() {
    let (scene, (holder, target)) = (Scene::new(), holder_and_target());
    scene.enter(holder, TO);
    let slot = scene.device_address(holder);
    std::thread::scope(|threads| {
        for front_end in [OpenAcc, OpenAcc, GccOpenMp, LlvmOpenMp] {
            threads.spawn(move || {
                let check =
                    move || assert_eq!(host::read_pointer(slot), scene.device_address(target));
                for _ in 0..200 {
                    scene
                        .by(front_end)
                        .launch(&linking(list(&[(target, TO)]), holder), check);
                    scene.by(front_end).update(holder, TO);
                }
            });
        }
    });
    assert_eq!(scene.on_device(holder), target.start());
}
