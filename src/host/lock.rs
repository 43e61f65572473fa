//! Critical sections, which do nothing where there is a GIL.

use super::Object;

/// Runs `work` holding the object's critical section.
#[inline(always)]
pub fn locked<R>(object: &Object, work: impl FnOnce() -> R) -> R {
    locked_pair(Some(object), None, work)
}

#[cfg(not(Py_GIL_DISABLED))]
pub use with_gil::*;
#[cfg(Py_GIL_DISABLED)]
pub use without_gil::*;

#[cfg(not(Py_GIL_DISABLED))]
mod with_gil {
    use super::Object;

    #[inline(always)]
    pub fn locked_pair<R>(_: Option<&Object>, _: Option<&Object>, work: impl FnOnce() -> R) -> R {
        work()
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
    use crate::host::{ffi, many_sections::Many};
    use std::cell::RefCell;
    use std::mem::MaybeUninit;
    use std::ptr::null_mut;

    pub use crate::host::many_sections::relock;

    type Section = MaybeUninit<ffi::PyCriticalSection2>;

    /// Ends a section with the function for its size.
    struct End<T>(*mut T, unsafe extern "C" fn(*mut T));

    impl<T> Drop for End<T> {
        #[inline(always)]
        fn drop(&mut self) {
            // SAFETY: made only for a section that was begun, and dropped innermost first.
            unsafe { self.1(self.0) }
        }
    }

    /// As [`locked`](super::locked), for up to two objects.
    #[inline(always)]
    pub fn locked_pair<R>(first: Option<&Object>, second: Option<&Object>, work: impl FnOnce() -> R) -> R {
        let mut room = Section::uninit();
        let section = room.as_mut_ptr();
        // SAFETY: the room outlives the section, and one for two objects begins with one for one. `work` ends any
        // section that it begins.
        let _ends = unsafe {
            match (first, second) {
                (Some(first), Some(second)) => {
                    ffi::PyCriticalSection2_Begin(section, first.ptr(), second.ptr());
                    (None, Some(End(section, ffi::PyCriticalSection2_End)))
                }
                (Some(only), None) | (None, Some(only)) => {
                    ffi::PyCriticalSection_Begin(section.cast(), only.ptr());
                    (Some(End(section.cast(), ffi::PyCriticalSection_End)), None)
                }
                (None, None) => (None, None),
            }
        };
        work()
    }

    /// Any number of objects, locked together.
    #[derive(Default)]
    pub struct Locks(RefCell<Locked>);

    enum Locked {
        /// Up to two, which CPython itself locks again after it has let them go. `is_current` says that the section
        /// has them all.
        Pair {
            objects: [*mut ffi::PyObject; 2],
            section: Option<Section>,
            is_current: bool,
        },
        Many(Box<Many>),
    }

    impl Default for Locked {
        fn default() -> Self {
            Self::Pair { objects: [null_mut(); 2], section: None, is_current: true }
        }
    }

    impl Locks {
        /// Whether there is memory for one more [`Self::add`]. It may let the objects go until the next `hold`.
        pub fn make_room(&self) -> bool {
            if let Locked::Many(many) = &*self.0.borrow() { many.make_room() } else { true }
        }

        /// Takes effect at the next [`Self::hold`].
        pub fn add(&self, object: &Object) {
            let (mut locked, object) = (self.0.borrow_mut(), object.ptr());
            match &mut *locked {
                Locked::Many(many) => many.add(object),
                Locked::Pair { objects, .. } if objects.contains(&object) => {}
                Locked::Pair { objects: [first, second], is_current, .. } if first == second => {
                    (*first, *second, *is_current) = (if first.is_null() { object } else { *first }, object, false);
                }
                &mut Locked::Pair { objects: [first, second], .. } => {
                    locked.release();
                    let many = Box::<Many>::default();
                    [first, second, object].into_iter().for_each(|object| many.add(object));
                    *locked = Locked::Many(many);
                }
            }
        }

        /// Makes sure that every object is locked.
        ///
        /// # Safety
        /// Until [`Self::release`], the objects live, `self` does not move, and no section begun later is still open.
        pub unsafe fn hold(&self) {
            let mut locked = self.0.borrow_mut();
            if let Locked::Pair { is_current: false, .. } = *locked {
                locked.release();
            }
            // SAFETY: until `release`, the objects live, `self` stays in place, and later sections have ended.
            unsafe {
                match &mut *locked {
                    Locked::Pair { objects: [first, second], section, is_current } if !*is_current => {
                        ffi::PyCriticalSection2_Begin(section.insert(Section::uninit()).as_mut_ptr(), *first, *second);
                        *is_current = true;
                    }
                    Locked::Pair { .. } => {}
                    Locked::Many(many) => many.hold(),
                }
            }
        }

        pub fn release(&self) {
            self.0.borrow_mut().release();
        }
    }

    impl Locked {
        fn release(&mut self) {
            match self {
                Self::Pair { objects, section, is_current } => {
                    drop(section.as_mut().map(|section| End(section.as_mut_ptr(), ffi::PyCriticalSection2_End)));
                    (*section, *is_current) = (None, objects[0].is_null());
                }
                Self::Many(many) => many.release(),
            }
        }
    }
}
