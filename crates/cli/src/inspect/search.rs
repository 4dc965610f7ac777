//! Where glibc's dynamic loader looks for a library, as ld.so(8) describes it.

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::elf::Object;

pub struct Search {
    library_path: Option<OsString>,
    /// The contents of /etc/ld.so.cache.
    cache: Vec<u8>,
}

/// A file to try, and the setting that leads to it.
pub struct Candidate {
    pub path: PathBuf,
    pub through: Through,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Through {
    /// DT_RPATH.
    #[strum(to_string = "an rpath that comes before LD_LIBRARY_PATH")]
    Rpath,
    #[strum(to_string = "LD_LIBRARY_PATH")]
    LibraryPath,
    /// DT_RUNPATH.
    #[strum(to_string = "an rpath")]
    Runpath,
    #[strum(to_string = "the system's library folders")]
    System,
    #[strum(to_string = "its path")]
    Path,
}

impl Search {
    pub fn from_env() -> Self {
        Self {
            library_path: std::env::var_os("LD_LIBRARY_PATH").filter(|list| !list.is_empty()),
            cache: std::fs::read("/etc/ld.so.cache").unwrap_or_default(),
        }
    }

    /// The files that `name` may mean, in order. `loaders` starts with the object that needs it,
    /// and goes on to the one that needed that, up to the program.
    pub fn candidates(&self, name: &OsStr, loaders: &[&Object]) -> impl Iterator<Item = Candidate> {
        let (needer, program) = (loaders.first(), loaders.last());
        let mut folders = Vec::new();
        let mut add = |list: &Option<OsString>, origin: Option<&&Object>, through| {
            let items = list.iter().flat_map(std::env::split_paths);
            folders.extend(items.map(|folder| (expand(&folder, origin.copied()), through)));
        };
        if needer.is_none_or(|needer| needer.runpath.is_none()) {
            for loader in loaders.iter().filter(|loader| loader.runpath.is_none()) {
                add(&loader.rpath, Some(loader), Through::Rpath);
            }
        }
        add(&self.library_path, program, Through::LibraryPath);
        if let Some(needer) = needer {
            add(&needer.runpath, Some(needer), Through::Runpath);
        }

        let is_path = name.as_bytes().contains(&b'/');
        let named = is_path.then(|| (expand(Path::new(name), needer.copied()), Through::Path));
        let searched = folders
            .into_iter()
            .map(move |(folder, through)| (folder.join(name), through))
            .chain(self.system_files(name).map(|path| (path, Through::System)))
            .take_while(move |_| !is_path);
        let all = named.into_iter().chain(searched);
        all.map(|(path, through)| Candidate { path, through })
    }

    fn system_files(&self, name: &OsStr) -> impl Iterator<Item = PathBuf> {
        let multiarch = multiarch_folder();
        let folders = [&multiarch, "lib64", "lib"]
            .map(|folder| ["/", "/usr"].map(|top| Path::new(top).join(folder)));
        let defaults = (folders.into_iter().flatten()).map(move |folder| folder.join(name));
        self.cached(name).chain(defaults)
    }

    /// The cache has a header with the number of entries. Each entry has, after four bytes of
    /// flags, the offsets of a library's name and of its path.
    fn cached(&self, name: &OsStr) -> impl Iterator<Item = PathBuf> {
        const COUNT_OFFSET: usize = 20;
        const HEADER_BYTES: usize = 48;
        const ENTRY_BYTES: usize = 24;
        // Before glibc 2.32, a table in an older format comes first.
        let start = memchr::memmem::find(&self.cache, b"glibc-ld.so.cache1.1");
        let cache = start.map_or(&[][..], |start| &self.cache[start..]);
        let word = move |at: usize| Some(u32::from_ne_bytes(*cache.get(at..)?.first_chunk()?));
        let text = move |at: usize| cache.get(word(at)? as usize..);

        let count = word(COUNT_OFFSET).unwrap_or(0) as usize;
        (HEADER_BYTES..cache.len())
            .step_by(ENTRY_BYTES)
            .take(count)
            .filter_map(move |entry| {
                text(entry + 4)?
                    .strip_prefix(name.as_bytes())?
                    .strip_prefix(b"\0")?;
                let path = CStr::from_bytes_until_nul(text(entry + 8)?).ok()?;
                Some(OsStr::from_bytes(path.to_bytes()).into())
            })
    }
}

/// Replaces the loader's tokens.
fn expand(path: &Path, object: Option<&Object>) -> PathBuf {
    let Some(text) = path.to_str().filter(|text| text.contains('$')) else {
        return path.to_owned();
    };
    let origin = object
        .and_then(|object| object.path.parent())
        .unwrap_or(Path::new("."));
    let multiarch = multiarch_folder();
    let lib = if Path::new("/usr").join(&multiarch).is_dir() {
        &multiarch
    } else {
        "lib64"
    };
    let mut text = text.to_owned();
    for (token, value) in [
        ("LIB", lib),
        ("PLATFORM", std::env::consts::ARCH),
        ("ORIGIN", &origin.to_string_lossy()),
    ] {
        text = text.replace(&format!("${{{token}}}"), value);
        text = text.replace(&format!("${token}"), value);
    }
    text.into()
}

fn multiarch_folder() -> String {
    format!("lib/{}-linux-gnu", std::env::consts::ARCH)
}
