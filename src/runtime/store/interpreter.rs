//! What the modules of one interpreter share. No Python object is shared between interpreters.

use super::{Boxed, Mark, PyBox};
use crate::host::{self, FREE_THREADED, Indicator, Object, Owned, PyResult, Shared, Visitor};
use rustc_hash::FxBuildHasher;
use rustc_hash::FxHashMap;
use std::{any::Any, mem::ManuallyDrop};
use std::{cell::Cell, hash::BuildHasher, sync::OnceLock};

/// The objects that are made once for each interpreter.
#[derive(Clone, Copy)]
pub enum Cached {
    RegistryType,
    LayoutType,
    FunctionType,
    MixinRoot,
    FamilyType,
    ClosureType,
    Sentinels,
    NewObject,
    Reducers,
    Support,
}

type KeptForGood = FxHashMap<(usize, usize), Shared<dyn Any>>;

pub struct Interpreter {
    pub indicator: Indicator,
    /// What libraries point into for as long as the process lasts, and so is never dropped.
    pub kept: ManuallyDrop<host::Table<KeptForGood>>,
    cached: [Lazy; Cached::Support as usize + 1],
    /// The names that were last asked for, by their hashes.
    identifiers: [Cell<Option<Owned>>; 256],
}

/// An object made on first use. Threads that race each make one, and all get the first: waiting for another thread
/// while attached could deadlock.
#[derive(Default)]
pub struct Lazy(OnceLock<Owned>);

impl Lazy {
    #[inline]
    pub fn get_or_make(&self, make: impl FnOnce() -> PyResult<Owned>) -> PyResult<&Object> {
        if let Some(made) = self.0.get() {
            return Ok(made);
        }
        let made = make()?;
        Ok(self.0.get_or_init(|| made.clone()))
    }

    pub fn get(&self) -> Option<&Object> {
        self.0.get().map(|made| &**made)
    }
}

/// The current interpreter's one `T`, which its dict holds.
pub fn one_per_interpreter<T: Boxed>(make: impl FnOnce() -> T) -> PyResult<PyBox<T>> {
    // Each copy of the library in the process has an entry of its own.
    let (shared, key) = (host::interpreter_dict()?, host::string(&format!("typereg {:p}", T::mark()))?);
    let found = match shared.entry(&key)? {
        Some(found) => found,
        None => shared.call_method("setdefault", &[&key, PyBox::new(&*PyBox::<T>::new_type()?, make())?.object()])?,
    };
    Ok(PyBox::of(found).expect("only this function writes the entry"))
}

/// Interns a Python name in the form that the compiler gives it.
pub fn identifier(name: &str) -> PyResult<Owned> {
    if name.is_ascii() {
        return host::intern(name);
    }
    let arguments = [host::string("NFKC")?, host::string(name)?];
    host::intern(host::import("unicodedata")?.call_method("normalize", &[&arguments[0], &arguments[1]])?.text()?)
}

impl Interpreter {
    /// Whoever uses it keeps the box, which reports its objects to the collector.
    pub fn current() -> PyResult<PyBox<Shared<Self>>> {
        let identifiers = || [const { Cell::new(None) }; _];
        one_per_interpreter(|| {
            Shared::new(Self {
                indicator: Indicator::find(),
                kept: Default::default(),
                cached: Default::default(),
                identifiers: identifiers(),
            })
        })
    }

    #[inline]
    pub fn cached(&self, which: Cached, make: impl FnOnce() -> PyResult<Owned>) -> PyResult<&Object> {
        self.cached[which as usize].get_or_make(make)
    }

    /// As [`identifier`]. A module repeats most of its names, and CPython makes a string to find out that it has one.
    /// Setting a special method under this name fills its slot in every interpreter.
    pub fn identifier(&self, name: &str) -> PyResult<Owned> {
        if FREE_THREADED {
            return identifier(name);
        }
        let place = &self.identifiers[FxBuildHasher.hash_one(name) as usize % self.identifiers.len()];
        let known = place.take().filter(|known| known.ready_text() == Some(name.as_bytes()));
        let found = known.map_or_else(|| host::slot_name(name)?.map_or_else(|| identifier(name), Ok), Ok)?;
        place.set(Some(found.clone()));
        Ok(found)
    }

    /// A name from `support.py`.
    pub fn support(&self, name: &str) -> PyResult<Owned> {
        let globals = self.cached(Cached::Support, || {
            let globals = host::record(&[("__name__", &*host::string("typereg")?)])?;
            host::execute(include_str!("support.py"), c"<typereg>", host::ffi::Py_file_input, &globals).map(|_| globals)
        })?;
        Ok(host::global(globals, &*host::string(name)?)?.expect("support.py defines it"))
    }
}

impl Boxed for Shared<Interpreter> {
    const NAME: &std::ffi::CStr = c"typereg.interpreter";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Shared<Interpreter>> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        self.cached.iter().filter_map(Lazy::get).for_each(|object| visitor.visit(object));
    }
}
