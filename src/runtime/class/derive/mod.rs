//! Behaviour derived from a class's members, as `dataclasses` derives it.
//!
//! Apart from `__init__`, each method reads the fields from the instance's own layout. So a subclass, registered or
//! written in Python, inherits methods that cover its members too.

mod close;
mod compare;
mod copy;
mod gaps;
pub mod init;
mod key;
mod pickle;
mod reduce;
mod repr;
mod state;

pub use pickle::Support;

use super::{Class, Defines, namespace::Namespace, slots::Own};
use crate::host::{self, Method, Object, Owned, PyResult, Shared};
use crate::model::flags::*;
use crate::runtime::{instance::Instance, store::Failure};

/// Defines a [`Method`] on a function of the instance and, for `METH_O`, one argument.
macro_rules! method {
    ($name:literal, $convention:ident, $doc:literal, $function:expr) => {{
        extern "C" fn entry(object: &Object, argument: Option<&Object>) -> Option<Owned> {
            super::enter(object, argument, $function)
        }
        Method::new($name, host::ffi::$convention, entry, $doc)
    }};
}
use method;

#[inline(always)]
fn enter(
    object: &Object,
    argument: Option<&Object>,
    function: impl FnOnce(Instance, &Object) -> PyResult<Owned>,
) -> Option<Owned> {
    host::trampoline(|| function(Instance::expected(object)?, argument.unwrap_or(host::none())))
}

fn offer(namespace: &mut Namespace, methods: &'static [Method]) -> PyResult<()> {
    let owner = namespace.class.native_type();
    methods.iter().try_for_each(|method| namespace.offer(method.name(), || method.descriptor(owner)))
}

/// A class's own derives with its ancestors'. A hand-written `__init__` ends the inheritance of a derived one.
pub fn effective(own: Flags, defines: &Defines, ancestors: &[Shared<Class>]) -> Flags {
    let inherited = ancestors.iter().fold(0, |bits, ancestor| bits | ancestor.derives.0);
    let ended = |is_written: bool| if is_written { !TR_DERIVE_INIT } else { !0 };
    Flags((own.0 | inherited & ended(ancestors.iter().any(|ancestor| ancestor.defines.init))) & ended(defines.init))
}

/// Adds what is derived. Where the author has registered a method of the same name, that stays.
pub fn fill(namespace: &mut Namespace, own: Flags) -> Result<(), Failure> {
    let (derives, layout) = (namespace.class.derives, namespace.class.layout());
    if derives.has(TR_DERIVE_INIT) {
        init::fill(namespace, layout)?;
    }
    if own.has(TR_DERIVE_CLOSE) {
        close::fill(namespace, layout)?;
    }
    let hashes = own.has(TR_DERIVE_EQ) && derives.has(TR_DERIVE_HASH);
    let tables: [(_, &[_]); 4] = [
        (own.has(TR_DERIVE_REPR), &repr::METHODS),
        (own.has(TR_DERIVE_EQ), &compare::EQUALITY),
        (own.has(TR_DERIVE_ORDER), &compare::ORDER),
        (hashes, &compare::HASH),
    ];
    tables.into_iter().filter(|(wanted, _)| *wanted).try_for_each(|(_, methods)| offer(namespace, methods))?;
    pickle::fill(namespace, layout, own)
}

/// Points CPython's slots straight at the derived methods, where those are what the class has.
pub fn install_slots(class: &Shared<Class>) -> PyResult<()> {
    let (derives, native) = (class.derives, class.native_type());
    let serves =
        |it: &Method| PyResult::Ok(host::lookup(native, &*host::intern(it.name())?).is_some_and(|found| it.is(&found)));
    if derives.has(TR_DERIVE_REPR) && serves(&repr::METHODS[0])? {
        Own::Repr(repr::slot).install(native);
    }
    if derives.has(TR_DERIVE_HASH) && serves(&compare::HASH[0])? {
        Own::Hash(compare::hash_slot).install(native);
    }
    let is_alone = class.layout().extras.foreign.is_none() && class.lineage().all(|it| !it.defines.comparison);
    if derives.has(TR_DERIVE_EQ) && is_alone {
        let slot = if derives.has(TR_DERIVE_ORDER) { compare::slot::<true> } else { compare::slot::<false> };
        Own::Compare(slot).install(native);
    }
    Ok(())
}
