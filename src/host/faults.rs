//! Faults that a test can plant. Without the feature `fault-injection`, each function here is empty.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

const ENABLED: bool = cfg!(feature = "fault-injection");

/// tests/reliability/faults.py has the same fields. A negative countdown never ends.
#[repr(C)]
struct Faults {
    /// The blocks that the library has from the system.
    blocks: AtomicIsize,
    /// At zero, every allocation is refused.
    allocations_left: AtomicIsize,
    /// At zero, making a string or a container panics.
    calls_left: AtomicIsize,
}

#[cfg_attr(feature = "fault-injection", unsafe(export_name = "typereg_faults"))]
static FAULTS: Faults =
    Faults { blocks: AtomicIsize::new(0), allocations_left: AtomicIsize::new(-1), calls_left: AtomicIsize::new(-1) };

/// Counts down as far as `floor`, and says whether the count stood at zero.
#[inline(always)]
fn is_due(countdown: &AtomicIsize, floor: isize) -> bool {
    let step = |left: isize| (left >= 0).then(|| floor.max(left - 1));
    ENABLED && countdown.fetch_update(Relaxed, Relaxed, step) == Ok(0)
}

#[inline(always)]
pub fn count_blocks(change: isize) {
    if ENABLED {
        FAULTS.blocks.fetch_add(change, Relaxed);
    }
}

#[inline(always)]
pub fn refuses_memory() -> bool {
    is_due(&FAULTS.allocations_left, 0)
}

#[inline(always)]
pub fn may_panic() {
    assert!(!is_due(&FAULTS.calls_left, -1), "planted");
}
