//! Bounds on time and memory, so that a huge graph is refused and never ends the process.

use super::Error;
use std::cell::Cell;

/// The most classes in a graph, and the most bases of one class.
pub(super) const MAX_CLASSES: usize = 1 << 24;

/// The most entries of orders and of lists of bases that one question may read.
pub(super) const MAX_STEPS: usize = 1 << 27;

/// Counts steps towards [`MAX_STEPS`].
#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<(), Error> {
        self.0.set(self.0.get().saturating_add(steps));
        if self.0.get() > MAX_STEPS { Err(Error::TooManySteps) } else { Ok(()) }
    }
}

pub fn with_room<T>(count: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::new();
    items.try_reserve_exact(count)?;
    Ok(items)
}

pub fn filled<T: Clone>(count: usize, value: T) -> Result<Vec<T>, Error> {
    let mut items = with_room(count)?;
    items.resize(count, value);
    Ok(items)
}

pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), Error> {
    items.try_reserve(1)?;
    items.push(item);
    Ok(())
}

/// [`Iterator::collect`] that reports a failed allocation.
pub fn collect<T>(source: impl IntoIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut source = source.into_iter();
    let mut items = with_room(source.size_hint().0)?;
    source.try_for_each(|item| push(&mut items, item))?;
    Ok(items)
}
