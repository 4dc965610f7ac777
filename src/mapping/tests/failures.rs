//! Each call of the device fails in turn, and the table must then be as it was.

use super::*;
use crate::sys::error::Status;

/// `prepare` sets a scene up, and returns the operation. Returns how many of its calls can fail.
fn fail_each_call<F: Fn(Scene) -> Result<()>>(prepare: impl Fn(Scene) -> F) -> usize {
    let mut failures = 0;
    for is_queued in [false, true] {
        for nth in 1.. {
            let scene = Scene::new();
            let operation = prepare(scene);
            let scene = if is_queued {
                scene.on_new_queue()
            } else {
                scene
            };
            let before = scene.state();
            scene.fake.fail_call(nth, Status::DeviceError);
            let outcome = operation(scene);
            if !scene.fake.stop_failing() {
                outcome.unwrap();
                break;
            }
            let call = format!("call {nth} of {:?}", scene.fake.calls());
            assert_eq!(
                outcome.expect_err(&call).status,
                Status::DeviceError,
                "{call}"
            );
            assert_eq!(scene.state(), before, "{call}");
            operation(scene).expect(&call);
            failures += 1;
        }
    }
    failures
}

#[test]
fn an_enter_of_new_present_and_attached_data() {
    let failures = fail_each_call(|scene| {
        let ((holder, target), present) = (holder_and_target(), array(1));
        scene.enter(present, TO);
        let clauses = [(holder, TO), (target, TO), (present, TO | Flags::ALWAYS)];
        move |scene| scene.try_enter(&linking(list(&clauses), holder))
    });
    assert!(failures >= 12, "{failures}");
}

#[test]
fn an_enter_of_members_that_share_an_allocation() {
    let failures = fail_each_call(|_| {
        let whole = array(1);
        let (left, right) = halves(whole);
        move |scene| {
            scene.try_enter(&as_role(
                list(&[(left, TO), (right, TO), (whole, NO_COPY)]),
                Role::Span,
            ))
        }
    });
    assert!(failures >= 6, "{failures}");
}

#[test]
fn the_second_of_two_attaches() {
    let failures = fail_each_call(|scene| {
        let pairs = [holder_and_target(), holder_and_target()];
        for (holder, target) in pairs {
            scene.enter(holder, TO);
            scene.enter(target, TO);
        }
        move |scene| scene.try_enter(&linking(linking(list(&[]), pairs[0].0), pairs[1].0))
    });
    assert!(failures >= 4, "{failures}");
}

#[test]
fn a_detach() {
    let failures = fail_each_call(|scene| {
        let (holder, target) = holder_and_target();
        (scene.try_enter(&linking(list(&[(holder, TO), (target, TO)]), holder))).unwrap();
        move |scene| scene.try_exit(&linking(list(&[]), holder))
    });
    assert!(failures >= 2, "{failures}");
}

#[test]
fn an_exit_that_copies_a_struct_and_its_member() {
    let failures = fail_each_call(|scene| {
        let (holder, target) = holder_and_target();
        (scene.try_enter(&linking(list(&[(holder, TO), (target, TO)]), holder))).unwrap();
        move |scene| scene.try_exit(&linking(list(&[(holder, FROM), (target, FROM)]), holder))
    });
    assert!(failures >= 4, "{failures}");
}

#[test]
fn an_update_of_two_arrays() {
    let failures = fail_each_call(|scene| {
        let clauses = [(array(1), TO), (array(2), FROM)];
        scene.try_enter(&list(&clauses)).unwrap();
        move |scene| scene.try_update(&list(&clauses))
    });
    assert!(failures >= 4, "{failures}");
}

#[test]
fn a_struct_that_takes_over_its_pointer() {
    let failures = fail_each_call(|scene| {
        let (holder, target) = holder_and_target();
        let member = as_role(
            list(&[(target, TO), (words(holder, 0, 1), NO_COPY)]),
            Role::Carrier,
        );
        scene.try_enter(&linking(member, holder)).unwrap();
        move |scene| scene.try_enter(&list(&[(holder, NO_COPY)]))
    });
    assert!(failures >= 4, "{failures}");
}

#[test]
fn a_missing_array_takes_back_those_before_it() {
    let scene = Scene::new();
    let (left, right) = halves(array(1));
    let outcome = scene.try_enter(&if_absent(
        list(&[(left, TO), (right, NO_COPY)]),
        Absent::Fail,
    ));
    assert_eq!(outcome.unwrap_err().status, Status::Absent);
    assert_eq!(scene.state(), (vec![], 0));
}
