//! Which GPU architectures to compile for: what `JCUHASH_CUDA_ARCHS` asks of those that the compiler has.
//!
//! An architecture is its compute capability without the dot, as in nvcc's names: 86 for `sm_86`.

/// Volta. The kernels need its independent scheduling of a warp's threads.
const OLDEST: u32 = 70;
/// The H100, on which the kernels are tuned.
const DEFAULT: u32 = 90;
/// Turing. It runs Volta's code, but holds half as many threads and so has more registers for each.
const TURING: u32 = 75;

#[derive(Debug, PartialEq)]
pub struct Architectures {
    /// Ascending, and without repeats.
    pub machine_code: Vec<u32>,
    /// The driver compiles this PTX for any later card that has no machine code.
    pub ptx: Option<u32>,
}

impl Architectures {
    /// `listed` is the output of `nvcc --list-gpu-arch`, and `wanted` the value of `JCUHASH_CUDA_ARCHS`.
    pub fn choose(listed: &str, wanted: &str) -> Result<Architectures, String> {
        let mut known: Vec<u32> = listed.split_whitespace().filter_map(parse).filter(|&arch| arch >= OLDEST).collect();
        known.sort_unstable();
        let ptx = *known.first().ok_or(format!("nvcc lists no architecture from {OLDEST} on"))?;

        let only = wanted.trim_start().strip_prefix("only:");
        let mut names: Vec<_> = only.unwrap_or(wanted).split([',', ';']).flat_map(str::split_whitespace).collect();
        let default = DEFAULT.to_string();
        if names.is_empty() && known.contains(&DEFAULT) {
            names.push(&default);
        }
        let mut machine_code = Vec::new();
        let mut needs_ptx = only.is_none();
        for name in names {
            match name.to_ascii_lowercase().as_str() {
                "all" => machine_code.extend(&known),
                "all-major" => machine_code.extend(known.iter().filter(|&&arch| arch % 10 == 0 || arch == TURING)),
                // A card that is newer than this nvcc can still run the PTX.
                other if only.is_some() && parse(other).is_some_and(|arch| arch > ptx && !known.contains(&arch)) => {
                    needs_ptx = true;
                }
                other => machine_code.push(parse(other).filter(|arch| known.contains(arch)).ok_or_else(|| {
                    format!("JCUHASH_CUDA_ARCHS names \"{name}\", but with this nvcc it takes all, all-major or some of {known:?}")
                })?),
            }
        }
        machine_code.sort_unstable();
        machine_code.dedup();
        let ptx = (needs_ptx || machine_code.is_empty()).then_some(ptx);
        Ok(Architectures { machine_code, ptx })
    }

    /// The options that tell nvcc.
    pub fn options(&self) -> impl Iterator<Item = String> {
        let machine_code = self.machine_code.iter().map(|arch| format!("-gencode=arch=compute_{arch},code=sm_{arch}"));
        machine_code.chain(self.ptx.map(|arch| format!("-gencode=arch=compute_{arch},code=compute_{arch}")))
    }
}

/// Reads `86`, `8.6`, `sm_86`, `sm86` or `compute_86`.
fn parse(name: &str) -> Option<u32> {
    let number = ["sm_", "sm", "compute_"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    match number.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}").parse().ok(),
        _ => number.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::Architectures;

    const CUDA_12: &str = "compute_50 compute_62 compute_70 compute_72 compute_75 compute_80 compute_86 compute_87
        compute_89 compute_90 compute_100 compute_101 compute_103 compute_120 compute_121";
    const CUDA_13: &str = "compute_75 compute_80 compute_86 compute_87 compute_88 compute_89 compute_90 compute_100
        compute_110 compute_103 compute_120 compute_121";

    fn machine_code(listed: &str, wanted: &str) -> Vec<u32> {
        Architectures::choose(listed, wanted).unwrap().machine_code
    }

    #[test]
    fn the_ptx_is_for_the_oldest_architecture_from_volta_on() {
        assert_eq!(Architectures::choose(CUDA_12, ""), Ok(Architectures { machine_code: vec![90], ptx: Some(70) }));
        assert_eq!(Architectures::choose(CUDA_13, " "), Ok(Architectures { machine_code: vec![90], ptx: Some(75) }));
        assert_eq!(Architectures::choose("compute_80", ""), Ok(Architectures { machine_code: vec![], ptx: Some(80) }));
        assert!(Architectures::choose("compute_62", "").is_err());
    }

    #[test]
    fn all_means_those_that_the_compiler_has() {
        assert_eq!(machine_code(CUDA_13, "all"), [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121]);
        assert_eq!(machine_code(CUDA_12, "ALL")[..3], [70, 72, 75]);
        assert_eq!(machine_code(CUDA_12, "all-major"), [70, 75, 80, 90, 100, 120]);
        assert_eq!(machine_code(CUDA_13, "all-major,86"), [75, 80, 86, 90, 100, 110, 120]);
    }

    #[test]
    fn a_list_may_be_spelled_in_the_usual_ways() {
        for list in ["86,120", "86, 120", " 120 86 ", "8.6;12.0", "sm_86,SM120,", "compute_86\t120,86"] {
            assert_eq!(machine_code(CUDA_13, list), [86, 120], "{list}");
        }
    }

    #[test]
    fn only_leaves_out_the_ptx_unless_a_card_needs_it() {
        let choose = |wanted| Architectures::choose(CUDA_12, wanted);
        assert_eq!(choose("only:9.0 8.6 9.0"), Ok(Architectures { machine_code: vec![86, 90], ptx: None }));
        assert_eq!(choose("only:9.0,13.0"), Ok(Architectures { machine_code: vec![90], ptx: Some(70) }));
        assert!(choose("only:6.1").is_err());
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        for name in ["70", "61", "85", "8", "1.20", "90a", "sm_", "ampere"] {
            let message = Architectures::choose(CUDA_13, &format!("80,{name}")).unwrap_err();
            assert!(message.contains(&format!("\"{name}\"")) && message.contains("75, 80, 86"), "{message}");
        }
    }
}
