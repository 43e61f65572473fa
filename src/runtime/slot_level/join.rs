//! Functions of typereg's own type in a slot-level type or module, which has no registry until it needs one.

use crate::host::type_object::TypeObject;
use crate::host::{self, Object, Owned, PyResult};
use crate::model::flags::*;
use crate::model::signature::Signature;
use crate::model::slots::SLOTS;
use crate::model::slots::outline::Outline;
use crate::refuse;
use crate::runtime::failure::Failure;
use crate::runtime::function::{Definition, Function, Overload, Owner, Purpose, Source};
use crate::runtime::keeper::{Keeper, Kept};
use crate::runtime::module::{Registry, identifier};
use rustc_hash::FxHashSet;

/// A file and a line. The file is empty if they are not known.
pub type Position<'a> = (&'a str, u32);

/// What one slot-level type has registered.
#[derive(Default)]
pub struct Joined {
    registry: Option<Keeper<Registry>>,
    typed: Vec<Source>,
    typed_names: FxHashSet<Kept<str>>,
    forwarded: Vec<(Outline, String, u32)>,
}

/// The module's name and the type's own.
fn split(type_name: &str) -> (&str, &str) {
    type_name.rsplit_once('.').unwrap_or(("builtins", type_name))
}

impl Joined {
    fn registry(&mut self, type_name: &str) -> PyResult<Kept<Registry>> {
        if let Some(registry) = &self.registry {
            return Ok(registry.kept());
        }
        let (module, _) = split(type_name);
        let globals = host::record(&[("__name__", &*host::string(module)?)])?;
        Ok(self.registry.insert(Registry::new(module, &globals)?).kept())
    }

    pub fn has_typed(&self, name: &str) -> bool {
        self.typed_names.contains(name)
    }

    pub fn add_typed(
        &mut self,
        type_name: &str,
        signature: &str,
        definition: Definition,
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Failure> {
        let name = Signature::name_in(signature)?;
        if let Some(slot) =
            SLOTS.iter().find(|slot| slot.function.as_ref().is_some_and(|it| it.dunders.contains(&name)))
        {
            let constant = slot.constant();
            refuse!("Python would not find it, since it looks in the type's slots", "register {constant} instead");
        }
        let flags = Flags::of_method(name, flags)?;
        if flags.has(TR_RESIZES) || flags.has(TR_RELEASE_GIL) && !flags.has(TR_STATIC_METHOD) {
            refuse!(
                "typereg keeps no lock and no count of views in a slot-level instance",
                "drop TR_RELEASE_GIL or TR_RESIZES, and do that in the function"
            );
        }
        let source = Source::new(self.registry(type_name)?, name, signature, Some(definition), flags, doc);
        self.typed_names.insert(source.name());
        self.typed.push(source);
        Ok(())
    }

    pub fn add_forwarded(&mut self, outline: Outline, (file, line): Position) {
        self.forwarded.push((outline, file.into(), line));
    }

    /// Puts the functions in the finished type, and checks each signature against its C function.
    pub fn install(mut self, class: &TypeObject, type_name: &str, module: Option<&Object>) -> Result<(), Failure> {
        if self.typed.is_empty() && self.forwarded.is_empty() {
            return Ok(());
        }
        let (registry, attributes) = (self.registry(type_name)?, class.namespace()?);
        let (held, own_name) = (registry.hold(Object::to_owned(class)), registry.copy(split(type_name).1));
        let owner = Owner::Foreign(registry.keep((held, own_name)));
        registry.add_object(own_name, held);
        if let Some(module) = module {
            registry.globals.set(module.attr("__dict__")?);
        }
        for &source in &self.typed {
            let (overload, name) = (Overload::new(registry, owner, Purpose::Plain, source), identifier(source.name())?);
            if !attributes.entry(&name)?.map_or(Ok(false), |earlier| overload.join(&earlier))? {
                class.define(&name, &*overload.attribute()?)?;
            }
        }
        for (outline, file, line) in &self.forwarded {
            let name = host::intern(Signature::name_in(&outline.signature)?)?;
            let builtin = attributes.item(&name)?;
            let builtin = builtin.optional_attr("__func__")?.unwrap_or(builtin);
            let function = forwarding(registry, owner, outline, builtin, (file, *line))?;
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

/// The function that stands for a module's builtin.
pub fn module_function(module: &Object, outline: &Outline, builtin: Owned, at: Position) -> Result<Owned, Failure> {
    let registry = Registry::new(module.attr("__name__")?.text()?, &*module.attr("__dict__")?)?;
    forwarding(registry.kept(), Owner::Module, outline, builtin, at)
}

fn forwarding(
    registry: Kept<Registry>,
    owner: Owner,
    outline: &Outline,
    builtin: Owned,
    (file, line): Position,
) -> Result<Owned, Failure> {
    let name = Signature::name_in(&outline.signature)?;
    let source = Source::new(registry, name, &outline.signature, None, Flags::default(), outline.doc.as_deref());
    Ok(Function::forwarding(Overload::new(registry, owner, Purpose::Plain, source), builtin, file, line)?)
}
