//! A result that is set once, and hands each subscriber over exactly once.

use std::time::Duration;

use crate::sync::{Condvar, Mutex, POISONED};

enum Stage<T, S> {
    Waiting { subscribers: Vec<S>, awaited: bool },
    Set(T),
}

pub struct Latch<T, S> {
    stage: Mutex<Stage<T, S>>,
    changed: Condvar,
}

impl<T: Clone, S> Default for Latch<T, S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone, S> Latch<T, S> {
    pub fn new() -> Self {
        let subscribers = Vec::new();
        Self {
            stage: Mutex::new(Stage::Waiting {
                subscribers,
                awaited: false,
            }),
            changed: Condvar::new(),
        }
    }

    pub fn get(&self) -> Option<T> {
        match &*self.stage.lock().expect(POISONED) {
            Stage::Set(value) => Some(value.clone()),
            Stage::Waiting { .. } => None,
        }
    }

    /// Returns the subscribers for the caller to notify, or `None` if it was set already.
    pub fn set(&self, value: T) -> Option<Vec<S>> {
        let mut stage = self.stage.lock().expect(POISONED);
        let Stage::Waiting {
            subscribers,
            awaited,
        } = &mut *stage
        else {
            return None;
        };
        let subscribers = std::mem::take(subscribers);
        if *awaited {
            self.changed.notify_all();
        }
        *stage = Stage::Set(value);
        Some(subscribers)
    }

    /// If the value is set already, gives the subscriber back for the caller to notify.
    pub fn subscribe(&self, subscriber: S) -> Option<(S, T)> {
        match &mut *self.stage.lock().expect(POISONED) {
            Stage::Set(value) => return Some((subscriber, value.clone())),
            Stage::Waiting { subscribers, .. } => subscribers.push(subscriber),
        }
        None
    }

    /// Sleeps until the value is set, `limit` has passed, or for no reason.
    pub fn doze(&self, limit: Duration) {
        let mut stage = self.stage.lock().expect(POISONED);
        if let Stage::Waiting { awaited, .. } = &mut *stage {
            *awaited = true;
            drop(self.changed.wait_timeout(stage, limit).expect(POISONED));
        }
    }
}

#[cfg(all(test, loom))]
mod tests {
    use std::sync::Arc;

    use super::Latch;

    #[test]
    fn loom_each_hook_is_delivered_once_with_the_one_outcome() {
        loom::model(|| {
            let latch = Arc::new(Latch::new());
            assert_eq!(latch.subscribe("early"), None);
            let completers = ["succeeded", "cancelled"].map(|outcome| {
                let latch = latch.clone();
                loom::thread::spawn(move || {
                    let hooks = latch.set(outcome).unwrap_or_default();
                    hooks
                        .into_iter()
                        .map(|hook| (hook, outcome))
                        .collect::<Vec<_>>()
                })
            });
            let mut delivered = Vec::from_iter(latch.subscribe("racing"));
            for completer in completers {
                delivered.extend(completer.join().unwrap());
            }
            delivered.extend(latch.subscribe("late"));

            let outcome = latch.get().unwrap();
            delivered.sort();
            assert_eq!(
                delivered,
                ["early", "late", "racing"].map(|hook| (hook, outcome))
            );
        });
    }
}
