//! Holding the critical sections of more than two objects, on a free-threaded build.
//!
//! When a section waits or its thread detaches, CPython lets them all go and takes only the innermost again. So the
//! objects' sections are nested between two that lock nothing. The roof shows whether they have lapsed. The floor
//! keeps an outer call's sections, which may have one of these objects, from being taken again while these start over.

use super::ffi;
use rustc_hash::FxHashSet;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::{ManuallyDrop, MaybeUninit};

type Section = UnsafeCell<MaybeUninit<ffi::PyCriticalSection>>;

/// A section on a mutex that nobody else has.
#[repr(C)]
struct Marker(Section, UnsafeCell<MaybeUninit<ffi::PyMutex>>);

impl Default for Marker {
    fn default() -> Self {
        Self(MaybeUninit::uninit().into(), MaybeUninit::zeroed().into())
    }
}

impl Marker {
    /// # Safety
    /// It stays in place until it is ended, innermost first.
    unsafe fn begin(&self) {
        // SAFETY: the section and its mutex stay in place until it is ended, innermost first.
        unsafe { ffi::PyCriticalSection_BeginMutex(self.0.get().cast(), self.1.get().cast()) }
    }
}

/// The address of the section outside this one, and whether that has been let go.
///
/// # Safety
/// It has begun.
unsafe fn outer(section: &Section) -> (usize, bool) {
    // SAFETY: a section starts with this link, whose two low bits are flags.
    let link = unsafe { *section.get().cast::<usize>() };
    (link & !3, link & 1 != 0)
}

/// # Safety
/// It is the innermost section.
unsafe fn end(section: &Section) {
    // SAFETY: the section is this thread's innermost.
    unsafe { ffi::PyCriticalSection_End(section.get().cast()) }
}

thread_local! {
    /// The addresses of those that this thread holds. They are no stack, since greenlets take turns on one thread.
    static HELD: RefCell<ManuallyDrop<FxHashSet<usize>>> = RefCell::default();
    static HOLDS_ANY: Cell<bool> = const { Cell::new(false) };
}

/// It starts with its roof, so that the innermost section leads to it.
#[derive(Default)]
#[repr(C)]
pub struct Many {
    roof: Marker,
    floor: Marker,
    sections: RefCell<Vec<(*mut ffi::PyObject, Section)>>,
    objects: RefCell<FxHashSet<*mut ffi::PyObject>>,
    /// How many of the objects' sections have begun. The floor and the roof have if any has.
    begun: Cell<usize>,
}

impl Many {
    pub fn make_room(&self) -> bool {
        self.release_before_growing();
        self.sections.borrow_mut().try_reserve(1).is_ok() && self.objects.borrow_mut().try_reserve(1).is_ok()
    }

    /// Growing moves the sections. It doubles the room, so that each begins twice on average.
    fn release_before_growing(&self) {
        if self.sections.borrow().len() == self.sections.borrow().capacity() {
            self.release();
        }
    }

    pub fn add(&self, object: *mut ffi::PyObject) {
        if self.objects.borrow_mut().insert(object) {
            self.release_before_growing();
            self.sections.borrow_mut().push((object, MaybeUninit::uninit().into()));
        }
    }

    /// # Safety
    /// Until [`Self::release`], the objects live, `self` does not move, and no section begun later is still open.
    pub unsafe fn hold(&self) {
        let mut sections = self.sections.borrow_mut();
        // SAFETY: the objects live until `release`. Sections begin in order, and do not move once they have.
        unsafe {
            if self.begun.get() == 0 {
                self.floor.begin();
                self.set_held(true);
            } else if outer(&self.roof.0).1 {
                self.end_above_floor(&sections);
            } else if self.begun.get() < sections.len() {
                end(&self.roof.0);
            } else {
                return;
            }
            loop {
                let begun = self.begun.replace(sections.len());
                // In the order of their addresses, so that two calls seldom make each other start over.
                sections[begun..].sort_unstable_by_key(|&(object, _)| object);
                for (object, section) in &sections[begun..] {
                    ffi::PyCriticalSection_Begin(section.get().cast(), *object);
                }
                self.roof.begin();
                // Any wait lets go of all the sections before it, and so of the first.
                if !outer(&sections[1].1).1 {
                    return;
                }
                self.end_above_floor(&sections);
            }
        }
    }

    /// # Safety
    /// The roof is the innermost section.
    unsafe fn end_above_floor(&self, sections: &[(*mut ffi::PyObject, Section)]) {
        let own = sections[..self.begun.replace(0)].iter().map(|(_, section)| section);
        // SAFETY: innermost first.
        own.chain([&self.roof.0]).rev().for_each(|section| unsafe { end(section) });
    }

    pub fn release(&self) {
        if self.begun.get() > 0 {
            // SAFETY: no later section is open, which `hold` requires of its caller.
            unsafe {
                self.end_above_floor(&self.sections.borrow());
                end(&self.floor.0);
            }
            self.set_held(false);
        }
    }

    fn set_held(&self, is_held: bool) {
        let address = std::ptr::from_ref(self).expose_provenance();
        HELD.with_borrow_mut(|held| {
            _ = if is_held { held.insert(address) } else { held.remove(&address) };
            HOLDS_ANY.set(!held.is_empty());
            if held.is_empty() {
                held.shrink_to_fit();
            }
        });
    }
}

/// Before C goes on from running Python code, locks again what that code let go.
#[inline]
pub fn relock() {
    if !HOLDS_ANY.get() {
        return;
    }
    let probe = Marker::default();
    // SAFETY: the probe ends at once. What `HELD` lists is alive, and here its roof is the innermost section.
    unsafe {
        probe.begin();
        let (innermost, _) = outer(&probe.0);
        end(&probe.0);
        if HELD.with_borrow(|held| held.contains(&innermost)) {
            (*std::ptr::with_exposed_provenance::<Many>(innermost)).hold();
        }
    }
}
