//! The owner of everything that one module registered.
//!
//! Types and functions keep their registry alive. The references that lead back to them are in its [`Store`], and
//! those are all that the collector clears.

use crate::host::{self, Literals, Object, PyResult, Shared, Visitor};
use crate::runtime::class::{Builder, Class};
use crate::runtime::store::{Boxed, Cached, Failure, Interpreter, Mark, PyBox, Store};
use crate::runtime::{convert::Scope, function::Function};
use std::cell::{Cell, RefCell};
use std::ffi::CStr;

pub struct Registry {
    pub scope: Shared<Scope>,
    /// Each runs once, when this is dropped.
    pub cleanups: boxcar::Vec<Box<dyn Fn()>>,
    pub(super) classes: boxcar::Vec<Shared<Class>>,
    pub(super) builders: boxcar::Vec<Builder>,
    pub(super) setup: RefCell<Option<super::Setup>>,
    /// Whether the module object is gone.
    pub(super) is_dropped: Cell<bool>,
    imported: boxcar::Vec<PyBox<Registry>>,
    interpreter: PyBox<Shared<Interpreter>>,
}

impl Registry {
    pub fn new(name: &str, globals: &Object, literals: Literals) -> PyResult<PyBox<Self>> {
        host::thread::admit_visitors()?;
        let interpreter = Interpreter::current()?;
        let class = interpreter.cached(Cached::RegistryType, PyBox::<Self>::new_type)?.to_owned();
        let scope = Scope::new(Store::new(name, Shared::clone(&interpreter), literals).into(), globals)?.into();
        let (cleanups, classes, builders, setup, is_dropped, imported) = Default::default();
        let registry =
            PyBox::new(&class, Self { scope, cleanups, classes, builders, setup, is_dropped, imported, interpreter })?;
        registry.scope.store.set_owner(registry.object());
        Ok(registry)
    }

    /// `None` once the collector has cleared it.
    pub fn of(store: &Store) -> Option<&Self> {
        PyBox::inside(store.owner())
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        let store = &self.scope.store;
        store.held().filter_map(|held| Function::of(held)).filter(|function| function.belongs_to(store.owner()))
    }

    /// Keeps another module's registry for as long as this one.
    pub(super) fn depend_on(&self, other: &Store) {
        let mut known = self.imported.iter().map(|(_, it)| it.object()).chain([self.scope.store.owner()]);
        if !known.any(|it| it.is(other.owner())) {
            PyBox::of(other.owner().to_owned()).map(|other| self.imported.push(other));
        }
    }

    /// Whether it leads to a state with objects, and so to anything.
    fn has_state_objects(&self) -> bool {
        self.scope.store.state.get().is_some_and(|state| state.objects().next().is_some())
            || self.imported.iter().any(|(_, other)| other.has_state_objects())
    }

    pub(super) fn has_plain_class(&self) -> bool {
        self.classes.iter().any(|(_, class)| !class.is_collected())
    }

    /// Sees to it that no plain instance hides a cycle through the module.
    pub(super) fn settle_ownership(&self, module: &Object) -> PyResult<()> {
        let needs_headers = self.has_state_objects();
        self.classes.iter().for_each(|(_, class)| class.settle_header(needs_headers));
        if self.has_plain_class() { self.scope.globals.let_go(module) } else { Ok(()) }
    }

    /// Resolves every signature, and picks the code that each call will run.
    pub fn finish(&self) -> Result<(), Failure> {
        self.functions().try_for_each(Function::finish)?;
        self.classes.iter().try_for_each(|(_, class)| class.finish())
    }
}

impl Boxed for Registry {
    const NAME: &CStr = c"typereg.registry";

    fn mark() -> &'static Mark<Self> {
        static MARK: Mark<Registry> = Mark::new();
        &MARK
    }

    fn traverse(&self, visitor: &Visitor) {
        let Scope { store, globals, .. } = &*self.scope;
        store.held().for_each(|held| visitor.visit(held));
        store.state.get().into_iter().flat_map(|state| state.objects()).for_each(|field| visitor.visit_cell(field));
        globals.traverse(visitor);
        self.report_plain_constants(visitor);
        self.imported.iter().for_each(|(_, other)| visitor.visit(other.object()));
        visitor.visit(self.interpreter.object());
    }

    fn clear(&self) {
        // The fast paths keep plain addresses, so they end before anything is freed.
        self.functions().for_each(Function::retire);
        self.classes.iter().for_each(|(_, class)| class.retire());
        // SAFETY: the collector has found the registry to be garbage, so no call of the module's is under way.
        self.scope.store.held().for_each(|held| unsafe { held.clear() });
        self.scope.store.state.get().inspect(|state| state.release_objects());
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        for index in (0..self.cleanups.count()).rev() {
            host::run_unraisable(None, &self.cleanups[index]);
        }
        // A cleanup may have stored one.
        self.scope.store.state.get().inspect(|state| state.release_objects());
    }
}
