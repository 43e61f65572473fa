//! The one function type: a vectorcall object that binds like a Python function.

mod arguments;
mod binding;
mod body;
mod call;
mod fill;
mod forward;
mod general;
mod introspect;
mod outline;
mod overload;
mod quick;
mod result;
mod run;
mod source;

pub use arguments::Arguments;
pub(crate) use arguments::MAX_UNROLLED;
pub use binding::Parameters;
pub use body::{Action, Body};
pub use call::Call;
pub use general::entry as general_entry;
pub use overload::{Overload, Owner, Purpose};
pub(crate) use quick::{ANY_SHAPES, specialised};
pub use result::Outcome;
pub use source::{Definition, Origin, Source};

use super::class::Class;
use super::failure::Failure;
use super::keeper::{self, INTERNAL_TYPE, Keeper, Kept, Visitor};
use super::module::Registry;
use crate::host::{self, Object, Owned, PyResult, ffi, guard, guard_unraisable, slot};
use crate::model::names::Unfit;
use forward::Forward;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::offset_of;
use std::ptr::null_mut;

#[repr(C)]
pub struct Function {
    head: Object,
    entry: Cell<ffi::vectorcallfunc>,
    slot_entry: Cell<quick::SlotEntry>,
    /// What a quick entry runs.
    quick: Cell<Option<Kept<Body>>>,
    first: Kept<Overload>,
    /// See [`quick::takes_receiver_alone`].
    takes_receiver_alone: Cell<bool>,
    /// Whether it stands for `first` alone, as the items of `__overloads__` do.
    alone: bool,
    registry: Keeper<Registry>,
    dict: Cell<Option<Owned>>,
    weak_references: Cell<*mut ffi::PyObject>,
    /// The attributes that have been made or assigned so far, in a dict.
    attributes: Cell<Option<Owned>>,
    /// Set where calls go to a builtin, and `first` only describes it.
    forward: Option<Kept<Forward>>,
}

static mut OFFSETS: [ffi::PyMemberDef; 4] = [
    host::offset_member(c"__vectorcalloffset__", offset_of!(Function, entry)),
    host::offset_member(c"__dictoffset__", offset_of!(Function, dict)),
    host::offset_member(c"__weaklistoffset__", offset_of!(Function, weak_references)),
    host::END_OF_MEMBERS,
];

impl Function {
    pub fn new_type() -> PyResult<Owned> {
        let slots = [
            slot!(Py_tp_dealloc, dealloc),
            slot!(Py_tp_traverse, traverse),
            slot!(Py_tp_clear, clear),
            slot!(Py_tp_call, ffi::PyVectorcall_Call),
            slot!(Py_tp_descr_get, bind),
            slot!(Py_tp_members, &raw const OFFSETS),
        ];
        let flags = INTERNAL_TYPE | ffi::Py_TPFLAGS_HAVE_VECTORCALL | ffi::Py_TPFLAGS_METHOD_DESCRIPTOR;
        let slots = host::Slots::from_iter(slots.into_iter().chain(introspect::slots()));
        host::new_class(c"typereg.function", size_of::<Self>(), flags, &slots, None)
    }

    /// Makes a function that its registry holds, and will [`Self::finish`].
    pub fn register(first: Kept<Overload>) -> PyResult<Owned> {
        let function = Self::make(first, false, None)?;
        first.registry.hold_function(function.clone());
        Ok(function)
    }

    fn make(first: Kept<Overload>, alone: bool, forward: Option<Kept<Forward>>) -> PyResult<Owned> {
        host::check_headroom()?;
        let entry = if forward.is_some() { forward::entry } else { general::entry };
        let class = &first.registry.interpreter.function_type;
        // SAFETY: it is the function type, and the object is filled at once.
        let object = unsafe { host::allocate(class) }?;
        let function = object.ptr().cast::<Self>();
        // SAFETY: the object is new and has this layout, and the collector does not see it until it is filled.
        unsafe {
            (&raw mut (*function).entry).write(Cell::new(entry));
            (&raw mut (*function).slot_entry).write(Cell::new(quick::by_vectorcall));
            (&raw mut (*function).quick).write(Cell::new(None));
            (&raw mut (*function).first).write(first);
            (&raw mut (*function).takes_receiver_alone).write(Cell::new(false));
            (&raw mut (*function).alone).write(alone);
            (&raw mut (*function).registry).write(Keeper::around(first.registry));
            (&raw mut (*function).dict).write(Cell::new(None));
            (&raw mut (*function).weak_references).write(Cell::new(null_mut()));
            (&raw mut (*function).attributes).write(Cell::new(None));
            (&raw mut (*function).forward).write(forward);
            ffi::PyObject_GC_Track(function.cast());
        }
        host::share_between_threads(&object);
        Ok(object)
    }

    pub fn of(object: &Object) -> Option<&Self> {
        // SAFETY: only the function type has this getter table.
        unsafe { ((*object.type_ptr()).tp_getset == introspect::getters()).then(|| Self::at(object.ptr())) }
    }

    /// # Safety
    /// `object` is a live function.
    #[inline(always)]
    pub unsafe fn at<'a>(object: *mut ffi::PyObject) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { &*object.cast() }
    }

    pub fn overloads(&self) -> impl Iterator<Item = Kept<Overload>> + Clone + use<> {
        let alone = self.alone;
        std::iter::successors(Some(self.first), move |overload| overload.next.get().filter(|_| !alone))
    }

    pub fn belongs_to(&self, registry: &Registry) -> bool {
        self.registry.object().is(registry.object())
    }

    fn is_overloaded(&self) -> bool {
        self.overloads().nth(1).is_some()
    }

    pub fn add_overload(&self, overload: Kept<Overload>) -> Result<(), Failure> {
        overload.check_fits_after(self.overloads())?;
        self.overloads().last().inspect(|last| last.next.set(Some(overload)));
        Ok(())
    }

    /// Checks what is left. Most functions are never called, so one that needs no more is built at its first call.
    pub fn finish(&self) -> Result<(), Failure> {
        self.first.check(true).map_err(Unfit::into_final)?;
        if self.first.resolved().is_none() && !self.is_overloaded() {
            self.entry.set(first_call);
            return Ok(());
        }
        self.choose_entry()
    }

    /// Its class, if it is a method that has yet to be built. An `__init__` then also leaves the choice of how that
    /// class is called to its own first call.
    pub fn waiting_in(&self) -> Option<Kept<Class>> {
        self.first.owner.classes().next().filter(|_| self.first.resolved().is_none())
    }

    /// Builds it now, if it has been checked.
    pub fn stop_waiting(&self) -> Result<(), Failure> {
        if self.first.is_checked.get() { self.first.finished().map(drop) } else { Ok(()) }
    }

    fn choose_entry(&self) -> Result<(), Failure> {
        host::check_headroom()?;
        let body = self.first.finished()?;
        let entry = if self.is_overloaded() {
            Overload::check_distinct(self.overloads())?;
            quick::entry_for_overloads(self.overloads().filter_map(Overload::resolved))
        } else {
            self.takes_receiver_alone.set(quick::takes_receiver_alone(body));
            quick::entries_for(body).inspect(|&(_, it)| self.slot_entry.set(it)).map(|(entry, _)| entry)
        };
        entry.inspect(|&entry| self.enter_by(entry, body));
        Ok(())
    }

    /// Gives it an entry that relies on nothing but its registry and this body.
    pub fn enter_by(&self, entry: ffi::vectorcallfunc, body: Kept<Body>) {
        self.quick.set(Some(body));
        self.entry.set(entry);
    }

    /// For such an entry.
    #[inline(always)]
    pub fn quick_body(&self) -> Option<Kept<Body>> {
        self.quick.get()
    }

    /// Returns to the general entry, which relies on nothing that the collector clears.
    pub fn retire(&self) {
        self.entry.set(general::entry);
        self.slot_entry.set(quick::by_vectorcall);
        self.takes_receiver_alone.set(false);
    }

    /// Calls it as CPython would: the result is a new reference, or NULL.
    #[inline(always)]
    pub fn call(&self, arguments: Arguments) -> *mut ffi::PyObject {
        // SAFETY: `arguments` is a valid vectorcall.
        unsafe { self.entry.get()(self.head.ptr(), arguments.start(), arguments.positional(), arguments.names_ptr()) }
    }

    /// As [`Self::call`], with one argument or two.
    #[inline(always)]
    pub fn call_with(&self, first: &Object, second: Option<&Object>) -> *mut ffi::PyObject {
        // SAFETY: the entry is this function's own.
        unsafe { self.slot_entry.get()(first, second, self) }
    }

    /// Calls it with one argument, for a result that need not be an object.
    #[inline(always)]
    pub fn call_on<T: Outcome>(&self, receiver: &Object) -> PyResult<T> {
        if self.takes_receiver_alone.get()
            // SAFETY: that is said only of a function with such a quick body.
            && let Some(result) = unsafe { quick::of_receiver(self.quick_body().unwrap_unchecked(), receiver) }
        {
            return result;
        }
        host::rarely(Owned::new(self.call(Arguments::of(&[receiver])))).map(T::of_object)
    }
}

unsafe extern "C" fn first_call(
    function: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: usize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a vectorcall of a function.
    let (function, arguments) = unsafe { (Function::at(function), Arguments::new(start, count, names)) };
    guard(|| {
        function.first.finished()?;
        function.entry.set(general::entry);
        function.choose_entry()?;
        if let (Owner::Class(class), "__init__") = (function.first.owner, function.first.source.name()) {
            class.choose_construction()?;
        }
        Ok(function.call(arguments))
    })
}

unsafe extern "C" fn bind(
    function: *mut ffi::PyObject,
    instance: *mut ffi::PyObject,
    _: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: CPython passes the function, and an instance or NULL.
    let (function, instance) = unsafe { (Object::at(function), Object::maybe(instance)) };
    guard(|| match instance.filter(|instance| !instance.is_none()) {
        Some(instance) => host::bound_method(function, instance).map(Owned::into_ptr),
        None => Ok(function.to_owned().into_ptr()),
    })
}

unsafe extern "C" fn traverse(object: *mut ffi::PyObject, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython calls this on a live function, while nothing changes it.
    Visitor::run(visit, argument, |visitor| unsafe {
        let function = Function::at(object);
        visitor.visit(function.head.class());
        visitor.visit(function.registry.object());
        [&function.dict, &function.attributes]
            .into_iter()
            .flat_map(|it| &*it.as_ptr())
            .for_each(|it| visitor.visit(it));
    })
}

unsafe extern "C" fn clear(object: *mut ffi::PyObject) -> c_int {
    // SAFETY: CPython calls this on a live function.
    let function = unsafe { Function::at(object) };
    drop((function.dict.take(), function.attributes.take()));
    0
}

unsafe extern "C" fn dealloc(object: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on a function.
    guard_unraisable(None, || unsafe {
        ffi::PyObject_GC_UnTrack(object.cast());
        if !Function::at(object).weak_references.get().is_null() {
            host::exit::shield(|| ffi::PyObject_ClearWeakRefs(object));
        }
        object.cast::<Function>().drop_in_place();
        keeper::free(object);
        Ok(())
    });
}
