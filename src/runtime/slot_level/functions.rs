//! The functions of slot-level modules.

use super::join::{self, Position};
use super::tables::shared_methods;
use crate::host::{Object, Owned, builtin, decode, py};
use crate::model::slots::{Method, Outline, TR_METH_FUNCTION, as_static};
use crate::runtime::{call::Owner, module::Registry, store::Failure};

pub fn add_function(
    module: &Object,
    written: &str,
    (function, flags): (usize, i32),
    doc: Option<&str>,
    position: Position,
) -> Result<(), Failure> {
    if !module.has_type(builtin!(PyModule_Type)) {
        refuse!("what it is added to is not a module", "pass the module object, not its PyModuleDef");
    }
    let own_flags = flags & !TR_METH_FUNCTION;
    let static_flags = as_static(own_flags)?;
    let method = Method { flags: own_flags, ..Method::new(written, function, static_flags, doc)? };
    let (name, home) = (decode(method.name.to_bytes())?, module.attr("__name__")?);
    let row = shared_methods(vec![method]);
    // SAFETY: shared rows are never freed.
    let mut made = unsafe { Owned::from_raw(py!(PyCFunction_NewEx(row, module.ptr(), home.ptr()))) }?;
    if flags & TR_METH_FUNCTION != 0 {
        let outline = Outline::new(written, static_flags, doc)?;
        let registry = Registry::new(home.text()?, &*module.attr("__dict__")?, Default::default())?;
        made = join::forwarding(&registry, Owner::Module, &outline, made, position)?;
    }
    if module.attr("__dict__")?.add_entry(&name, &made)?.is_some() {
        refuse!("the module already has an attribute of that name", "remove or rename one");
    }
    Ok(())
}
