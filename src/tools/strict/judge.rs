//! Whether an access that its marks have stopped is a mistake, and which.

use std::ops::Range;
use std::sync::Arc;

use copresent_formats::variable::Scalar;
use copresent_setup::printable;

use super::code::{Code, Registers, Stop};
use super::expectation::Fate;
use super::launches::{self, Launch};
use super::pairs::{EarlyRead, POISON, Pair, Story, bytes};
use super::shadow::{self, CLOSED, DEVICE_OLD, HOST, HOST_OLD, PENDING, UNWRITTEN};
use super::{expectation, intent, mode, registry, waits};
use crate::mapping::{allocation, opened_tables, pinned};
use crate::sys::site::Site;
use crate::sys::variables::{self, Effort, Variable};
use crate::sys::{host, loader};
use crate::tools::findings::{Kind, Severity, report_as};

/// The largest number. A wider access is to several.
const WORD: usize = 8;

pub struct Access<'a> {
    pub range: Range<usize>,
    pub is_write: bool,
    /// The bytes are moved on without being looked at.
    pub is_copy: bool,
    pub is_in_kernel: bool,
    pub stop: &'a Stop,
    pub registers: &'a Registers,
}

pub fn look_into(access: &Access) {
    let first = |marks| shadow::first_with(access.range.clone(), marks);
    if !access.is_in_kernel {
        first(PENDING).inspect(|&at| access.before_arrival(at));
        first(HOST_OLD).inspect(|&at| access.of_old_host_copy(at));
        return;
    }
    let is_in_image = access.stop.code == Code::Image;
    // LLVM runs a kernel that we have not launched only if the program requires shared memory.
    let Some(launch) = launches::current(is_in_image, access.range.start) else {
        return;
    };
    first(CLOSED).inspect(|&at| access.outside_section(at, &launch));
    first(HOST).inspect(|&at| access.of_host_memory(at, &launch));
    first(PENDING).inspect(|&at| access.before_queued_work(at, &launch));
    if !access.is_write {
        first(UNWRITTEN).inspect(|&at| access.of_unwritten(at, &launch));
        first(DEVICE_OLD).inspect(|&at| access.of_old_device_copy(at, &launch));
    }
}

fn element(variable: Option<&Variable>, offset: isize) -> String {
    match variable {
        Some(variable) => format!("'{}'", printable(&variable.element_at(offset))),
        None => format!("byte {offset} of an array"),
    }
}

fn has_members(variable: Option<&Variable>) -> bool {
    let is_complex = |it: &Variable| it.element.fields.iter().all(|it| it.scalar == Scalar::Real);
    variable.is_some_and(|it| {
        it.element.fields.len() > 1 && !(is_complex(it) && it.element.fields.len() == 2)
    })
}

fn is_dual(pair: &Pair) -> bool {
    let variable = copresent_table::Range::between(pair.host.start, pair.host.end);
    variable.is_some_and(|it| opened_tables().iter().any(|env| env.is_dual(it)))
}

impl Access<'_> {
    fn verb(&self) -> &'static str {
        if self.is_write { "writes" } else { "reads" }
    }

    /// In the language's runtime, that is the statement that has called it.
    fn site(&self) -> Site {
        let own = Site(self.stop.original + 1);
        match self.stop.code {
            Code::Runtime => own.outwards(|call| call.has_line() && intent::is_programs(call)),
            _ => Site::at(own.0),
        }
    }

    fn report(&self, severity: Severity, kind: Kind, message: impl FnOnce(Site) -> String) {
        let site = self.site();
        report_as(severity, kind, site, || message(site));
        self.stop.settle();
    }

    /// The marked number at an address, as far as it is accessed.
    fn number_at(&self, at: usize, marks: u8) -> Range<usize> {
        let marked =
            (at..self.range.end.min(at + WORD)).take_while(|&it| shadow::at(it) & marks != 0);
        at..at + marked.count().max(1)
    }

    /// The first marked number that is confirmed. The others lose their marks.
    fn confirmed(
        &self,
        at: usize,
        marks: u8,
        confirm: impl Fn(&Range<usize>) -> bool,
    ) -> Option<Range<usize>> {
        let mut next = Some(at);
        while let Some(number) = next.map(|at| self.number_at(at, marks)) {
            if confirm(&number) {
                return Some(number);
            }
            shadow::change(number.clone(), marks, 0);
            next = shadow::first_with(number.end..self.range.end, marks);
        }
        None
    }

    /// A wide access may take in padding, members or lanes that it then drops. `None` if it is
    /// taken to.
    fn severity(&self, marks: u8, variable: Option<&Variable>) -> Option<Severity> {
        let is_whole = shadow::runs(self.range.clone(), marks, 0).next().is_none();
        let is_struct = has_members(variable);
        if is_whole {
            let is_moved_on = is_struct && (self.is_copy || intent::is_stored_next(self.stop));
            return Some(if is_moved_on {
                Severity::Warning
            } else {
                Severity::Fault
            });
        }
        let is_narrow = self.range.len() <= WORD;
        match variable {
            _ if is_struct || is_narrow && marks == UNWRITTEN => None,
            None if marks == UNWRITTEN && self.is_copy => None,
            _ if !is_narrow && !self.is_copy && intent::drops_lanes(self.stop) => {
                Some(Severity::Warning)
            }
            _ => Some(Severity::Fault),
        }
    }

    fn before_arrival(&self, at: usize) {
        let Some(arrival) = waits::unawaited_arrival(&self.range) else {
            // Without a change, the read is right however the race ends.
            return shadow::change(self.range.clone(), PENDING, 0);
        };
        self.report(Severity::Fault, Kind::MissingWait, |site| {
            format!(
                "the host reads {} at {site} without waiting for its download\n  \
                 the {} brings it back later\n  try: a `wait` or a `taskwait` before the read",
                self.host_element(at, site),
                arrival.origin
            )
        });
    }

    fn host_element(&self, at: usize, site: Site) -> String {
        let of_pair = registry::on_host(at).into_iter().find_map(|pair| {
            let variable = pair.state.lock().story.variable.clone()?;
            Some((variable, at - pair.host.start))
        });
        let byte = copresent_table::Range::byte(at).ok();
        let found = of_pair.or_else(|| Some((variables::find(byte?, site, Effort::Full)?, 0)));
        match found {
            Some((variable, offset)) => element(Some(&variable), offset as isize),
            None => format!("the address {at:#x}"),
        }
    }

    fn of_old_host_copy(&self, at: usize) {
        let (pairs, ghost) = (registry::on_host(at), registry::ghost_at(at));
        let is_still = |number: &Range<usize>, host: &Range<usize>, known: &[u8]| {
            number.end <= host.end
                && known[number.start - host.start..].starts_with(bytes(number.clone()))
        };
        let is_garbage =
            |number: &Range<usize>| bytes(number.clone()).iter().all(|&it| it == POISON);
        let is_old_in = |pair: &Pair, number: &Range<usize>| {
            let state = pair.state.lock();
            let offsets = number.start - pair.host.start..number.end - pair.host.start;
            match pair.is_shared() {
                true => number.end <= pair.host.end && !is_still(number, &pair.host, &state.known),
                false => {
                    is_still(number, &pair.host, &state.known)
                        && (is_garbage(number)
                            || bytes(pair.on_device(&offsets)) != bytes(number.clone()))
                }
            }
        };
        let confirmed = self.confirmed(at, HOST_OLD, |number| match &ghost {
            Some(ghost) if pairs.is_empty() => is_still(number, &ghost.host, &ghost.known),
            _ => pairs.iter().any(|pair| is_old_in(pair, number)),
        });
        let Some(number) = confirmed else {
            return;
        };
        let pair = pairs.iter().find(|pair| is_old_in(pair, &number));
        let (story, host) = match (pair, &ghost) {
            (Some(pair), _) if is_dual(pair) => {
                return shadow::change(pair.host.clone(), HOST_OLD, 0);
            }
            (Some(pair), _) => (pair.state.lock().story.clone(), &pair.host),
            (_, Some(ghost)) if self.is_still_there(&ghost.story, &ghost.host) => {
                (ghost.story.clone(), &ghost.host)
            }
            _ => return shadow::change(self.range.clone(), HOST_OLD, 0),
        };
        let variable = story.variable.as_deref();
        let name = element(variable, (number.start - host.start) as isize);
        if is_garbage(&number) {
            let is_partly_set = self.range.len() <= WORD && number.len() < self.range.len();
            let severity = self.severity(HOST_OLD, variable).filter(|_| !is_partly_set);
            let severity = if self.is_copy {
                severity.and(Some(Severity::Warning))
            } else {
                severity
            };
            return severity.map_or((), |severity| {
                self.report_garbage(severity, &name, &story, host)
            });
        }
        // While the next results are computed, the host may still be writing out the last.
        let is_pipelined =
            story.downloaded_by.is_some() && pair.is_some_and(|it| waits::has_unawaited_writes(it));
        let Some(mut severity) = self.severity(HOST_OLD, variable) else {
            return;
        };
        let is_in_doubt = pair.is_some_and(|it| it.state.lock().is_in_doubt);
        let is_same_test = pair.is_some_and(|it| it.has_early_read_at(self.site()));
        if is_pipelined || is_in_doubt || is_same_test {
            severity = Severity::Warning;
        }
        let fate = expectation::fate_of_value(self, HOST_OLD);
        let is_snapshot = fate == Fate::Copied && number.start == host.start;
        // A test that nothing has come back yet is followed by the download.
        if let Some(pair) =
            pair.filter(|_| severity == Severity::Fault && (is_snapshot || fate == Fate::Tested))
        {
            pair.note_early_read(EarlyRead {
                kind: Kind::StaleHost,
                offset: number.start - host.start,
                site: self.site(),
                element: name.clone(),
            });
            severity = Severity::Warning;
        } else if fate == Fate::Expected {
            severity = Severity::Warning;
        }
        self.report(severity, Kind::StaleHost, |site| {
            let writer = story
                .writer
                .map_or("a kernel".into(), |it| format!("the {it}"));
            let fate = match (story.removed_by, story.downloaded_by) {
                (Some(removal), _) if pair.is_none() => {
                    format!("the {removal} removed it without copying this part back")
                }
                (_, Some(download)) => {
                    format!("the last download, by the {download}, did not bring this")
                }
                _ => "nothing has copied it back".into(),
            };
            format!(
                "the host reads {name} at {site}, but {writer} has changed it on the device\n  \
                 it is in {}\n  {fate}\n  \
                 try: update the host before the read, or map it with `copy`, `copyout` or `from`",
                story.describe(host)
            )
        });
    }

    /// A local variable's frame may have gone, and another have taken its place.
    fn is_still_there(&self, story: &Story, host: &Range<usize>) -> bool {
        let range = copresent_table::Range::between(host.start, host.end);
        let now = || variables::find(range?, Site(self.stop.original), Effort::Full);
        !host::is_on_stack(host.start)
            || (story.variable.as_ref())
                .is_none_or(|then| now().is_some_and(|it| it.path == then.path))
    }

    fn report_garbage(&self, severity: Severity, name: &str, story: &Story, host: &Range<usize>) {
        self.report(severity, Kind::Unwritten, |site| {
            let download = story
                .downloaded_by
                .map_or("a download".into(), |it| format!("the {it}"));
            format!(
                "the host reads {name} at {site}, which no kernel or upload had written on the \
                 device\n  it is in {}\n  {download} has replaced the host's value with that\n  \
                 try: `copy` or `tofrom` if a kernel writes only part of it, or check its bounds",
                story.describe(host)
            )
        });
    }

    /// The element at a device address, and a line that says what it is in.
    fn describe(pair: Option<&Arc<Pair>>, at: usize) -> (String, String) {
        let Some(pair) = pair else {
            let whole =
                allocation::around(at).map(|(_, memory)| format!("the allocation {memory}"));
            return (
                format!("the device address {at:#x}"),
                whole.unwrap_or("no mapped array".into()),
            );
        };
        let story = pair.state.lock().story.clone();
        let offset = at.wrapping_sub(pair.device.start) as isize;
        (
            element(story.variable.as_deref(), offset),
            story.describe(&pair.host),
        )
    }

    fn pair_at(at: usize, launch: &Launch) -> Option<Arc<Pair>> {
        launch.pair_at(at).or_else(|| registry::on_device(at))
    }

    fn outside_section(&self, at: usize, launch: &Launch) {
        let is_partial =
            !self.is_write && self.range.len() > WORD && intent::drops_lanes(self.stop);
        let severity = if is_partial {
            Severity::Warning
        } else {
            Severity::Fault
        };
        self.report(severity, Kind::Overrun, |site| {
            let is_own = |it: &Arc<Pair>| launch.pair_at(it.device.start).is_some();
            let (element, whole) =
                Self::describe(registry::near_device(at).filter(is_own).as_ref(), at);
            format!(
                "a kernel {} {element} at {site}, outside the section that is on the device\n  \
                 it is next to {whole}\n  the kernel is the {}\n  \
                 try: compare the section's bounds with the loop's",
                self.verb(),
                launch.origin
            )
        });
    }

    fn of_host_memory(&self, at: usize, launch: &Launch) {
        if self.stop.code == Code::Runtime {
            return;
        }
        let is_static = self.stop.code == Code::Program && loader::segment_at(at).is_some();
        let named = is_static
            .then(|| intent::static_named_by_kernel(at))
            .flatten();
        if named.is_some() || pinned::is_ours(at) || mode::is_in_kernels_frame(at) {
            return shadow::change(named.unwrap_or(self.range.clone()), HOST, 0);
        }
        self.report(Severity::Fault, Kind::HostPointer, |site| {
            let advice = match registry::on_host(at).first() {
                Some(pair) => format!(
                    "it is in {}\n  try: attach the member that leads there, or name the array in a \
                     clause of the kernel",
                    pair.state.lock().story.describe(&pair.host)
                ),
                None => "try: map that array before the kernel, with all that it uses".into(),
            };
            format!(
                "a kernel {} {} at {site}, in host memory that a GPU could not reach\n  \
                 the kernel is the {}\n  {advice}",
                self.verb(),
                self.host_element(at, site),
                launch.origin
            )
        });
    }

    fn before_queued_work(&self, at: usize, launch: &Launch) {
        // Atomic updates from two queues need no order.
        if let Some(earlier) = launch
            .overtaken_at(at)
            .filter(|_| !intent::is_atomic(self.stop))
        {
            self.report(Severity::Fault, Kind::MissingWait, |site| {
                let (element, whole) = Self::describe(launch.pair_at(at).as_ref(), at);
                format!(
                    "a kernel {} {element} at {site}, which the queued {earlier} writes, with no \
                     wait between them\n  it is in {whole}\n  the kernel is the {}\n  \
                     try: a `wait` first, or the same `async` queue for both",
                    self.verb(),
                    launch.origin
                )
            });
        }
    }

    fn of_unwritten(&self, at: usize, launch: &Launch) {
        let is_poison =
            |number: &Range<usize>| bytes(number.clone()).iter().all(|&it| it == POISON);
        let Some(number) = self.confirmed(at, UNWRITTEN, is_poison) else {
            return;
        };
        let pair = Self::pair_at(number.start, launch);
        let variable = pair
            .as_ref()
            .and_then(|it| it.state.lock().story.variable.clone());
        if let Some(severity) = self.severity(UNWRITTEN, variable.as_deref()) {
            self.report(severity, Kind::Unwritten, |site| {
                let (element, whole) = Self::describe(pair.as_ref(), number.start);
                format!(
                    "a kernel reads {element} at {site}, which nothing has written on the device\n  \
                     it is in {whole}\n  the kernel is the {}\n  \
                     try: `copyin` or `to`, or update the device first",
                    launch.origin
                )
            });
        }
    }

    fn of_old_device_copy(&self, at: usize, launch: &Launch) {
        let pair = Self::pair_at(at, launch);
        let Some(pair) = pair.filter(|pair| !is_dual(pair) && pair.has_host_memory()) else {
            return;
        };
        let confirmed = self.confirmed(at, DEVICE_OLD, |number| {
            let offsets = number.start - pair.device.start..number.end - pair.device.start;
            let state = pair.state.lock();
            state.known.get(offsets.clone()).is_some_and(|known| {
                known != bytes(pair.on_host(&offsets))
                    && (pair.is_shared() || known == bytes(number.clone()))
            })
        });
        let variable = pair.state.lock().story.variable.clone();
        let severity = confirmed
            .as_ref()
            .and_then(|_| self.severity(DEVICE_OLD, variable.as_deref()));
        let (Some(number), Some(severity)) = (confirmed, severity) else {
            return;
        };
        let (element, whole) = Self::describe(Some(&pair), number.start);
        if severity == Severity::Fault
            && expectation::fate_of_value(self, DEVICE_OLD) != Fate::Expected
        {
            pair.note_early_read(EarlyRead {
                kind: Kind::Stale,
                offset: number.start - pair.device.start,
                site: self.site(),
                element: element.clone(),
            });
        }
        self.report(Severity::Warning, Kind::Stale, |site| {
            format!(
                "a kernel reads {element} at {site}, which the host has changed since it was \
                 copied\n  it is in {whole}\n  the kernel is the {}\n  \
                 try: update the device after the host writes it",
                launch.origin
            )
        });
    }
}
