//! All the garbage of a collection that is under way.

use super::{FREE_THREADED, Object, Owned, api, collector, ffi};
use std::collections::TryReserveError;

/// Walks the collector's ring from its head, the one link that has no object and so no mark.
#[cfg(not(Py_GIL_DISABLED))]
fn for_each(member: &Object, visit: &mut dyn FnMut(&Object)) {
    // SAFETY: a link is the next link's address with two bits of flags, and then the notes. An object follows.
    unsafe {
        let next = |link: &*mut usize| Some(link.cast::<*mut usize>().read().map_addr(|address| address & !3));
        let is_object = |link: &*mut usize| link.add(1).read() & collector::GARBAGE != 0;
        let ring = std::iter::successors(Some(member.ptr().cast::<usize>().sub(2)), next);
        let objects = ring.skip_while(is_object).skip(1).take_while(is_object);
        objects.for_each(|link| visit(Object::at(link.add(2).cast())));
    }
}

/// The collector's list leads only one way, so this searches the heap, as each collection does on this build.
#[cfg(Py_GIL_DISABLED)]
fn for_each(_: &Object, visit: &mut dyn FnMut(&Object)) {
    visit_heap(&mut |object| {
        collector::is_garbage(object).then(|| visit(object));
        true
    });
}

/// Stops the other threads, and visits objects until `visit` says no.
#[cfg(Py_GIL_DISABLED)]
fn visit_heap(mut visit: &mut dyn FnMut(&Object) -> bool) {
    use std::ffi::{c_int, c_void};
    unsafe extern "C" fn each(object: *mut ffi::PyObject, visit: *mut c_void) -> c_int {
        // SAFETY: the argument is the one passed below, and CPython passes a live object.
        unsafe { (*visit.cast::<&mut dyn FnMut(&Object) -> bool>())(Object::at(object)) }.into()
    }
    // SAFETY: the thread is attached.
    unsafe { ffi::PyUnstable_GC_VisitObjects(each, (&raw mut visit).cast()) }
}

fn with_world_stopped(work: &mut dyn FnMut()) {
    #[cfg(Py_GIL_DISABLED)]
    visit_heap(&mut |_| {
        work();
        false
    });
    #[cfg(not(Py_GIL_DISABLED))]
    work();
}

/// All the garbage that `member` is part of, if `is_wanted` holds for any of it. With no memory, none.
///
/// # Safety
/// The collector is calling back weak references, and `member` is garbage.
pub unsafe fn all_if_any(member: &Object, is_wanted: impl Fn(&Object) -> bool) -> Vec<Owned> {
    let (mut all, mut count, mut is_any) = (Vec::new(), 0, false);
    for_each(member, &mut |object| (count, is_any) = (count + 1, is_any || is_wanted(object)));
    if is_any && all.try_reserve_exact(count).is_ok() {
        for_each(member, &mut |object| all.push(object.to_owned()));
    }
    all
}

/// For each object, how many references to it come from outside the garbage.
type Counts = rustc_hash::FxHashMap<*mut ffi::PyObject, isize>;

/// What finalizers have made reachable again.
pub struct Resurrected(Counts);

impl Resurrected {
    /// Subtracts the garbage's references to itself, as the collector is about to.
    ///
    /// The caller counts one reference to each of `garbage`, and another to each of `held`. A newer object that only
    /// garbage refers to is garbage too, unless `has_work_left`. So a finalizer saves nothing by filling a list.
    pub fn among<'a>(
        garbage: &[Owned],
        held: impl Iterator<Item = &'a Object> + Clone,
        has_work_left: impl Fn(&Object) -> bool,
    ) -> Result<Self, TryReserveError> {
        let mut outcome = Ok(Self(Counts::default()));
        if !garbage.is_empty() {
            with_world_stopped(&mut || outcome = Self::search(garbage, held.clone(), &has_work_left));
        }
        outcome
    }

    fn search<'a>(
        garbage: &[Owned],
        held: impl Iterator<Item = &'a Object>,
        has_work_left: &dyn Fn(&Object) -> bool,
    ) -> Result<Self, TryReserveError> {
        let (mut counts, mut newer, mut stack) = (Counts::default(), Counts::default(), Vec::new());
        counts.try_reserve(garbage.len())?;
        stack.try_reserve(garbage.len())?;
        // Without the GIL, the collector's list counts a reference too.
        counts.extend(garbage.iter().map(|it| (it.ptr(), it.count() - 1 - isize::from(FREE_THREADED))));
        held.for_each(|it| _ = counts.get_mut(&it.ptr()).map(|count| *count -= 1));
        stack.extend(garbage.iter().map(|it| it.ptr()));
        spread(&mut stack, |next| {
            if let Some(count) = counts.get_mut(&next.ptr()) {
                *count -= 1;
            } else if api::PyObject_GC_IsTracked(next) && !has_work_left(next) {
                newer.try_reserve(1)?;
                let count = newer.entry(next.ptr()).or_insert(next.count());
                *count -= 1;
                if *count == 0 {
                    return counts.try_reserve(1).map(|()| counts.insert(next.ptr(), 0).is_none());
                }
            }
            Ok(false)
        })?;
        stack.try_reserve(counts.len())?;
        stack.extend(counts.iter().filter(|&(_, &count)| count > 0).map(|(&object, _)| object));
        spread(&mut stack, |next| Ok(counts.get_mut(&next.ptr()).is_some_and(|it| std::mem::replace(it, 1) <= 0)))?;
        Ok(Self(counts))
    }

    pub fn has(&self, object: &Object) -> bool {
        self.0.get(&object.ptr()).is_some_and(|&count| count > 0)
    }
}

/// Empties the stack. Each referent of what it has goes on it, if `follows` says so.
fn spread(
    stack: &mut Vec<*mut ffi::PyObject>,
    mut follows: impl FnMut(&Object) -> Result<bool, TryReserveError>,
) -> Result<(), TryReserveError> {
    let mut outcome = Ok(());
    while let Some(object) = stack.pop() {
        // SAFETY: the garbage leads to it, and no code runs that could change that.
        let object = unsafe { Object::at(object) };
        object.for_each_referent(&mut |next| match stack.try_reserve(1).and_then(|()| follows(next)) {
            Ok(is_followed) => stack.extend(is_followed.then(|| next.ptr())),
            Err(error) => outcome = Err(error),
        });
    }
    outcome
}
