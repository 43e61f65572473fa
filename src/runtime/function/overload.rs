//! One registration of a function, which gets its [`Body`] once every name in it is known.

use super::Function;
use crate::host::{self, Object, Owned, PyResult, Shared, api};
use crate::model::{Mistake, Passing, flags::*};
use crate::runtime::call::{Body, Source, ladder::Rung};
use crate::runtime::store::{Attempt, Failure, Unfit};
use std::{cell::Cell, sync::OnceLock};

pub(crate) const MAX_OVERLOADS: usize = 256;

pub struct Overload {
    body: OnceLock<Box<Body>>,
    pub source: Shared<Source>,
    pub(super) next: OnceLock<Shared<Overload>>,
    /// How it is called once it has been chosen among others.
    pub(super) rung: Cell<Option<Rung<Body>>>,
}

impl Overload {
    pub fn new(source: Source) -> Shared<Self> {
        Shared::new(Self { source: source.into(), body: OnceLock::new(), next: OnceLock::new(), rung: Cell::new(None) })
    }

    /// Checks the signature against the C function. Unless `complete`, an unknown name only puts that off.
    pub fn resolve(&self, complete: bool) -> Attempt<&Body> {
        if self.resolved().is_none() {
            self.source.scope.store.check_room()?;
            // Building can run Python code, and so let another thread be first.
            let _ = self.body.set(Body::new(&self.source, complete).map_err(|it| it.map(|it| self.source.place(it)))?);
        }
        Ok(self.resolved().expect("it is built"))
    }

    #[inline(always)]
    pub fn resolved(&self) -> Option<&Body> {
        self.body.get().map(|body| &**body)
    }

    /// Only during setup, or after it has failed, can a function be used before it has a body.
    #[inline]
    pub fn body(&self) -> Result<&Body, Failure> {
        self.resolved().map_or_else(|| host::rarely(self.resolve(true)).map_err(Unfit::into_final), Ok)
    }

    /// A new function, as it stands in its class or module.
    pub fn attribute(self: &Shared<Self>) -> PyResult<Owned> {
        let function = Function::register(self.clone())?;
        match (self.source.flags.has(TR_CLASS_METHOD), self.source.flags.has(TR_STATIC_METHOD)) {
            (true, _) => api::PyClassMethod_New(&function),
            (_, true) => api::PyStaticMethod_New(&function),
            _ => Ok(function),
        }
    }

    /// Becomes an overload of the attribute that already has its name, unless that is not a function like it.
    pub fn join(self: &Shared<Self>, attribute: &Object) -> Result<bool, Failure> {
        let (inner, own) = (attribute.optional_attr("__func__")?, &*self.source);
        let is_kin = |it: &Source| {
            Shared::ptr_eq(&it.scope, &own.scope) && (it.owner_name(), it.name) == (own.owner_name(), own.name)
        };
        let function = Function::of(inner.as_deref().unwrap_or(attribute)).filter(|it| is_kin(it.source()));
        let Some(last) = function.map(|it| it.overloads().enumerate()).and_then(Iterator::last) else {
            return Ok(false);
        };
        let sort = |source: &Source| source.flags.0 & (TR_CLASS_METHOD | TR_STATIC_METHOD);
        let mistake = match last {
            (index, _) if index + 1 == MAX_OVERLOADS => {
                Mistake::new(format!("it has more than {MAX_OVERLOADS} overloads"), "give some another name")
            }
            (_, last) if sort(&last.source) != sort(own) || last.source.definition().is_none() => {
                Mistake::new("it is already registered as another sort of method", "give one of them another name")
            }
            (_, last) => return Ok(last.next.set(self.clone()).is_ok()),
        };
        Err(own.place(mistake.into()))
    }

    pub(super) fn check_distinct<'a>(overloads: impl Iterator<Item = &'a Shared<Self>>) -> Result<(), Failure> {
        let mut seen = rustc_hash::FxHashSet::default();
        for overload in overloads {
            let key = overload.body()?.parameters.list.iter().map(|param| {
                let name = if param.written.passing == Passing::PositionalOnly { "" } else { param.written.name };
                (
                    name,
                    param.written.passing as u8,
                    param.conversion.expected(),
                    (param.conversion.c.scalar.map(|it| it as u8), param.conversion.c.extent.size),
                )
            });
            if !seen.insert(key.collect::<Vec<_>>()) {
                let mistake = Mistake::new("it is registered twice with the same parameters", "remove or rename one");
                return Err(overload.source.place(mistake.into()));
            }
        }
        Ok(())
    }
}
