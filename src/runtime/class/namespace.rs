//! A class's attributes, as the body of a class statement would have left them.

use super::{Class, Draft, accessor, create::has_init, derive, special};
use crate::host::{self, GetSet, Object, Owned, PyResult, Shared, TypeObject, builtin};
use crate::model::{Mistake, flags::*};
use crate::runtime::call::{Owner, Purpose, Source};
use crate::runtime::function::{Function, Overload};
use crate::runtime::store::{Failure, identifier};
use smallvec::SmallVec;

pub struct Namespace<'a> {
    pub class: &'a Shared<Class>,
    attributes: &'a Object,
    /// Those that CPython may have a slot for.
    pub specials: SmallVec<[(Owned, Owned); 4]>,
    pub overloads: Vec<Shared<Overload>>,
    /// Those that may want to be told their names.
    named: Vec<(Owned, Owned)>,
}

static DICT: GetSet = GetSet::DICT;

fn duplicate(noun: &str, name: &str) -> Failure {
    Mistake::new("the type already has an attribute of that name", "remove or rename one").within(noun, name).into()
}

pub(super) fn fill<'a>(
    class: &'a Shared<Class>,
    draft: &mut Draft,
    attributes: &'a Object,
    has_dict: bool,
) -> Result<Namespace<'a>, Failure> {
    let overloads = Vec::with_capacity(draft.methods.len() + 1);
    let mut namespace = Namespace { class, attributes, specials: SmallVec::new(), overloads, named: Vec::new() };
    for member in class.members.iter().filter(|member| !member.flags.has(TR_PRIVATE)) {
        let descriptor = accessor::descriptor(class, member, namespace.identifier(member.name())?.text()?)?;
        namespace.add("member", member.name(), descriptor)?;
    }
    draft.methods.drain(..).try_for_each(|source| namespace.add_method(source))?;
    for (getter, setter) in draft.properties.drain(..) {
        // Given no text, `property` would ask the getter for its own.
        let (name, doc) = (getter.name, host::string(getter.doc.unwrap_or_default())?);
        let setter = setter.map(|setter| namespace.function(setter)).transpose()?;
        let (get, set) = (namespace.function(getter)?, setter.as_deref().unwrap_or(host::none()));
        namespace.add_named("property", name, builtin!(PyProperty_Type).call(&[&get, set, host::none(), &doc])?)?;
    }
    for (name, value) in &draft.constants {
        namespace.add_named("constant", name, value.clone())?;
    }
    derive::fill(&mut namespace, draft.derives.unwrap_or_default())?;
    if has_dict {
        namespace.offer("__dict__", || DICT.descriptor(class.native_type()))?;
    }
    if namespace.specials.iter().any(|(name, _)| name.ready_text() == Some(b"__eq__")) {
        namespace.offer("__hash__", || Ok(host::none().to_owned()))?;
    }
    if host::INSPECT_STOPS_AT_NEW
        && has_init(class.derives, class.lineage().map(|it| &it.defines))
        && attributes.entry(&*host::intern("__new__")?)?.is_some()
    {
        namespace.offer("__signature__", || class.store.interpreter.support("ConstructorSignature")?.call(&[]))?;
    }
    let doc = draft.doc.map_or(Ok(host::none().to_owned()), host::string)?;
    attributes.set_item(&*namespace.identifier("__doc__")?, &doc)?;
    Ok(namespace)
}

impl Namespace<'_> {
    pub fn identifier(&self, name: &str) -> PyResult<Owned> {
        self.class.store.interpreter.identifier(name)
    }

    /// Returns what was there before, if anything, and then adds nothing.
    fn insert(&mut self, name: &str, value: Owned) -> PyResult<Option<Owned>> {
        let key = self.identifier(name)?;
        let earlier = self.attributes.add_entry(&key, &value)?;
        let may_have_slot = |stem| !matches!(stem, "dict" | "match_args" | "replace");
        if earlier.is_none() && special::stem(name).is_some_and(may_have_slot) {
            self.specials.push((key, value));
        }
        Ok(earlier)
    }

    fn add(&mut self, noun: &str, name: &str, value: Owned) -> Result<(), Failure> {
        self.insert(name, value)?.map_or(Ok(()), |_| Err(duplicate(noun, name)))
    }

    fn add_named(&mut self, noun: &str, name: &str, value: Owned) -> Result<(), Failure> {
        self.named.push((identifier(name)?, value.clone()));
        self.add(noun, name, value)
    }

    /// Calls `__set_name__` and `__init_subclass__`, as a class statement does last.
    pub(super) fn run_hooks(&self, has_bases: bool) -> PyResult<()> {
        let class = self.class.public();
        self.named.iter().try_for_each(|(name, value)| set_name(class, name, value))?;
        if has_bases {
            builtin!(PySuper_Type).call(&[class, class])?.call_method("__init_subclass__", &[])?;
        }
        Ok(())
    }

    /// Adds an attribute, unless the author has registered one of that name.
    pub fn offer(&mut self, name: &str, make: impl FnOnce() -> PyResult<Owned>) -> PyResult<()> {
        self.insert(name, make()?).map(drop)
    }

    pub fn function(&mut self, source: Source) -> PyResult<Owned> {
        Function::register(self.overload(source))
    }

    fn overload(&mut self, source: Source) -> Shared<Overload> {
        let owner = Owner::Class(self.class.storage.clone());
        self.overloads.push_mut(Overload::new(Source { owner, ..source })).clone()
    }

    fn add_method(&mut self, source: Source) -> Result<(), Failure> {
        let (name, purpose, overload) = (source.name, source.purpose, self.overload(source));
        let is_new = match purpose {
            Purpose::Destructor => self.class.destructor.set(overload).is_ok(),
            Purpose::Retainer => self.class.retainer.set(overload).is_ok(),
            Purpose::Traverser => self.class.traverser.set(overload).is_ok(),
            Purpose::Exporter => self.class.exporter.set(overload).is_ok(),
            _ => self.insert(name, overload.attribute()?)?.map_or(Ok(true), |earlier| overload.join(&earlier))?,
        };
        is_new.then_some(()).ok_or_else(|| duplicate("method", name))
    }
}

fn set_name(class: &Object, name: &Object, value: &Object) -> PyResult<()> {
    let hook = value.class().optional_attr("__set_name__")?;
    hook.map_or(Ok(()), |hook| hook.call(&[value, class, name]).map(drop))
}

pub(super) fn add_constant(class: &Class, name: &str, value: &Object) -> Result<(), Failure> {
    let (key, attributes) = (identifier(name)?, host::dict_of(class.public()));
    if special::stem(name).is_some() {
        let late = Mistake::new("a special name comes too late", "register it before Ready");
        return Err(late.within("constant", name).into());
    }
    if attributes.entry(&key)?.is_some() {
        return Err(duplicate("constant", name));
    }
    TypeObject::expect(class.public()).define(&key, value)?;
    Ok(set_name(class.public(), &key, value)?)
}
