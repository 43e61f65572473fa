//! Functions of typereg's own type in a slot-level type or module, which has no registry until it needs one.

use super::builder::Builder;
use crate::host::{self, Object, Owned, PyResult, TypeObject};
use crate::model::slots::{Outline, c_string};
use crate::model::{Mistake, Signature, Slot, flags::*};
use crate::runtime::call::{Definition, Implementation, Owner, Source};
use crate::runtime::function::{Function, Overload};
use crate::runtime::module::Registry;
use crate::runtime::store::{Failure, PyBox, identifier};
use rustc_hash::FxHashSet;

/// A file and a line. The file is empty if they are not known.
pub type Position<'a> = (&'a str, u32);

/// What one slot-level type has registered.
#[derive(Default)]
pub struct Joined {
    registry: Option<PyBox<Registry>>,
    typed: Vec<Source>,
    typed_names: FxHashSet<&'static str>,
    /// With the file and the line of each.
    pub(super) forwarded: Vec<(Outline, String, u32)>,
}

/// The module's name and the type's own.
fn split(type_name: &str) -> (&str, &str) {
    type_name.rsplit_once('.').unwrap_or(("builtins", type_name))
}

impl Builder {
    pub fn add_typed_method(
        &mut self,
        signature: &str,
        definition: Result<Definition, Mistake>,
        flags: u32,
        doc: Result<Option<&str>, Mistake>,
    ) -> Result<(), Failure> {
        let name = Signature::name_in(signature).map_err(|mistake| mistake.within("method", signature))?;
        let add = || -> Result<(), Failure> {
            if !self.joined.typed_names.contains(name) {
                self.entries.claim("method", &c_string(name))?;
            }
            let (definition, doc) = (definition?, doc?);
            if let Some(constant) = Slot::with_dunder(name).map(Slot::constant) {
                refuse!("Python would not find it, since it looks in the type's slots", "register {constant} instead");
            }
            let flags = Flags::of_method(name, flags)?;
            if flags.has(TR_RESIZES) || flags.has(TR_RELEASE_GIL) && !flags.has(TR_STATIC_METHOD) {
                refuse!(
                    "typereg keeps no lock and no count of views in a slot-level instance",
                    "drop TR_RELEASE_GIL or TR_RESIZES, and do that in the function"
                );
            }
            let source = Source::of_c(&self.joined.registry(&self.name)?.scope, signature, definition, flags, doc)?;
            self.joined.typed_names.insert(source.name);
            self.joined.typed.push(source);
            Ok(())
        };
        add().map_err(|failure| failure.within("method", name))
    }
}

impl Joined {
    fn registry(&mut self, type_name: &str) -> PyResult<&Registry> {
        let (module, _) = split(type_name);
        let new =
            || Registry::new(module, &*host::record(&[("__name__", &*host::string(module)?)])?, Default::default());
        let registry = self.registry.take().map_or_else(new, Ok)?;
        Ok(self.registry.insert(registry))
    }

    /// Puts the functions in the finished type, and checks each signature against its C function.
    pub fn install(mut self, class: &TypeObject, type_name: &str, module: Option<&Object>) -> Result<(), Failure> {
        if self.typed.is_empty() && self.forwarded.is_empty() {
            return Ok(());
        }
        let (typed, forwarded) = (std::mem::take(&mut self.typed), std::mem::take(&mut self.forwarded));
        let (registry, attributes) = (self.registry(type_name)?, class.namespace()?);
        let scope = &registry.scope;
        let (held, own_name) = (scope.store.hold(Object::to_owned(class)), scope.store.text(split(type_name).1));
        let owner = Owner::Foreign(held.clone(), own_name);
        scope.add_object(own_name, held);
        if let Some(module) = module {
            scope.globals.set(module.attr("__dict__")?);
        }
        for source in typed {
            let (name, overload) = (identifier(source.name)?, Overload::new(Source { owner: owner.clone(), ..source }));
            if !attributes.entry(&name)?.map_or(Ok(false), |earlier| overload.join(&earlier))? {
                class.define(&name, &*overload.attribute()?)?;
            }
        }
        for (outline, file, line) in &forwarded {
            let name = host::intern(Signature::name_in(&outline.signature)?)?;
            let builtin = attributes.item(&name)?;
            let builtin = builtin.optional_attr("__func__")?.unwrap_or(builtin);
            let function = forwarding(registry, owner.clone(), outline, builtin, (file, *line))?;
            let attribute = match (outline.is_class_method, outline.is_static) {
                (true, _) => host::import("builtins")?.call_method("classmethod", &[&function])?,
                (_, true) => host::import("builtins")?.call_method("staticmethod", &[&function])?,
                _ => function,
            };
            class.define(&name, &attribute)?;
        }
        registry.finish()
    }
}

/// The function that stands for a builtin.
pub fn forwarding(
    registry: &Registry,
    owner: Owner,
    outline: &Outline,
    builtin: Owned,
    (file, line): Position,
) -> Result<Owned, Failure> {
    let scope = &registry.scope;
    let builtin = Implementation::Builtin(scope.store.hold(builtin));
    let source = Source::new(scope, &outline.signature, builtin, Flags::default(), outline.doc.as_deref())?;
    Ok(Function::make(Overload::new(Source { owner, file: scope.store.text(file), line, ..source }), false)?)
}
