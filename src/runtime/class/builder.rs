//! A typed class from Setup to Ready. The builder keeps its first failure, so only Ready needs checking.

use super::{Class, Defines, Member, create, namespace, special};
use crate::host::{Owned, Shared};
use crate::model::slots::ids::PY_TP_RICHCOMPARE;
use crate::model::{Described, Extent, Mistake, Parameter, Signature, Slot, flags::*, parse_name, type_name};
use crate::model::{declaration::handle_name, signature::split_facts};
use crate::runtime::call::{Definition, Purpose, Source};
use crate::runtime::instance::{Features, Handle, Handles};
use crate::runtime::{convert::Scope, store::Failure};
use std::{cell::RefCell, sync::OnceLock};

pub(crate) const MAX_MEMBERS: usize = 4096;
const MAX_ATTRIBUTES: usize = 1 << 15;
pub(crate) const MAX_BASES: usize = 64;

type Indices = smallvec::SmallVec<[u16; 8]>;
/// A field's struct by name, its offset and its type.
type Placed<'a> = (&'a str, usize, &'a Described<'a>);

/// What has been registered so far.
pub struct Draft {
    pub scope: Shared<Scope>,
    pub name: &'static str,
    pub struct_name: &'static str,
    pub extent: Extent,
    pub(super) handles: Option<Handles>,
    /// How many bytes of the struct belong to no field, if the extension says.
    pub padding: Option<usize>,
    pub flags: Option<Flags>,
    pub derives: Option<Flags>,
    pub doc: Option<&'static str>,
    pub(super) defines: Defines,
    pub(super) features: Features,
    pub bases: Vec<Owned>,
    pub(super) members: Vec<Member>,
    /// The members' indices in two orders, to find a clash with an earlier one without a walk over all of them.
    members_by_name: Indices,
    members_by_offset: Indices,
    pub methods: Vec<Source>,
    /// Getters, with their setters.
    pub properties: Vec<(Source, Option<Source>)>,
    pub constants: Vec<(&'static str, Owned)>,
}

/// What a `TrType *` points to. It lasts as long as its module, so a stale copy of the pointer does no harm.
pub struct Builder {
    pub scope: Shared<Scope>,
    name: &'static str,
    draft: RefCell<Option<Result<Box<Draft>, Failure>>>,
    class: OnceLock<Shared<Class>>,
}

impl Builder {
    pub fn new(
        scope: &Shared<Scope>,
        name: Result<&str, Mistake>,
        struct_name: Result<Option<&str>, Mistake>,
        size: usize,
        alignment: usize,
    ) -> Self {
        let (store, hint) = (&scope.store, struct_name.as_ref().ok().copied().flatten().unwrap_or("?"));
        let label = name.as_ref().map_or_else(|_| store.text(&format!("<{hint}>")), |name| store.text(name));
        let draft = || {
            if name?.contains('.') {
                refuse!("its name has a dot", "leave the module's name out");
            }
            parse_name(label)?;
            let handle = struct_name.clone()?.filter(|_| alignment == 0).map(handle_name).transpose()?;
            let struct_name = match (struct_name?, size) {
                (Some(name), _) if handle.is_some() && size != size_of::<usize>() => {
                    refuse!("`{name}` is not a pointer", "give TR_HANDLE the pointer's type, with its star")
                }
                _ if let Some((name, _)) = handle => store.text(name),
                (None, 0) => "",
                (None, _) => refuse!("its struct has no name", "use TR_STRUCT"),
                (Some(name), 0) => refuse!("the size 0 is too small for `{name}`", "use TR_STRUCT, or TR_NO_STRUCT"),
                (Some(name), _) => store.text(type_name(name)?),
            };
            Ok(Box::new(Draft {
                scope: scope.clone(),
                name: label,
                struct_name,
                extent: if handle.is_some() { Extent::of::<Handle>() } else { Extent::checked(size, alignment)? },
                handles: handle.map(|(_, stars)| Handles { stars, ..Handles::default() }),
                padding: None,
                flags: None,
                derives: None,
                doc: None,
                defines: Defines::default(),
                features: Features::default(),
                bases: Vec::new(),
                members: Vec::new(),
                members_by_name: Indices::new(),
                members_by_offset: Indices::new(),
                methods: Vec::new(),
                properties: Vec::new(),
                constants: Vec::new(),
            }))
        };
        Self { scope: scope.clone(), name: label, draft: RefCell::new(Some(draft())), class: OnceLock::new() }
    }

    /// The handle of a class that another module registered.
    pub fn imported(scope: &Shared<Scope>, class: Shared<Class>) -> Self {
        Self { scope: scope.clone(), name: class.name, draft: RefCell::new(None), class: class.into() }
    }

    fn place(&self, failure: Failure) -> Failure {
        let name = format!("{}.{}", self.scope.store.name, self.name);
        match failure {
            Failure::Mistake(mistake) if mistake.is_within("type") => mistake.into(),
            failure => failure.within("type", &name),
        }
    }

    pub fn class(&self) -> Result<&Class, Mistake> {
        let name = self.name;
        let Some(class) = self.class.get() else { refuse!("'{name}' is not ready", "call TrType_Ready on it first") };
        Ok(class)
    }

    /// Applies one Register call, and says whether all is still well. Only a call after Ready is an error here.
    pub fn edit(&self, change: impl FnOnce(&mut Draft) -> Result<(), Failure>) -> Result<bool, Failure> {
        // Taken out, so that code which the change runs finds no borrow to trip over.
        let Some(draft) = self.draft.take() else {
            return Err(self.place(Mistake::new("it is registered on after Ready", "register everything first").into()));
        };
        let draft = draft.and_then(|mut draft| change(&mut draft).and_then(|()| draft.check_size()).map(|()| draft));
        let is_well = draft.is_ok();
        self.draft.replace(Some(draft));
        Ok(is_well)
    }

    /// A class attribute may be an instance of the class, so it can also come after Ready.
    pub fn add_constant(&self, name: Result<&str, Mistake>, value: Result<Owned, Failure>) -> Result<bool, Failure> {
        let constant = || Ok::<_, Failure>((self.scope.store.text(parse_name(name?)?), value?));
        let Some(class) = self.class.get().filter(|class| Shared::ptr_eq(&class.scope, &self.scope)) else {
            return self.edit(|draft| constant().map(|constant| draft.constants.push(constant)));
        };
        let added = constant().and_then(|(name, value)| namespace::add_constant(class, name, &value));
        added.map(|()| true).map_err(|failure| self.place(failure))
    }

    /// `adopt` gets the class as soon as it has a type, even if it then fails.
    pub fn ready(&self, adopt: &dyn Fn(&Shared<Class>)) -> Result<(), Failure> {
        let twice = || Err(Mistake::new("Ready is called on it twice", "call it once").into());
        let class = self.draft.take().unwrap_or_else(twice).and_then(|draft| create::create(*draft, adopt));
        class.map(|class| _ = self.class.set(class)).map_err(|failure| self.place(failure))
    }

    /// Frees a builder that setup left unfinished, which is a failure.
    pub fn abandon(&self) -> Result<(), Failure> {
        let Some(draft) = self.draft.take() else { return Ok(()) };
        let unfinished = || Mistake::new("it was never made ready", "call TrType_Ready").into();
        Err(self.place(draft.err().unwrap_or_else(unfinished)))
    }
}

pub(super) fn check_member_count(count: usize) -> Result<(), Mistake> {
    if count > MAX_MEMBERS {
        refuse!("the type has more than {MAX_MEMBERS} members", "keep the rest behind a property");
    }
    Ok(())
}

/// Fills a slot that can be registered once.
pub fn once<T>(slot: &mut Option<T>, name: &str, value: Result<T, Mistake>) -> Result<(), Mistake> {
    let twice = || Mistake::new("it is registered twice", "register it once, joining flags with |");
    let value = if slot.is_some() { Err(twice()) } else { value };
    value.map(|value| *slot = Some(value)).map_err(|mistake| mistake.within("slot", name))
}

impl Draft {
    fn check_size(&self) -> Result<(), Failure> {
        if self.methods.len() + self.properties.len() + self.constants.len() > MAX_ATTRIBUTES {
            refuse!("it has more than {MAX_ATTRIBUTES} methods, properties and constants", "move some to a base");
        }
        Ok(())
    }

    /// Counts the bytes of fields that are not members. If that cannot be known, each member is given the gap after it.
    pub(super) fn account_for_bytes(&mut self) -> Option<usize> {
        let covered: usize = self.members.iter().map(|member| member.span.size).sum();
        let unregistered = self.padding.and_then(|padding| (self.extent.size - covered).checked_sub(padding));
        if unregistered.is_none() {
            let mut next = self.extent.size;
            for &index in self.members_by_offset.iter().rev() {
                let member = &mut self.members[usize::from(index)];
                member.set_gap(next);
                next = member.span.offset;
            }
        }
        unregistered
    }

    pub fn add_base(&mut self, base: Owned) -> Result<(), Mistake> {
        if self.bases.len() == MAX_BASES {
            refuse!("it has more than {MAX_BASES} bases", "combine some in a class of their own");
        }
        self.bases.push(base);
        Ok(())
    }

    pub fn add_member(&mut self, text: &str, field: Placed, flags: u32, doc: Option<&str>) -> Result<(), Mistake> {
        let (store, own, (struct_name, offset, described)) = (&self.scope.store, self.struct_name, field);
        let written = Parameter::parse(store.text(text)).map_err(|mistake| mistake.within("member", text))?;
        let earlier = |&index: &u16| &self.members[usize::from(index)];
        let by_name = self.members_by_name.binary_search_by_key(&written.name, |index| earlier(index).name());
        let end = offset.saturating_add(described.bytes);
        let by_offset = self.members_by_offset.partition_point(|index| earlier(index).span.offset < end);
        let member = || {
            check_member_count(self.members.len() + 1)?;
            if self.handles.is_some() {
                refuse!("a handle has no struct of its own", "register a property");
            }
            let Err(by_name) = by_name else { refuse!("it is registered twice", "remove or rename one") };
            let (flags, doc) = (Flags::of(MEMBER, flags.into())?, doc.map(|doc| store.text(doc)));
            let member = Member::new((&self.scope, self.name), written, (offset, described), flags, doc)?;
            let nearest = self.members_by_offset[..by_offset].last().map(earlier);
            self.extent.admit(member.span, nearest.map(|other| (other.name(), other.span)))?;
            if type_name(struct_name)? != own {
                refuse!(
                    "it is a field of `{struct_name}`, but the type's struct is `{own}`",
                    "use the type's own struct"
                );
            }
            Ok((member, by_name))
        };
        let (member, by_name) = member().map_err(|mistake: Mistake| mistake.within("member", written.name))?;
        self.members_by_name.insert(by_name, self.members.len() as u16);
        self.members_by_offset.insert(by_offset, self.members.len() as u16);
        self.members.push(member);
        Ok(())
    }

    pub fn add_method(
        &mut self,
        signature: &str,
        definition: Result<Definition, Mistake>,
        flags: u32,
        doc: Option<&str>,
    ) -> Result<(), Mistake> {
        let name = Signature::name_in(signature).map_err(|mistake| mistake.within("method", signature))?;
        let slot = Slot::with_dunder(name);
        let is_retainer = name == "__retain__" && self.handles.is_some();
        let mut purpose = if is_retainer { Purpose::Retainer } else { special::purpose_of(name, slot) };
        let source = || {
            let flags = Flags::of_method(name, flags)?;
            if name == "__new__" {
                refuse!("typereg allocates the instance itself", "register __init__, or a class method");
            }
            if matches!(name, "__cinit__" | "__dealloc__") {
                refuse!("nothing would call it", "name the constructor __init__ and the destructor __del__");
            }
            let is_special = purpose != Purpose::Plain || name == "__init__";
            if is_special && flags.has(TR_CLASS_METHOD | TR_STATIC_METHOD) {
                refuse!("it needs an instance", "drop TR_CLASS_METHOD or TR_STATIC_METHOD");
            }
            Source::of_c(&self.scope, signature, definition?, flags, doc)
        };
        let source = source().map_err(|mistake: Mistake| mistake.within("method", name))?;
        let (defines, features) = (&mut self.defines, &mut self.features);
        *(if slot.is_some() { &mut defines.slot } else { &mut defines.method }) = true;
        defines.comparison |= slot.is_some_and(|slot| slot.id == PY_TP_RICHCOMPARE);
        match (name, purpose) {
            ("__init__", _) => {
                (defines.init, features.constructor) = (true, self.extent.size > 0);
                purpose = if features.constructor { Purpose::Constructor } else { purpose };
            }
            ("__post_init__", _) => defines.post_init = true,
            ("__reduce__" | "__reduce_ex__" | "__getstate__" | "__setstate__", _) => defines.pickling = true,
            (_, Purpose::Destructor) => {
                features.destructor = true;
                features.destructor_takes_call = source.definition().is_some_and(|it| it.raw.count > 1);
            }
            (_, Purpose::Retainer) => self.handles.iter_mut().for_each(|it| it.is_counted = true),
            (_, Purpose::Traverser) => features.traverser = true,
            (_, Purpose::Exporter) => features.exporter = true,
            _ => {}
        }
        self.methods.push(Source { purpose, ..source });
        Ok(())
    }

    pub fn add_property(
        &mut self,
        text: &str,
        getter: Result<Definition, Mistake>,
        setter: Option<Result<Definition, Mistake>>,
        doc: Option<&str>,
    ) -> Result<(), Mistake> {
        let sources = || {
            let (text, facts) = split_facts(text);
            let Parameter { name, annotation, default: None, .. } = Parameter::parse(text)? else {
                refuse!("a property has no default", "write only `name` or `name: annotation`");
            };
            let source = |purpose, annotated: Option<String>, definition: Result<_, _>| {
                let signature = annotated.as_deref().unwrap_or(name);
                Source::of_c(&self.scope, signature, definition?, Flags(0), doc).map(|it| Source { purpose, ..it })
            };
            let annotated = annotation.map(|it| format!("{name}(self) -> {it}"));
            let stated = facts.map(|facts| format!("{} where {facts}", annotated.as_deref().unwrap_or(name)));
            let getter = source(Purpose::Getter, stated.or(annotated), getter)?;
            let annotated = annotation.map(|it| format!("{name}(self, value: {it})"));
            Ok((getter, setter.map(|setter| source(Purpose::Setter, annotated, setter)).transpose()?))
        };
        let sources = sources().map_err(|mistake: Mistake| mistake.within("property", text));
        sources.map(|sources| self.properties.push(sources))
    }
}
