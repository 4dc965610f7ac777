//! The schedule `auto`: times the candidates, and puts back what each has written.

use std::time::{Duration, Instant};

use copresent_table::Range;
use copresent_table::section::StridedCopy;
use parking_lot::Mutex;

use super::{Arguments, Use};
use crate::device::code::Code;
use crate::device::schedule::{Loop, MAX_LOOPS, Schedule, Shape};
use crate::device::{Device, Direction, Pending, When};
use crate::mapping::{Requester, tool};
use crate::sys::error::{Result, Status};

/// After each round, only those within this factor of the best go on.
const CLOSE: f64 = 1.5;
const ROUNDS: usize = 6;

/// The bits in each loop's count. Nests of like size share a choice.
type Size = [Option<u32>; MAX_LOOPS];

fn size_of_nest(loops: &[Loop]) -> Size {
    std::array::from_fn(|level| Some(u64::BITS - loops.get(level)?.count().leading_zeros()))
}

struct Choice {
    size: Size,
    schedule: Schedule,
    /// The nest that it was last used for.
    last: (Box<[Loop]>, Shape),
}

#[derive(Default)]
pub struct Choices(Mutex<Vec<Choice>>);

/// Copies of the arrays that a kernel writes.
struct Backup<'a> {
    device: &'a Device,
    copies: Vec<(Range, Range)>,
}

impl Drop for Backup<'_> {
    fn drop(&mut self) {
        (self.copies.iter()).for_each(|&(_, copy)| self.device.release(copy, Pending::default()));
    }
}

impl<'a> Backup<'a> {
    /// `None` if the kernel may write what we cannot put back.
    fn of(by: &'a Requester, arguments: &Arguments) -> Result<Option<Self>> {
        let (device, copies) = (by.env.device, Vec::new());
        let mut backup = Self { device, copies };
        let has_pointers = |range| {
            by.env
                .visible(range)
                .is_some_and(|it| it.may_hold_pointers() && !it.state().attachments.is_empty())
        };
        for (&it, parameter) in arguments.uses.iter().zip(&arguments.parameters) {
            if it == Use::Address || it.array().is_some_and(has_pointers) {
                return Ok(None);
            }
            if let Use::Writes(host) = it {
                let original = Range::new(parameter.word as usize, host.len())?;
                match device.allocate(host.len(), None) {
                    Err(cause) if cause.status == Status::NoMemory => return Ok(None),
                    copy => backup.copies.push((original, copy?)),
                }
            }
        }
        (backup.copies.iter()).try_for_each(|&(original, copy)| backup.copy(copy, original))?;
        Ok(Some(backup))
    }

    fn copy(&self, to: Range, from: Range) -> Result<()> {
        let block = StridedCopy::contiguous(to.start(), from.start(), from.len());
        (self.device.backend).copy(&block, Direction::BetweenDevices, When::Now)
    }

    fn restore(&self) -> Result<()> {
        (self.copies.iter()).try_for_each(|&(original, copy)| self.copy(original, copy))
    }
}

impl Choices {
    #[inline]
    pub fn find(&self, code: &Code, loops: &[Loop]) -> Result<Option<Shape>> {
        let (size, mut choices) = (size_of_nest(loops), self.0.lock());
        let Some(Choice { schedule, last, .. }) = choices.iter_mut().find(|it| it.size == size)
        else {
            return Ok(None);
        };
        if *last.0 != *loops {
            *last = (loops.into(), schedule.shape(loops, code.max_threads())?);
        }
        Ok(Some(last.1))
    }

    pub fn latest(&self) -> Option<Schedule> {
        Some(self.0.lock().last()?.schedule.clone())
    }

    #[cold]
    pub fn choose(
        &self,
        by: &Requester,
        code: &Code,
        loops: &[Loop],
        arguments: &Arguments,
    ) -> Result<Shape> {
        let with_shape =
            |it: Schedule| Ok((Duration::MAX, it.shape(loops, code.max_threads())?, it));
        let mut all = Schedule::candidates(loops.len()).map(with_shape);
        let usual: Result<_> = all.next().expect("there are candidates");
        let mut candidates: Vec<_> = [usual?].into_iter().chain(all.flatten()).collect();

        // The checks would take the trials for the program's work, and a recording must repeat.
        if !candidates[0].1.is_empty() && !tool::follows_contents() {
            by.stream
                .map_or(Ok(()), |stream| by.env.device.backend.synchronize(stream))?;
            if let Some(backup) = Backup::of(by, arguments)? {
                // The first launch also loads the code.
                (code.launch(&candidates[0].1, &arguments.parameters, When::Now))
                    .and(backup.restore())?;
                for _ in 0..ROUNDS {
                    for (best, shape, _) in &mut candidates {
                        let start = Instant::now();
                        let outcome = code.launch(shape, &arguments.parameters, When::Now);
                        *best = start.elapsed().min(*best);
                        outcome.and(backup.restore())?;
                    }
                    candidates.sort_by_key(|it| it.0);
                    let limit = candidates[0].0.mul_f64(CLOSE);
                    candidates.retain(|it| it.0 <= limit);
                }
            }
        }
        let (_, shape, schedule) = candidates.swap_remove(0);
        let (size, last) = (size_of_nest(loops), (loops.into(), shape));
        self.0.lock().push(Choice {
            size,
            schedule,
            last,
        });
        Ok(shape)
    }
}
