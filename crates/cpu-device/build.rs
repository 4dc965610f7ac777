fn main() {
    // libgomp opens its plugins by this name, which an object that is loaded already answers to.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libgomp-plugin-gcn.so.1");
    // Queue threads and exit handlers outlive any dlclose.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
