//! A trace's text. A plain file is valid JSON after every write, so also if the process is killed
//! or the disk is full.

use std::io;

use copresent_formats::trace::{ENDING, Event, Phase, SEPARATOR};

use crate::mapping::tool::Ending;
use crate::tools::output::OutputFile;

const BUFFER_BYTES: usize = 16 << 10;

pub struct TraceFile {
    file: OutputFile,
    /// Gets the whole trace at the end, so that the program's lines do not land inside it.
    console: Option<OutputFile>,
    /// Whole events, each after its separator.
    buffer: String,
}

impl TraceFile {
    /// `opening` is all the text up to the end of the first event.
    pub fn new(file: OutputFile, opening: &str) -> io::Result<Self> {
        let (mut file, console) = match file.is_console() {
            true => (OutputFile::temporary()?, Some(file)),
            false => (file, None),
        };
        if file.is_plain() {
            file.end_with(0, &format!("{opening}{ENDING}"))?;
            file.go_back_to(opening.len() as u64);
        } else {
            file.append(opening)?;
        }
        Ok(Self {
            file,
            console,
            buffer: String::new(),
        })
    }

    pub fn add(&mut self, event: &Event<Phase>) -> io::Result<()> {
        self.buffer
            .extend([SEPARATOR, &serde_json::to_string(event)?]);
        match self.buffer.len() {
            BUFFER_BYTES.. => self.flush(),
            _ => Ok(()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = match self.file.is_plain() {
            true => self.write_before_ending(),
            // A pipe cannot take an ending back, so it gets only the last.
            false => self.file.append(&self.buffer),
        };
        self.buffer.clear();
        outcome
    }

    /// After a failure, the file ends with the last event that fitted.
    fn write_before_ending(&mut self) -> io::Result<()> {
        let (start, bytes) = (self.file.position(), self.buffer.len());
        self.buffer.push_str(ENDING);
        let outcome = self.file.append(&self.buffer);
        let mut end = start + bytes as u64;
        if outcome.is_err() {
            let room = ((self.file.position() - start) as usize).saturating_sub(ENDING.len());
            let starts = self
                .buffer
                .match_indices(SEPARATOR)
                .map(|(offset, _)| offset);
            end = start
                + starts
                    .take_while(|&offset| offset <= room)
                    .last()
                    .unwrap_or(0) as u64;
            _ = self.file.end_with(end, ENDING);
        }
        self.file.go_back_to(end);
        outcome
    }

    pub fn finish(mut self, ending: Ending) -> io::Result<()> {
        self.flush()?;
        if !self.file.is_plain() {
            self.file.append(ENDING)?;
        }
        match self.console {
            Some(mut console) => {
                console.give_way(ending);
                self.file.copy_to(&mut console)
            }
            None => self.file.close(),
        }
    }
}
