//! A file that we write inside somebody else's process, which may close or reuse any descriptor.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use copresent_setup::open_files::{FileId, duplicate_aside, reserve};

use crate::mapping::tool::Ending;
use crate::sys::signals::without_write_signals;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Ours alone, to seek in and to shorten.
    Plain,
    Stream,
    /// Standard output or error, which the program writes too.
    Console,
}

pub struct OutputFile {
    /// Used and closed only while it still is the file that `id` names.
    file: ManuallyDrop<File>,
    id: FileId,
    path: PathBuf,
    kind: Kind,
    /// Of a plain file: where the next text goes.
    position: u64,
}

impl OutputFile {
    fn new(file: File, path: &Path, kind: Kind) -> io::Result<Self> {
        Ok(Self {
            id: file.metadata()?.into(),
            file: ManuallyDrop::new(file),
            path: path.into(),
            kind,
            position: 0,
        })
    }

    /// Writes in place, and so through links. Fails with `ResourceBusy` if another process is.
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        let file = aside(options.write(true).create(true).open(path)?)?;
        if !file.metadata()?.is_file() {
            return Self::new(file, path, Kind::Stream);
        }
        if !reserve(&file) {
            return Err(ErrorKind::ResourceBusy.into());
        }
        file.set_len(0)?;
        Self::new(file, path, Kind::Plain)
    }

    pub(super) fn inherited(file: File, path: &Path) -> io::Result<Self> {
        let mut file = Self::new(file, path, Kind::Stream)?;
        if file.id.is_console() {
            file.kind = Kind::Console;
        }
        Ok(file)
    }

    /// A file without a name.
    pub fn temporary() -> io::Result<Self> {
        Self::new(aside(tempfile::tempfile()?)?, Path::new(""), Kind::Plain)
    }

    pub fn is_plain(&self) -> bool {
        self.kind == Kind::Plain
    }

    pub fn is_console(&self) -> bool {
        self.kind == Kind::Console
    }

    fn is_still_open(&self) -> bool {
        FileId::behind(self.file.as_raw_fd()) == Some(self.id)
    }

    fn file(&mut self) -> io::Result<&File> {
        if !self.is_still_open() {
            let closed = || io::Error::other("the program has closed it");
            self.file = ManuallyDrop::new(self.reopen().ok_or_else(closed)?);
        }
        Ok(&self.file)
    }

    fn reopen(&self) -> Option<File> {
        if let Some(file) = self.id.writer().filter(|_| !self.is_plain()) {
            return Some(file);
        }
        // A pipe's reader has left by now, and must not be waited for.
        let mut options = OpenOptions::new();
        options
            .write(true)
            .append(!self.is_plain())
            .custom_flags(libc::O_NONBLOCK);
        let path = Some(&self.path).filter(|path| FileId::at(path) == Some(self.id))?;
        let file = aside(options.open(path).ok()?).ok()?;
        (!self.is_plain() || reserve(&file)).then_some(file)
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// After a failure, `position` tells how much a plain file has taken.
    pub fn append(&mut self, text: &(impl AsRef<[u8]> + ?Sized)) -> io::Result<()> {
        let mut rest = text.as_ref();
        while !rest.is_empty() {
            let position = self.is_plain().then_some(self.position);
            let mut file = self.file()?;
            match without_write_signals(|| match position {
                Some(position) => file.write_at(rest, position),
                None => file.write(rest),
            }) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(bytes) => (rest, self.position) = (&rest[bytes..], self.position + bytes as u64),
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => wait_for_room(file),
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                Err(cause) => return Err(cause),
            }
        }
        Ok(())
    }

    /// Of a plain file: the next text goes over what is there.
    pub fn go_back_to(&mut self, position: u64) {
        self.position = position;
    }

    /// Of a plain file: `text` takes the place of everything from `position` on. If it does not
    /// fit, nothing does.
    pub fn end_with(&mut self, position: u64, text: &str) -> io::Result<()> {
        self.position = position;
        let outcome = self.append(text);
        let length = if outcome.is_ok() {
            self.position
        } else {
            position
        };
        outcome.and(self.file()?.set_len(length))
    }

    /// Lets the text that the program has printed go first, so that no line of it is split.
    pub fn give_way(&self, ending: Ending) {
        unsafe extern "C" {
            static stdout: *mut libc::FILE;
        }
        if self.is_console() && ending == Ending::Exit {
            // SAFETY: glibc keeps the stream's object also after `fclose`.
            unsafe { libc::fflush(stdout) };
        }
    }

    /// Of a temporary file.
    pub fn copy_to(&mut self, other: &mut Self) -> io::Result<()> {
        let mut file = self.file()?;
        file.rewind()?;
        let mut piece = vec![0; 64 << 10];
        while let bytes @ 1.. = file.read(&mut piece)? {
            other.append(&piece[..bytes])?;
        }
        Ok(())
    }

    /// A network file system reports a full disk only when a descriptor is closed.
    pub fn close(mut self) -> io::Result<()> {
        if self.is_plain() && self.file()?.metadata()?.nlink() == 0 {
            return Err(io::Error::other("it was removed while the program ran"));
        }
        let copy = self.file()?.try_clone()?.into_raw_fd();
        // SAFETY: the copy has no other owner.
        match unsafe { libc::close(copy) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if self.is_still_open() {
            // SAFETY: the descriptor is still ours, and is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}

fn aside(file: File) -> io::Result<File> {
    duplicate_aside(file.as_raw_fd())
}

/// A launcher may hand out a pipe that does not block.
fn wait_for_room(file: &File) {
    let mut wanted = libc::pollfd {
        fd: file.as_raw_fd(),
        events: libc::POLLOUT,
        revents: 0,
    };
    // SAFETY: that is one record. After a failure, the next write tells why.
    unsafe { libc::poll(&mut wanted, 1, -1) };
}
