//! The author's own struct for one module.

use crate::host::{self, Block, ObjectCell, PyResult};
use crate::model::{Extent, Mistake};

pub struct ModuleState {
    pub name: &'static str,
    pub memory: Block,
    /// The offsets of its object fields.
    objects: boxcar::Vec<usize>,
}

impl ModuleState {
    pub fn new(name: &'static str, extent: Extent) -> PyResult<Self> {
        Ok(Self { name, memory: Block::new(extent.size, extent.alignment)?, objects: boxcar::Vec::new() })
    }

    pub fn objects(&self) -> impl Iterator<Item = &ObjectCell> {
        // SAFETY: `add_object` checked each offset, and was promised what the field holds.
        self.objects.iter().map(|(_, &offset)| unsafe { ObjectCell::at(self.memory.ptr().add(offset)) })
    }

    /// # Safety
    /// If the field is in this state, it holds NULL or a reference that the state owns, from now on.
    pub unsafe fn add_object(state: Option<&Self>, field: *mut *mut host::ffi::PyObject) -> Result<(), Mistake> {
        let offset_in = |state: &Self| field.addr().wrapping_sub(state.memory.ptr().addr());
        let has_field = |state: &&Self| offset_in(state).saturating_add(size_of::<usize>()) <= state.memory.size();
        let Some(state) = state.filter(has_field).filter(|_| field.is_aligned()) else {
            refuse!("the address is not a field of the module's state", "pass `&state->field`");
        };
        if state.objects.iter().any(|(_, &known)| known == offset_in(state)) {
            refuse!("the field is registered twice", "register it once");
        }
        state.objects.push(offset_in(state));
        state.objects().for_each(ObjectCell::fill_with_none);
        Ok(())
    }

    pub fn release_objects(&self) {
        self.objects().for_each(|field| drop(field.replace(Some(host::none().to_owned()))));
    }
}

impl Drop for ModuleState {
    fn drop(&mut self) {
        self.objects().for_each(|field| drop(field.replace(None)));
    }
}
