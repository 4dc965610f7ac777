//! Who asked for an operation: the programming model, the construct and the call site.

use std::fmt;

use super::DeviceTable;
use super::front_end::{FrontEnd, Rules, Vocabulary};
use crate::device::{Stream, When};
use crate::sys::site::Site;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Kernel,
    Region,
    Enter,
    Exit,
    Update,
    Copy,
    Attach,
    Detach,
    Share,
    Associate,
    Declare,
    Lookup,
    Assert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub front_end: FrontEnd,
    pub action: Action,
    pub site: Site,
}

impl Origin {
    pub fn new(front_end: FrontEnd, action: Action, caller: usize) -> Self {
        let site = Site::at(caller);
        Self {
            front_end,
            action,
            site,
        }
    }

    /// The construct or call, without its place.
    pub fn construct(self) -> String {
        let (acc, omp, call) = match self.action {
            Action::Kernel => ("compute construct", "target", "launch"),
            Action::Region => ("data region", "target data", "region_map"),
            Action::Enter => ("enter data", "target (enter) data", "enter"),
            Action::Exit => ("exit data", "target (exit) data", "exit"),
            Action::Update => ("update", "target update", "update"),
            Action::Copy => ("acc_memcpy", "omp_target_memcpy", "copy"),
            Action::Attach => ("attach", "attach", "attach"),
            Action::Detach => ("detach", "detach", "detach"),
            Action::Share => ("share", "share", "share"),
            Action::Associate => ("acc_map_data", "omp_target_associate_ptr", "associate"),
            Action::Declare => ("declare", "declare target", "declare"),
            Action::Lookup => ("query", "query", "lookup"),
            Action::Assert => ("query", "query", "assert_present"),
        };
        match self.front_end.rules().vocabulary {
            Vocabulary::OpenAcc => format!("OpenACC {acc}"),
            Vocabulary::OpenMp { compiler } => format!("OpenMP {omp} ({compiler})"),
            Vocabulary::Calls => format!("copresent_{call}"),
        }
    }
}

impl From<Origin> for copresent_formats::report::Origin {
    fn from(origin: Origin) -> Self {
        Self {
            runtime: origin.front_end.key().into(),
            construct: origin.construct(),
            place: origin.site.known_place(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.construct())?;
        self.site
            .known()
            .map_or(Ok(()), |site| write!(f, " at {site}"))
    }
}

/// Where an operation happens, who asked for it, and the stream that its copies go on.
#[derive(Clone, Copy)]
pub struct Requester {
    pub env: &'static DeviceTable,
    pub origin: Origin,
    pub stream: Option<Stream>,
}

impl Requester {
    #[inline]
    pub fn now(env: &'static DeviceTable, origin: Origin) -> Self {
        Self {
            env,
            origin,
            stream: None,
        }
    }

    #[inline]
    pub fn rules(&self) -> &'static Rules {
        self.origin.front_end.rules()
    }

    #[inline]
    pub fn when(&self) -> When {
        self.stream.map_or(self.rules().copies, When::Queued)
    }
}
