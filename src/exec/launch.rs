//! Runs a kernel of any front end on our mappings. The runtime only launches.

use std::hash::Hash;
use std::thread::LocalKey;

use copresent_table::{Count, Range};
use smallvec::SmallVec;

use super::launch_cache::{LaunchCache, Plan};
use super::privates::Upload;
use super::{Construct, Translation};
use crate::mapping::globals::{Kernel, KernelGlobals, Leases};
use crate::mapping::{Flags, MapList, Mapped, Requester, Turn, tool};
use crate::sys::error::Result;

pub type DeviceAddresses = SmallVec<[usize; 8]>;

/// A front end's part in one launch: it decodes its list, and rewrites its arguments.
pub trait Launcher {
    /// An item of the list as it was given, without a value that is passed by value.
    type Item: Copy + Eq + Hash + 'static;
    /// What decoding leaves for `rewrite`.
    type Decoded;
    /// The list that the runtime sees.
    type Rewritten: 'static;
    /// Whether an offload runtime launches it.
    const USES_RUNTIME: bool = true;

    /// `None` for one that can name no global.
    fn kernel(&self) -> Option<Kernel>;

    /// Launches with equal items differ only in values and in what `Translation` has read.
    fn items(&self) -> impl ExactSizeIterator<Item = Self::Item>;

    /// False if the items do not say all that the list maps.
    fn may_repeat(&self) -> bool {
        true
    }

    /// The values of this launch that may be device addresses, as `decode` would give them.
    fn device_addresses(&self, addresses: &mut DeviceAddresses) -> Result<()>;

    fn decode(&self, by: &Requester) -> Result<(MapList, Self::Decoded)>;

    fn rewrite(
        &self,
        decoded: &Self::Decoded,
        translation: &mut Translation,
    ) -> Result<Self::Rewritten>;

    /// Fills in this launch's values, and calls the runtime. False if the kernel has not run.
    fn launch(&mut self, rewritten: &mut Self::Rewritten) -> Result<bool>;
}

type PlanOf<L> = Plan<<L as Launcher>::Item, <L as Launcher>::Rewritten>;
type CacheOf<L> = LaunchCache<<L as Launcher>::Item, <L as Launcher>::Rewritten>;

/// Maps a kernel's data, launches it, and unmaps.
#[inline]
pub fn launch<L: Launcher>(
    by: &Requester,
    cache: &'static LocalKey<CacheOf<L>>,
    launcher: &mut L,
) -> Result<()> {
    match L::USES_RUNTIME {
        true => by.prepare(),
        false => by.prepare_to_repeat(),
    }?;
    let globals = by.globals_of(|| launcher.kernel());
    let key = CacheOf::<L>::key(by, launcher.items());
    // A plan is taken out, since a kernel may launch another. A thread that is ending has none.
    let mut plan = cache.try_with(|cache| cache.take(key, by)).ok().flatten();
    let is_repeated = match &mut plan {
        Some(known) if launcher.may_repeat() && known.fits(launcher.items()) => {
            repeat(by, &globals, known, launcher)?
        }
        _ => false,
    };
    if !is_repeated {
        if !L::USES_RUNTIME {
            by.prepare()?;
        }
        let upload = plan.take().and_then(|plan| plan.upload);
        plan = decode_and_launch(by, &globals, upload, launcher)?;
    }
    if let Some(plan) = plan.filter(|plan| plan.is_worth_keeping()) {
        _ = cache.try_with(|cache| cache.keep(key, plan));
    }
    Ok(())
}

/// False if the table has changed under the plan.
#[inline]
fn repeat<L: Launcher>(
    by: &Requester,
    globals: &KernelGlobals,
    plan: &mut PlanOf<L>,
    launcher: &mut L,
) -> Result<bool> {
    plan.list.device_addresses.clear();
    launcher.device_addresses(&mut plan.list.device_addresses)?;
    add_globals(&mut plan.list, globals);
    let mut turn = Construct::new(by, &plan.list).after_tasks();
    if !plan.has_its_privates(by) {
        return Ok(false);
    }
    let leases = globals.lease(by)?;
    if !leases.confirm(&plan.places) || !turn.reenter(&plan.list, &plan.mapped)? {
        return Ok(false);
    }
    let span = tool::kernel(by, &plan.list, &plan.mapped);
    let has_run = (by.catch_up_for(&plan.list, &plan.mapped))
        .and_then(|()| launcher.launch(&mut plan.rewritten));
    drop(span);
    let privates = plan.upload.as_ref().map(Upload::memory);
    leave(
        &mut turn,
        &mut plan.list,
        &mut plan.mapped,
        privates,
        Some(leases),
        has_run,
    )
    .map(|()| true)
}

#[inline(never)]
fn decode_and_launch<L: Launcher>(
    by: &Requester,
    globals: &KernelGlobals,
    earlier_upload: Option<Upload>,
    launcher: &mut L,
) -> Result<Option<Box<PlanOf<L>>>> {
    let (mut list, decoded) = launcher.decode(by)?;
    add_globals(&mut list, globals);
    let mut turn = Construct::new(by, &list).after_tasks();
    let mut mapped = turn.enter(&list, Count::Structured)?;

    let (mut made, mut leases) = (None, None);
    let has_run = globals.lease(by).and_then(|taken| {
        let mut translation = Translation::new(by, &mapped, leases.insert(taken), earlier_upload);
        let rewritten = launcher.rewrite(&decoded, &mut translation)?;
        let (rewritten, _) = made.insert((rewritten, translation.finish()));
        let _span = tool::kernel(by, &list, &mapped);
        by.catch_up_for(&list, &mapped)?;
        launcher.launch(rewritten)
    });
    let upload = made.as_ref().and_then(|(_, reads)| reads.upload.as_ref());
    leave(
        &mut turn,
        &mut list,
        &mut mapped,
        upload.map(Upload::memory),
        leases,
        has_run,
    )?;

    let Some((rewritten, reads)) = made else {
        return Ok(None);
    };
    mapped.is_repeatable &= launcher.may_repeat() && !reads.looked_further;
    let is_useful =
        mapped.is_repeatable || (reads.upload.as_ref()).is_some_and(Upload::may_serve_again);
    Ok(is_useful.then(|| Plan::new(by, launcher.items(), list, mapped, rewritten, reads)))
}

/// A kernel is ordered as if it were given the dual globals that it may name.
#[inline]
fn add_globals(list: &mut MapList, globals: &KernelGlobals) {
    (globals.homes()).for_each(|home| list.device_addresses.push(home));
}

#[inline(always)]
fn leave(
    turn: &mut Turn,
    list: &mut MapList,
    mapped: &mut Mapped,
    privates: Option<Range>,
    leases: Option<Leases>,
    has_run: Result<bool>,
) -> Result<()> {
    if !matches!(has_run, Ok(true)) {
        // The program may now run the region on the host, whose data must stay as it is.
        (list.clauses.iter_mut()).for_each(|clause| clause.flags -= Flags::TO_HOST);
    }
    turn.note_kernel(list, mapped, privates);
    let returned = leases.map_or(Ok(()), |leases| turn.end_leases(leases));
    let ended = turn.end_structured(list, mapped);
    mapped.is_repeatable &= matches!(has_run, Ok(true));
    has_run.and(returned).and(ended)
}
