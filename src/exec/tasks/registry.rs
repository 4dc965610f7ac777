//! The unfinished tasks, indexed by address. A task enters the index only when another front end
//! looks, so a program with one front end never pays for it.

use std::collections::{BTreeSet, HashMap};
use std::thread::ThreadId;

use copresent_table::Range;
use iset::IntervalMap;

use super::footprint::Wanted;
use super::{Team, Touch};

/// Grows in the order in which tasks are made.
pub(super) type Id = u64;

pub enum Source {
    Known(Vec<Touch>),
    /// Reads the task's own memory, which its maker fills after the announcement.
    InTask(Box<dyn Fn() -> Vec<Touch> + Send>),
}

/// The children of one task, or with `None` of any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Scope {
    pub team: Team,
    pub parent: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Bytes,
    Pointer,
    Globals,
}

/// Scopes and kinds lie side by side on the index's one axis.
type Position = (Scope, Kind, usize);

pub(super) enum Status {
    Waiting { parent: usize },
    Running,
    Finished,
}

struct Task {
    team: Team,
    parent: usize,
    maker: ThreadId,
    is_running: bool,
    /// Until it has been read for good.
    source: Option<Source>,
    indexed: Vec<std::ops::Range<Position>>,
}

#[derive(Default)]
pub(super) struct Registry {
    tasks: HashMap<Id, Task>,
    index: IntervalMap<Position, BTreeSet<Id>>,
    unread: [BTreeSet<Id>; 2],
    /// The one task that each thread may still be filling.
    unfilled: HashMap<ThreadId, Id>,
    /// For each team, how many unfinished children each task has.
    children: [HashMap<usize, usize>; 2],
    latest: Id,
    started: u64,
    running: usize,
}

fn span(scope: Scope, kind: Kind, range: Option<Range>) -> std::ops::Range<Position> {
    let (start, end) = range.map_or((0, usize::MAX), |range| (range.start(), range.end()));
    (scope, kind, start)..(scope, kind, end)
}

impl Registry {
    pub fn add(&mut self, team: Team, parent: usize, maker: ThreadId, source: Source) -> Id {
        self.latest += 1;
        let task = Task {
            team,
            parent,
            maker,
            is_running: false,
            source: Some(source),
            indexed: Vec::new(),
        };
        self.tasks.insert(self.latest, task);
        self.unread[team as usize].insert(self.latest);
        self.unfilled.insert(maker, self.latest);
        *self.children[team as usize].entry(parent).or_default() += 1;
        self.latest
    }

    pub fn start(&mut self, id: Id) {
        if let Some(task) = self.tasks.get_mut(&id) {
            task.is_running = true;
            self.started += 1;
            self.running += 1;
        }
    }

    pub fn remove(&mut self, id: Id) {
        self.ignore(id);
        let Some(task) = self.tasks.remove(&id) else {
            return;
        };
        self.running -= usize::from(task.is_running);
        if self.unfilled.get(&task.maker) == Some(&id) {
            self.unfilled.remove(&task.maker);
        }
        let children = &mut self.children[task.team as usize];
        match children.get_mut(&task.parent) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = children.remove(&task.parent),
        }
    }

    /// Nothing finds the task any more.
    pub fn ignore(&mut self, id: Id) {
        let Some(task) = self.tasks.get_mut(&id) else {
            return;
        };
        self.unread[task.team as usize].remove(&id);
        for span in task.indexed.drain(..) {
            if let Some(ids) = self.index.get_mut(span.clone())
                && ids.remove(&id)
                && ids.is_empty()
            {
                self.index.remove(span);
            }
        }
    }

    /// Indexes the team's new tasks. One that another thread may be filling is read again later.
    pub fn read_new(&mut self, team: Team, reader: ThreadId) {
        for id in std::mem::take(&mut self.unread[team as usize]) {
            self.ignore(id);
            let task = self.tasks.get_mut(&id).expect("it is unfinished");
            let is_filled = task.is_running
                || task.maker == reader
                || self.unfilled.get(&task.maker) != Some(&id);
            let touches = match task.source.take().expect("it is unread") {
                Source::Known(touches) => touches,
                Source::InTask(read) if is_filled => read(),
                Source::InTask(read) => {
                    let touches = read();
                    task.source = Some(Source::InTask(read));
                    self.unread[team as usize].insert(id);
                    touches
                }
            };
            for parent in [Some(task.parent), None] {
                let scope = Scope { team, parent };
                task.indexed
                    .extend(touches.iter().map(|&touch| match touch {
                        Touch::Bytes(range) => span(scope, Kind::Bytes, Some(range)),
                        Touch::Pointer(at) => {
                            (scope, Kind::Pointer, at)..(scope, Kind::Pointer, at.saturating_add(1))
                        }
                        Touch::Globals(_) => span(scope, Kind::Globals, None),
                        Touch::Anything => span(scope, Kind::Bytes, None),
                    }));
            }
            task.indexed.retain(|span| !span.is_empty());
            for span in &task.indexed {
                self.index.entry(span.clone()).or_default().insert(id);
            }
        }
    }

    /// The tasks up to `latest` that touch the data, oldest first.
    pub fn find(&self, scope: Scope, data: &Wanted, latest: Id) -> Vec<Id> {
        let mut found = Vec::new();
        let mut look = |kind, range| {
            let groups = self.index.values(span(scope, kind, range));
            found.extend(groups.flat_map(|ids| ids.range(..=latest)));
        };
        if data.is_everything {
            look(Kind::Bytes, None);
            look(Kind::Pointer, None);
        }
        if data.is_everything || data.has_global_of(scope.team) {
            look(Kind::Globals, None);
        }
        for &range in &data.ranges {
            look(Kind::Bytes, Some(range));
        }
        for &range in data.ranges.iter().chain(&data.lead_ins) {
            look(Kind::Pointer, Some(range));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn status(&self, id: Id) -> Status {
        match self.tasks.get(&id) {
            None => Status::Finished,
            Some(task) if task.is_running => Status::Running,
            Some(task) => Status::Waiting {
                parent: task.parent,
            },
        }
    }

    pub fn latest(&self) -> Id {
        self.latest
    }

    /// How many tasks have ever started, and whether any is running.
    pub fn progress(&self) -> (u64, bool) {
        (self.started, self.running > 0)
    }

    pub fn has_other_parents(&self, team: Team, parent: usize) -> bool {
        let children = &self.children[team as usize];
        children.len() > usize::from(children.contains_key(&parent))
    }

    pub fn busy_teams(&self) -> u8 {
        let is_busy = |team: &Team| !self.children[*team as usize].is_empty();
        Team::ALL.into_iter().filter(is_busy).map(Team::bit).sum()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::thread;

    use super::*;

    const TEAM: Team = Team::Llvm;

    fn slot(number: usize) -> Range {
        Range::new(4096 + 64 * number, 64).unwrap()
    }

    fn find(registry: &mut Registry, parent: Option<usize>, range: Range) -> Vec<Id> {
        let data = Wanted {
            ranges: vec![range],
            ..Wanted::default()
        };
        registry.read_new(TEAM, thread::current().id());
        registry.find(Scope { team: TEAM, parent }, &data, Id::MAX)
    }

    #[test]
    fn each_task_is_read_once_and_only_those_on_the_data_are_found() {
        const TASKS: usize = 3000;
        let (mut registry, reads) = (Registry::default(), Arc::new(AtomicUsize::new(0)));
        for number in 0..TASKS {
            let reads = reads.clone();
            let source = Source::InTask(Box::new(move || {
                reads.fetch_add(1, Relaxed);
                vec![
                    Touch::Bytes(slot(number)),
                    Touch::Pointer(slot(TASKS).last()),
                ]
            }));
            let id = registry.add(TEAM, 1, thread::current().id(), source);
            assert_eq!(find(&mut registry, Some(1), slot(number)), [id]);
            assert!(find(&mut registry, Some(2), slot(TASKS)).is_empty());
        }
        assert_eq!(reads.load(Relaxed), TASKS);
        let all = find(&mut registry, None, slot(TASKS));
        assert_eq!(all.len(), TASKS);
        all.into_iter().for_each(|id| registry.remove(id));
        assert!(registry.index.is_empty() && registry.unfilled.is_empty());
        assert_eq!(registry.busy_teams(), 0);
    }

    #[test]
    fn a_task_that_another_thread_may_be_filling_is_read_again() {
        let (mut registry, number) = (Registry::default(), Arc::new(AtomicUsize::new(0)));
        let maker = thread::spawn(|| thread::current().id()).join().unwrap();
        let named = number.clone();
        let source = Box::new(move || vec![Touch::Bytes(slot(named.load(Relaxed)))]);
        let id = registry.add(TEAM, 1, maker, Source::InTask(source));
        assert!(find(&mut registry, None, slot(1)).is_empty());
        number.store(1, Relaxed);
        assert_eq!(find(&mut registry, None, slot(1)), [id]);
        assert!(find(&mut registry, None, slot(0)).is_empty());
    }
}
