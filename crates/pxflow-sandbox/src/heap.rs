//! Has the host's allocator give large buffers back to the system.
#![allow(unsafe_code)]

/// Once it has freed a buffer the size of an image, glibc would keep twice that for every thread.
pub fn bound_spare_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for threshold in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: this takes no pointer, and either threshold may change while memory is in use.
        unsafe { libc::mallopt(threshold, 8 << 20) };
    }
}
