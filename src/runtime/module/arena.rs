//! The memory behind a registry's values and texts, which are all freed together.

use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;

#[derive(Default)]
pub(super) struct Arena {
    memory: bumpalo::Bump,
    /// The last value that needs to be dropped.
    last: Cell<Option<NonNull<Link>>>,
    /// Addresses whose contents neither change nor go away.
    pub constants: Cell<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Link {
    earlier: Option<NonNull<Link>>,
    drop: unsafe fn(NonNull<Link>),
}

#[repr(C)]
struct Linked<T>(Link, T);

impl Arena {
    #[inline(always)]
    pub fn keep<T>(&self, value: T) -> &T {
        unsafe fn drop<T>(link: NonNull<Link>) {
            // SAFETY: it is called once, on the link before a `T`.
            unsafe { link.cast::<Linked<T>>().drop_in_place() }
        }
        if !std::mem::needs_drop::<T>() {
            return self.memory.alloc_with(|| value);
        }
        let link = Link { earlier: self.last.get(), drop: drop::<T> };
        let linked = NonNull::from(self.memory.alloc_with(|| Linked(link, value)));
        self.last.set(Some(linked.cast()));
        // SAFETY: it lives until the arena is dropped.
        unsafe { &linked.as_ref().1 }
    }

    /// A copy, or the items themselves if nobody could tell them from one.
    #[inline]
    pub fn copy<T: Copy>(&self, items: &[T]) -> &[T] {
        let (Range { start, end }, (first, last)) = (items.as_ptr_range(), self.constants.get());
        if first <= start.addr() && end.addr() <= last {
            // SAFETY: they are constants, which outlive the arena.
            return unsafe { &*std::ptr::from_ref(items) };
        }
        self.memory.alloc_slice_copy(items)
    }

    pub fn zeros(&self, count: usize) -> &mut [u8] {
        self.memory.alloc_slice_fill_copy(count, 0)
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        while let Some(link) = self.last.get() {
            // SAFETY: `keep` wrote the link, and it leaves the list here.
            unsafe {
                let Link { earlier, drop } = link.read();
                self.last.set(earlier);
                drop(link);
            }
        }
    }
}
