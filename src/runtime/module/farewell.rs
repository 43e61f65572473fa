//! Releasing the objects in modules' states when their interpreter ends.
//!
//! A callback in a state leads to its program's globals. Any object among those that the collector cannot see into, such
//! as another module's plain instance, may hide the way back. Neither would ever be freed: no file flushed, and no
//! cleanup run. CPython empties the dict of each module that survives shutdown, for the same reason.

use super::Registry;
use crate::host::PyResult;
use crate::runtime::interpreter::one_per_interpreter;
use crate::runtime::keeper::{Contents, Keeper, Visitor, mark};
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The addresses of the registries with objects in their state. It keeps none alive: each leaves as it is dropped.
#[derive(Default)]
pub(super) struct Roll(Mutex<FxHashSet<usize>>);

impl Roll {
    fn lock(&self) -> MutexGuard<'_, FxHashSet<usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pop(&self) -> Option<Keeper<Registry>> {
        // SAFETY: a registry on the roll is alive, and at the end of an interpreter no other thread can be dropping it.
        self.lock()
            .extract_if(|_| true)
            .next()
            .map(|registry| Keeper::around(unsafe { &*(registry as *const Registry) }))
    }
}

/// Only the interpreter's dict holds it, and that is cleared just before the last collection.
struct Farewell(Arc<Roll>);

impl Contents for Farewell {
    const NAME: &std::ffi::CStr = c"typereg.farewell";
    mark!();

    fn traverse(&self, _: &Visitor) {}
}

impl Drop for Farewell {
    fn drop(&mut self) {
        while let Some(registry) = self.0.pop() {
            registry.release_state_objects();
        }
    }
}

impl Registry {
    pub(super) fn join_roll(&self) -> PyResult<()> {
        let farewell = one_per_interpreter(|| Ok(Farewell(Arc::default())))?;
        self.roll.get_or_init(|| farewell.0.clone()).lock().insert(std::ptr::from_ref(self) as usize);
        Ok(())
    }

    pub(super) fn leave_roll(&self) {
        self.roll.get().map(|roll| roll.lock().remove(&(std::ptr::from_ref(self) as usize)));
    }

    pub(super) fn release_state_objects(&self) {
        self.state_objects.iter().for_each(|(_, held)| held.clear());
    }
}
