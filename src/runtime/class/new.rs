//! `__new__`.

use super::{calling, layout};
use crate::host::{self, Object, Owned, PyResult, TypeObject, ffi, raise, slots::Place};
use crate::runtime::instance::{self, Instance, Phase};

/// What `__new__` does once it has agreed to.
#[inline]
pub fn instantiate(class: &TypeObject) -> PyResult<Owned> {
    instance::allocate(class, || layout::current(class))
}

pub(super) extern "C" fn new(class: &TypeObject, arguments: &Object, keywords: Option<&Object>) -> Option<Owned> {
    host::trampoline(|| {
        let (object, init) = (TypeObject::object(), const { Place::named("tp_init").unwrap() });
        // These two refusals are `object.__new__`'s, which is not called.
        if class.function(init) == object.function(init)
            && is_own(class)
            && (arguments.is_true()? || keywords.map_or(Ok(false), Object::is_true)?)
        {
            return Err(raise!(PyExc_TypeError, "{}() takes no arguments", class.name()));
        }
        if class.has(ffi::Py_TPFLAGS_IS_ABSTRACT as _) {
            return object.call_new(class);
        }
        let made = instantiate(class)?;
        if let Some(instance) = Instance::of(&made).filter(|instance| !instance.layout.is_creatable) {
            // It was never C's, so no destructor may see it.
            instance.parts().for_each(|part| part.set_phase(Phase::Blank));
            return Err(raise!(PyExc_TypeError, "cannot create '{}' instances", class.name()));
        }
        calling::adopt_subclass(class);
        Ok(made)
    })
}

/// Whether the class has this `__new__`, and no override.
#[inline]
pub(super) fn is_own(class: &TypeObject) -> bool {
    class.function(const { Place::named("tp_new").unwrap() }) == (new as *const ()).addr()
}
