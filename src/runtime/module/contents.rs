//! What a module can register besides classes.

use super::{Registry, shutdown};
use crate::host::{self, Object, Shared, api, exception, ffi};
use crate::model::{Declaration, declaration::handle_name};
use crate::model::{Extent, Parameter, Passing, Signature, flags::*, parse_name, type_name, unquoted};
use crate::runtime::call::{Definition, Source};
use crate::runtime::class::{Builder, registered};
use crate::runtime::convert::kinds::{Converter, Enum};
use crate::runtime::convert::{Annotation, Named, Scope};
use crate::runtime::convert::{Helper, Work};
use crate::runtime::function::Overload;
use crate::runtime::store::{Failure, GcRef, ModuleState, blame, identifier};

impl Registry {
    fn text(&self, text: &str) -> &'static str {
        self.scope.store.text(text)
    }

    pub fn add_constant(&self, name: &str, value: &Object) -> Result<(), Failure> {
        self.scope.add_attribute(parse_name(name)?, value)?;
        Ok(self.scope.globals.keep_if_type(&*self.scope.store.interpreter.identifier(name)?, value)?)
    }

    pub fn add_function(
        &self,
        signature: &str,
        definition: Definition,
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Failure> {
        let overload =
            Overload::new(Source::of_c(&self.scope, signature, definition, Flags::of(FUNCTION, flags.into())?, doc)?);
        match self.scope.globals.dict().add_entry(&*identifier(overload.source.name)?, &*overload.attribute()?)? {
            Some(earlier) if !overload.join(&earlier)? => Err(Scope::taken()),
            _ => Ok(()),
        }
    }

    pub fn add_helper(
        &self,
        name: &str,
        Definition { raw, declaration, .. }: Definition,
        work: Work,
    ) -> Result<(), Failure> {
        let declaration = Declaration::parse(self.text(declaration), raw.result, &raw.kinds[..raw.count.into()])?;
        let (name, result_size) = (self.text(parse_name(name)?), raw.result_size as usize);
        Ok(self.scope.add_helper(Helper { name, declaration, result_size, work })?)
    }

    pub fn add_exception(&self, heading: &str, base: Option<&str>, doc: Option<&str>) -> Result<GcRef, Failure> {
        let Signature { name, parameters, returns, facts } = Signature::parse(heading)?;
        let (name, fields) = (self.text(name), parameters.unwrap_or_default());
        let is_plain = |it: &Parameter| it.passing == Passing::Either && it.default.is_none();
        if returns.or(facts).is_some() || !fields.iter().all(is_plain) {
            refuse!("a field has only a name and an annotation", "write it as `{name}(code: int)`");
        }
        let base = base.map_or(Ok(exception!(PyExc_Exception).to_owned()), |base| self.scope.class_named(base))?;
        if !host::class_has(&base, ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS) {
            let base = host::class_name(&base);
            refuse!("its base '{base}' is not an exception", "name an exception class, or pass NULL");
        }
        let for_c = |text: &str| std::ffi::CString::new(text).unwrap_or_default();
        let (full_name, doc) = (for_c(&format!("{}.{name}", self.scope.store.name)), doc.map(for_c));
        let class = self.scope.store.hold(api::PyErr_NewExceptionWithDoc(&full_name, doc.as_deref(), &base, None)?);
        self.scope.publish(name, class.clone())?;
        (!fields.is_empty()).then(|| self.add_fields(&class, &fields)).transpose().map(|_| class)
    }

    /// Each is in the instance's dict once it is set, where `BaseException.__reduce__` finds it.
    fn add_fields(&self, exception: &Object, fields: &[Parameter]) -> Result<(), Failure> {
        let annotations = host::dict()?;
        for &Parameter { name, annotation, .. } in fields {
            let key = identifier(name)?;
            if host::lookup(host::TypeObject::expect(exception), &key).is_some_and(|inherited| !inherited.is_none()) {
                refuse!("its base has an attribute '{name}' already", "leave that field out, or rename it");
            }
            // It is `None` until it is set, which a stub must say.
            let text = &annotation.map_or("object".into(), |it| format!("{} | None", unquoted(it)));
            let remedy = "register a type before the exception that names it";
            annotations.set_item(&key, &*self.scope.evaluate(text).map_err(|raised| blame(raised, text, remedy))?)?;
            api::PyObject_SetAttr(exception, &key, host::none())?;
        }
        Ok(exception.set_attr("__annotations__", &annotations)?)
    }

    pub fn add_enum(
        &self,
        name: &str,
        c_name: Option<&str>,
        items: &[(&str, i64)],
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Failure> {
        let (name, c_name) = (self.text(parse_name(name)?), self.text(c_name.map_or(Ok(""), type_name)?));
        let known =
            Shared::new(Enum::new(&self.scope.store, name, items, Flags::of(ENUM, flags.into())?.has(TR_ENUM_BITS))?);
        doc.map(|doc| known.class.set_attr("__doc__", &*host::string(doc)?)).transpose()?;
        self.scope.publish(name, known.class.clone())?;
        Ok(self.scope.add_type(Named::Enum(known), name, c_name, 0)?)
    }

    pub fn add_converter(&self, c_name: &str, converter: Converter) -> Result<(), Failure> {
        let (annotation, size, c_name) = (converter.annotation, converter.extent.size, self.text(type_name(c_name)?));
        Annotation::parse(Some(annotation))?;
        Ok(self.scope.add_type(Named::Converter(converter.into()), annotation, c_name, size)?)
    }

    /// Makes another extension's class usable in this module's signatures, and as a base.
    pub fn import_class(
        &self,
        name: &str,
        struct_name: Option<&str>,
        extent: Option<Extent>,
    ) -> Result<&Builder, Failure> {
        let name = self.text(name);
        let Some((module, short_name)) = name.rsplit_once('.') else {
            refuse!("the name has no module", "write it as `module.Type`");
        };
        let found = host::import(module)?.get(&*identifier(short_name)?);
        let found = found.map_err(|raised| blame(raised, name, "check the name"))?;
        let Some(class) = registered(&found) else {
            refuse!(
                "it is not a typed class of this copy of typereg",
                "link both extensions portably or with the shared library"
            );
        };
        if Self::of(&class.store).is_some_and(Self::is_being_set_up) {
            refuse!("its module is still being set up", "let only one of two modules import the other's types");
        }
        let own_name = |text| if class.handles.is_some() { handle_name(text).map(|it| it.0) } else { type_name(text) };
        let (struct_name, extent) = (struct_name.map_or(Ok(""), own_name)?, extent.unwrap_or(class.extent));
        if !struct_name.is_empty() && (struct_name, extent) != (class.struct_name, class.extent) {
            let (theirs, their_size, size) = (class.struct_name, class.extent.size, extent.size);
            refuse!(
                "its struct is `{theirs}` of {their_size} bytes, not `{struct_name}` of {size}",
                "rebuild against that extension's current header"
            );
        }
        self.depend_on(&class.store);
        let c_name = if struct_name.is_empty() { "" } else { class.struct_name };
        self.scope.add_type(Named::Class(class.storage.clone()), name, c_name, extent.size)?;
        for name in [name, short_name] {
            class.storage.public.get().inspect(|&public| self.scope.add_object(name, public.clone()));
        }
        Ok(self.adopt(Builder::imported(&self.scope, class)))
    }

    pub fn add_state(&self, struct_name: &str, extent: Extent) -> Result<*mut u8, Failure> {
        let state = Shared::new(ModuleState::new(self.text(type_name(struct_name)?), extent)?);
        if self.scope.store.state.set(state.clone()).is_err() {
            refuse!("the module has a state already", "register one struct");
        }
        shutdown::release_at_exit(&state)?;
        Ok(state.memory.ptr())
    }
}
