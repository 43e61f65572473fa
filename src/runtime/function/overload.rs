//! One registration of a function: what the author gave, kept until it can be resolved to a [`Body`].

use super::{Body, Definition, Function, Source};
use crate::host::{self, Caught, FREE_THREADED, Object, Owned, PyResult, Raised, exception, py};
use crate::model::flags::*;
use crate::model::mistake::Mistake;
use crate::model::names::Unfit;
use crate::model::signature::Passing;
use crate::runtime::class::Class;
use crate::runtime::failure::Failure;
use crate::runtime::keeper::{Held, Kept};
use crate::runtime::module::{Attempt, Registry};
use std::cell::Cell;
use std::ffi::CString;
use std::fmt;
use std::sync::atomic::{AtomicPtr, Ordering};

pub(crate) const MAX_OVERLOADS: usize = 256;

#[derive(Clone, Copy)]
pub enum Owner {
    Module,
    Class(Kept<Class>),
    /// A slot-level type, with its name.
    Foreign(Kept<(Kept<Held>, Kept<str>)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Plain,
    /// Answers `NotImplemented` to an operand of another type.
    Operator,
    /// An operator that, returning `void`, returns `self`.
    InPlace,
    Constructor,
    /// The derived `__init__`.
    Initializer,
    Destructor,
    Traverser,
    Exporter,
    Getter,
    Setter,
}

pub struct Overload {
    pub registry: Kept<Registry>,
    pub owner: Owner,
    pub purpose: Purpose,
    pub source: Source,
    pub next: Cell<Option<Kept<Overload>>>,
    /// NULL, or in the registry.
    body: AtomicPtr<Body>,
    /// Whether it is known to be right, so that its body can wait for its first use.
    pub(super) is_checked: Cell<bool>,
}

impl Overload {
    #[inline]
    pub fn new(registry: Kept<Registry>, owner: Owner, purpose: Purpose, source: Source) -> Kept<Self> {
        let (next, body, is_checked) = Default::default();
        registry.keep(Self { registry, owner, purpose, source, next, body, is_checked })
    }

    fn owner_name(&self) -> Option<&str> {
        match self.owner {
            Owner::Module => None,
            Owner::Class(class) => Some(class.name),
            Owner::Foreign(&(_, name)) => Some(name),
        }
    }

    pub fn qualified_name(&self) -> impl fmt::Display {
        fmt::from_fn(|out| {
            self.owner_name().map_or(Ok(()), |owner| write!(out, "{owner}."))?;
            out.write_str(self.source.name())
        })
    }

    fn place(&self, failure: Failure) -> Failure {
        let (name, module) = (self.source.name(), &self.registry.name);
        let noun = if matches!(self.purpose, Purpose::Getter | Purpose::Setter) { "property" } else { "method" };
        match self.owner_name() {
            Some(owner) => failure.within(noun, name).within("type", &format!("{module}.{owner}")),
            None => failure.within("function", &format!("{module}.{name}")),
        }
    }

    /// Checks the signature against the C function. Unless `complete`, an unknown name only puts that off.
    #[inline]
    pub fn check(&'static self, complete: bool) -> Attempt<()> {
        if !self.is_checked.get() {
            self.registry.check_room()?;
            // Without the GIL, a first use could race with another.
            self.build(complete, !FREE_THREADED)?;
            self.is_checked.set(true);
        }
        Ok(())
    }

    fn build(&'static self, complete: bool, may_wait: bool) -> Attempt<()> {
        if self.resolved().is_none() {
            let body = Body::new(self, complete, may_wait).map_err(|unfit| unfit.map(|failure| self.place(failure)))?;
            // Building can run Python code, and so let another thread be first.
            if let (Some(body), None) = (body, self.resolved()) {
                self.body.store(std::ptr::from_ref(body).cast_mut(), Ordering::Release);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn resolved(&self) -> Option<&Body> {
        // SAFETY: only `build` stores one.
        unsafe { self.body.load(Ordering::Acquire).as_ref() }
    }

    /// A new function, as it stands in its class or module.
    pub fn attribute(&'static self) -> PyResult<Owned> {
        let function = Function::register(self)?;
        match (self.source.flags.has(TR_CLASS_METHOD), self.source.flags.has(TR_STATIC_METHOD)) {
            (true, _) => Owned::new(py!(PyClassMethod_New(function.ptr()))),
            (_, true) => Owned::new(py!(PyStaticMethod_New(function.ptr()))),
            _ => Ok(function),
        }
    }

    /// Becomes an overload of the attribute that already has its name, unless that is not a function like it.
    pub fn join(&'static self, attribute: &Object) -> Result<bool, Failure> {
        let inner = attribute.optional_attr("__func__")?;
        let is_kin = |function: &&Function| {
            std::ptr::eq(function.first.registry, self.registry)
                && (function.first.owner_name(), function.first.source.name())
                    == (self.owner_name(), self.source.name())
        };
        let function = Function::of(inner.as_deref().unwrap_or(attribute)).filter(is_kin);
        function.map(|function| function.add_overload(self)).transpose().map(|joined| joined.is_some())
    }

    #[inline]
    pub fn finished(&'static self) -> Result<Kept<Body>, Failure> {
        if self.resolved().is_none() {
            // Without the GIL, only a failed import leaves a function unbuilt, for any thread to find.
            host::rarely(host::locked(self.registry.object(), || self.build(true, false)))
                .map_err(Unfit::into_final)?;
        }
        Ok(self.resolved().expect("it is built"))
    }

    pub(super) fn check_fits_after(
        &self,
        mut earlier: impl Iterator<Item = Kept<Self>> + Clone,
    ) -> Result<(), Failure> {
        let sort = |overload: &Self| overload.source.flags.0 & (TR_CLASS_METHOD | TR_STATIC_METHOD);
        let mistake = if earlier.clone().count() == MAX_OVERLOADS {
            Mistake::new(format!("it has more than {MAX_OVERLOADS} overloads"), "give some another name")
        } else if earlier.any(|other| sort(other) != sort(self) || other.source.definition().is_none()) {
            Mistake::new("it is already registered as another sort of method", "give one of them another name")
        } else {
            return Ok(());
        };
        Err(self.place(mistake.into()))
    }

    pub(super) fn check_distinct(overloads: impl Iterator<Item = Kept<Self>>) -> Result<(), Failure> {
        let mut seen = rustc_hash::FxHashSet::default();
        for overload in overloads {
            let key = overload.finished()?.parameters.list.iter().map(|param| {
                let name = if param.written.passing == Passing::PositionalOnly { "" } else { param.written.name };
                (
                    name,
                    param.written.passing as u8,
                    param.conversion.expected(),
                    param.conversion.scalar().map(|it| it as u8),
                )
            });
            if !seen.insert(key.collect::<Vec<_>>()) {
                let mistake = Mistake::new("it is registered twice with the same parameters", "remove or rename one");
                return Err(overload.place(mistake.into()));
            }
        }
        Ok(())
    }

    /// Adds the C function's file and line to the traceback of what it raised.
    #[cold]
    #[inline(never)]
    pub fn trace(&self, raised: Raised) -> Raised {
        let definition = self.source.definition().filter(|definition| !definition.file.is_empty());
        let (Some(definition), Some(Body { traceback_frame, .. })) = (definition, self.resolved()) else {
            return raised;
        };
        if self.source.name() == "__next__" && raised.is(exception!(PyExc_StopIteration)) {
            return raised;
        }
        let caught = traceback_frame.get().is_none().then(Caught::take);
        // Better the exception without this line than another exception.
        let frame = traceback_frame.get_or_make(|| self.empty_frame(definition)).map_err(Raised::clear);
        caught.flatten().map(Caught::restore);
        frame.map(|frame| py!(PyTraceBack_Here(frame.ptr().cast()))).ok();
        raised
    }

    /// It has globals of its own, since the module's would make a cycle that the collector is not told of.
    fn empty_frame(&self, definition: Definition) -> PyResult<Owned> {
        let located = self.registry.locate(definition.file);
        let [file, name] = [&*located, self.source.name()].map(|text| CString::new(text).unwrap_or_default());
        let code = Owned::new(py!(PyCode_NewEmpty(file.as_ptr(), name.as_ptr(), definition.line as i32)).cast())?;
        let module = host::string(&self.registry.name)?;
        host::lone_frame(&code, &*host::record(&[("__name__", &module)])?)
    }
}

impl Unfit<Failure> {
    /// For an attempt that was told that nothing more is coming.
    pub fn into_final(self) -> Failure {
        match self {
            Self::Wrong(failure) => failure,
            Self::Later => unreachable!("a complete scope puts nothing off"),
        }
    }
}
