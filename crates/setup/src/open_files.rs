//! The files that a process has open, told apart by what they are and not by their names.

use std::fs::{File, Metadata};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    inode: u64,
    /// A new file may get the inode of one that was just deleted.
    created: Option<SystemTime>,
}

impl From<Metadata> for FileId {
    fn from(file: Metadata) -> Self {
        Self {
            device: file.dev(),
            inode: file.ino(),
            created: file.created().ok(),
        }
    }
}

impl FileId {
    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().map(Self::from)
    }

    pub fn behind(descriptor: RawFd) -> Option<Self> {
        // SAFETY: the descriptor is only asked about, which fails if it is not open.
        let file = ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) });
        file.metadata().ok().map(Self::from)
    }

    /// Whether it is this process's standard output or error.
    pub fn is_console(self) -> bool {
        [libc::STDOUT_FILENO, libc::STDERR_FILENO]
            .map(Self::behind)
            .contains(&Some(self))
    }

    /// Those that this process has for the file.
    pub fn descriptors(self) -> impl Iterator<Item = RawFd> {
        let all = std::fs::read_dir("/proc/self/fd").into_iter().flatten();
        let numbers = all.filter_map(|name| name.ok()?.file_name().to_str()?.parse().ok());
        numbers.filter(move |&number| Self::behind(number) == Some(self))
    }

    /// A copy of a descriptor through which this process writes the file already. Opening
    /// `/dev/stdout` anew would instead write over the log that is behind it.
    pub fn writer(self) -> Option<File> {
        // SAFETY: this only reads the descriptor's flags.
        let flags = |descriptor| unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
        let writes = |&descriptor: &RawFd| flags(descriptor) & libc::O_ACCMODE != libc::O_RDONLY;
        duplicate_aside(self.descriptors().find(writes)?).ok()
    }
}

/// A copy with a high number. Programs and scripts take the low ones, and the standard streams
/// that they were started without, for their own.
pub fn duplicate_aside(descriptor: RawFd) -> io::Result<File> {
    const HIGH: libc::c_long = 512;
    // SAFETY: the new descriptor has no other owner.
    unsafe {
        let lowest = HIGH.min(libc::sysconf(libc::_SC_OPEN_MAX) / 2);
        match libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, lowest) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(File::from_raw_fd(copy)),
        }
    }
}

/// Whether another process has reserved the file.
pub fn is_reserved(file: &File) -> bool {
    is_refused(file, libc::F_TEST)
}

/// False if another process has. It lasts until this one closes the file, and no child inherits it.
pub fn reserve(file: &File) -> bool {
    !is_refused(file, libc::F_TLOCK)
}

/// A file system without locks refuses nobody.
fn is_refused(file: &File, command: libc::c_int) -> bool {
    // SAFETY: the descriptor is open.
    let has_failed = unsafe { libc::lockf(file.as_raw_fd(), command, 0) } != 0;
    let cause = io::Error::last_os_error().raw_os_error();
    has_failed && matches!(cause, Some(libc::EACCES | libc::EAGAIN))
}
