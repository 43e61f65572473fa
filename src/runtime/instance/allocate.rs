//! Making instances.

use super::{Instance, Layout, mixin};
use crate::host::{self, FreeList, Object, ObjectCell, Owned, PyResult, TypeObject, api, ffi, field, raise};

/// What `__new__` does once it has agreed to. A mixin's instance gets the layout that `layout_of` gives.
#[inline]
pub fn allocate(class: &TypeObject, layout_of: impl FnOnce() -> PyResult<Owned>) -> PyResult<Owned> {
    let layout = Layout::serving(class).ok_or_else(|| raise!(PyExc_TypeError, "the class has no C data"))?;
    // SAFETY: a type whose layout has a block is a mixin's. An object of
    // any other registered type is its header and `tp_basicsize` in all, and is zeroed before it is seen.
    let object = unsafe {
        match layout.extras.foreign() {
            Some(base) => base.call_new(class)?,
            None if layout.extras.block.is_some() => mixin::allocate(class, layout_of()?)?,
            None if Layout::on(class).is_some() => {
                let made = FreeList::of(class).allocate()?;
                made.ptr().add(1).cast::<u8>().write_bytes(0, size_after_header(class));
                host::track(&made);
                made
            }
            None => api::PyType_GenericAlloc(class, 0)?,
        }
    };
    if let Some(instance) = (!layout.starts_zeroed && object.class().is(class)).then(|| Instance::of(&object)).flatten()
    {
        layout.is_watched_from_birth.then(|| instance.watch(false)).transpose()?;
        instance.parts().filter(|part| !part.is_prepared()).try_for_each(|part| part.prepare())?;
    }
    Ok(object)
}

#[inline(always)]
fn size_after_header(class: &TypeObject) -> usize {
    field!(class.tp_basicsize) as usize - size_of::<ffi::PyObject>()
}

impl Instance<'_> {
    /// Copies an exact instance of a flat class byte for byte, if `may_share` holds for each of its object members.
    #[inline(always)]
    pub fn duplicate(self, may_share: impl Fn(&Object) -> bool) -> PyResult<Option<Owned>> {
        let (original, class) = (self.object.ptr(), TypeObject::of(self.object));
        let Some(offsets) = Layout::on(class).and_then(|layout| layout.flat.as_deref()) else { return Ok(None) };
        // SAFETY: both have the type's size, and the offsets are those of their object members. The copy is whole
        // before the collector or the caller sees it, and allocating, which can run code, comes before reading.
        unsafe {
            let members =
                || offsets.iter().filter_map(|&offset| ObjectCell::at(original.byte_add(offset).cast()).peek());
            if !host::locked(self.object, || members().all(may_share)) {
                return Ok(None);
            }
            let made = FreeList::of(class).allocate()?;
            host::locked(self.object, || {
                made.ptr()
                    .add(1)
                    .cast::<u8>()
                    .copy_from_nonoverlapping(original.add(1).cast(), size_after_header(class));
                members().for_each(|member| _ = member.to_owned().into_ptr());
            });
            host::track(&made);
            Ok(Some(made))
        }
    }
}
