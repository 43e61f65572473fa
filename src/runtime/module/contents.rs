//! What a module can register besides classes.

use super::registry::State;
use super::{Registry, blame, builtin_class, identifier};
use crate::host::{self, Block, Object, Owned, exception, ffi, py};
use crate::model::declaration::type_name;
use crate::model::extent::Extent;
use crate::model::flags::*;
use crate::model::form::Annotation;
use crate::model::mistake::Mistake;
use crate::model::names::Named;
use crate::model::signature::{Signature, parse_name};
use crate::refuse;
use crate::runtime::abi::TrConverterDef;
use crate::runtime::class::{Builder, registered};
use crate::runtime::convert::{Converter, Enum};
use crate::runtime::failure::Failure;
use crate::runtime::function::{Definition, Function, Overload, Owner, Purpose, Source};
use crate::runtime::keeper::{Held, Kept};

fn taken() -> Mistake {
    Mistake::new("the module already has an attribute of that name", "remove or rename one")
}

impl Registry {
    /// Comes before a type is given this name.
    pub fn clear_way_for(&self, name: &str) -> Result<(), Failure> {
        self.settle_before_hiding(name)?;
        self.globals.entry(&*self.interpreter.identifier(name)?)?.map_or(Ok(()), |_| Err(taken().into()))
    }

    /// Functions that were checked with a builtin of this name in mind must not be built with another meaning.
    fn settle_before_hiding(&self, name: &str) -> Result<(), Failure> {
        builtin_class(name).map_or(Ok(()), |_| self.functions().try_for_each(Function::stop_waiting))
    }

    /// Makes a class an attribute, and a name that annotations and `TrCall_Lookup` can count on.
    pub fn publish(&self, name: Kept<str>, class: Kept<Held>) -> Result<(), Failure> {
        self.settle_before_hiding(name)?;
        self.add_attribute(name, class)?;
        self.add_object(name, class);
        Ok(())
    }

    fn add_attribute(&self, name: &str, value: &Object) -> Result<(), Failure> {
        self.globals.add_entry(&*self.interpreter.identifier(name)?, value)?.map_or(Ok(()), |_| Err(taken().into()))
    }

    pub fn add_constant(&'static self, name: &str, value: &Object) -> Result<(), Failure> {
        self.add_attribute(parse_name(name)?, value)?;
        Ok(self.globals.keep_if_type(&*self.interpreter.identifier(name)?, value)?)
    }

    pub fn add_function(
        &'static self,
        signature: &str,
        definition: Definition,
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Failure> {
        let (flags, name) = (Flags::of(FUNCTION, flags.into())?, Signature::name_in(signature)?);
        let source = Source::new(self, name, signature, Some(definition), flags, doc);
        let overload = Overload::new(self, Owner::Module, Purpose::Plain, source);
        match self.globals.add_entry(&*identifier(source.name())?, &*overload.attribute()?)? {
            Some(earlier) if !overload.join(&earlier)? => Err(taken().into()),
            _ => Ok(()),
        }
    }

    /// A class by its name in the module's namespace, as it is at this point.
    pub fn class_named(&self, name: &str) -> Result<Owned, Failure> {
        let found =
            self.resolve(name).map_err(|raised| blame(raised, name, "name a class, with its module if need be"))?;
        if !found.type_has(ffi::Py_TPFLAGS_TYPE_SUBCLASS) {
            refuse!("`{name}` is not a class", "name a class");
        }
        Ok(found)
    }

    pub fn add_exception(
        &'static self,
        name: &str,
        base: Option<&str>,
        doc: Option<&str>,
    ) -> Result<Kept<Held>, Failure> {
        let name = self.copy(parse_name(name)?);
        let base = base.map_or(Ok(exception!(PyExc_Exception).to_owned()), |base| self.class_named(base))?;
        if !host::class_has(&base, ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS) {
            let base = host::class_name(&base);
            refuse!("its base '{base}' is not an exception", "name an exception class, or pass NULL");
        }
        let full_name = self.copy_for_c(&format!("{}.{name}", self.name)).as_ptr();
        let doc = doc.map_or(std::ptr::null(), |doc| self.copy_for_c(doc).as_ptr());
        let class =
            self.hold(Owned::new(py!(PyErr_NewExceptionWithDoc(full_name, doc, base.ptr(), std::ptr::null_mut())))?);
        self.publish(name, class).map(|()| class)
    }

    pub fn add_enum(
        &'static self,
        name: &str,
        c_name: Option<&str>,
        items: &[(&str, i64)],
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Failure> {
        let (name, c_name) = (self.copy(parse_name(name)?), self.copy(c_name.map_or(Ok(""), type_name)?));
        let known = self.keep(Enum::new(self, name, items, Flags::of(ENUM, flags.into())?.has(TR_ENUM_BITS))?);
        doc.map(|doc| known.class.set_attr("__doc__", &*host::string(doc)?)).transpose()?;
        self.publish(name, known.class)?;
        Ok(self.add_type(Named::Enum(known), name, c_name, 0)?)
    }

    pub fn add_converter(
        &'static self,
        annotation: &str,
        c_name: &str,
        extent: Extent,
        functions: TrConverterDef,
    ) -> Result<(), Failure> {
        let (annotation, c_name) = (self.copy(annotation), self.copy(type_name(c_name)?));
        Annotation::parse(Some(annotation))?;
        let converter = self.keep(Converter { annotation, extent, functions });
        Ok(self.add_type(Named::Converter(converter), annotation, c_name, extent.size)?)
    }

    /// Makes another extension's class usable in this module's signatures, and as a base.
    pub fn import_class(
        &'static self,
        name: &str,
        struct_name: Option<&str>,
        extent: Extent,
    ) -> Result<Kept<Builder>, Failure> {
        let name = self.copy(name);
        let Some((module, short_name)) = name.rsplit_once('.') else {
            refuse!("the name has no module", "write it as `module.Type`");
        };
        let found = host::import(module)?
            .get(&*identifier(short_name)?)
            .map_err(|raised| blame(raised, name, "check the name"))?;
        let Some(class) = registered(&found)? else {
            refuse!(
                "it is not a typed class of this copy of typereg",
                "link both extensions portably or with the shared library"
            );
        };
        if class.registry.setup.try_borrow().is_ok_and(|setup| setup.is_some()) {
            refuse!("its module is still being set up", "let only one of two modules import the other's types");
        }
        let struct_name = struct_name.map_or(Ok(""), type_name)?;
        if !struct_name.is_empty() && (struct_name, extent) != (class.struct_name, class.extent) {
            let (theirs, their_size, size) = (class.struct_name, class.extent.size, extent.size);
            refuse!(
                "its struct is `{theirs}` of {their_size} bytes, not `{struct_name}` of {size}",
                "rebuild against that extension's current header"
            );
        }
        self.settle_before_hiding(short_name)?;
        self.depend_on(class.registry);
        let c_name = if struct_name.is_empty() { "" } else { class.struct_name };
        self.add_type(Named::Class(class), name, c_name, extent.size)?;
        for name in [name, short_name] {
            if self.registered(name).is_none() {
                self.add_object(name, class.public);
            }
        }
        Ok(Builder::imported(self, class))
    }

    pub fn add_state(&'static self, struct_name: &str, extent: Extent) -> Result<*mut u8, Failure> {
        let state =
            State { name: self.copy(type_name(struct_name)?), memory: Block::new(extent.size, extent.alignment)? };
        let address = state.memory.ptr();
        if self.state.set(state).is_err() {
            refuse!("the module has a state already", "register one struct");
        }
        Ok(address)
    }

    /// Has the collector look after an object reference in the state, which starts as `None`.
    pub fn add_state_object(&'static self, slot: *mut *mut ffi::PyObject) -> Result<(), Failure> {
        let offset =
            self.state.get().map(|state| (slot.addr().wrapping_sub(state.memory.ptr().addr()), state.memory.size()));
        if !slot.is_aligned() || offset.is_none_or(|(offset, size)| offset.saturating_add(size_of::<usize>()) > size) {
            refuse!("the address is not a field of the module's state", "pass `&state->field`");
        }
        if self.state_objects.iter().any(|(_, &known)| std::ptr::addr_eq(known, slot)) {
            refuse!("the field is registered twice", "register it once");
        }
        self.join_roll()?;
        // SAFETY: the slot is in the state, which the registry owns, and now holds a reference as a `Held` does.
        self.state_objects.push(unsafe {
            if (*slot).is_null() {
                *slot = host::none().to_owned().into_ptr();
            }
            &*slot.cast::<Held>()
        });
        Ok(())
    }
}
