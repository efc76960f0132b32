//! Rust's side of the kernels, generated from their headers, so that the two cannot disagree.
//!
//! Each `struct`, `enum class` and `constexpr u32` that is marked `EXPORTED` gets a Rust item of the same name, and each
//! kernel a constant that names its arguments' type. Every pointer becomes a `Pointer`, and every array `Elements`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The text of a file and of the headers that it includes, each once and without comments.
pub fn read_with_headers(file: &Path, seen: &mut BTreeSet<PathBuf>) -> String {
    let file = file.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    if !seen.insert(file.clone()) {
        return String::new();
    }
    let text = fs::read_to_string(&file).expect("a readable source");
    let headers = pattern(r#"(?m)^#include "(.+\.cuh)""#);
    let included = headers.captures_iter(&text).map(|header| read_with_headers(&file.with_file_name(&header[1]), seen));
    included.collect::<String>() + &pattern("//.*").replace_all(&text, "")
}

pub fn generate(source: &str) -> String {
    let mut rust = String::new();
    for found in pattern(r"(?m)^EXPORTED constexpr u32 ([^;]+);").captures_iter(source) {
        rust.extend(found[1].split(',').map(|constant| format!("pub const {};\n", constant.replace('=', ": u32 ="))));
    }
    for found in pattern(r"(?m)^EXPORTED enum class (\w+) : u32 \{([^}]+)\}").captures_iter(source) {
        let (name, variants) = (&found[1], &found[2]);
        rust += &format!("#[derive(Clone, Copy, Default)] #[repr(u32)] pub enum {name} {{ #[default] {variants} }}\n");
    }
    for found in pattern(r"(?ms)^EXPORTED struct (?:alignas\((\d+)\) )?(\w+) \{(.*?)^\};").captures_iter(source) {
        let (alignment, name, fields) =
            (found.get(1).map_or("1", |bytes| bytes.as_str()), &found[2], fields(&found[3]));
        rust += &format!(
            "#[derive(Clone, Copy, Default)] #[repr(C, align({alignment}))] pub struct {name} {{\n{fields}}}\n"
        );
    }
    // A kernel's variants for each width share one constant.
    let declaration = pattern(r"(?m)^\w*KERNELS?\((\w+?)(?:_\d+)*, (\w+),");
    let kernels: BTreeMap<_, _> = declaration.captures_iter(source).map(|found| found.extract().1.into()).collect();
    for (name, arguments) in kernels {
        rust +=
            &format!("pub const {}: Kernel<{arguments}> = Kernel::new(&FATBIN, \"{name}\");\n", name.to_uppercase());
    }
    rust + &format!("const KERNEL_SYMBOLS: &[&str] = &{:?};\n", kernel_symbols(source))
}

/// The name of each compiled kernel, once for each of its widths.
fn kernel_symbols(source: &str) -> Vec<String> {
    let calls = pattern(r"(?m)^(\w*KERNELS?)\((\w+),");
    let symbols = calls.captures_iter(source).flat_map(|call| {
        let (_, [declaring_macro, name]) = call.extract();
        suffixes(source, declaring_macro).into_iter().map(move |suffix| format!("{name}{suffix}"))
    });
    symbols.collect()
}

/// What a macro of `widths.cuh` appends to a kernel's name, for each kernel that it declares.
fn suffixes(source: &str, declaring_macro: &str) -> Vec<String> {
    if declaring_macro == "KERNEL" {
        return vec![String::new()];
    }
    let definition = pattern(&format!(r"#define {declaring_macro}\(.*\\\n((?:.*\\\n)*.*)"));
    let body = &definition.captures(source).unwrap_or_else(|| panic!("{declaring_macro} is not defined"))[1];
    let mut all = Vec::new();
    for call in pattern(r"(\w*KERNELS?)\(name(?:##)?(\w*),").captures_iter(body) {
        all.extend(suffixes(source, &call[1]).iter().map(|inner| format!("{}{inner}", &call[2])));
    }
    all
}

/// A struct's data members come before its first method.
fn fields(body: &str) -> String {
    let members = body.split("DEVICE").next().unwrap_or_default().split(';');
    let declaration = pattern(r"^\s*(?:(?:const|volatile) )?(\w+)([\s*][\w\s*,\[\]]+)$");
    let mut rust = String::new();
    for member in members.filter(|member| !member.trim().is_empty() && !member.trim().starts_with("template")) {
        let (_, [base, names]) =
            declaration.captures(member).unwrap_or_else(|| panic!("cannot export {member}")).extract();
        for name in names.split(',').map(str::trim) {
            let (name, kind) = name.strip_prefix('*').map_or((name, base), |name| (name, "Pointer"));
            rust += &match name.trim().trim_end_matches(']').split_once('[') {
                Some((name, len)) => format!("    pub {name}: Elements<{kind}, {{ {len} as usize }}>,\n"),
                None => format!("    pub {}: {kind},\n", name.trim()),
            };
        }
    }
    rust
}

#[test]
fn fields_keep_their_order_and_only_the_starred_are_pointers() {
    let rust = generate(
        "EXPORTED struct List {\n  const u32 *keys, len;\n  void* values;\n  Rule rule;\n\n  template <class K> DEVICE K \
         key() { return 0; }\n};\nKERNEL(fill_8, List, 256, 8, fill)\nKERNEL(fill_4, List, 256, 8, fill)",
    );
    let fields: Vec<_> = rust.lines().filter_map(|line| line.strip_prefix("    pub ")).collect();
    assert_eq!(fields, ["keys: Pointer,", "len: u32,", "values: Pointer,", "rule: Rule,"]);
    assert_eq!(rust.matches("pub const FILL: Kernel<List>").count(), 1);
}

#[test]
fn the_symbols_follow_macros_within_macros() {
    let source = "#define WIDE_KERNELS(name, A) \\\n  KERNEL(name##_8, A)\n#define ALL_KERNELS(name, A) \\\n  \
                  KERNEL(name##_4, A) \\\n  WIDE_KERNELS(name, A)\nALL_KERNELS(sort, List)\nKERNEL(scan, List)";
    assert_eq!(kernel_symbols(source), ["sort_4", "sort_8", "scan"]);
}
