//! Which of a thread's streams a task must follow, by its dependences.

use rustc_hash::FxHashMap;

pub const LANES: usize = u8::BITS as usize;

/// A bit for each stream.
pub type Set = u8;

pub fn members(set: Set) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| set >> lane & 1 != 0)
}

#[derive(Clone, Copy)]
pub struct Access {
    pub address: usize,
    pub writes: bool,
}

#[derive(Clone, Copy, Default)]
struct Users {
    writers: Set,
    readers: Set,
}

#[derive(Default)]
pub struct Lanes {
    users: FxHashMap<usize, Users>,
    /// Those with work that the host has not waited for.
    pub busy: Set,
    /// Those of them whose work may write host memory.
    pub touch_host: Set,
    next: usize,
}

impl Lanes {
    pub fn before(&self, accesses: &[Access]) -> Set {
        let earlier = |access: &Access| {
            let users = self.users.get(&access.address)?;
            Some(users.writers | if access.writes { users.readers } else { 0 })
        };
        accesses
            .iter()
            .filter_map(earlier)
            .fold(0, |all, it| all | it)
            & self.busy
    }

    /// A task goes behind one that it must follow, or else where it can run beside the others.
    pub fn choose(&mut self, before: Set) -> usize {
        members(before)
            .chain(members(!self.busy))
            .next()
            .unwrap_or_else(|| {
                self.next = (self.next + 1) % LANES;
                self.next
            })
    }

    /// A task has finished when all of these lanes have.
    pub fn add(&mut self, accesses: &[Access], lanes: Set) {
        self.busy |= lanes;
        for access in accesses.iter().filter(|_| lanes != 0) {
            let users = self.users.entry(access.address).or_default();
            match access.writes {
                true => (users.writers, users.readers) = (lanes, 0),
                false => users.readers |= lanes,
            }
        }
    }

    pub fn finished(&mut self, lanes: Set) {
        self.busy &= !lanes;
        self.touch_host &= !lanes;
        self.users.retain(|_, users| {
            users.writers &= !lanes;
            users.readers &= !lanes;
            users.writers | users.readers != 0
        });
    }

    pub fn addresses(&self) -> usize {
        self.users.len()
    }
}

#[test]
fn tasks_share_a_lane_only_to_follow_each_other() {
    let access = |address, writes| Access { address, writes };
    let mut lanes = Lanes::default();
    let mut queue = |accesses: &[Access]| {
        let before = lanes.before(accesses);
        let lane = lanes.choose(before);
        lanes.add(accesses, 1 << lane);
        (before, lane)
    };
    assert_eq!(queue(&[access(1, false)]), (0, 0));
    assert_eq!(queue(&[access(1, false), access(2, true)]), (0, 1));
    assert_eq!(queue(&[access(2, false)]), (0b10, 1));
    assert_eq!(queue(&[access(1, true)]), (0b11, 0));
    assert_eq!(queue(&[access(1, false)]), (0b01, 0));
    lanes.finished(0b01);
    assert_eq!(
        (lanes.before(&[access(1, true)]), lanes.addresses()),
        (0, 1)
    );
}
