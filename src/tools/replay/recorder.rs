//! `--record`.

use std::collections::HashMap;
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use copresent_formats::Wildcard;
use copresent_formats::recording::{self, Copied, Extent, State, Transfer, Writer};
use copresent_setup::{Settings, printable, say};

use super::subjects::Subject;
use super::{Change, Launch, Listener, Result, wildcards};
use crate::mapping::Origin;
use crate::sys::signals::without_write_signals;

pub struct Recorder {
    writer: Writer,
    path: PathBuf,
    steps: RangeInclusive<u64>,
    kernels: Vec<Wildcard>,
    /// Their numbers in the file.
    origins: HashMap<Origin, usize>,
    arrays: HashMap<usize, usize>,
    inputs: Vec<State>,
    launches: u64,
}

fn failure(path: &Path, cause: io::Error) -> String {
    format!("cannot write the recording {}: {cause}", path.display())
}

impl Recorder {
    pub fn create(folder: &Path, rank: usize, settings: &Settings) -> Result<Self> {
        // The program may change its folder.
        let folder = std::path::absolute(folder).map_err(|cause| failure(folder, cause))?;
        let path = recording::path(&folder, rank);
        let writer = Writer::create(&folder, rank, settings.record_limit);
        Ok(Self {
            writer: writer.map_err(|cause| failure(&path, cause))?,
            path,
            steps: settings.steps.clone().unwrap_or(1..=u64::MAX),
            kernels: wildcards(&settings.kernels),
            origins: HashMap::new(),
            arrays: HashMap::new(),
            inputs: Vec::new(),
            launches: 0,
        })
    }

    fn writing(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        without_write_signals(|| write(self)).map_err(|cause| failure(&self.path, cause))
    }

    fn origin(&mut self, origin: Origin) -> io::Result<usize> {
        if !self.origins.contains_key(&origin) {
            let number = self.writer.origin(origin.into())?;
            self.origins.insert(origin, number);
        }
        Ok(self.origins[&origin])
    }

    fn array(&mut self, subject: &Subject) -> io::Result<usize> {
        if !self.arrays.contains_key(&subject.number) {
            let number = self.writer.array(subject.array.clone())?;
            self.arrays.insert(subject.number, number);
        }
        Ok(self.arrays[&subject.number])
    }

    fn state(&mut self, Change { subject, view }: &Change, by: Origin) -> io::Result<State> {
        Ok(State {
            array: self.array(subject)?,
            by: self.origin(by)?,
            blocks: self.writer.blocks(&view.contents, &view.digests)?,
        })
    }

    fn launch(&mut self, launch: Launch, changed: Option<&[Change]>) -> io::Result<()> {
        let outputs = changed.into_iter().flatten();
        let outputs = outputs.map(|change| self.state(change, launch.origin));
        let launch = recording::Launch {
            outputs: outputs.collect::<io::Result<_>>()?,
            kernel: self.origin(launch.origin)?,
            step: launch.step,
            is_recorded: changed.is_some(),
            inputs: std::mem::take(&mut self.inputs),
        };
        self.writer.launch(launch)?;
        self.launches += u64::from(changed.is_some() && !self.writer.is_full());
        Ok(())
    }
}

impl Listener for Recorder {
    fn steps(&self) -> RangeInclusive<u64> {
        self.steps.clone()
    }

    fn selects(&self, launch: Launch) -> bool {
        let is_named = |pattern: &Wildcard| pattern.matches_place(&launch.origin.site.place());
        !self.writer.is_full() && (self.kernels.is_empty() || self.kernels.iter().any(is_named))
    }

    fn skipped(&mut self, launch: Launch) -> Result<()> {
        self.writing(|this| this.launch(launch, None))
    }

    fn input(&mut self, change: Change, by: Origin) -> Result<()> {
        self.writing(|this| this.state(&change, by).map(|state| this.inputs.push(state)))
    }

    fn launched(&mut self, launch: Launch, changed: &[Change], _: &[Change]) -> Result<()> {
        self.writing(|this| this.launch(launch, Some(changed)))
    }

    fn copied(&mut self, subject: &Subject, transfer: Transfer, by: Origin) -> Result<()> {
        self.writing(|this| {
            let copy = Copied {
                array: this.array(subject)?,
                by: this.origin(by)?,
                transfer,
                is_of_latest: !transfer.is_upload && subject.is_as_last_seen(),
                before_launch: 0,
            };
            this.writer.copy(copy)
        })
    }

    fn finish(self: Box<Self>, is_cut_off: bool) -> Result<()> {
        let extent = Extent {
            first_step: *self.steps.start(),
            last_step: *self.steps.end(),
            is_cut_off,
        };
        let remark = match self.writer.is_full() {
            true => "; the size limit left out the rest",
            false if self.launches == 0 => "; no kernel has run that was selected",
            false => "",
        };
        let writer = self.writer;
        let bytes = without_write_signals(|| writer.finish(extent));
        say(format_args!(
            "record: {} launches, {} bytes in {}{remark}",
            self.launches,
            bytes.map_err(|cause| failure(&self.path, cause))?,
            printable(&self.path.to_string_lossy())
        ));
        Ok(())
    }
}
