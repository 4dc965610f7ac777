#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    copresent_abi_fuzz::llvm::check(bytes);
});
