//! The rules in which front ends differ.

use super::*;
use crate::sys::error::Status;

/// Whether the array is still present inside a region of `opener` after `inside`.
fn survives(opener: FrontEnd, inside: impl FnOnce(Scene, Range)) -> bool {
    let (scene, values) = (Scene::new().by(opener), array(1));
    let region = list(&[(values, TO)]);
    let open = |turn: &mut Turn| turn.enter(&region, opener.rules().region_count);
    let mapped = scene.turn(Action::Region, open).unwrap();
    inside(scene, values);
    let is_present = scene.is_present(values);
    (scene.turn(Action::Region, |turn| turn.end_structured(&region, &mapped))).unwrap();
    assert_eq!(scene.state(), (vec![], 0));
    is_present
}

#[test]
fn only_openmp_ends_a_region_and_only_its_own() {
    for flags in [NO_COPY, Flags::FINALIZE] {
        for remover in [OpenAcc, GccOpenMp, LlvmOpenMp] {
            let exit = |scene: Scene, values| scene.by(remover).exit(values, flags);
            assert!(survives(OpenAcc, exit));
            assert_eq!(survives(GccOpenMp, exit), remover == OpenAcc);
        }
    }
}

#[test]
fn an_exit_undoes_an_enter_before_it_ends_a_region() {
    assert!(survives(GccOpenMp, |scene, values| {
        scene.enter(values, TO);
        scene.exit(values, NO_COPY);
    }));
}

#[test]
fn a_shutdown_takes_only_openaccs_enters() {
    let scene = Scene::new();
    let [own, both, other] = [1, 2, 3].map(array);
    for (front_end, values) in [
        (OpenAcc, own),
        (OpenAcc, both),
        (LlvmOpenMp, both),
        (GccOpenMp, other),
    ] {
        scene.by(front_end).enter(values, TO);
    }
    scene.turn(Action::Exit, |turn| turn.revoke()).unwrap();
    assert_eq!(
        [own, both, other].map(|values| scene.is_present(values)),
        [false, true, true]
    );
    scene.by(LlvmOpenMp).exit(both, NO_COPY);
    assert!(!scene.is_present(both));
}

#[test]
fn llvm_passes_over_only_the_parts_that_it_has_mapped() {
    for (mapper, status) in [(LlvmOpenMp, None), (OpenAcc, Some(Status::Partial))] {
        let (scene, values) = (Scene::new(), array(1));
        let part = words(values, 8, 8);
        scene.by(mapper).enter(part, TO);
        let (llvm, wider) = (scene.by(LlvmOpenMp), list(&[(values, FROM)]));
        for outcome in [llvm.try_update(&wider), llvm.try_exit(&wider)] {
            assert_eq!(outcome.err().map(|failure| failure.status), status);
        }
        assert!(scene.is_present(part));
        assert_eq!(scene.env.bytes_moved().1, 0);
    }
}

#[test]
fn an_update_never_writes_the_next_owner_of_a_block() {
    let (scene, [first, second]) = (Scene::new().by(LlvmOpenMp), [1, 2].map(array));
    std::thread::scope(|threads| {
        let mapper = threads.spawn(|| {
            for _ in 0..300 {
                scene.enter(first, NO_COPY);
                scene.exit(first, NO_COPY);
                scene.enter(second, TO);
                std::thread::yield_now();
                assert_eq!(scene.on_device(second), 2);
                scene.exit(second, NO_COPY);
            }
        });
        while !mapper.is_finished() {
            scene.update(first, TO);
        }
    });
}
