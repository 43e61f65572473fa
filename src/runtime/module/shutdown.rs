//! Releasing the objects in modules' states when their interpreter ends.
//!
//! A callback in a state leads to its program's globals. Any object among those that the collector cannot see into, such
//! as another module's plain instance, may hide the way back. Neither would ever be freed: no file flushed, and no
//! cleanup run. CPython empties the dict of each module that survives shutdown, for the same reason.

use crate::host::{PyResult, Shared, Table, Visitor, Weak};
use crate::runtime::store::{Boxed, Mark, ModuleState, one_per_interpreter};

/// Only the interpreter's dict holds it, and that is cleared just before the last collection.
#[derive(Default)]
struct Shutdown(Table<Vec<Weak<ModuleState>>>);

impl Boxed for Shutdown {
    const NAME: &std::ffi::CStr = c"typereg.shutdown";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Shutdown> = Mark::new();
        &MARK
    }

    fn traverse(&self, _: &Visitor) {}
}

impl Drop for Shutdown {
    fn drop(&mut self) {
        let states = std::mem::take(&mut *self.0.write());
        states.iter().filter_map(Weak::upgrade).for_each(|state| state.release_objects());
    }
}

pub(super) fn release_at_exit(state: &Shared<ModuleState>) -> PyResult<()> {
    let shutdown = one_per_interpreter(Shutdown::default)?;
    let mut states = shutdown.0.write();
    states.retain(|known| known.strong_count() > 0);
    states.push(Shared::downgrade(state));
    Ok(())
}
