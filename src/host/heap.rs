//! Rust's allocator, with a reserve for when the system has no memory left.
//!
//! Rust aborts the process when an ordinary allocation fails, and `catch_unwind` cannot stop that. So a small one,
//! such as an error message's, is then served from a static reserve. The rest of the library does its share: it asks
//! with `try_reserve` wherever a size comes from input, and calls [`check_headroom`] before it takes memory to keep.
//! The limits on registration keep what it asks for between two such checks well within the reserve.

use super::{PyResult, faults, no_memory};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

const CELL: usize = 128;
const CELLS: usize = 1 << 19;
/// An arena asks for less when it is refused, and must leave room for the rest of its step.
const LARGEST_LOAN: usize = CELL * CELLS / 4;
/// What the system must have to spare before it counts as having memory again.
const HEADROOM: usize = 1 << 20;

#[repr(align(128))]
struct Reserve([u8; CELL * CELLS]);

/// Its pages cost no memory until they are used.
static mut RESERVE: Reserve = Reserve([0; CELL * CELLS]);
static TAKEN: [AtomicBool; CELLS] = [const { AtomicBool::new(false) }; CELLS];
static LOANS: AtomicUsize = AtomicUsize::new(0);
/// Where to look first, so that many loans do not each walk over all the others.
static NEXT: AtomicUsize = AtomicUsize::new(0);

fn reserve() -> *mut u8 {
    // SAFETY: this only takes the address.
    unsafe { &raw mut RESERVE.0 }.cast()
}

fn is_loan(block: *mut u8) -> bool {
    block.addr().wrapping_sub(reserve().addr()) < size_of::<Reserve>()
}

#[cold]
fn lend(layout: Layout) -> *mut u8 {
    lend_from(NEXT.load(Relaxed), layout).or_else(|| lend_from(0, layout)).unwrap_or_default()
}

/// Takes the first run of cells that is free. There is no lock, which a fork could leave held.
fn lend_from(mut start: usize, layout: Layout) -> Option<*mut u8> {
    let count = layout.size().div_ceil(CELL);
    while let Some(run) =
        TAKEN.get(start..start + count).filter(|_| layout.align() <= CELL && layout.size() <= LARGEST_LOAN)
    {
        let won = run.iter().take_while(|cell| !cell.swap(true, Acquire)).count();
        if won == count {
            LOANS.fetch_add(1, Relaxed);
            NEXT.store(start + count, Relaxed);
            return Some(reserve().wrapping_add(start * CELL));
        }
        run[..won].iter().for_each(|cell| cell.store(false, Release));
        start += won + 1;
    }
    None
}

#[cold]
fn take_back(block: *mut u8, layout: Layout) {
    let start = (block.addr() - reserve().addr()) / CELL;
    TAKEN.iter().skip(start).take(layout.size().div_ceil(CELL)).for_each(|cell| cell.store(false, Release));
    NEXT.fetch_min(start, Relaxed);
    LOANS.fetch_sub(1, Relaxed);
}

/// Memory from the system alone, or NULL. It is freed as any other allocation is.
#[inline]
pub(super) fn from_system(ask: impl FnOnce(System) -> *mut u8) -> *mut u8 {
    let block = if faults::refuses_memory() { null_mut() } else { ask(System) };
    faults::count_blocks((!block.is_null()).into());
    block
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: a block is either the system's, or a run of cells that nobody else has until it is given back.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc` never asks for a size of zero.
        let block = from_system(|system| unsafe { system.alloc(layout) });
        if block.is_null() { lend(layout) } else { block }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if is_loan(block) {
            return take_back(block, layout);
        }
        faults::count_blocks(-1);
        // SAFETY: the block was allocated with this layout, and by the system, since it is no loan.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block has this layout, and `size` is valid for it. One that fails to resize is left as it was.
        unsafe {
            let is_the_systems = !is_loan(block) && !faults::refuses_memory();
            let resized = if is_the_systems { System.realloc(block, layout, size) } else { null_mut() };
            if !resized.is_null() {
                return resized;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Whether the reserve is in use, and the system still has nothing to give. This needs no interpreter.
#[inline]
pub fn is_short_of_memory() -> bool {
    #[cold]
    fn system_is_out() -> bool {
        // Without the black box, the compiler would leave out an allocation that is never used.
        std::hint::black_box(super::Block::try_new(HEADROOM, 1)).is_none()
    }
    LOANS.load(Relaxed) > 0 && system_is_out()
}

/// Raises `MemoryError` in place of a step that would keep more of the reserve.
#[inline]
pub fn check_headroom() -> PyResult<()> {
    if is_short_of_memory() { Err(no_memory()) } else { Ok(()) }
}
