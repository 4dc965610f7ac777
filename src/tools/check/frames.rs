//! The calls whose local variables are mapped. Looking for dead ones costs nothing for each entry.

use std::collections::BTreeMap;

/// A call: where its frame begins, and where it returns to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    pub top: usize,
    pub return_address: usize,
}

pub trait Local {
    /// Any thread may have unmapped it since.
    fn is_mapped(&self) -> bool;
}

/// Innermost first.
pub struct Frames<T>(BTreeMap<Frame, Vec<T>>);

fn has_any<T: Local>(locals: &mut Vec<T>) -> bool {
    while locals.pop_if(|local| !local.is_mapped()).is_some() {}
    !locals.is_empty()
}

impl<T: Local> Frames<T> {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub fn add(&mut self, frame: Frame, local: T) {
        let locals = self.0.entry(frame).or_default();
        if locals.len() == locals.capacity() {
            locals.retain(T::is_mapped);
            locals.reserve(locals.len());
        }
        locals.push(local);
    }

    fn innermost(&mut self) -> Option<Frame> {
        loop {
            let mut first = self.0.first_entry()?;
            if has_any(first.get_mut()) {
                return Some(*first.key());
            }
            first.remove();
        }
    }

    /// `unwind` visits the live frames outwards, for as long as it is told to. The first of ours
    /// that lives vouches for those beyond it, which were looked at when it was added. Unwinding
    /// that ends early, in code with no tables for it, proves nothing.
    pub fn take_dead(&mut self, unwind: impl FnOnce(&mut dyn FnMut(Frame) -> bool)) -> Vec<T> {
        let mut dead = Vec::new();
        if self.innermost().is_some() {
            unwind(&mut |live| {
                let alive = self.0.remove(&live);
                while let Some(frame) = self.innermost().filter(|frame| frame.top <= live.top) {
                    dead.extend(self.0.remove(&frame).into_iter().flatten());
                }
                match alive.and_then(|mut locals| has_any(&mut locals).then_some(locals)) {
                    Some(locals) => self.0.insert(live, locals).is_some(),
                    None => !self.0.is_empty(),
                }
            });
        }
        dead.retain(T::is_mapped);
        dead
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[derive(Default)]
    struct Row {
        is_unmapped: Cell<bool>,
        looks: Cell<usize>,
    }

    impl Local for &Row {
        fn is_mapped(&self) -> bool {
            self.looks.set(self.looks.get() + 1);
            !self.is_unmapped.get()
        }
    }

    fn frame(top: usize, return_address: usize) -> Frame {
        Frame {
            top,
            return_address,
        }
    }

    /// Returns how many rows are dead, and how many frames were unwound.
    fn look(frames: &mut Frames<&Row>, live: impl IntoIterator<Item = Frame>) -> (usize, usize) {
        let mut steps = 0;
        let mut live = live.into_iter().inspect(|_| steps += 1);
        let dead = frames.take_dead(|visit| _ = live.all(visit)).len();
        drop(live);
        (dead, steps)
    }

    #[test]
    fn a_frame_is_dead_once_the_stack_has_another_in_its_place() {
        let rows: [Row; 3] = Default::default();
        let mut frames = Frames::new();
        frames.add(frame(30, 1), &rows[0]);
        frames.add(frame(20, 2), &rows[1]);
        frames.add(frame(20, 2), &rows[2]);
        assert_eq!(look(&mut frames, [frame(10, 9)]), (0, 1));
        assert_eq!(look(&mut frames, [frame(20, 2), frame(30, 1)]), (0, 1));
        rows[1].is_unmapped.set(true);
        assert_eq!(look(&mut frames, [frame(20, 3), frame(30, 1)]), (1, 2));
        assert_eq!(look(&mut frames, [frame(40, 4), frame(50, 5)]), (1, 1));
        assert_eq!(look(&mut frames, [frame(40, 4)]), (0, 0));
    }

    #[test]
    fn many_rows_or_many_calls_take_a_few_steps_each() {
        const ROWS: usize = 2000;
        for is_recursive in [false, true] {
            let rows: Vec<_> = (0..ROWS).map(|_| Row::default()).collect();
            let top = |row| ROWS - if is_recursive { row } else { 0 };
            let stack = |row| (top(row)..=ROWS).map(|top| frame(top, 1));
            let (mut frames, mut steps) = (Frames::new(), 0);
            for (number, row) in rows.iter().enumerate() {
                steps += look(&mut frames, stack(number)).1;
                frames.add(frame(top(number), 1), row);
            }
            for row in &rows {
                steps += look(&mut frames, stack(ROWS - 1)).1;
                row.is_unmapped.set(true);
            }
            steps += rows.iter().map(|row| row.looks.get()).sum::<usize>();
            assert!(steps < 20 * ROWS, "{steps} steps");
            assert_eq!(look(&mut frames, [frame(2 * ROWS, 1)]), (0, 0));
        }
    }
}
