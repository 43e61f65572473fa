//! Taking turns at an object: who holds it, sleeping until it is released, and what a fork leaves of both.
//!
//! Waiting is rare enough for all objects to share one signal.

use smallvec::SmallVec;
use std::cell::{Cell, RefCell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// One object's share. The low half counts the threads that wait, and the high half is [`FORKS`] as of its last use.
/// The GIL, or else the object's critical section, protects it.
#[derive(Default)]
#[repr(transparent)]
pub struct Turn(Cell<u8>);

const WAITING: u8 = 0x0f;

/// How many forks led to this process, in the high half.
static FORKS: AtomicU8 = AtomicU8::new(0);

thread_local! {
    /// The turns that this thread has, so that a callback can come back to the same object.
    static HELD: RefCell<ManuallyDrop<SmallVec<[*const Turn; 8]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

impl Turn {
    /// Whether it was last used before a fork. Any thread that has it or waits for it then exists only in the parent.
    #[inline]
    pub fn is_from_parent(&self) -> bool {
        self.0.get() & !WAITING != FORKS.load(Relaxed)
    }

    /// Makes it this process's, with nobody waiting.
    pub fn adopt(&self) {
        self.0.set(FORKS.load(Relaxed));
    }

    #[inline]
    pub fn is_awaited(&self) -> bool {
        self.0.get() & WAITING > 0
    }

    pub fn is_this_threads(&self) -> bool {
        HELD.with_borrow(|held| held.contains(&std::ptr::from_ref(self)))
    }

    /// # Safety
    /// It stays in place until this thread calls [`Self::pass`].
    #[inline]
    pub unsafe fn take(&self) {
        watch_forks();
        HELD.with_borrow_mut(|held| held.push(self));
    }

    pub fn pass(&self) {
        HELD.with_borrow_mut(|held| held.iter().rposition(|&it| std::ptr::eq(it, self)).map(|it| held.swap_remove(it)));
        if self.is_awaited() {
            let (mut passes, changed) = signal();
            *passes += 1;
            drop(passes);
            changed.notify_all();
        }
    }

    /// Detaches until some turn is passed, or until it is time to look for signals. `unlocked` runs its argument
    /// without the object's critical section.
    pub fn wait(&self, unlocked: impl FnOnce(&dyn Fn())) {
        // One too many to be counted still wakes with the others.
        let (seen, counted) = (*signal().0, u8::from(self.0.get() & WAITING < WAITING));
        self.0.update(|it| it + counted);
        unlocked(&|| {
            super::thread::detached(|| {
                let (passes, changed) = signal();
                drop(changed.wait_timeout_while(passes, Duration::from_millis(20), |now| *now == seen));
            })
        });
        self.0.update(|it| it - counted.min(it & WAITING));
    }
}

/// Counts the passes that somebody was waiting for.
struct Signal(UnsafeCell<(Mutex<u64>, Condvar)>);

// SAFETY: it is replaced only where no other thread exists.
unsafe impl Sync for Signal {}

static SIGNAL: Signal = Signal(UnsafeCell::new((Mutex::new(0), Condvar::new())));

fn signal() -> (MutexGuard<'static, u64>, &'static Condvar) {
    // SAFETY: see `Signal`.
    let (passes, changed) = unsafe { &*SIGNAL.0.get() };
    (passes.lock().unwrap_or_else(PoisonError::into_inner), changed)
}

#[inline]
fn watch_forks() {
    #[cfg(unix)]
    {
        unsafe extern "C" fn in_child() {
            FORKS.fetch_add(WAITING + 1, Relaxed);
            // SAFETY: the child has one thread, which holds no guard of the signal and keeps its turns in place.
            unsafe {
                // A waiter takes the mutex without the GIL, so it may have had it.
                SIGNAL.0.get().write((Mutex::new(0), Condvar::new()));
                HELD.with_borrow(|held| held.iter().for_each(|&turn| (*turn).adopt()));
            }
        }
        static WATCH: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler is fit to run in a child.
        WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
    }
}
