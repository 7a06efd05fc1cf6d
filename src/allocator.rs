//! The command's allocator. Memory that runs out where no check foresaw it is an error like any other, not an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

// SAFETY: every call goes to the system's allocator unchanged, and none unwinds.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the same conditions.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller meets the same conditions.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller meets the same conditions, and the block is the system's.
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller meets the same conditions, and the block is the system's.
        unsafe { System.dealloc(block, layout) }
    }
}

fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() {
        // Standard error has no buffer to allocate, and its lock keeps other threads from saying the same.
        let mut output = std::io::stderr().lock();
        writeln!(output, "error: not enough memory: {bytes} more bytes are needed; see `ulimit -a`").ok();
        // SAFETY: it has no conditions. Unlike `exit`, it runs no handlers, which could allocate.
        unsafe { libc::_exit(1) }
    }
    block
}
