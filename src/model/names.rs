//! The types that a module has registered, by their C names and their Python names.

use super::declaration::is_standard;
use super::expression::last_name;
use super::mistake::Mistake;
use crate::refuse;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What the runtime wants handed back for each sort of registered type.
pub trait Handles: Copy {
    type Class: Copy;
    type Enum: Copy;
    type Converter: Copy;
}

#[derive(Clone, Copy)]
pub enum Named<H: Handles> {
    Class(H::Class),
    Enum(H::Enum),
    Converter(H::Converter),
}

pub struct Entry<'a, H: Handles> {
    pub named: Named<H>,
    /// With its module if it is imported. For a converter, its whole annotation.
    pub python_name: &'a str,
    /// Empty if C has no name for it.
    pub c_name: &'a str,
    pub size: usize,
    /// Whether a declaration was matched to it by the C name alone.
    assumed: AtomicBool,
}

impl<'a, H: Handles> Entry<'a, H> {
    pub fn short_name(&self) -> &'a str {
        last_name(self.python_name)
    }
}

/// Why a declaration could not be matched.
#[derive(Debug)]
pub enum Unfit<E = Mistake> {
    /// It names a type that may yet be registered.
    Later,
    Wrong(E),
}

impl<E: From<Mistake>> From<Mistake> for Unfit<E> {
    fn from(mistake: Mistake) -> Self {
        Self::Wrong(mistake.into())
    }
}

impl<E> Unfit<E> {
    pub fn map<F>(self, change: impl FnOnce(E) -> F) -> Unfit<F> {
        match self {
            Self::Later => Unfit::Later,
            Self::Wrong(error) => Unfit::Wrong(change(error)),
        }
    }
}

pub struct Names<'a, H: Handles> {
    entries: Vec<Entry<'a, H>>,
    by_c_name: FxHashMap<&'a str, SmallVec<[usize; 1]>>,
    by_python_name: FxHashMap<&'a str, usize>,
}

impl<H: Handles> Default for Names<'_, H> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_c_name: FxHashMap::default(), by_python_name: FxHashMap::default() }
    }
}

impl<'a, H: Handles> Names<'a, H> {
    pub fn add(&mut self, named: Named<H>, python_name: &'a str, c_name: &'a str, size: usize) -> Result<(), Mistake> {
        if is_standard(c_name) && !matches!(named, Named::Class(_)) {
            refuse!("`{c_name}` already has a conversion", "give the type a name of its own with a typedef");
        }
        for twin in self.with_c_name(c_name) {
            let other = twin.python_name;
            if twin.size != size && size != 0 && twin.size != 0 {
                refuse!("'{other}' gave `{c_name}` another size", "give each struct a name of its own");
            }
            if twin.assumed.load(Relaxed) {
                refuse!(
                    "it shares `{c_name}` with '{other}', so an earlier function that uses `{c_name}` is ambiguous",
                    "annotate those parameters and results with the type that is meant"
                );
            }
        }
        let index = self.entries.len();
        if !matches!(named, Named::Converter(_)) && *self.by_python_name.entry(python_name).or_insert(index) != index {
            refuse!("the module already knows a type of that name", "rename one of them");
        }
        if !c_name.is_empty() {
            self.by_c_name.entry(c_name).or_default().push(index);
        }
        self.entries.push(Entry { named, python_name, c_name, size, assumed: AtomicBool::new(false) });
        Ok(())
    }

    pub fn with_c_name(&self, name: &str) -> impl Iterator<Item = &Entry<'a, H>> {
        self.by_c_name.get(name).into_iter().flatten().map(|&index| &self.entries[index])
    }

    pub fn with_python_name(&self, name: &str) -> Option<&Entry<'a, H>> {
        self.by_python_name.get(name).map(|&index| &self.entries[index])
    }

    /// The enums that stand for a C type.
    pub fn c_enums(&self) -> impl Iterator<Item = &Entry<'a, H>> {
        self.entries.iter().filter(|entry| matches!(entry.named, Named::Enum(_)) && !entry.c_name.is_empty())
    }

    /// The one type that has this C name, for a declaration that has no annotation.
    pub fn assume(&self, c_name: &str) -> Result<Option<&Entry<'a, H>>, Mistake> {
        let mut found = self.with_c_name(c_name);
        let Some(first) = found.next() else { return Ok(None) };
        if let Some(second) = found.next() {
            let (first, second) = (first.python_name, second.python_name);
            refuse!("`{c_name}` could be '{first}' or '{second}'", "annotate it with the type that is meant");
        }
        first.assumed.store(true, Relaxed);
        Ok(Some(first))
    }
}
