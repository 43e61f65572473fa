//! Critical sections, which do nothing where there is a GIL.

use super::Object;

/// Runs `work` holding the object's critical section.
#[inline(always)]
pub fn locked<R>(object: &Object, work: impl FnOnce() -> R) -> R {
    let mut room = Room::default();
    // SAFETY: `work` ends any section that it begins.
    let _held = unsafe { room.lock(Some(object), None) };
    work()
}

#[cfg(not(Py_GIL_DISABLED))]
pub use with_gil::*;
#[cfg(Py_GIL_DISABLED)]
pub use without_gil::*;

#[cfg(not(Py_GIL_DISABLED))]
mod with_gil {
    use super::Object;

    #[derive(Default)]
    pub struct Room {}
    pub struct Held {}

    impl Room {
        #[inline(always)]
        pub unsafe fn lock(&mut self, _: Option<&Object>, _: Option<&Object>) -> Held {
            Held {}
        }
    }

    pub fn relock() {}

    #[derive(Default)]
    pub struct Locks {}

    impl Locks {
        pub fn make_room(&self) -> bool {
            true
        }
        pub fn add(&self, _: &Object) {}
        pub unsafe fn hold(&self) {}
        pub fn release(&self) {}
    }
}

#[cfg(Py_GIL_DISABLED)]
mod without_gil {
    use super::Object;
    use crate::host::ffi;
    use smallvec::SmallVec;
    use std::cell::{Cell, RefCell};
    use std::marker::PhantomData;
    use std::mem::MaybeUninit;

    type Section = MaybeUninit<ffi::PyCriticalSection2>;

    struct End(*mut ffi::PyCriticalSection2);

    impl Drop for End {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: made only for a section that was begun, and dropped innermost first.
            unsafe { ffi::PyCriticalSection2_End(self.0) }
        }
    }

    struct EndOne(*mut ffi::PyCriticalSection);

    impl Drop for EndOne {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: as for `End`.
            unsafe { ffi::PyCriticalSection_End(self.0) }
        }
    }

    /// For the critical section of up to two objects.
    pub struct Room(Section);
    pub struct Held<'a>(PhantomData<&'a mut Room>, #[expect(dead_code)] (Option<EndOne>, Option<End>));

    impl Default for Room {
        #[inline(always)]
        fn default() -> Self {
            Self(Section::uninit())
        }
    }

    impl Room {
        /// # Safety
        /// The objects outlive the result, which is dropped after any section that is begun later has ended.
        #[inline(always)]
        pub unsafe fn lock(&mut self, first: Option<&Object>, second: Option<&Object>) -> Held<'_> {
            let section = self.0.as_mut_ptr();
            // SAFETY: the section stays in place until it ends, and one for two objects begins with one for one.
            let ends = unsafe {
                match (first, second) {
                    (Some(first), Some(second)) => {
                        ffi::PyCriticalSection2_Begin(section, first.ptr(), second.ptr());
                        (None, Some(End(section)))
                    }
                    (Some(only), None) | (None, Some(only)) => {
                        ffi::PyCriticalSection_Begin(section.cast(), only.ptr());
                        (Some(EndOne(section.cast())), None)
                    }
                    (None, None) => (None, None),
                }
            };
            Held(PhantomData, ends)
        }
    }

    /// Any number of objects, locked together.
    #[derive(Default)]
    pub struct Locks {
        objects: RefCell<SmallVec<[*mut ffi::PyObject; 2]>>,
        sections: RefCell<SmallVec<[Section; 1]>>,
        current: Cell<bool>,
        /// What [`INNERMOST_WIDE`] was before it was these.
        outer: Cell<*const Locks>,
    }

    impl Locks {
        pub fn make_room(&self) -> bool {
            self.objects.borrow_mut().try_reserve(1).is_ok()
        }

        /// Takes effect at the next [`Self::hold`].
        pub fn add(&self, object: &Object) {
            let mut objects = self.objects.borrow_mut();
            if let Err(place) = objects.binary_search(&object.ptr()) {
                objects.insert(place, object.ptr());
                self.current.set(false);
            }
        }

        /// Makes sure that every object is locked.
        ///
        /// CPython locks two at a time. When a section waits or its thread detaches, the ones outside it are let go
        /// and only the innermost is taken again, so then they start over. The first is kept, or ending it would take
        /// an outer call's again, which may have one of these objects.
        ///
        /// # Safety
        /// Until [`Self::release`], the objects live, `self` does not move, and no section begun later is still open.
        pub unsafe fn hold(&self) {
            while !self.current.get() || self.lapsed() {
                let kept = usize::from(self.current.replace(true));
                self.end_after(kept);
                let (objects, mut sections) = (self.objects.borrow(), self.sections.borrow_mut());
                sections.resize_with(objects.len().div_ceil(2), Section::uninit);
                for (section, pair) in sections.iter_mut().zip(objects.chunks(2)).skip(kept) {
                    // SAFETY: the caller's promise.
                    unsafe { ffi::PyCriticalSection2_Begin(section.as_mut_ptr(), pair[0], pair[pair.len() - 1]) };
                }
                if sections.len() > 1 {
                    self.outer.set(INNERMOST_WIDE.replace(self));
                }
            }
        }

        fn lapsed(&self) -> bool {
            // SAFETY: a section begins with its link to the one outside it, whose low bit marks that one inactive.
            self.sections.borrow().iter().skip(1).any(|section| unsafe { *section.as_ptr().cast::<usize>() } & 1 != 0)
        }

        fn end_after(&self, kept: usize) {
            let mut sections = self.sections.borrow_mut();
            if sections.len() > 1 {
                INNERMOST_WIDE.set(self.outer.get());
            }
            sections[kept..].iter_mut().rev().for_each(|section| drop(End(section.as_mut_ptr())));
            sections.truncate(kept);
        }

        pub fn release(&self) {
            self.end_after(0);
            self.current.set(false);
        }
    }

    thread_local! {
        /// The latest locks of this thread that take more than one section.
        static INNERMOST_WIDE: Cell<*const Locks> = const { Cell::new(std::ptr::null()) };
    }

    /// Before C goes on from running Python code, locks again what that code let go.
    #[inline]
    pub fn relock() {
        // SAFETY: locks stay in place until they are released, which takes them out of the cell.
        let Some(locks) = (unsafe { INNERMOST_WIDE.get().as_ref() }).filter(|locks| locks.lapsed()) else { return };
        if locks.sections.borrow().last().is_some_and(|last| last.as_ptr().addr() == innermost_section()) {
            // SAFETY: they are held, and no later section is open.
            unsafe { locks.hold() };
        }
    }

    #[cold]
    fn innermost_section() -> usize {
        let (mut probe, mut mutex) = (Section::uninit(), MaybeUninit::<ffi::PyMutex>::zeroed());
        // SAFETY: nobody else has the mutex, so the section begins, with its link. Two low bits of that are flags.
        unsafe {
            ffi::PyCriticalSection_BeginMutex(probe.as_mut_ptr().cast(), mutex.as_mut_ptr());
            let _end = EndOne(probe.as_mut_ptr().cast());
            *probe.as_ptr().cast::<usize>() & !3
        }
    }
}
