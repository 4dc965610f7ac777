//! Decodes what real compilers passed, and compares the result with the `=` lines beside it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::printed::decoded;

pub struct Recording {
    path: PathBuf,
    pub release: u32,
    /// Comments and directives are pieces too, and the `=` lines are in none.
    pieces: Vec<String>,
}

impl Recording {
    fn read(path: PathBuf, release: u32) -> Self {
        let mut pieces = Vec::<String>::new();
        for line in fs::read_to_string(&path).unwrap().lines() {
            match line.split(' ').next().unwrap() {
                "=" => {}
                "item" | "part" | "word" | "at" | "bytes" => {
                    *pieces.last_mut().unwrap() += &format!("{line}\n");
                }
                _ => pieces.push(format!("{line}\n")),
            }
        }
        Self {
            path,
            release,
            pieces,
        }
    }

    pub fn records(&self) -> impl Iterator<Item = &String> {
        self.pieces.iter().filter(|piece| is_record(piece))
    }
}

fn is_record(piece: &str) -> bool {
    !piece.starts_with(['#', '>', '\n'])
}

/// The files of every folder that is called `COMPILER-RELEASE`.
pub fn recordings() -> Vec<Recording> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    let mut found = Vec::new();
    for folder in entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded")) {
        if let Some((_, release)) = folder
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .split_once('-')
        {
            let release = release.parse().unwrap();
            found.extend(entries(&folder).map(|path| Recording::read(path, release)));
        }
    }
    assert!(!found.is_empty());
    found
}

#[test]
fn recordings_decode_as_their_files_say() {
    for recording in recordings() {
        assert_ne!(recording.records().count(), 0, "{:?}", recording.path);
        let mut text = String::new();
        for piece in &recording.pieces {
            text += piece;
            if is_record(piece) {
                text.extend(decoded(piece).iter().map(|line| format!("= {line}\n")));
            }
        }
        expect_test::expect_file![recording.path].assert_eq(&text);
    }
}
