//! Sizes and offsets: of an author's struct, of the members inside it, and of its place in an object.

use super::Mistake;

pub(crate) const MAX_STRUCT_SIZE: usize = 1 << 28;
pub(crate) const MAX_ALIGNMENT: usize = 4096;
/// What CPython's allocators guarantee for an object.
pub(crate) const OBJECT_ALIGNMENT: usize = 2 * size_of::<usize>();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub size: usize,
    pub alignment: usize,
}

/// The bytes that a member takes in its struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub offset: usize,
    pub size: usize,
    pub alignment: usize,
}

impl Extent {
    pub const fn of<T>() -> Self {
        Self { size: size_of::<T>(), alignment: align_of::<T>() }
    }

    pub fn checked(size: usize, alignment: usize) -> Result<Self, Mistake> {
        if size > MAX_STRUCT_SIZE {
            refuse!(
                "a struct of {size} bytes is past the limit of {MAX_STRUCT_SIZE}",
                "keep the data behind a pointer"
            );
        }
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            refuse!("the alignment {alignment} is not a power of two up to {MAX_ALIGNMENT}", "use TR_STRUCT");
        }
        if !size.is_multiple_of(alignment) {
            refuse!("the size {size} is too small or uneven for the alignment {alignment}", "use TR_STRUCT");
        }
        Ok(Self { size, alignment })
    }

    pub fn is_over_aligned(self) -> bool {
        self.alignment > OBJECT_ALIGNMENT
    }

    /// Checks that a member lies inside the struct, and apart from the others.
    pub fn admit<'a>(self, span: Span, others: impl IntoIterator<Item = (&'a str, Span)>) -> Result<(), Mistake> {
        let (Span { offset, size, .. }, total) = (span, self.size);
        if offset.checked_add(size).is_none_or(|end| end > total) {
            refuse!(
                "{size} bytes at offset {offset} lie outside the struct of {total} bytes",
                "use TR_FIELD and TR_STRUCT on the same struct"
            );
        }
        if !offset.is_multiple_of(span.alignment) || span.alignment > self.alignment {
            refuse!("offset {offset} is not aligned for its type", "use TR_FIELD, on a struct that is not packed");
        }
        let overlaps = |other: &Span| other.offset < offset + size && offset < other.offset + other.size;
        match others.into_iter().find(|(_, other)| overlaps(other)) {
            Some((name, _)) => refuse!("it overlaps member '{name}'", "register each field once"),
            None => Ok(()),
        }
    }

    /// The offset of the first bytes that no member covers and padding cannot explain.
    pub fn gap(self, spans: impl IntoIterator<Item = Span>) -> Option<usize> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable();
        // Padding is only as wide as the members themselves need, unless the author asked for more.
        let natural = spans.iter().map(|span| span.alignment).max().unwrap_or(1);
        let alignment = if self.alignment > align_of::<u64>() { self.alignment } else { natural };
        spans.push(Span { offset: self.size, size: 0, alignment });
        let mut end = 0_usize;
        for span in spans {
            if span.offset > end.next_multiple_of(span.alignment) {
                return Some(end);
            }
            end = span.offset + span.size;
        }
        None
    }
}

/// Lays things out one after another, in memory that is aligned like an object.
#[derive(Clone, Copy)]
pub struct Cursor(usize);

impl Cursor {
    /// Starts where there are `used` bytes already, for a class that adds no struct.
    pub fn at(used: usize) -> Self {
        Self(used)
    }

    /// Starts a run of structs.
    pub fn after(used: usize) -> Self {
        Self(used + if cfg!(feature = "shifted-layout") { 40 } else { 0 })
    }

    pub fn end(self) -> usize {
        self.0
    }

    /// Reserves room and gives its offset. An over-aligned struct gets slack, and starts at the first address in it
    /// that is aligned.
    pub fn reserve(&mut self, Extent { size, alignment }: Extent) -> usize {
        let offset = self.0.next_multiple_of(alignment.min(OBJECT_ALIGNMENT));
        self.0 = offset + size + alignment.saturating_sub(OBJECT_ALIGNMENT);
        offset
    }

    pub fn reserve_for<T>(&mut self) -> usize {
        self.reserve(Extent::of::<T>())
    }
}
