//! What the modules of one interpreter share. No Python object is shared between interpreters.

use super::class::{Layout, Sentinels, mixin};
use super::function::Function;
use super::keeper::{Contents, Keeper, Visitor, mark};
use super::module::{Registry, identifier};
use crate::host::{self, FREE_THREADED, Indicator, Object, Owned, PyResult, ffi, no_memory, py};
use rustc_hash::FxBuildHasher;
use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::OnceLock;

pub struct Interpreter {
    pub registry_type: Owned,
    pub layout_type: Owned,
    pub function_type: Owned,
    pub indicator: Indicator,
    pub sentinels: Sentinels,
    mixin_root: Lazy,
    support: Lazy,
    new_object: Lazy,
    reducers: Lazy,
    /// The names that were last asked for, by their hashes.
    identifiers: Box<[Cell<Option<Owned>>; 256]>,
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
pub fn one_per_interpreter<T: Contents>(make: impl FnOnce() -> PyResult<T>) -> PyResult<Keeper<T>> {
    // SAFETY: the interpreter owns this dict, and outlives the call.
    let shared = unsafe { Object::maybe(ffi::PyInterpreterState_GetDict(ffi::PyInterpreterState_Get())) };
    let shared = shared.ok_or_else(no_memory)?;
    // Each copy of the library in the process has an entry of its own.
    let key = host::string(&format!("typereg {:p}", T::mark()))?;
    let found = match shared.entry(&key)? {
        Some(found) => found,
        None => {
            let made = Keeper::new(&*Keeper::<T>::new_type()?, make()?)?;
            shared.call_method("setdefault", &[&key, made.object()])?
        }
    };
    Ok(Keeper::of(found).expect("only this function writes the entry"))
}

impl Interpreter {
    pub fn current() -> PyResult<Keeper<Self>> {
        one_per_interpreter(Self::new)
    }

    fn new() -> PyResult<Self> {
        Ok(Self {
            registry_type: Keeper::<Registry>::new_type()?,
            layout_type: Keeper::<Layout>::new_type()?,
            function_type: Function::new_type()?,
            indicator: Indicator::find(),
            sentinels: Sentinels::default(),
            mixin_root: Lazy::default(),
            support: Lazy::default(),
            new_object: Lazy::default(),
            reducers: Lazy::default(),
            identifiers: Box::new([const { Cell::new(None) }; _]),
        })
    }

    /// As [`identifier`]. A module repeats most of its names, and CPython makes a string to find out that it has one.
    /// Setting a special method under this name fills its slot in every interpreter.
    pub fn identifier(&self, name: &str) -> PyResult<Owned> {
        if FREE_THREADED {
            return identifier(name);
        }
        let hash = FxBuildHasher.hash_one(name) as usize;
        let place = &self.identifiers[hash % self.identifiers.len()];
        let known = place.take().filter(|known| known.ready_text() == Some(name.as_bytes()));
        let found = known.map_or_else(|| host::slot_name(name)?.map_or_else(|| identifier(name), Ok), Ok)?;
        place.set(Some(found.clone()));
        Ok(found)
    }

    pub fn mixin_root(&self) -> PyResult<&Object> {
        self.mixin_root.get_or_make(|| mixin::new_root(self))
    }

    /// A name from `support.py`.
    pub fn support(&self, name: &str) -> PyResult<Owned> {
        let globals = self.support.get_or_make(|| {
            let source = concat!(include_str!("support.py"), "\0");
            let globals = host::record(&[("__name__", &*host::string("typereg")?)])?;
            globals.set_item(&*host::string("__builtins__")?, &*host::import("builtins")?)?;
            let code = host::made_or_no_memory(py!(Py_CompileString(
                source.as_ptr().cast(),
                c"<typereg>".as_ptr(),
                ffi::Py_file_input
            )))?;
            Owned::new(py!(PyEval_EvalCode(code.ptr(), globals.ptr(), globals.ptr()))).map(|_| globals)
        })?;
        Ok(host::global(globals, &*host::string(name)?)?.expect("support.py defines it"))
    }

    /// `copyreg.__newobj__`, which pickle knows to mean `cls.__new__`.
    pub fn new_object(&self) -> PyResult<&Object> {
        self.new_object.get_or_make(|| host::import("copyreg")?.attr("__newobj__"))
    }

    /// `copyreg.dispatch_table`, in which `copyreg.pickle` puts a class's reducer.
    pub fn reducers(&self) -> PyResult<&Object> {
        self.reducers.get_or_make(|| host::import("copyreg")?.attr("dispatch_table"))
    }
}

impl Contents for Interpreter {
    const NAME: &std::ffi::CStr = c"typereg.interpreter";
    mark!();

    fn traverse(&self, visitor: &Visitor) {
        [&self.registry_type, &self.layout_type, &self.function_type].into_iter().for_each(|it| visitor.visit(it));
        let made =
            [&self.mixin_root, &self.support, &self.new_object, &self.reducers].into_iter().filter_map(Lazy::get);
        made.for_each(|it| visitor.visit(it));
        self.sentinels.traverse(visitor);
    }
}
