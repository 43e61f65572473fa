//! Ready: from a draft to a live type.

use super::{Class, Defines, Draft, ancestry::Ancestry, derive, layout, namespace, new, special};
use crate::host::{self, FREE_THREADED, Object, ObjectLock, Owned, PyResult, Shared, TypeObject, Weak};
use crate::host::{api, ffi, field, slot};
use crate::model::{Cursor, Mistake, flags::*};
use crate::runtime::instance::{Extras, Features, Handle, Layout, Offsets, Place, Protection, State, Storage};
use crate::runtime::instance::{export, header, mixin, teardown};
use crate::runtime::store::{Failure, Unfit};
use crate::runtime::{convert::Named, function::Overload};
use std::ffi::CString;

/// How big an instance is, and what it has besides the structs.
#[derive(Default)]
struct Shape {
    size: usize,
    /// `None` for a mixin.
    offsets: Option<Offsets>,
    extras: Extras,
    is_collected: bool,
    /// See [`Storage::is_plain`].
    is_plain: bool,
    /// The offsets that this class is the first to declare.
    new_dict: Option<usize>,
    new_weak_references: Option<usize>,
}

pub fn create(mut draft: Draft, adopt: &dyn Fn(&Shared<Class>)) -> Result<Shared<Class>, Failure> {
    let (scope, flags) = (draft.scope.clone(), draft.flags.unwrap_or_default());
    let has_data = draft.extent.size > 0 || flags.has(TR_TYPE_DICT | TR_TYPE_WEAKREF);
    let ancestry = Ancestry::of(draft.name, &draft.bases, flags, has_data)?;
    check(&draft, &ancestry)?;
    let derives = derive::effective(draft.derives.unwrap_or_default(), &draft.defines, &ancestry.classes);
    let object_members = draft.members.iter().filter(|member| member.is_object());
    let (owners, others): (Vec<_>, Vec<_>) = object_members.partition(|it| it.flags.has(TR_READONLY | TR_PRIVATE));
    let (handle, own) = (draft.handles.is_some(), draft.features);
    let objects: Box<[_]> = match handle {
        true => Handle::OBJECTS.into(),
        false => owners.iter().chain(&others).map(|member| member.span.offset).collect(),
    };
    draft.handles.iter_mut().for_each(|it| it.frees = own.destructor);
    draft.features = Features {
        object_members: !objects.is_empty(),
        owner_members: owners.len() + usize::from(handle),
        destructor: own.destructor || handle,
        handle,
        readonly_members: draft.members.iter().any(|member| member.flags.has(TR_READONLY)),
        defaults: draft.members.iter().any(|member| member.is_object() || member.written.default.is_some()),
        no_new: flags.has(TR_TYPE_NO_NEW) || handle && !own.constructor,
        close: derives.has(TR_DERIVE_CLOSE),
        ..draft.features
    };
    let is_prepared_late = ancestry.foreign.is_some() && draft.extent.size > 0;
    let protection = protection_for(&draft).max(if is_prepared_late { Protection::Pinned } else { Protection::Open });
    let has_state = protection > Protection::Open || draft.features.readonly_members;
    let shape = arrange(&draft, &ancestry, protection, has_state);
    let native = scope.store.hold(new_native(&draft, &ancestry, &shape, derives)?);
    let class = Shared::new_cyclic(|class: &Weak<Class>| Class {
        storage: Shared::new(Storage {
            native,
            offsets: shape.offsets,
            protection,
            extent: draft.extent,
            features: draft.features,
            has_state,
            is_plain: shape.is_plain,
            is_prepared_late,
            name: draft.name,
            struct_name: draft.struct_name,
            handles: draft.handles.take(),
            objects,
            ancestors: ancestry.classes.iter().map(|it| it.storage.clone()).collect(),
            store: scope.store.clone(),
            public: Default::default(),
            lifecycle: class.clone(),
            early_instances: Default::default(),
        }),
        scope: scope.clone(),
        flags,
        derives,
        defines: draft.defines,
        unregistered: draft.account_for_bytes(),
        members: draft.members.drain(..).map(Shared::new).collect(),
        ancestors: ancestry.classes.clone(),
        accessors: Default::default(),
        destructor: Default::default(),
        retainer: Default::default(),
        traverser: Default::default(),
        exporter: Default::default(),
    });
    adopt(&class);
    attach_layout(&class, &ancestry, shape.extras)?;
    scope.check_free(class.name)?;
    scope.add_type(Named::Class(class.storage.clone()), class.name, class.struct_name, class.extent.size)?;
    let finish = if ancestry.has_python_base { finish_in_python } else { finish_natively };
    let overloads = finish(&class, &mut draft, shape.new_dict.is_some())?;
    scope.publish(class.name, class.storage.public.get().expect("it is finished").clone())?;
    // Whatever needs no later registration is checked now, so that Ready itself reports it.
    let members = class.members.iter().map(|member| member.resolve(false).map(drop));
    for attempt in members.chain(overloads.iter().map(|overload| overload.resolve(false).map(drop))) {
        if let Err(Unfit::Wrong(failure)) = attempt {
            return Err(failure);
        }
    }
    Ok(class)
}

/// Whether a class has or inherits a typed `__init__`.
pub(super) fn has_init<'a>(derives: Flags, mut lineage: impl Iterator<Item = &'a Defines>) -> bool {
    derives.has(TR_DERIVE_INIT) || lineage.any(|defines| defines.init)
}

fn protection_for(draft: &Draft) -> Protection {
    let releases_gil = draft.methods.iter().any(|source| source.flags.has(TR_RELEASE_GIL));
    let Features { constructor, destructor, exporter, .. } = draft.features;
    match draft.extent.size {
        0 => Protection::Open,
        _ if releases_gil || draft.features.handle || draft.flags.unwrap_or_default().has(TR_TYPE_LOCK) => {
            Protection::Locked
        }
        _ if constructor || destructor || exporter => Protection::Pinned,
        _ if draft.members.iter().any(|member| member.is_required) => Protection::Members,
        _ => Protection::Open,
    }
}

fn check(draft: &Draft, ancestry: &Ancestry) -> Result<(), Mistake> {
    if draft.features.traverser && !draft.features.destructor {
        refuse!("it has __traverse__ but nothing releases those references", "register a __del__ that does");
    }
    if let Some(handles) = &draft.handles {
        if ancestry.is_mixin || ancestry.foreign.is_some() || ancestry.classes.iter().any(|it| it.has_data()) {
            refuse!("a handle is no mixin, and has no base with data", "drop the flag or the base");
        }
        if draft.derives.is_some_and(|it| it.0 & !TR_DERIVE_CLOSE != 0) {
            refuse!("a handle has no members to derive from", "derive only TR_DERIVE_CLOSE");
        }
        if handles.is_counted && !draft.features.destructor {
            refuse!("it has __retain__ but nothing releases those references", "register a __del__ that does");
        }
    }
    let inherited_count: usize = ancestry.classes.iter().map(|class| class.members.len()).sum();
    super::builder::check_member_count(inherited_count + draft.members.len())?;
    if inherited_count == 0 {
        return Ok(());
    }
    let inherited: rustc_hash::FxHashMap<_, _> =
        ancestry.classes.iter().flat_map(|class| class.members.iter().map(|it| (it.name(), class.name))).collect();
    let clash = draft.members.iter().find_map(|member| inherited.get_key_value(member.name()));
    let Some((name, base)) = clash else { return Ok(()) };
    Err(Mistake::new(format!("its base '{base}' has a member of that name"), "rename it").within("member", name))
}

/// Decides where everything goes.
fn arrange(draft: &Draft, ancestry: &Ancestry, protection: Protection, has_state: bool) -> Shape {
    let (base, has_objects) = (ancestry.solid(), draft.features.object_members);
    let (base_size, base_weak_references) = (field!(base.tp_basicsize) as usize, field!(base.tp_weaklistoffset));
    let inherited = Layout::serving(base).map(|layout| layout.extras.clone()).unwrap_or_default();
    let [adds_dict, adds_weak_references] = ancestry.adds;
    if ancestry.is_mixin {
        let (size, new_dict) = (size_of::<mixin::Root>(), adds_dict.then_some(mixin::DICT_OFFSET));
        let new_weak_references = adds_weak_references.then_some(mixin::WEAK_REFERENCES_OFFSET);
        return Shape {
            size,
            extras: inherited,
            is_collected: true,
            new_dict,
            new_weak_references,
            ..Shape::default()
        };
    }
    let mut cursor = if has_state || draft.extent.size > 0 { Cursor::after(base_size) } else { Cursor::at(base_size) };
    let lock =
        inherited.lock.or_else(|| (protection == Protection::Locked).then(|| cursor.reserve_for::<ObjectLock>()));
    let lineage = ancestry.classes.iter().map(|class| class.features).chain([draft.features]);
    let needs_sentinel = Features::need_sentinel(lineage);
    let sentinel = inherited.sentinel.or_else(|| needs_sentinel.then(|| cursor.reserve_for::<usize>()));
    let state = has_state.then(|| cursor.reserve_for::<State>());
    let offsets = Some(Offsets { state, data: cursor.reserve(draft.extent) });
    let [new_dict, new_weak_references] = ancestry.adds.map(|adds| adds.then(|| cursor.reserve_for::<usize>()));
    // Without the GIL the header takes no room. A class statement, too, gives it to whatever extends a foreign base.
    let is_collected = FREE_THREADED
        || has_objects
        || needs_sentinel
        || adds_dict
        || ancestry.foreign.is_some()
        || ancestry.has_python_base
        || base.has(ffi::Py_TPFLAGS_HAVE_GC as _);
    let extras = Extras {
        foreign: ancestry.foreign.clone(),
        dict: new_dict.or(inherited.dict),
        weak_references: new_weak_references.map_or(base_weak_references, |offset| offset as isize),
        lock,
        sentinel,
        block: None,
    };
    // A Python subclass puts its own pointers straight after.
    let size = if cursor.end() == base_size { cursor.end() } else { cursor.end().next_multiple_of(size_of::<usize>()) };
    let is_bare = !(has_objects || has_state || ancestry.has_python_base || draft.extent.is_over_aligned());
    let is_plain = is_bare && extras.are_none() && base.is(TypeObject::object());
    Shape { size, offsets, extras, is_collected, is_plain, new_dict, new_weak_references }
}

/// This comes before the type can have an instance.
fn attach_layout(class: &Shared<Class>, ancestry: &Ancestry, extras: Extras) -> PyResult<()> {
    let (native, interpreter) = (class.native_type(), &class.store.interpreter);
    let classes = class.lineage().cloned().collect();
    let places = class.lineage().filter_map(|it| Some(Place::new(&it.storage, it.offsets?))).collect();
    native.attach(&*match class.is_mixin() {
        true => layout::of_mixins(interpreter, classes, true),
        // SAFETY: `arrange` placed this struct after its base's instances, and the ancestry has those in one line.
        false => unsafe { layout::create(interpreter, classes, (places, extras), true) },
    }?);
    // This has CPython work every slot out from the resolution order, as it does for a class statement.
    if ancestry.native_bases.len() > 1 || ancestry.foreign.is_some() {
        native.set_attr("__bases__", &*native.attr("__bases__")?)?;
    }
    if class.is_mixin() && !class.ancestors.iter().any(|ancestor| ancestor.is_mixin()) {
        // SAFETY: the type is new, and has the root's size.
        unsafe { layout::put_on_root(native, interpreter) }?;
    }
    Ok(())
}

/// Makes the type that holds the struct. It has no behaviour yet, and can still be changed.
fn new_native(draft: &Draft, ancestry: &Ancestry, shape: &Shape, derives: Flags) -> PyResult<Owned> {
    let (mut slots, mut signature, ancestors) = (host::Slots::new(), None, || ancestry.classes.iter());
    let is_final = draft.flags.unwrap_or_default().has(TR_TYPE_FINAL) && !ancestry.has_python_base;
    let mut flags = if is_final { 0 } else { ffi::Py_TPFLAGS_BASETYPE };
    let has_data = ancestry.is_mixin || draft.extent.size > 0 || ancestors().any(|it| it.has_data());
    if draft.features.no_new || ancestors().any(|it| it.features.no_new) {
        flags |= ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION;
    } else if has_data && ancestry.foreign.is_none() {
        // A class without data keeps its base's `__new__`, and so can go with any other base. So does one with a
        // foreign base, some of which look whether it is their own.
        slots.push(slot!(Py_tp_new, new::new));
        if !has_init(derives, ancestors().map(|it| &it.defines).chain([&draft.defines])) && !ancestry.has_python_base {
            slots.push(slot!(Py_tp_doc, signature.insert([draft.name, "()\n--\n\n\0"].concat()).as_ptr()));
        }
    }
    match shape.is_plain {
        // CPython's own deallocator can drop the type's reference without contending for it.
        true if FREE_THREADED => {}
        true => slots.push(slot!(Py_tp_dealloc, teardown::dealloc_plain)),
        false => slots.push(slot!(Py_tp_dealloc, teardown::dealloc)),
    }
    if shape.is_collected {
        flags |= ffi::Py_TPFLAGS_HAVE_GC;
        slots.extend([slot!(Py_tp_traverse, teardown::traverse), slot!(Py_tp_clear, teardown::clear)]);
        slots.extend([slot!(Py_tp_alloc, ffi::PyType_GenericAlloc), slot!(Py_tp_free, ffi::PyObject_GC_Del)]);
    } else {
        slots.extend([slot!(Py_tp_alloc, header::allocate_early), slot!(Py_tp_free, header::free_early)]);
    }
    if draft.features.exporter {
        slots.extend([slot!(Py_bf_getbuffer, export::get), slot!(Py_bf_releasebuffer, export::release)]);
    }
    let offsets = [(c"__dictoffset__", shape.new_dict), (c"__weaklistoffset__", shape.new_weak_references)];
    let offsets = offsets.into_iter().filter_map(|(name, offset)| Some(host::offset_member(name, offset?)));
    let offsets: smallvec::SmallVec<[_; 3]> = offsets.chain([host::END_OF_MEMBERS]).collect();
    if offsets.len() > 1 {
        slots.push(slot!(Py_tp_members, offsets.as_ptr()));
    }
    let (prefix, suffix) = if ancestry.has_python_base { ("._", "Struct") } else { (".", "") };
    let name = CString::new([&draft.scope.store.name, prefix, draft.name, suffix].concat()).unwrap_or_default();
    let bases = host::tuple(ancestry.native_bases.iter().cloned().map(Ok))?;
    // SAFETY: the slots serve any type of this shape that has a layout. CPython copies the members and the docstring.
    unsafe { host::new_class(&name, shape.size, flags, &slots, Some(&bases)) }
}

fn seal(class: &TypeObject) {
    // SAFETY: no other thread has the type yet.
    unsafe { host::set_type_flag(class.raw(), ffi::Py_TPFLAGS_IMMUTABLETYPE, true) };
    api::PyType_Modified(class);
}

type Overloads = Vec<Shared<Overload>>;

fn finish_natively(class: &Shared<Class>, draft: &mut Draft, has_dict: bool) -> Result<Overloads, Failure> {
    let native = class.native_type();
    class.storage.public.get_or_init(|| class.native.clone());
    let filled = namespace::fill(class, draft, host::dict_of(native), has_dict)?;
    filled.specials.iter().try_for_each(|(name, value)| api::PyObject_SetAttr(native, name, value))?;
    layout::watch_subclasses(class)?;
    api::PyType_Modified(native);
    filled.run_hooks(!draft.bases.is_empty())?;
    special::install(class)?;
    derive::install_slots(class)?;
    seal(native);
    Ok(filled.overloads)
}

/// The public class is made by its metaclass, on top of the native type, so that the Python bases' `__new__`,
/// `__init_subclass__` and deallocation all run as they expect to.
fn finish_in_python(class: &Shared<Class>, draft: &mut Draft, has_dict: bool) -> Result<Overloads, Failure> {
    let module = host::string(&class.store.name)?;
    let attributes = host::record(&[("__module__", &module), ("__slots__", &*host::tuple([])?)])?;
    let filled = namespace::fill(class, draft, &attributes, has_dict)?;
    layout::watch_subclasses(class)?;
    let native = class.native_type();
    let is_inherited = |base: &Owned| native.derives_from(TypeObject::expect(base));
    let mut bases: Vec<&Object> = draft.bases.iter().map(|base| &**base).collect();
    bases.insert(draft.bases.iter().position(is_inherited).unwrap_or(bases.len()), native);
    if native.resolution_order().skip(1).all(|base| base.has(ffi::Py_TPFLAGS_IMMUTABLETYPE as _)) {
        seal(native);
    }
    let (name, bases) = (host::string(class.name)?, host::tuple_of(&bases)?);
    let prepared = host::import("types")?.call_method("prepare_class", &[&name, &bases])?;
    let [metaclass, namespace, _] = prepared.as_tuple().unwrap_or_default() else { unreachable!("it returns three") };
    namespace.call_method("update", &[&attributes])?;
    let public = metaclass.call(&[&name, &bases, namespace])?;
    if !TypeObject::cast(&public).is_some_and(|public| public.derives_from(native)) {
        refuse!("its metaclass did not make a class with the bases that it was given", "choose another base");
    }
    if class.flags.has(TR_TYPE_FINAL) {
        // SAFETY: no other thread has the type yet.
        unsafe { host::set_type_flag(public.ptr().cast(), ffi::Py_TPFLAGS_BASETYPE, false) };
    }
    class.storage.public.get_or_init(|| class.store.hold(public));
    Ok(filled.overloads)
}
