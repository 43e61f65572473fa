//! Behaviour derived from a class's members, as `dataclasses` derives it.
//!
//! Apart from `__init__`, each method reads the fields from the instance's own layout. So a subclass, registered or
//! written in Python, inherits methods that cover its members too.

mod close;
mod compare;
mod copy;
mod gaps;
pub mod init;
mod key;
pub mod pickle;
mod reduce;
mod repr;
mod state;

use super::class::{Class, Defines, Instance, Layout, Namespace, as_type};
use super::failure::Failure;
use super::keeper::Kept;
use crate::host::type_object::TypeObject;
use crate::host::{self, Object, Owned, PyResult, ffi, guard, py};
use crate::model::flags::*;

/// A method that every class with a derive shares the definition of.
struct Method(ffi::PyMethodDef);

// SAFETY: it points only to static text and code, and CPython never writes to it.
unsafe impl Sync for Method {}

/// Defines a [`Method`] on a function of the instance and, for `METH_O`, one argument.
macro_rules! method {
    ($name:literal, $convention:ident, $doc:literal, $function:expr) => {{
        unsafe extern "C" fn entry(object: *mut ffi::PyObject, argument: *mut ffi::PyObject) -> *mut ffi::PyObject {
            // SAFETY: the method's descriptor passes an object, and an argument or NULL.
            unsafe { $crate::runtime::derive::enter(object, argument, $function) }
        }
        $crate::runtime::derive::Method($crate::host::method($name, entry, ffi::$convention, $doc))
    }};
}
use method;

/// # Safety
/// `object` is a live object, and `argument` is one or NULL.
#[inline(always)]
unsafe fn enter(
    object: *mut ffi::PyObject,
    argument: *mut ffi::PyObject,
    function: impl FnOnce(Instance, &Object) -> PyResult<Owned>,
) -> *mut ffi::PyObject {
    // SAFETY: the caller's promise.
    let (object, argument) = unsafe { (Object::at(object), Object::maybe(argument).unwrap_or(host::none())) };
    guard(|| function(Instance::expected(object)?, argument).map(Owned::into_ptr))
}

impl Method {
    fn name(&self) -> &'static str {
        // SAFETY: the name is a literal.
        unsafe { std::ffi::CStr::from_ptr(self.0.ml_name) }.to_str().unwrap_or_default()
    }

    fn definition(&'static self) -> *mut ffi::PyMethodDef {
        (&raw const self.0).cast_mut()
    }

    /// Whether it is what `class` has under its name.
    fn serves(&'static self, class: &TypeObject) -> PyResult<bool> {
        Ok(host::lookup(class, &*host::intern(self.name())?).is_some_and(|found| self.is(&found)))
    }

    /// Whether this is one of its descriptors.
    fn is(&'static self, attribute: &Object) -> bool {
        // SAFETY: the first test says that it is a method descriptor.
        attribute.class().is(host::builtin!(PyMethodDescr_Type))
            && unsafe { (*attribute.ptr().cast::<ffi::PyMethodDescrObject>()).d_method } == self.definition()
    }
}

fn offer(namespace: &mut Namespace, methods: &'static [Method]) -> PyResult<()> {
    let owner = namespace.class.native.ptr().cast();
    let descriptor = |method: &'static Method| match method.0.ml_flags & ffi::METH_CLASS {
        0 => Owned::new(py!(PyDescr_NewMethod(owner, method.definition()))),
        _ => Owned::new(py!(PyDescr_NewClassMethod(owner, method.definition()))),
    };
    methods.iter().try_for_each(|method| namespace.offer(method.name(), || descriptor(method)))
}

/// A class's own derives with its ancestors'. A hand-written `__init__` ends the inheritance of a derived one.
pub fn effective(own: Flags, defines: &Defines, ancestors: &[Kept<Class>]) -> Flags {
    let inherited = ancestors.iter().fold(0, |bits, ancestor| bits | ancestor.derives.0);
    let ended = |is_written: bool| if is_written { !TR_DERIVE_INIT } else { !0 };
    Flags((own.0 | inherited & ended(ancestors.iter().any(|ancestor| ancestor.defines.init))) & ended(defines.init))
}

/// Adds what is derived. Where the author has registered a method of the same name, that stays.
pub fn fill(namespace: &mut Namespace, layout: &Layout, own: Flags) -> Result<(), Failure> {
    let derives = namespace.class.derives;
    if derives.has(TR_DERIVE_INIT) {
        init::fill(namespace, layout)?;
    }
    if own.has(TR_DERIVE_CLOSE) {
        close::fill(namespace, layout)?;
    }
    let hashes = own.has(TR_DERIVE_EQ) && derives.has(TR_DERIVE_HASH);
    let tables: [(_, &[_]); 4] = [
        (own.has(TR_DERIVE_REPR), &repr::METHODS),
        (own.has(TR_DERIVE_EQ), &compare::EQUALITY),
        (own.has(TR_DERIVE_ORDER), &compare::ORDER),
        (hashes, &compare::HASH),
    ];
    tables.into_iter().filter(|(wanted, _)| *wanted).try_for_each(|(_, methods)| offer(namespace, methods))?;
    pickle::fill(namespace, layout, own)
}

/// Points CPython's slots straight at the derived methods, where those are what the class has.
pub fn install_slots(class: Kept<Class>) -> PyResult<()> {
    let (derives, native) = (class.derives, as_type(class.native));
    let all_serve =
        |methods: &'static [Method]| methods.iter().try_fold(true, |all, it| PyResult::Ok(all && it.serves(native)?));
    // SAFETY: no other thread has the type yet.
    let slots = unsafe { &mut *native.ptr().cast::<ffi::PyTypeObject>() };
    if derives.has(TR_DERIVE_REPR) && all_serve(&repr::METHODS)? {
        slots.tp_repr = Some(repr::slot);
    }
    if derives.has(TR_DERIVE_HASH) && all_serve(&compare::HASH)? {
        slots.tp_hash = Some(compare::hash_slot);
    }
    let is_all_derived = Layout::on(slots).is_some_and(|layout| layout.frame.foreign.is_none())
        && class.lineage().all(|class| !class.defines.comparison);
    if derives.has(TR_DERIVE_EQ) && is_all_derived {
        slots.tp_richcompare =
            Some(if derives.has(TR_DERIVE_ORDER) { compare::slot::<true> } else { compare::slot::<false> });
    }
    Ok(())
}
