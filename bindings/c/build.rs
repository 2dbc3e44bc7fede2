fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libvmaf.so.3");
    // The process's device and its threads outlive every context, so dlclose must leave the code in place.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
