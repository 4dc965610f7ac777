//! The gangs and workers of an OpenACC kernel, where the program leaves them open.
//!
//! The choice depends only on the kernel, its arguments and the kind of GPU, never on a timing.

use copresent_abi::gcc::Sharing;

use crate::device::Occupancy;

pub const WARP: u32 = 32;
/// Each worker of more than one warp takes a barrier, and a gang has no more.
pub const MAX_WIDE_WORKERS: u32 = 15;
/// For a loop of unknown length: enough for a long one, and narrow enough to spread a short one.
const GUESSED_WORKERS: u32 = 8;
/// A gang's turn at a reduction takes about as long as this many instructions.
const TURN_LENGTH: u64 = 100;

/// Zero stands for an open dimension. `gangs_with_work` is given the number of workers.
pub fn choose(
    [gangs, workers, lanes]: [u32; 3],
    sharing: Sharing,
    occupancy: Occupancy,
    gangs_with_work: impl Fn(u32) -> Option<u64>,
) -> [u32; 2] {
    let widest = match (workers, (occupancy.threads_per_block / lanes).max(1)) {
        (0, widest) if lanes > WARP => widest.min(MAX_WIDE_WORKERS),
        (0, widest) => widest,
        _ => workers,
    };
    if gangs != 0 {
        return [gangs, widest];
    }
    let [processors, resident] = [occupancy.processors, occupancy.blocks].map(u64::from);
    let (wanted, workers) = if workers != 0 || !sharing.includes_workers {
        (gangs_with_work(widest).unwrap_or(2 * resident), widest)
    } else if let Some(rows) = gangs_with_work(1) {
        // Narrow gangs reach every processor, but each more gang lengthens a reduction.
        let workers = match sharing.reduces {
            true => (2 * rows.div_ceil(processors)).next_power_of_two(),
            false => 1 << (rows / (2 * processors)).max(1).ilog2(),
        };
        let workers = workers.min(widest.into());
        (rows.div_ceil(workers), workers as u32)
    } else {
        let workers = if sharing.reduces {
            widest
        } else {
            widest.min(GUESSED_WORKERS)
        };
        (2 * resident * u64::from(widest / workers), workers)
    };
    let most = match (sharing.reduces, sharing.iteration_length) {
        // The gangs' turns then take as long as the loop.
        (true, Some(length)) if gangs_with_work(workers).is_some() => {
            let instructions = wanted.saturating_mul(TURN_LENGTH + length as u64);
            (instructions / TURN_LENGTH).isqrt().min(resident)
        }
        (true, _) => resident,
        // As many as libgomp starts.
        (false, _) => 2 * resident * u64::from(occupancy.threads_per_block / WARP),
    };
    [wanted.min(most).max(1) as u32, workers]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(given: [u32; 3], sharing: Sharing, rows: Option<u64>) -> [u32; 2] {
        let (blocks, threads_per_block) = if given[1] == 1 {
            (4224, 32)
        } else {
            (264, 1024)
        };
        let occupancy = Occupancy {
            processors: 132,
            blocks,
            threads_per_block,
        };
        let share = |workers: u32| {
            if sharing.includes_workers {
                workers.into()
            } else {
                1
            }
        };
        choose(given, sharing, occupancy, |workers| {
            Some(rows?.div_ceil(share(workers)))
        })
    }

    const FLAT: Sharing = Sharing {
        includes_workers: false,
        reduces: false,
        iteration_length: Some(20),
    };
    const NESTED: Sharing = Sharing {
        includes_workers: true,
        reduces: false,
        iteration_length: None,
    };

    #[test]
    fn the_programs_own_choice_stands() {
        assert_eq!(chosen([7, 3, 32], NESTED, Some(960)), [7, 3]);
        assert_eq!(chosen([7, 0, 32], NESTED, Some(960)), [7, 32]);
        assert_eq!(chosen([7, 0, 64], NESTED, Some(960)), [7, 15]);
        assert_eq!(chosen([0, 16, 32], NESTED, Some(960)), [60, 16]);
    }

    #[test]
    fn no_gang_is_idle_and_none_is_added_to_libgomps() {
        let gangs = [0, 30, 1 << 40].map(|rows| chosen([0, 1, 32], FLAT, Some(rows))[0]);
        assert_eq!(gangs, [1, 30, 8448]);
        let shapes = [2, 960, 1 << 30].map(|rows| chosen([0, 0, 32], NESTED, Some(rows)));
        assert_eq!(shapes, [[2, 1], [480, 2], [16896, 32]]);
    }

    #[test]
    fn a_loop_of_unknown_length_fills_the_gpu_twice() {
        assert_eq!(chosen([0, 1, 32], FLAT, None), [8448, 1]);
        assert_eq!(chosen([0, 0, 32], NESTED, None), [2112, 8]);
    }

    #[test]
    fn only_a_reduction_with_short_iterations_gets_fewer_gangs_than_have_work() {
        let mut sum = Sharing {
            reduces: true,
            ..FLAT
        };
        assert_eq!(chosen([0, 1, 32], sum, Some(128)), [12, 1]);
        sum.iteration_length = None;
        assert_eq!(chosen([0, 1, 32], sum, Some(128)), [128, 1]);
    }
}
