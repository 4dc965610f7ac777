//! The images that CUDA loads. Its driver is not told their length, and so cannot find one cut off.

use crate::host::field;

const ELF: &[u8] = b"\x7fELF";
const FATBIN: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const ELF_HEADER_BYTES: usize = 64;
const FATBIN_HEADER_BYTES: usize = 16;

/// The error says why this is no whole PTX, cubin or fatbin.
pub fn check(image: &[u8]) -> Result<(), String> {
    let short = |at| u64::from(u16::from_le_bytes(field(image, at)));
    let long = |at| u64::from_le_bytes(field(image, at));
    let table_end = |offset, size| long(offset).saturating_add(short(size) * short(size + 2));
    let (kind, bytes) = match image {
        _ if image.starts_with(ELF) => match image.len() {
            ELF_HEADER_BYTES.. => ("cubin", table_end(32, 54).max(table_end(40, 58))),
            _ => ("cubin", ELF_HEADER_BYTES as u64),
        },
        _ if image.starts_with(&FATBIN) => match image.len() {
            FATBIN_HEADER_BYTES.. => ("fatbin", long(8).saturating_add(short(6))),
            _ => ("fatbin", FATBIN_HEADER_BYTES as u64),
        },
        _ if image.windows(8).any(|word| word == b".version") => return Ok(()),
        _ => return Err("the image is not PTX, a cubin or a fatbin".into()),
    };
    match image.len() as u64 {
        given if given < bytes => Err(format!(
            "the {kind} is cut off: it has {given} of {bytes} bytes"
        )),
        _ => Ok(()),
    }
}

#[test]
fn an_image_must_be_as_long_as_its_header_says() {
    let mut fatbin = [&FATBIN[..], &[1, 0, 16, 0], &4u64.to_le_bytes(), &[0; 4]].concat();
    assert_eq!(
        (check(&fatbin), check(b"// a\r\n.version 7.0")),
        (Ok(()), Ok(()))
    );
    fatbin.pop();
    assert_eq!(
        check(&fatbin).unwrap_err(),
        "the fatbin is cut off: it has 19 of 20 bytes"
    );
    assert_eq!(
        check(ELF).unwrap_err(),
        "the cubin is cut off: it has 4 of 64 bytes"
    );
    assert!(check(b"").unwrap_err().contains("not PTX"));
}
