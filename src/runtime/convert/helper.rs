//! The C functions that facts name, which Python never sees: checks, deallocators and callbacks.

use super::{Argument, Reject, Scope, kinds::Number};
use crate::abi::{TrThunk, TrValue};
use crate::host::{self, PyResult, Raised, Shared, builtin, raise};
use crate::model::{Declaration, Mistake, Scalar};
use crate::runtime::store::{Attempt, Unfit};
use std::sync::atomic::AtomicU64;

/// The words that a `TrCallbackDef` has for typereg, since its function knows no module.
pub type Site = &'static [AtomicU64; 2];

pub struct Helper {
    pub name: &'static str,
    pub declaration: Declaration<'static>,
    pub result_size: usize,
    pub work: Work,
}

pub enum Work {
    /// typereg calls it.
    Function(TrThunk),
    /// A library calls it, at this address.
    Callback { function: *const u8, site: Site, signature: &'static str },
}

impl Helper {
    pub fn takes_call(&self) -> bool {
        self.declaration.parameters.first().is_some_and(|first| first.points_to("TrCall"))
    }

    /// Its result fits a `TrValue`, if it is from [`Scope::function`].
    pub fn thunk(&self) -> TrThunk {
        if let Work::Function(thunk) = self.work { thunk } else { None }
    }
}

impl Scope {
    pub fn add_helper(&self, helper: Helper) -> Result<(), Mistake> {
        if self.helpers.write().insert(helper.name, helper.into()).is_some() {
            refuse!("the module already has a helper or a callback of that name", "remove or rename one");
        }
        Ok(())
    }

    /// `None` if it has none, now that it is `complete`.
    pub fn helper(&self, name: &str, complete: bool) -> Attempt<Option<Shared<Helper>>> {
        let found = self.helpers.read().get(name).cloned();
        if found.is_none() && !complete { Err(Unfit::Later) } else { Ok(found) }
    }

    /// The value of a fact's expression, for a C number.
    pub fn constant(&self, text: &str, scalar: Scalar) -> PyResult<Argument<'static>> {
        let value = self.evaluate(text)?;
        Number(scalar).convert_any(&value).map_err(|reject| match reject {
            Reject::Raised => Raised,
            _ => raise!(PyExc_ValueError, "it is not a C {}", scalar.c_name()),
        })
    }

    /// The same for a pointer: NULL, an address, or if it `may_be_text` that.
    pub fn constant_pointer(&self, text: &str, may_be_text: bool) -> PyResult<Argument<'static>> {
        let value = if text == "NULL" { host::none().to_owned() } else { self.evaluate(text)? };
        if may_be_text && value.class().is(builtin!(PyUnicode_Type)) {
            return Ok(Argument::slice(self.store.text(&format!("{}\0", value.text()?)).as_bytes()));
        }
        if value.is_none() { Ok(Argument::NULL) } else { self.constant(text, Scalar::I64) }
    }

    /// A helper that typereg can call. `None` for the name of the one that is `built_in`.
    pub fn function(&self, name: &str, built_in: &str, complete: bool) -> Attempt<Option<Shared<Helper>>> {
        match self.helper(name, complete)? {
            None if name == built_in => Ok(None),
            Some(found) if matches!(found.work, Work::Function(_)) && found.result_size <= size_of::<TrValue>() => {
                Ok(Some(found))
            }
            Some(_) => refuse!("`{name}` is a callback, or returns a struct", "name a helper that returns void"),
            None => refuse!(
                "the module has no helper `{name}`",
                "add `TrModule_RegisterHelper(module, \"{name}\", TR_DEF(...))`"
            ),
        }
    }
}
