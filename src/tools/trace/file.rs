//! A trace's file, which is valid JSON after every write, so also if the process is killed.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use serde_json::Value;

const BUFFER_BYTES: usize = 16 << 10;
const ENDING: &[u8] = b"\n]}\n";

pub struct TraceFile {
    file: File,
    /// A pipe cannot take an ending back, so it gets only the last.
    can_seek: bool,
    buffer: Vec<u8>,
}

impl TraceFile {
    /// `opening` is all the text up to the end of the first event.
    pub fn create(path: &Path, opening: String) -> io::Result<Self> {
        let file = File::create(path)?;
        let mut trace = Self {
            can_seek: file.metadata()?.is_file(),
            file,
            buffer: opening.into(),
        };
        trace.flush().map(|()| trace)
    }

    pub fn add(&mut self, event: &Value) -> io::Result<()> {
        write!(self.buffer, ",\n{event}")?;
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.can_seek {
            self.finish()?;
            self.file.seek_relative(-(ENDING.len() as i64))?;
        } else {
            self.file.write_all(&self.buffer)?;
        }
        self.buffer.clear();
        Ok(())
    }

    pub fn finish(&mut self) -> io::Result<()> {
        self.buffer.extend(ENDING);
        self.file.write_all(&self.buffer)
    }
}
