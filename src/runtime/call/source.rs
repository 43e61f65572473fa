//! What one Register call gave.

use super::Body;
use crate::abi::TrFunctionDef;
use crate::host::Shared;
use crate::model::{Described, Mistake, Signature, flags::*};
use crate::runtime::store::{Attempt, Failure, GcRef};
use crate::runtime::{convert::Scope, instance::Storage};
use std::fmt;

/// A `TrFunctionDef` with its texts read.
pub struct Definition<'a> {
    pub raw: TrFunctionDef,
    pub declaration: &'a str,
    pub file: &'a str,
    /// Empty, or one for each C parameter.
    pub types: Vec<Option<Described<'a>>>,
}

type Derive = dyn Fn(&Shared<Source>, bool) -> Attempt<Box<Body>>;

pub enum Implementation {
    C(Definition<'static>),
    /// Makes the body of a function that typereg supplies, given whether the module is complete.
    Derived(Box<Derive>),
    /// One of CPython's builtins, which gets each call as it comes. The signature is only for show.
    Builtin(GcRef),
}

#[derive(Clone)]
pub enum Owner {
    Module,
    Class(Shared<Storage>),
    /// A slot-level type, with its name.
    Foreign(GcRef, &'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Plain,
    /// Answers `NotImplemented` to an operand of another type.
    Operator,
    /// An operator that, returning `void`, returns `self`.
    InPlace,
    Constructor,
    Destructor,
    /// A handle's `__retain__`.
    Retainer,
    Traverser,
    Exporter,
    Getter,
    Setter,
}

pub struct Source {
    pub scope: Shared<Scope>,
    pub owner: Owner,
    pub purpose: Purpose,
    pub flags: Flags,
    pub name: &'static str,
    pub signature: &'static str,
    pub doc: Option<&'static str>,
    /// Empty if it is not known.
    pub file: &'static str,
    pub line: u32,
    pub implementation: Implementation,
}

impl Source {
    /// A plain function of the module.
    pub fn new(
        scope: &Shared<Scope>,
        signature: &str,
        implementation: Implementation,
        flags: Flags,
        doc: Option<&str>,
    ) -> Result<Self, Mistake> {
        let (signature, doc) = (scope.store.text(signature), doc.map(|doc| scope.store.text(doc)));
        let (name, scope) = (Signature::name_in(signature)?, scope.clone());
        Ok(Self {
            scope,
            owner: Owner::Module,
            purpose: Purpose::Plain,
            flags,
            name,
            signature,
            doc,
            file: "",
            line: 0,
            implementation,
        })
    }

    pub fn of_c(
        scope: &Shared<Scope>,
        signature: &str,
        definition: Definition,
        flags: Flags,
        doc: Option<&str>,
    ) -> Result<Self, Mistake> {
        let Definition { raw: raw @ TrFunctionDef { line, .. }, declaration, file, types } = definition;
        if raw.thunk.is_none() {
            refuse!("the descriptor's thunk is NULL", "use TR_FUNCTION and TR_DEF");
        }
        let [declaration, file] = [declaration, file].map(|text| scope.store.text(text));
        let types = types.iter().map(|it| Some(it.as_ref()?.with_names(&|name| scope.store.text(name)))).collect();
        let implementation = Implementation::C(Definition { raw, declaration, file, types });
        Ok(Self { file, line, ..Self::new(scope, signature, implementation, flags, doc)? })
    }

    #[inline]
    pub fn definition(&self) -> Option<&Definition<'static>> {
        if let Implementation::C(definition) = &self.implementation { Some(definition) } else { None }
    }

    /// Whether the first parameter is `self` or `cls`.
    #[inline]
    pub fn has_receiver(&self) -> bool {
        !matches!(self.owner, Owner::Module) && !self.flags.has(TR_STATIC_METHOD)
    }

    /// Its class and that one's registered ancestors, in resolution order.
    pub fn classes(&self) -> impl Iterator<Item = &Shared<Storage>> {
        if let Owner::Class(own) = &self.owner { Some(own.lineage()) } else { None }.into_iter().flatten()
    }

    /// The class, and how many stars its pointer has, if this is the constructor of a handle.
    pub fn constructs_handle(&self) -> Option<(&Shared<Storage>, usize)> {
        let own = self.classes().next().filter(|_| self.purpose == Purpose::Constructor)?;
        Some((own, own.handles.as_ref()?.stars))
    }

    pub fn is_operator(&self) -> bool {
        matches!(self.purpose, Purpose::Operator | Purpose::InPlace)
    }

    pub fn owner_name(&self) -> Option<&str> {
        match &self.owner {
            Owner::Module => None,
            Owner::Class(own) => Some(own.name),
            Owner::Foreign(_, name) => Some(name),
        }
    }

    pub fn qualified_name(&self) -> impl fmt::Display {
        fmt::from_fn(|out| {
            self.owner_name().map_or(Ok(()), |owner| write!(out, "{owner}."))?;
            out.write_str(self.name)
        })
    }

    /// Says where a mistake was made.
    pub fn place(&self, failure: Failure) -> Failure {
        let (name, module) = (self.name, &self.scope.store.name);
        let noun = if matches!(self.purpose, Purpose::Getter | Purpose::Setter) { "property" } else { "method" };
        match self.owner_name() {
            Some(owner) => failure.within(noun, name).within("type", &format!("{module}.{owner}")),
            None => failure.within("function", &format!("{module}.{name}")),
        }
    }
}
