//! The version of the ABI.

/// The ABI level of this header. It rises whenever a release adds to the ABI, and a library serves every level up
/// to its own.
pub const TR_ABI_VERSION: u32 = 2;

/// Returns the ABI level of the running library.
///
/// Threads: any, with or without an interpreter.
#[unsafe(no_mangle)]
pub extern "C" fn TrRuntime_Version() -> u32 {
    TR_ABI_VERSION
}
