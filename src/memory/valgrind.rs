//! Valgrind's client request for memory that another process has written.

use super::Source;

/// Tells Memcheck that `bytes` are initialised. Outside Valgrind it does nothing.
#[inline]
pub fn mark_defined(bytes: Source) {
    const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
    #[allow(unused_variables, reason = "other processors have no request here")]
    let request = [MAKE_MEM_DEFINED, bytes.as_ptr().addr(), bytes.len(), 0, 0, 0];
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the rotations add up to two full turns, and the exchange is with itself.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") request.as_ptr(), inout("rdx") 0usize => _, options(nostack),
        );
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the rotations add up to two full turns, and the `orr` changes nothing.
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61",
            "orr x10, x10, x10",
            in("x4") request.as_ptr(), inout("x3") 0usize => _, options(nostack),
        );
    }
}
