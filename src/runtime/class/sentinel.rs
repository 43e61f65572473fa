//! Learning that an instance is garbage, before the collector clears anything.
//!
//! Its own `tp_finalize` would not do: CPython resets that in every Python subclass, and calls it only once. So the
//! instance holds a sentinel, which is garbage whenever the instance is, and has a finalizer that nobody can change.
//!
//! The sentinel holds a weak reference to itself, its herald, and does not tell the collector. So the herald is never
//! garbage, and its callback runs. All callbacks come before any finalizer, and so the first sentinel to be finalized
//! knows every instance in the garbage, and can [close them in order](super::finalize). The first callback also lists
//! the rest of the garbage, if that has finalizers which must run before.

use super::{Instance, finalize};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, builtin, collector, exit::shield, ffi, garbage, guard, py, slot};
use crate::runtime::keeper::{self, INTERNAL_TYPE, Visitor};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

#[repr(C)]
struct Sentinel {
    head: ffi::PyObject,
    weak_references: *mut ffi::PyObject,
    herald: Option<Owned>,
    /// The instance's interpreter's. It is set while the herald has the instance, or that waits in the queue.
    sentinels: Cell<*const Sentinels>,
}

/// What a herald has after the fields of a weak reference.
struct Watched {
    /// Not counted. The instance takes it back before it is freed.
    instance: Cell<*mut ffi::PyObject>,
    was_spared: Cell<bool>,
}

/// An instance in the garbage.
pub(super) struct Doomed {
    pub object: Owned,
    /// Whether an earlier collection ran the finalizers around it, and could not close it.
    pub was_spared: bool,
}

/// One interpreter's share.
#[derive(Default)]
pub struct Sentinels {
    /// The sentinel's type, the herald's type, and the herald's callback.
    objects: OnceLock<[Owned; 3]>,
    /// It is empty but between a collection's callbacks and its finalizers.
    queue: Mutex<Vec<Doomed>>,
    /// All the garbage around the queue, if any of that has a finalizer of its own to run.
    garbage: Mutex<Vec<Owned>>,
}

static mut OFFSETS: [ffi::PyMemberDef; 2] =
    [host::offset_member(c"__weaklistoffset__", std::mem::offset_of!(Sentinel, weak_references)), host::END_OF_MEMBERS];

static mut ANNOUNCE: ffi::PyMethodDef = host::method(c"announce", announce, ffi::METH_NOARGS, c"");

impl Sentinels {
    fn objects(&self) -> PyResult<&[Owned; 3]> {
        if let Some(objects) = self.objects.get() {
            return Ok(objects);
        }
        let slots = [
            slot!(Py_tp_dealloc, dealloc),
            slot!(Py_tp_traverse, traverse),
            slot!(Py_tp_finalize, finalize_all),
            slot!(Py_tp_members, &raw const OFFSETS),
        ];
        let sentinel = host::new_class(c"typereg.sentinel", size_of::<Sentinel>(), INTERNAL_TYPE, &slots, None)?;
        let (size, bases) = (watched_offset() + size_of::<Watched>(), host::tuple_of(&[weak_reference_type()])?);
        let herald = host::new_class(c"typereg.herald", size, ffi::Py_TPFLAGS_IMMUTABLETYPE, &[], Some(&bases))?;
        let callback = Owned::new(py!(PyDescr_NewMethod(herald.ptr().cast(), &raw mut ANNOUNCE)))?;
        Ok(self.objects.get_or_init(|| [sentinel.clone(), herald.clone(), callback.clone()]))
    }

    fn queue(&self) -> MutexGuard<'_, Vec<Doomed>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replace_garbage(&self, garbage: Vec<Owned>) -> Vec<Owned> {
        std::mem::replace(&mut self.garbage.lock().unwrap_or_else(PoisonError::into_inner), garbage)
    }

    pub fn traverse(&self, visitor: &Visitor) {
        self.objects.get().into_iter().flatten().for_each(|object| visitor.visit(object));
    }
}

fn weak_reference_type() -> &'static TypeObject {
    super::as_type(builtin!(_PyWeakref_RefType))
}

/// Whether it has a finalizer to run, and is no sentinel.
pub(super) fn awaits_other_finalizer(object: &Object) -> bool {
    let class = TypeObject::of(object);
    let is_other = |own: ffi::destructor| !std::ptr::fn_addr_eq(own, finalize_all as ffi::destructor);
    field!(class.tp_finalize).is_some_and(is_other) && py!(PyObject_GC_IsFinalized(object.ptr())) == 0
}

fn watched_offset() -> usize {
    let base = weak_reference_type();
    field!(base.tp_basicsize) as usize
}

impl Watched {
    /// # Safety
    /// It is a herald, which lives for `'a`.
    unsafe fn of<'a>(herald: *mut ffi::PyObject) -> &'a Self {
        // SAFETY: the herald's type has room for it, which starts zeroed.
        unsafe { &*herald.byte_add(watched_offset()).cast() }
    }

    /// Gives up the instance, if that is garbage.
    fn take(&self) -> Option<Doomed> {
        // SAFETY: see the field.
        let object = unsafe { Object::maybe(self.instance.get()) }.filter(|it| collector::is_garbage(it))?;
        self.instance.set(null_mut());
        Some(Doomed { object: object.to_owned(), was_spared: self.was_spared.get() })
    }
}

impl<'a> Instance<'a> {
    fn sentinel_slot(self) -> Option<*mut *mut ffi::PyObject> {
        self.layout.frame.sentinel.map(|offset| self.base.wrapping_add(offset).cast())
    }

    fn sentinels(self) -> &'a Sentinels {
        &self.layout.registry().expect("it has a class").interpreter.sentinels
    }

    pub(super) fn sentinel(self) -> Option<&'a Object> {
        // SAFETY: the slot owns a sentinel, or is NULL.
        unsafe { Object::maybe(*self.sentinel_slot()?) }
    }

    /// Gives it a sentinel, if it needs one and has none.
    pub(super) fn watch(self, was_spared: bool) -> PyResult<()> {
        let Some(slot) = self.sentinel_slot().filter(|_| self.sentinel().is_none()) else { return Ok(()) };
        let [sentinel_type, herald_type, callback] = self.sentinels().objects()?;
        let sentinel = Owned::new(py!(PyType_GenericAlloc(sentinel_type.ptr().cast(), 0)))?;
        let arguments = host::tuple_of(&[&sentinel, callback])?;
        let base = weak_reference_type();
        let new = field!(base.tp_new).expect("a weak reference can be made");
        // SAFETY: the two are of their types, and zeroed is a valid start for both. The slot is this instance's.
        unsafe {
            let herald = Owned::new(shield(|| new(herald_type.ptr().cast(), arguments.ptr(), null_mut())))?;
            let (watched, fields) = (Watched::of(herald.ptr()), sentinel.ptr().cast::<Sentinel>());
            watched.instance.set(self.object.ptr());
            watched.was_spared.set(was_spared);
            (*fields).herald = Some(herald);
            (*fields).sentinels.set(self.sentinels());
            self.unwatch();
            host::replace(slot, Some(sentinel));
        }
        Ok(())
    }

    /// As [`Self::watch`], for an instance that is not new.
    pub(super) fn watch_again(self) -> PyResult<()> {
        if self.sentinel_slot().is_some() && self.sentinel().is_none() {
            self.watch(false)?;
            collector::make_young(self.object);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn unwatch(self) {
        // SAFETY: the slot owns a sentinel, or is NULL.
        unsafe {
            let Some(sentinel) = self.sentinel_slot().and_then(|slot| host::replace(slot, None)) else { return };
            let fields = &*sentinel.ptr().cast::<Sentinel>();
            fields.herald.iter().for_each(|herald| Watched::of(herald.ptr()).instance.set(null_mut()));
            fields.sentinels.set(std::ptr::null());
        }
    }
}

unsafe extern "C" fn announce(herald: *mut ffi::PyObject, _: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the method's descriptor checked the type. See `Watched::instance` for that.
    let (watched, object) = unsafe { (Watched::of(herald), Object::maybe(Watched::of(herald).instance.get())) };
    guard(|| {
        if let Some(instance) = object.filter(|it| collector::is_garbage(it)).and_then(Instance::of)
            && instance.sentinels().queue().is_empty()
        {
            // SAFETY: this is a weak reference's callback, and the instance is garbage.
            let all = unsafe { garbage::all_if_any(instance.object, awaits_other_finalizer) };
            instance.sentinels().replace_garbage(all);
        }
        // With no room, it is left to its own sentinel.
        if let Some(mut queue) = object.and_then(Instance::of).map(|instance| instance.sentinels().queue())
            && queue.try_reserve(1).is_ok()
        {
            queue.extend(watched.take());
        }
        Ok(host::none().to_owned().into_ptr())
    })
}

unsafe extern "C" fn finalize_all(sentinel: *mut ffi::PyObject) {
    // SAFETY: CPython passes a live sentinel. See its fields.
    let Sentinel { herald, sentinels, .. } = unsafe { &*sentinel.cast() };
    // SAFETY: as above.
    let (Some(herald), Some(sentinels)) = (herald, unsafe { sentinels.get().as_ref() }) else { return };
    // SAFETY: as above.
    let (queued, own) = (std::mem::take(&mut *sentinels.queue()), unsafe { Watched::of(herald.ptr()) }.take());
    let garbage = sentinels.replace_garbage(Vec::new());
    host::aside_unraisable(None, || {
        let resurrected = finalize::run_finalizers(garbage, queued.iter().chain(&own));
        // With no memory to find out, any may be.
        let is_resurrected = |object: &Object| resurrected.as_ref().map_or(true, |it| it.has(object));
        [&queued[..], own.as_slice()].into_iter().for_each(|doomed| finalize::close_all(doomed, &is_resurrected));
    });
}

unsafe extern "C" fn traverse(sentinel: *mut ffi::PyObject, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython passes a live object.
    Visitor::run(visit, argument, |visitor| visitor.visit(unsafe { Object::at(sentinel) }.class()))
}

unsafe extern "C" fn dealloc(sentinel: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on a sentinel. The herald goes first, or its callback would run.
    unsafe {
        ffi::PyObject_GC_UnTrack(sentinel.cast());
        (*sentinel.cast::<Sentinel>()).herald = None;
        shield(|| ffi::PyObject_ClearWeakRefs(sentinel));
        keeper::free(sentinel);
    }
}
