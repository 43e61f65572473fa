//! Calling a Python subclass as quickly as its base, for as long as it changes nothing about how that is done.

use super::Layout;
use super::ancestry::as_type;
use super::calling::Construction;
use super::construct::overrides_no_new;
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, exit::shield, ffi, guard, slots::Place};
use crate::runtime::function::Arguments;
use std::ptr::null_mut;

/// The construction of a Python subclass's base, if the subclass makes and initialises its instances as that does.
#[inline(always)]
fn inherited(class: &TypeObject) -> Option<&Construction> {
    let construction = Layout::serving(class.raw())?.construction.get()?;
    // A call site that the interpreter has adapted to a builtin class uses the entry without asking the metaclass.
    let (call, metaclass) = (const { Place::named("tp_call").unwrap() }, TypeObject::of(class));
    let is_unchanged = overrides_no_new(class.raw())
        && !class.has(ffi::Py_TPFLAGS_IS_ABSTRACT as _)
        && metaclass.function(call) == TypeObject::of(TypeObject::object()).function(call);
    (is_unchanged && construction.is_init_of(class)).then_some(construction)
}

/// Gives an entry to a Python subclass that is making an instance, since CPython lets it inherit none.
pub(super) fn adopt(class: &TypeObject) {
    if !class.has(ffi::Py_TPFLAGS_IMMUTABLETYPE as _) && inherited(class).is_some() {
        class.set_vectorcall(Some(call_subclass));
    }
}

/// Does what CPython does for a class with no entry. The entry stays, since another thread may be about to use it.
#[cold]
fn call_by_metaclass(class: &Object, arguments: Arguments) -> PyResult<Owned> {
    let positional = host::tuple_of(&arguments.all()[..arguments.positional()])?;
    let keywords = (!arguments.names().is_empty()).then(host::dict).transpose()?;
    keywords.iter().try_for_each(|dict| arguments.keywords().try_for_each(|(name, it)| dict.set_item(name, it)))?;
    let (metaclass, keywords) = (TypeObject::of(class), keywords.as_deref().map_or(null_mut(), Object::ptr));
    let call = field!(metaclass.tp_call).expect("a metaclass inherits a way to call");
    // SAFETY: the slot of the class's own type, with a tuple, and a dict or NULL.
    host::deeper(|| Owned::new(shield(|| unsafe { call(class.ptr(), positional.ptr(), keywords) })))
}

unsafe extern "C" fn call_subclass(
    class: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a type, which inherits that construction.
    guard(|| unsafe {
        let (subclass, arguments) = (as_type(Object::at(class)), Arguments::new(start, count, names));
        let Some(construction) = inherited(subclass) else {
            return call_by_metaclass(subclass, arguments).map(Owned::into_ptr);
        };
        construction.make_of_subclass(subclass, arguments).map(Owned::into_ptr)
    })
}
