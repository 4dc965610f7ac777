//! `@FILE`, which stands for the words in that file.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Result, ensure};
use tempfile::NamedTempFile;

const DEEPEST: usize = 100;

/// As in GCC, a word stays as it is if no such file can be read.
pub fn expand(words: &[OsString]) -> Result<Vec<OsString>> {
    expand_from(words, 0)
}

fn expand_from(words: &[OsString], depth: usize) -> Result<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        let name = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        match name.and_then(|name| std::fs::read(name).ok()) {
            Some(text) => {
                ensure!(depth < DEEPEST, "{} includes itself", word.display());
                expanded.extend(expand_from(&split(&text), depth + 1)?);
            }
            None => expanded.push(word.clone()),
        }
    }
    Ok(expanded)
}

/// Unlike a shell's: there are no comments, and a backslash also escapes inside single quotes.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    (words.into_iter().chain(word).map(OsString::from_vec)).collect()
}

/// For a command that is too long for the system.
pub fn write<'a>(words: impl Iterator<Item = &'a OsStr>) -> Result<NamedTempFile> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            text.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    let mut file = NamedTempFile::new()?;
    file.write_all(&text)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_gcc_splits_them() {
        let words = split(b"-c  'a b.c'\r\n-DX=\\\"#1\\\" \"\" c\\ d");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"#1\"", "", "c d"]);
    }

    #[test]
    fn written_words_come_back() {
        let words = ["a b", "\"c\\", "'"];
        let file = write(words.iter().map(OsStr::new)).unwrap();
        let word = format!("@{}", file.path().display());
        assert_eq!(expand(&[word.into()]).unwrap(), words);
    }

    #[test]
    fn a_loop_is_named() {
        let file = NamedTempFile::new().unwrap();
        let word = format!("@{}", file.path().display());
        std::fs::write(&file, &word).unwrap();
        let error = expand(&[word.into()]).unwrap_err();
        assert!(error.to_string().ends_with("includes itself"));
    }
}
