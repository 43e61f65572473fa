//! Typed classes: from a draft to a live type, with its members, slots and derived behaviour.

mod accessor;
mod ancestry;
mod attributes;
mod builder;
mod calling;
mod create;
mod derive;
mod describe;
mod field;
mod layout;
mod member;
mod mro;
mod namespace;
mod new;
mod slots;
mod special;

pub use builder::{Builder, Draft, once};
pub use describe::{describe, registered};
pub use mro::linearize_bases;

use super::instance::{Layout, Lifecycle, Part, Storage};
use super::{convert::Scope, function::Overload, store::Failure};
use crate::abi::TrView;
use crate::host::{self, Owned, PyResult, Shared, TypeObject, Visitor};
use crate::model::flags::*;
use member::Member;
use std::sync::OnceLock;

/// The methods that a class registered for itself, where that changes more than one slot.
#[derive(Clone, Copy, Default)]
pub struct Defines {
    init: bool,
    post_init: bool,
    pickling: bool,
    comparison: bool,
    /// Whether it has any method for which CPython has a slot.
    slot: bool,
    /// Whether it has any other method.
    method: bool,
}

pub struct Class {
    pub storage: Shared<Storage>,
    pub scope: Shared<Scope>,
    flags: Flags,
    /// With those that it inherits.
    derives: Flags,
    defines: Defines,
    members: Box<[Shared<Member>]>,
    /// How many bytes belong to fields that are not members, if that is known.
    unregistered: Option<usize>,
    /// The registered ones, in resolution order.
    ancestors: Box<[Shared<Class>]>,
    /// What its members' descriptors point to.
    accessors: host::Table<Vec<Shared<accessor::Accessor>>>,
    destructor: OnceLock<Shared<Overload>>,
    retainer: OnceLock<Shared<Overload>>,
    traverser: OnceLock<Shared<Overload>>,
    exporter: OnceLock<Shared<Overload>>,
}

impl std::ops::Deref for Class {
    type Target = Storage;

    #[inline(always)]
    fn deref(&self) -> &Storage {
        &self.storage
    }
}

impl Class {
    fn lineage(self: &Shared<Self>) -> impl Iterator<Item = &Shared<Self>> + Clone {
        [self].into_iter().chain(&self.ancestors)
    }

    fn native_type(&self) -> &TypeObject {
        TypeObject::expect(&self.native)
    }

    fn layout(&self) -> &Layout {
        Layout::on(self.native_type()).expect("it is attached as soon as there is a class")
    }

    /// Resolves what had to wait for the rest of the module, and picks the code that serves instances.
    pub fn finish(self: &Shared<Self>) -> Result<(), Failure> {
        let annotations = host::dict()?;
        for member in &self.members {
            let param = member.param()?;
            if !member.flags.has(TR_PRIVATE) {
                annotations.set_item(&param.name, &*param.conversion.annotation(true)?)?;
            }
        }
        if !self.members.is_empty() {
            let name = self.store.interpreter.identifier("__annotations__")?;
            TypeObject::expect(self.public()).define(&name, &annotations)?;
        }
        for hook in
            [&self.destructor, &self.retainer, &self.traverser, &self.exporter].into_iter().filter_map(OnceLock::get)
        {
            hook.body()?;
        }
        // Only a class that cannot change can be given fixed ways in.
        let Some(layout) = Layout::on(self.native_type()).filter(|_| self.native.is(self.public())) else {
            return Ok(());
        };
        attributes::install(self, layout);
        calling::install(self, layout)
    }

    /// Lets go of the plain addresses that the collector is about to make stale.
    pub fn retire(&self) {
        calling::uninstall(self);
    }

    #[inline(always)]
    fn run_unraisable(&self, hook: &OnceLock<Shared<Overload>>, part: &Part) {
        host::with_error_saved_if(self.store.interpreter.indicator.check().is_err(), || {
            if let Err(raised) = host::catching(|| self.run_hook(hook, *part, None)) {
                raised.report(Some(self.public()));
            }
        });
    }

    #[inline(always)]
    fn run_hook(&self, hook: &OnceLock<Shared<Overload>>, part: Part, view: Option<&mut TrView>) -> PyResult<()> {
        let Some(body) = hook.get().map(|hook| hook.body()).transpose()? else { return Ok(()) };
        body.run_hook(part, None, view);
        self.store.interpreter.indicator.check().map_err(|raised| body.trace(raised))
    }
}

impl Lifecycle for Class {
    fn instantiate(&self) -> PyResult<Owned> {
        new::instantiate(TypeObject::expect(self.public()))
    }

    fn set_defaults(&self, part: Part) -> PyResult<()> {
        self.members.iter().try_for_each(|member| member.set_default(part))
    }

    fn check_members(&self, part: Part) -> PyResult<()> {
        self.members.iter().find(|member| member.is_unset(part)).map_or(Ok(()), |member| Err(member.unset(part)))
    }

    fn destroy(&self, part: &Part) {
        self.run_unraisable(&self.destructor, part);
    }

    fn retain(&self, part: &Part) {
        self.run_unraisable(&self.retainer, part);
    }

    fn traverse(&self, part: Part, visitor: &Visitor) {
        // No code may run under the collector, so it is not resolved here.
        self.traverser.get().and_then(|it| it.resolved()).inspect(|body| body.run_hook(part, Some(visitor), None));
    }

    fn export(&self, part: Part, view: &mut TrView) -> PyResult<()> {
        self.run_hook(&self.exporter, part, Some(view))
    }
}
