//! Link options of libjcuhash.so.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjcuhash.so");
    // The library's threads outlive the class loader that loaded it, so its code must stay mapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
}
