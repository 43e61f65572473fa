//! Learning that an instance is garbage, before the collector clears anything.
//!
//! Its own `tp_finalize` would not do: CPython resets that in every Python subclass, and calls it only once. So the
//! instance holds a sentinel, which is garbage whenever the instance is, and has a finalizer that nobody can change.
//!
//! The sentinel holds a weak reference to itself, its watcher, and does not tell the collector. So the watcher is never
//! garbage, and its callback runs. All callbacks come before any finalizer, and so the first sentinel to be finalized
//! knows every instance in the garbage, and can [close them in order](super::finalize). The first callback also lists
//! the rest of the garbage, if that has finalizers which must run before.

use super::{Instance, finalize};
use crate::host::{self, Method, Object, Owned, PyResult, TypeObject, Visitor};
use crate::host::{builtin, collector, ffi, field, park_on_thread_exit, slot};
use crate::runtime::store::{Boxed, Cached, Mark, PyBox};
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{cell::Cell, ptr::null_mut};

#[repr(C)]
struct Sentinel {
    head: ffi::PyObject,
    weak_references: *mut ffi::PyObject,
    watcher: Option<Owned>,
    sentinels: Option<PyBox<Sentinels>>,
}

/// What a watcher has after the fields of a weak reference.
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
struct Sentinels {
    sentinel_type: Owned,
    watcher_type: Owned,
    callback: Owned,
    /// It is empty but between a collection's callbacks and its finalizers.
    queue: Mutex<Vec<Doomed>>,
    /// All the garbage around the queue, if any of that has a finalizer of its own to run.
    garbage: Mutex<Vec<Owned>>,
}

impl Sentinels {
    fn create() -> PyResult<Owned> {
        static ANNOUNCE: Method = Method::new(c"announce", ffi::METH_NOARGS, announce, c"");
        let offset = std::mem::offset_of!(Sentinel, weak_references);
        let offsets = [host::offset_member(c"__weaklistoffset__", offset), host::END_OF_MEMBERS];
        let slots = [
            slot!(Py_tp_dealloc, dealloc),
            slot!(Py_tp_traverse, traverse),
            slot!(Py_tp_finalize, finalize_all),
            slot!(Py_tp_members, offsets.as_ptr()),
        ];
        let (size, bases) = (watched_offset() + size_of::<Watched>(), host::tuple_of(&[weak_reference_type()])?);
        // SAFETY: the slots are those of a sentinel, and a watcher has only its base's.
        let (sentinel_type, watcher_type) = unsafe {
            (
                host::new_class(c"typereg.sentinel", size_of::<Sentinel>(), host::INTERNAL_TYPE, &slots, None)?,
                host::new_class(c"typereg.watcher", size, ffi::Py_TPFLAGS_IMMUTABLETYPE, &[], Some(&bases))?,
            )
        };
        let callback = ANNOUNCE.descriptor(TypeObject::expect(&watcher_type))?;
        let sentinels =
            Self { sentinel_type, watcher_type, callback, queue: Mutex::default(), garbage: Mutex::default() };
        Ok(PyBox::new(&*PyBox::<Self>::new_type()?, sentinels)?.object().to_owned())
    }

    fn of(instance: Instance) -> PyResult<PyBox<Self>> {
        let cached = instance.layout.interpreter().expect("it has a class").cached(Cached::Sentinels, Self::create)?;
        Ok(PyBox::of(cached.to_owned()).expect("`create` made it"))
    }

    fn replace_garbage(&self, garbage: Vec<Owned>) -> Vec<Owned> {
        std::mem::replace(&mut self.garbage.lock().unwrap_or_else(PoisonError::into_inner), garbage)
    }

    fn queue(&self) -> MutexGuard<'_, Vec<Doomed>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Boxed for Sentinels {
    const NAME: &std::ffi::CStr = c"typereg.sentinels";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Sentinels> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        [&self.sentinel_type, &self.watcher_type, &self.callback].into_iter().for_each(|it| visitor.visit(it));
    }
}

fn weak_reference_type() -> &'static TypeObject {
    TypeObject::expect(builtin!(_PyWeakref_RefType))
}

/// Whether it has a finalizer to run, and is no sentinel.
pub(super) fn awaits_other_finalizer(object: &Object) -> bool {
    let class = TypeObject::of(object);
    let is_other = |own: ffi::destructor| !std::ptr::fn_addr_eq(own, finalize_all as ffi::destructor);
    field!(class.tp_finalize).is_some_and(is_other) && !host::api::PyObject_GC_IsFinalized(object)
}

fn watched_offset() -> usize {
    let base = weak_reference_type();
    field!(base.tp_basicsize) as usize
}

impl Watched {
    /// # Safety
    /// It is a watcher.
    unsafe fn of(watcher: &Object) -> &Self {
        // SAFETY: the watcher's type has room for it, which starts zeroed.
        unsafe { &*watcher.ptr().byte_add(watched_offset()).cast() }
    }

    fn garbage(&self) -> Option<&Object> {
        // SAFETY: the instance takes its address back before it is freed.
        unsafe { Object::maybe(self.instance.get()) }.filter(|it| collector::is_garbage(it))
    }

    /// Gives up the instance, if that is garbage.
    fn take(&self) -> Option<Doomed> {
        let object = self.garbage()?.to_owned();
        self.instance.set(null_mut());
        Some(Doomed { object, was_spared: self.was_spared.get() })
    }
}

impl Instance<'_> {
    /// Gives it a sentinel, if it needs one and has none.
    pub(super) fn watch(self, was_spared: bool) -> PyResult<()> {
        let Some(slot) = self.sentinel().filter(|slot| slot.is_empty()) else { return Ok(()) };
        let (sentinels, base) = (Sentinels::of(self)?, weak_reference_type());
        let sentinel = host::api::PyType_GenericAlloc(TypeObject::expect(&sentinels.sentinel_type), 0)?;
        let (class, arguments) = (sentinels.watcher_type.ptr(), host::tuple_of(&[&sentinel, &sentinels.callback])?);
        let new = field!(base.tp_new).expect("a weak reference can be made");
        // SAFETY: the two are of their types, and zeroed is a valid start for both.
        unsafe {
            let watcher = Owned::from_raw(park_on_thread_exit(|| new(class.cast(), arguments.ptr(), null_mut())))?;
            let (watched, fields) = (Watched::of(&watcher), sentinel.ptr().cast::<Sentinel>());
            watched.instance.set(self.object.ptr());
            watched.was_spared.set(was_spared);
            ((*fields).watcher, (*fields).sentinels) = (Some(watcher), Some(sentinels));
        }
        self.unwatch();
        slot.replace(Some(sentinel));
        Ok(())
    }

    /// As [`Self::watch`], for an instance that is not new.
    pub(super) fn watch_again(self) -> PyResult<()> {
        if self.sentinel().is_some_and(|slot| slot.is_empty()) {
            self.watch(false)?;
            collector::make_young(self.object);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn unwatch(self) {
        let Some(sentinel) = self.sentinel().and_then(|slot| slot.replace(None)) else { return };
        // SAFETY: only `watch` fills the slot, and the sentinel's field.
        unsafe {
            (*sentinel.ptr().cast::<Sentinel>()).watcher.iter().for_each(|it| Watched::of(it).instance.set(null_mut()))
        };
    }
}

extern "C" fn announce(watcher: &Object, _: Option<&Object>) -> Option<Owned> {
    // SAFETY: this is a method of watchers alone, whose descriptor has checked the type.
    let watched = unsafe { Watched::of(watcher) };
    host::trampoline(|| {
        if let Some(instance) = watched.garbage().and_then(Instance::of) {
            let sentinels = Sentinels::of(instance)?;
            if sentinels.queue().is_empty() {
                // SAFETY: this is a weak reference's callback, and the instance is garbage.
                sentinels
                    .replace_garbage(unsafe { host::garbage::all_if_any(instance.object, awaits_other_finalizer) });
            }
            // With no room, it is left to its own sentinel.
            let mut queue = sentinels.queue();
            queue.try_reserve(1).map(|()| queue.extend(watched.take())).ok();
        }
        Ok(host::none().to_owned())
    })
}

unsafe extern "C" fn finalize_all(sentinel: *mut ffi::PyObject) {
    // SAFETY: CPython passes a live sentinel.
    let Sentinel { watcher: Some(watcher), sentinels: Some(sentinels), .. } = (unsafe { &*sentinel.cast() }) else {
        return;
    };
    // SAFETY: `watch` put a watcher there.
    let (queued, own) = (std::mem::take(&mut *sentinels.queue()), unsafe { Watched::of(watcher) }.take());
    let garbage = sentinels.replace_garbage(Vec::new());
    host::run_unraisable(None, || {
        let resurrected = finalize::run_finalizers(garbage, queued.iter().chain(&own));
        // With no memory to find out, any may be.
        let is_resurrected = |object: &Object| resurrected.as_ref().map_or(true, |it| it.has(object));
        [&queued[..], own.as_slice()].into_iter().for_each(|doomed| finalize::close_all(doomed, &is_resurrected));
    });
}

unsafe extern "C" fn traverse(sentinel: &Object, visit: ffi::visitproc, argument: *mut c_void) -> c_int {
    // SAFETY: CPython passes a sentinel, and the collector's own callback.
    let (sentinels, visitor) =
        unsafe { (&(*sentinel.ptr().cast::<Sentinel>()).sentinels, Visitor::new(visit, argument)) };
    visitor
        .run(|visitor| sentinels.iter().map(PyBox::object).chain([sentinel.class()]).for_each(|it| visitor.visit(it)))
}

unsafe extern "C" fn dealloc(sentinel: *mut ffi::PyObject) {
    // SAFETY: CPython calls this once, on a sentinel. The watcher goes first, or its callback would run.
    unsafe {
        ffi::PyObject_GC_UnTrack(sentinel.cast());
        sentinel.cast::<Sentinel>().drop_in_place();
        park_on_thread_exit(|| ffi::PyObject_ClearWeakRefs(sentinel));
        host::free(sentinel);
    }
}
