//! The limits on a process's memory under Linux: what the machine has free, what each control group around the process
//! allows (a container's limit is one), and what `ulimit` allows.

use std::fs;
use std::path::{Path, PathBuf};

use once_cell::sync::Lazy;
use procfs::process::{LimitValue, Process};
use procfs::{Current, Meminfo};

use super::{Limit, MemoryLimits};

/// The value of `vm.overcommit_memory` under which the kernel counts every mapped page.
const STRICT_OVERCOMMIT: &str = "2";

pub fn memory_limits() -> MemoryLimits {
    static GROUPS: Lazy<Vec<PathBuf>> = Lazy::new(|| control_groups().unwrap_or_default());
    let machine = Meminfo::current().ok();
    let groups = GROUPS.iter().filter_map(|group| limit_of_group(group));
    let mut mapped = limits_of_process().unwrap_or_default();
    mapped.extend(machine.as_ref().and_then(limit_of_overcommit));
    MemoryLimits { resident: machine.as_ref().map(limit_of_machine).into_iter().chain(groups).collect(), mapped }
}

fn limit_of_machine(memory: &Meminfo) -> Limit {
    let available = memory.mem_available.unwrap_or(memory.mem_free) + memory.swap_free;
    Limit { bytes: memory.mem_total, used: memory.mem_total.saturating_sub(available) }
}

fn limit_of_overcommit(memory: &Meminfo) -> Option<Limit> {
    let strict = fs::read_to_string("/proc/sys/vm/overcommit_memory").ok()?.trim() == STRICT_OVERCOMMIT;
    strict.then_some(Limit { bytes: memory.commit_limit?, used: memory.committed_as })
}

/// `ulimit -v` and `ulimit -d`.
fn limits_of_process() -> Option<Vec<Limit>> {
    let process = Process::myself().ok()?;
    let (limits, pages) = (process.limits().ok()?, process.statm().ok()?);
    let set = [(limits.max_address_space, pages.size), (limits.max_data_size, pages.data)];
    let limits = set.into_iter().filter_map(|(limit, pages)| match limit.soft_limit {
        LimitValue::Value(bytes) => Some(Limit { bytes, used: pages * procfs::page_size() }),
        LimitValue::Unlimited => None,
    });
    Some(limits.collect())
}

/// The folders of the process's memory control group and of those above it, as far as they are mounted.
fn control_groups() -> Option<Vec<PathBuf>> {
    let process = Process::myself().ok()?;
    let (groups, mounts) = (process.cgroups().ok()?, process.mountinfo().ok()?);
    let mut folders = Vec::new();
    for (group, mount) in groups.0.iter().flat_map(|group| mounts.iter().map(move |mount| (group, mount))) {
        let controls_memory = match mount.fs_type.as_str() {
            "cgroup" => mount.super_options.contains_key("memory") && group.controllers.contains(&"memory".into()),
            "cgroup2" => group.hierarchy == 0,
            _ => false,
        };
        if controls_memory {
            // A container has only its own part of the hierarchy mounted.
            let below_mount = Path::new(&group.pathname).strip_prefix(&mount.root).unwrap_or(Path::new(""));
            folders.extend(below_mount.ancestors().map(|path| mount.mount_point.join(path)));
        }
    }
    Some(folders)
}

/// Cached files count as free, since the kernel drops them before it kills.
fn limit_of_group(folder: &Path) -> Option<Limit> {
    const VERSION_2: (&str, &str, [&str; 2]) = ("memory.max", "memory.current", ["active_file", "inactive_file"]);
    const VERSION_1: (&str, &str, [&str; 2]) =
        ("memory.limit_in_bytes", "memory.usage_in_bytes", ["total_active_file", "total_inactive_file"]);
    let read = |file| fs::read_to_string(folder.join(file)).ok();
    let number = |text: &str| text.trim().parse::<u64>().ok();
    [VERSION_2, VERSION_1].into_iter().find_map(|(limit, usage, cache)| {
        // No limit is "max" in version 2, and nearly 2^63 in version 1.
        let bytes = number(&read(limit)?).filter(|&bytes| bytes < 1 << 62)?;
        let statistics = read("memory.stat").unwrap_or_default();
        let counters = statistics.lines().filter_map(|line| line.split_once(' '));
        let cached: u64 = counters.filter(|(name, _)| cache.contains(name)).filter_map(|(_, n)| number(n)).sum();
        Some(Limit { bytes, used: number(&read(usage)?)?.saturating_sub(cached) })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_with(files: [(&str, &str); 3]) -> Option<Limit> {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            fs::write(folder.path().join(name), text).unwrap();
        }
        limit_of_group(folder.path())
    }

    #[test]
    fn a_group_of_version_2_is_charged_for_all_but_cached_files() {
        let stat = ("memory.stat", "anon 500\nfile 350\nshmem 50\ninactive_file 200\nactive_file 100\n");
        let limit = |max| limit_with([("memory.max", max), ("memory.current", "900\n"), stat]);
        assert_eq!(limit("1000\n"), Some(Limit { bytes: 1000, used: 600 }));
        assert_eq!(limit("max\n"), None);
    }

    #[test]
    fn a_group_of_version_1_counts_the_groups_below_it() {
        let stat = ("memory.stat", "inactive_file 7\ntotal_inactive_file 200\ntotal_active_file 100\n");
        let limit = |max| limit_with([("memory.limit_in_bytes", max), ("memory.usage_in_bytes", "900\n"), stat]);
        assert_eq!(limit("1000\n"), Some(Limit { bytes: 1000, used: 600 }));
        assert_eq!(limit("9223372036854771712\n"), None);
    }
}
