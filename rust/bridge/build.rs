//! Sets the link options of libjcuhash.so, and generates the Rust side of the codes that Java passes.

use std::path::Path;
use std::{env, fs};

const CODES: &str = "../../java/core/src/main/java/jcuhash/internal/Codes.java";

fn main() {
    println!("cargo::rerun-if-changed={CODES}");
    let link_options: &[&str] = match &*env::var("CARGO_CFG_TARGET_OS").expect("Cargo sets it") {
        // The library's threads outlive the class loader that loaded it, so its code must stay mapped.
        "linux" => &["-soname,libjcuhash.so", "-z,nodelete"],
        "macos" => &["-install_name,@rpath/libjcuhash.dylib"],
        _ => &[],
    };
    link_options.iter().for_each(|option| println!("cargo::rustc-link-arg-cdylib=-Wl,{option}"));

    let java = fs::read_to_string(CODES).expect(CODES);
    let without_comments: String = java.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])).collect();
    let rust: String = without_comments.split(" enum ").skip(1).map(translate_enum).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("codes.rs"), rust).unwrap();
}

/// Turns `Write { PUT, PUT_IF_ABSENT } ...` into `code!(Write: Put, PutIfAbsent);`.
fn translate_enum(java: &str) -> String {
    let (name, rest) = java.split_once('{').expect("an enum has a body");
    let (constants, _) = rest.split_once('}').expect("an enum's body ends");
    let capitalized = |word: &str| word[..1].to_owned() + &word[1..].to_lowercase();
    let variant = |constant: &str| constant.split('_').map(capitalized).collect::<String>();
    let variants: Vec<_> = constants.replace(',', " ").split_whitespace().map(variant).collect();
    format!("code!({name}: {});\n", variants.join(", "))
}
