//! Sleeping until some object's lock is released. Waiting is rare enough for all objects to share one signal.

use std::cell::UnsafeCell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Counts the releases that somebody was waiting for.
struct Turns(UnsafeCell<(Mutex<u64>, Condvar)>);

// SAFETY: it is replaced only where no other thread exists.
unsafe impl Sync for Turns {}

static TURNS: Turns = Turns(UnsafeCell::new((Mutex::new(0), Condvar::new())));

fn lock() -> (MutexGuard<'static, u64>, &'static Condvar) {
    // A waiter takes the mutex without the GIL, so it may have it when another thread forks.
    #[cfg(unix)]
    {
        unsafe extern "C" fn renew() {
            // SAFETY: the child has one thread, which is not in this module.
            unsafe { TURNS.0.get().write((Mutex::new(0), Condvar::new())) }
        }
        static WATCH: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler is fit to run in a child.
        WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(renew)) });
    }
    // SAFETY: see `renew`.
    let (count, changed) = unsafe { &*TURNS.0.get() };
    (count.lock().unwrap_or_else(PoisonError::into_inner), changed)
}

pub fn current() -> u64 {
    *lock().0
}

/// Detaches until the turn after `seen`, or until it is time to look for signals.
pub fn wait_past(seen: u64) {
    super::thread::detached(|| {
        let (count, changed) = lock();
        drop(changed.wait_timeout_while(count, Duration::from_millis(20), |now| *now == seen));
    });
}

pub fn pass() {
    let (mut count, changed) = lock();
    *count += 1;
    drop(count);
    changed.notify_all();
}
