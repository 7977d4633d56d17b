//! The system's allocator behind calls. Inlined, its checks would be copied to thousands of places.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

struct NotInlined;

#[global_allocator]
static ALLOCATOR: NotInlined = NotInlined;

// SAFETY: each method passes its arguments, and so its caller's promises, on to `System`.
unsafe impl GlobalAlloc for NotInlined {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc(layout) }
    }

    #[inline(never)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { System.realloc(block, layout, size) }
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
