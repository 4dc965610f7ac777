use super::*;

const WHOLE: Extent = Extent {
    first_step: 1,
    last_step: u64::MAX,
    is_cut_off: false,
};

/// One array, with these contents after each launch.
fn record(folder: &Path, limit: Option<usize>, states: &[Vec<u8>]) -> u64 {
    let mut writer = Writer::create(folder, 0, limit).unwrap();
    let origin = Origin {
        runtime: "openacc".into(),
        construct: "kernel".into(),
        place: None,
    };
    let kernel = writer.origin(origin).unwrap();
    let array = Array {
        name: None,
        ordinal: 0,
        offset: 0,
        bytes: states[0].len(),
        variable: None,
    };
    let array = writer.array(array).unwrap();
    for (step, contents) in (1..).zip(states) {
        let digests: Vec<_> = contents.chunks(BLOCK_BYTES).map(digest).collect();
        let state = State {
            array,
            by: kernel,
            blocks: writer.blocks(contents, &digests).unwrap(),
        };
        let launch = Launch {
            kernel,
            step,
            is_recorded: true,
            inputs: Vec::new(),
            outputs: vec![state],
        };
        writer.launch(launch).unwrap();
    }
    writer.finish(WHOLE).unwrap()
}

fn read(folder: &Path) -> Result<Vec<Vec<u8>>, Error> {
    let reader = Reader::open(folder, 0)?;
    reader.verify()?;
    let contents = |version: &Version| {
        let blocks = version.blocks.iter();
        blocks.flat_map(|&it| reader.block(it).unwrap()).collect()
    };
    Ok(reader.arrays[0].versions.iter().map(contents).collect())
}

fn noise(seed: u64, bytes: usize) -> Vec<u8> {
    let words = (0..).map(|i: u64| digest(&[seed, i].map(u64::to_le_bytes).concat()));
    words.flat_map(u128::to_le_bytes).take(bytes).collect()
}

#[test]
fn unchanged_blocks_are_stored_once_and_smooth_data_is_compressed() {
    let folder = tempfile::tempdir().unwrap();
    let mut states = vec![noise(1, 4 * BLOCK_BYTES + 77); 10];
    states[5][3] ^= 1;
    assert!(record(folder.path(), None, &states) < 6 * BLOCK_BYTES as u64);
    assert_eq!(read(folder.path()).unwrap(), states);

    let ramp = [(0..50_000)
        .flat_map(|i| f64::from(i).to_le_bytes())
        .collect()];
    assert!(record(folder.path(), None, &ramp) < 100_000);
    assert_eq!(read(folder.path()).unwrap(), ramp);
}

#[test]
fn the_size_limit_keeps_whole_launches() {
    let folder = tempfile::tempdir().unwrap();
    let states: Vec<_> = (0..5).map(|seed| noise(seed, 2 * BLOCK_BYTES)).collect();
    let limit = 5 * BLOCK_BYTES + 4000;
    assert!(record(folder.path(), Some(limit), &states) <= limit as u64);
    assert_eq!(read(folder.path()).unwrap(), states[..2]);
    assert!(Reader::open(folder.path(), 0).unwrap().extent.is_cut_off);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), path(folder.path(), 0));
    record(folder, None, &[noise(1, 100), noise(2, 100)]);
    let whole = std::fs::read(&file).unwrap();
    for at in 0..whole.len() {
        std::fs::write(&file, &whole[..at]).unwrap();
        assert!(matches!(read(folder), Err(Error::CutShort(_))), "{at}");
        let mut changed = whole.clone();
        changed[at] ^= 2;
        std::fs::write(&file, changed).unwrap();
        match read(folder) {
            Err(Error::Foreign(_) | Error::Version(_, 3)) => assert!(at < LABEL.len() + 2),
            Err(Error::Damaged(..) | Error::CutShort(_)) => {}
            other => panic!("{at}: {other:?}"),
        }
    }
}

#[test]
fn a_recording_is_replaced_only_by_a_whole_one() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(matches!(read(folder), Err(Error::Missing(_, 0))));
    std::mem::forget(Writer::create(folder, 0, None));
    assert!(matches!(read(folder), Err(Error::Unfinished(_))));
    let states = [noise(1, 8)];
    record(folder, None, &states);
    std::mem::forget(Writer::create(folder, 0, None));
    assert_eq!(read(folder).unwrap(), states);
}
