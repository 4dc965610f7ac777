//! What the fuzz targets share.

#[path = "../../tests/properties/mod.rs"]
pub mod properties;

/// Defines the program for one check. Built without `cargo fuzz`, it needs no libFuzzer, and runs
/// the check on each file that it is given.
#[macro_export]
macro_rules! target {
    ($check:path) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
            $check(bytes);
        });

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            for file in std::env::args_os().skip(1) {
                println!("{file:?}: {:?}", $check(&std::fs::read(&file)?));
            }
            Ok(())
        }
    };
}
