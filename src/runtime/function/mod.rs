//! The one function type: a vectorcall object that binds like a Python function.

mod choice;
mod entries;
mod introspect;
mod outline;
mod overload;

pub use overload::Overload;

use super::call::{Body, Implementation, Source};
use super::store::{Cached, Failure};
use crate::host::{self, Entry, Object, ObjectCell, Owned, PyResult, Shared, TypeObject, Visitor};
use crate::host::{ffi, field, guard_unraisable, slot};
use std::ffi::{c_int, c_void};
use std::{cell::Cell, mem::offset_of};

#[repr(C)]
pub struct Function {
    head: Object,
    entries: Cell<entries::Entries>,
    /// That of `first`, for the entries, once it is finished.
    body: Cell<*const Body>,
    first: Shared<Overload>,
    /// Whether it stands for `first` alone, as the items of `__overloads__` do.
    is_alone: bool,
    /// The owner of its module's store.
    module: Owned,
    dict: ObjectCell,
    weak_references: Cell<*mut ffi::PyObject>,
    /// The attributes that have been made or assigned so far, in a dict.
    attributes: ObjectCell,
}

impl Function {
    fn new_type() -> PyResult<Owned> {
        let offsets = [
            host::offset_member(c"__vectorcalloffset__", offset_of!(Self, entries)),
            host::offset_member(c"__dictoffset__", offset_of!(Self, dict)),
            host::offset_member(c"__weaklistoffset__", offset_of!(Self, weak_references)),
            host::END_OF_MEMBERS,
        ];
        let slots = [
            slot!(Py_tp_dealloc, dealloc),
            slot!(Py_tp_traverse, traverse),
            slot!(Py_tp_clear, clear),
            slot!(Py_tp_call, ffi::PyVectorcall_Call),
            slot!(Py_tp_descr_get, bind),
            slot!(Py_tp_members, offsets.as_ptr()),
            slot!(Py_tp_getset, introspect::GETTERS.as_ptr()),
            slot!(Py_tp_repr, introspect::repr),
            slot!(Py_tp_getattro, introspect::get_attribute),
            slot!(Py_tp_setattro, introspect::set_attribute),
        ];
        let flags = host::INTERNAL_TYPE | ffi::Py_TPFLAGS_HAVE_VECTORCALL | ffi::Py_TPFLAGS_METHOD_DESCRIPTOR;
        // SAFETY: the slots are those of a function. CPython copies the members, and the getters are static.
        let class = unsafe { host::new_class(c"typereg.function", size_of::<Self>(), flags, &slots, None) }?;
        let own = TypeObject::expect(&class);
        own.define(&*host::intern(introspect::REDUCE.name())?, &*introspect::REDUCE.descriptor(own)?)?;
        Ok(class)
    }

    /// Makes a function that its module holds, and will [`Self::finish`].
    pub fn register(first: Shared<Overload>) -> PyResult<Owned> {
        let store = first.source.scope.store.clone();
        Self::make(first, false).inspect(|function| _ = store.hold(function.clone()))
    }

    pub fn make(first: Shared<Overload>, is_alone: bool) -> PyResult<Owned> {
        host::check_headroom()?;
        let store = &first.source.scope.store;
        let (class, module) =
            (store.interpreter.cached(Cached::FunctionType, Self::new_type)?, store.owner().to_owned());
        // SAFETY: the object has this layout, keeps its own header, and is filled before the collector sees it.
        let object = unsafe {
            let object = host::allocate(class)?;
            let (place, (dict, weak_references, attributes)) = (object.ptr().cast::<Self>(), Default::default());
            let (head, entries) = ((&raw const (*place).head).read(), entries::Entries::GENERAL.into());
            let body = std::ptr::null::<Body>().into();
            place.write(Self { head, entries, body, first, is_alone, module, dict, weak_references, attributes });
            host::track(&object);
            object
        };
        host::share_between_threads(&object);
        Ok(object)
    }

    #[inline]
    pub fn of(object: &Object) -> Option<&Self> {
        let class = TypeObject::of(object);
        // SAFETY: only the function type has this table of getters.
        std::ptr::addr_eq(field!(class.tp_getset), introspect::GETTERS.as_ptr()).then(|| unsafe { Self::at(object) })
    }

    /// # Safety
    /// The object is a function.
    #[inline(always)]
    pub unsafe fn at(object: &Object) -> &Self {
        // SAFETY: it has these fields.
        unsafe { &*object.ptr().cast() }
    }

    #[inline(always)]
    pub fn first(&self) -> &Overload {
        &self.first
    }

    fn source(&self) -> &Source {
        &self.first.source
    }

    fn overloads(&self) -> impl Iterator<Item = &Shared<Overload>> + Clone {
        std::iter::successors(Some(&self.first), |overload| overload.next.get().filter(|_| !self.is_alone))
    }

    pub fn belongs_to(&self, module: &Object) -> bool {
        self.module.is(module)
    }

    fn is_overloaded(&self) -> bool {
        self.overloads().nth(1).is_some()
    }

    /// Checks what had to wait for the rest of the module, and picks the code that each call will run.
    pub fn finish(&self) -> Result<(), Failure> {
        if !matches!(self.source().implementation, Implementation::Builtin(_)) {
            self.overloads().try_for_each(|overload| overload.body().map(drop))?;
            self.is_overloaded().then(|| Overload::check_distinct(self.overloads())).transpose()?;
            self.body.set(self.first.body()?);
            self.entries.set(entries::choose(self));
        }
        Ok(())
    }

    /// # Safety
    /// The entry is right for this function, until it is retired.
    pub unsafe fn enter_by(&self, vectorcall: Entry) {
        self.entries.set(entries::Entries { vectorcall, ..entries::Entries::GENERAL });
    }

    /// Returns to the general path, which relies on nothing that the collector clears.
    pub fn retire(&self) {
        self.entries.set(entries::Entries::GENERAL);
    }
}

extern "C" fn bind(function: &Object, instance: Option<&Object>, _: Option<&Object>) -> Option<Owned> {
    host::trampoline(|| match instance.filter(|instance| !instance.is_none()) {
        Some(instance) => host::bound_method(function, instance),
        None => Ok(function.to_owned()),
    })
}

unsafe extern "C" fn traverse(function: &Function, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: they are the collector's own.
    unsafe { Visitor::new(visit, argument) }.run(|visitor| {
        [function.head.class(), &function.module].into_iter().for_each(|it| visitor.visit(it));
        [&function.dict, &function.attributes].into_iter().for_each(|it| visitor.visit_cell(it));
    })
}

extern "C" fn clear(function: &Function) -> c_int {
    drop((function.dict.replace(None), function.attributes.replace(None)));
    0
}

unsafe extern "C" fn dealloc(function: *mut Function) {
    // SAFETY: CPython calls this once, on a function.
    guard_unraisable(None, || unsafe {
        ffi::PyObject_GC_UnTrack(function.cast());
        if !(*function).weak_references.get().is_null() {
            host::py!(PyObject_ClearWeakRefs(function.cast()));
        }
        function.drop_in_place();
        host::free(function.cast());
        Ok(())
    });
}
