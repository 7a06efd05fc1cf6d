//! Refuses work that the machine's memory cannot hold, before any of it is done.

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Display;

use indicatif::HumanBytes;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};

use crate::error::{Error, Result};

/// Less than this is not worth the questions to the operating system.
const NEGLIGIBLE: f64 = (32 << 20) as f64;

/// An error unless the process can have `bytes` more. `what` is what they are for, as in "1000 particles".
pub(crate) fn check(bytes: f64, what: impl Display) -> Result<()> {
    if bytes < NEGLIGIBLE {
        return Ok(());
    }
    let obstacle = match free() {
        Some(free) if bytes > free as f64 => format!("only {} are free", HumanBytes(free)),
        _ if !is_granted(bytes as usize) => "this process may not have so much; see `ulimit -a`".to_owned(),
        _ => return Ok(()),
    };
    let size = HumanBytes(bytes as u64);
    Err(Error::input(format!(
        "not enough memory for {what}: about {bytes:.0} bytes ({size}) are needed, and {obstacle}"
    )))
}

/// What is left of the machine's memory and of the process's cgroup, past which the kernel kills without a word.
fn free() -> Option<u64> {
    let (mut machine, own) = (sysinfo::System::new(), sysinfo::get_current_pid().ok()?);
    machine.refresh_memory();
    machine.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, ProcessRefreshKind::nothing());
    let group = machine.process(own)?.cgroup_limits().filter(|group| group.total_memory < machine.total_memory());
    // A group's `free_memory` counts cached files as taken.
    let in_group = group.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(in_group.min(machine.available_memory() + machine.free_swap()))
}

/// Whether the process's own limits allow `bytes` more. Pages that are never touched cost nothing.
fn is_granted(bytes: usize) -> bool {
    let Ok(layout) = Layout::array::<u8>(bytes.max(1)) else { return false };
    // SAFETY: the layout is not empty, and the block goes back to the allocator that it came from, with that layout.
    unsafe {
        // The global allocator may end the process when it is refused, so this asks the system's.
        let block = std::hint::black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
        !block.is_null()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_no_machine_has_is_refused_with_its_size() {
        super::check(64e6, "a little").unwrap();
        let error = super::check(1e18, "a lot").unwrap_err();
        assert!(error.message().contains("for a lot: about 1000000000000000000 bytes (888.18 PiB)"), "{error}");
    }
}
