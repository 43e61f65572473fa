//! Ready: from a draft to a live type.

use super::ancestry::{Ancestry, as_type};
use super::layout::Frame;
use super::part::State;
use super::{
    Class, Draft, Guard, Layout, Offsets, construct, export, finalize, header, mixin, namespace, special, teardown,
};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, FREE_THREADED, Object, ObjectLock, Owned, PyResult, ffi, py, slot};
use crate::model::extent::Cursor;
use crate::model::flags::*;
use crate::model::mistake::Mistake;
use crate::model::names::{Named, Unfit};
use crate::refuse;
use crate::runtime::derive;
use crate::runtime::failure::Failure;
use crate::runtime::keeper::{Keeper, Kept};
use std::sync::OnceLock;

/// How big an instance is, and what it has besides the structs.
struct Shape {
    size: usize,
    frame: Frame,
    is_collected: bool,
    /// The offsets that this class is the first to declare.
    new_dict: Option<usize>,
    new_weak_references: Option<usize>,
}

pub fn create(mut draft: Draft) -> Result<Kept<Class>, Failure> {
    let (registry, flags) = (draft.registry, draft.flags.unwrap_or_default());
    let has_data = draft.extent.size > 0 || flags.has(TR_TYPE_DICT | TR_TYPE_WEAKREF);
    let ancestry = Ancestry::of(draft.name, &draft.bases, flags, has_data)?;
    let is_prepared_late = ancestry.foreign.is_some() && draft.extent.size > 0;
    let guard = guard_for(&draft).max(if is_prepared_late { Guard::Pinned } else { Guard::Open });
    let has_state = guard > Guard::Open || draft.members.iter().any(|member| member.flags.has(TR_READONLY));
    check(&draft, &ancestry)?;
    let objects: Box<[_]> = draft.members.iter().filter(|it| it.is_object()).map(|it| it.span.offset).collect();
    let (offsets, shape) = arrange(&draft, &ancestry, guard, has_state, !objects.is_empty());
    let holds_nothing = objects.is_empty() && shape.frame.dict.is_none();
    let is_bare = holds_nothing && !(ancestry.is_mixin || ancestry.has_python_base || draft.extent.is_over_aligned());
    let class = registry.keep(Class {
        native: registry.hold(host::none().to_owned()),
        public: registry.hold(host::none().to_owned()),
        offsets,
        guard,
        extent: draft.extent,
        registry,
        name: draft.name,
        struct_name: draft.struct_name,
        flags,
        derives: derive::effective(draft.derives.unwrap_or_default(), &draft.defines, &ancestry.classes),
        defines: draft.defines,
        unregistered: draft.account_for_bytes(),
        members: draft.members.drain(..).collect(),
        objects,
        has_state,
        is_prepared_late,
        early_instances: Default::default(),
        plain: is_bare && !has_state && shape.frame.weak_references == 0 && ancestry.solid.is(TypeObject::object()),
        ancestors: ancestry.classes.clone(),
        destructor: OnceLock::new(),
        traverser: OnceLock::new(),
        exporter: OnceLock::new(),
    });
    class.ancestors.iter().for_each(|ancestor| registry.depend_on(ancestor.registry));
    registry.classes.push(class);
    let layout = new_layout(class, shape.frame)?;
    class.native.set(new_native(class, &ancestry, &shape, &layout)?);
    registry.clear_way_for(class.name)?;
    registry.add_type(Named::Class(class), class.name, class.struct_name, class.extent.size)?;
    let overloads = match ancestry.has_python_base {
        true => finish_in_python(class, &draft, &layout, shape.new_dict.is_some())?,
        false => finish_natively(class, &draft, &layout, shape.new_dict.is_some())?,
    };
    registry.publish(class.name, class.public)?;
    // Whatever needs no later registration is checked now, so that Ready itself reports it.
    let members = class.members.iter().map(|member| member.resolve(class, false).map(drop));
    for attempt in members.chain(overloads.iter().map(|overload| overload.check(false))) {
        if let Err(Unfit::Wrong(failure)) = attempt {
            return Err(failure);
        }
    }
    Ok(class)
}

fn guard_for(draft: &Draft) -> Guard {
    let releases_gil = draft.methods.iter().any(|(source, _)| source.flags.has(TR_RELEASE_GIL));
    let defines = &draft.defines;
    match draft.extent.size {
        0 => Guard::Open,
        _ if releases_gil || draft.flags.unwrap_or_default().has(TR_TYPE_LOCK) => Guard::Locked,
        _ if defines.init || defines.destructor || defines.exporter => Guard::Pinned,
        _ if draft.members.iter().any(|member| member.is_required) => Guard::Members,
        _ => Guard::Open,
    }
}

fn check(draft: &Draft, ancestry: &Ancestry) -> Result<(), Mistake> {
    if draft.defines.traverser && !draft.defines.destructor {
        refuse!("it has __traverse__ but nothing releases those references", "register a __del__ that does");
    }
    let inherited_count: usize = ancestry.classes.iter().map(|class| class.members.len()).sum();
    super::builder::check_member_count(inherited_count + draft.members.len())?;
    if inherited_count == 0 {
        return Ok(());
    }
    let inherited: rustc_hash::FxHashMap<_, _> =
        ancestry.classes.iter().flat_map(|class| class.members.iter().map(|it| (it.name(), class.name))).collect();
    match draft.members.iter().find_map(|member| inherited.get_key_value(member.name())) {
        Some((name, base)) => {
            Err(Mistake::new(format!("its base '{base}' has a member of that name"), "rename it")
                .within("member", name))
        }
        None => Ok(()),
    }
}

/// Decides where everything goes.
fn arrange(
    draft: &Draft,
    ancestry: &Ancestry,
    guard: Guard,
    has_state: bool,
    has_objects: bool,
) -> (Option<Offsets>, Shape) {
    let (base, flags) = (ancestry.solid, draft.flags.unwrap_or_default());
    let (base_size, base_weak_references) = (field!(base.tp_basicsize) as usize, field!(base.tp_weaklistoffset));
    let inherited = Layout::serving(base.raw()).map(|layout| layout.frame).unwrap_or_default();
    let (adds_dict, adds_weak_references) = (ancestry.adds_dict(flags), ancestry.adds_weak_references(flags));
    if ancestry.is_mixin {
        let (new_dict, new_weak_references) =
            (adds_dict.then_some(mixin::DICT_OFFSET), adds_weak_references.then_some(mixin::WEAK_REFERENCES_OFFSET));
        let size = size_of::<mixin::Root>();
        return (None, Shape { size, frame: inherited, is_collected: true, new_dict, new_weak_references });
    }
    let mut cursor = if has_state || draft.extent.size > 0 { Cursor::after(base_size) } else { Cursor::at(base_size) };
    let lock = inherited.lock.or_else(|| (guard == Guard::Locked).then(|| cursor.reserve_for::<ObjectLock>()));
    let lineage = ancestry.classes.iter().map(|class| class.reach()).chain([(draft.defines, has_objects)]);
    let needs_sentinel = finalize::needs_sentinel(lineage);
    let sentinel = inherited.sentinel.or_else(|| needs_sentinel.then(|| cursor.reserve_for::<usize>()));
    let state = has_state.then(|| cursor.reserve_for::<State>());
    let data = cursor.reserve(draft.extent);
    let [new_dict, new_weak_references] =
        [adds_dict, adds_weak_references].map(|adds| adds.then(|| cursor.reserve_for::<usize>()));
    // Without the GIL the header takes no room. A class statement, too, gives it to whatever extends a foreign base.
    let is_collected = FREE_THREADED
        || has_objects
        || needs_sentinel
        || adds_dict
        || ancestry.foreign.is_some()
        || ancestry.has_python_base
        || base.has(ffi::Py_TPFLAGS_HAVE_GC as _);
    let frame = Frame {
        foreign: ancestry.foreign,
        dict: new_dict.or(inherited.dict),
        weak_references: new_weak_references.map_or(base_weak_references, |offset| offset as isize),
        lock,
        sentinel,
        block: None,
    };
    // A Python subclass puts its own pointers straight after.
    let size = if cursor.end() == base_size { cursor.end() } else { cursor.end().next_multiple_of(size_of::<usize>()) };
    (Some(Offsets { state, data }), Shape { size, frame, is_collected, new_dict, new_weak_references })
}

fn new_layout(class: Kept<Class>, frame: Frame) -> PyResult<Keeper<Layout>> {
    let interpreter = &class.registry.interpreter;
    if class.is_mixin() {
        return mixin::new_layout(interpreter, Some(class), class.lineage());
    }
    Layout::new(
        interpreter,
        Some(class),
        class.lineage().filter_map(|class| Some((class, class.offsets?))).collect(),
        frame,
    )
}

/// Makes the type that holds the struct. It has no behaviour yet, and can still be changed.
fn new_native(class: Kept<Class>, ancestry: &Ancestry, shape: &Shape, layout: &Keeper<Layout>) -> PyResult<Owned> {
    let mut slots = host::Slots::new();
    let mut flags =
        if class.flags.has(TR_TYPE_FINAL) && !ancestry.has_python_base { 0 } else { ffi::Py_TPFLAGS_BASETYPE };
    if !layout.is_creatable {
        flags |= ffi::Py_TPFLAGS_DISALLOW_INSTANTIATION;
    } else if layout.has_data() && ancestry.foreign.is_none() {
        // A class without data keeps its base's `__new__`, and so can go with any other base. So does one with a
        // foreign base, some of which look whether it is their own.
        slots.push(slot!(Py_tp_new, construct::new));
        if !class.has_init() && !ancestry.has_python_base {
            let signature = class.registry.join_for_c(&[class.name, "()\n--\n\n"]);
            slots.push(slot!(Py_tp_doc, signature.as_ptr()));
        }
    }
    match class.plain {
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
    if class.defines.exporter {
        slots.extend([slot!(Py_bf_getbuffer, export::get), slot!(Py_bf_releasebuffer, export::release)]);
    }
    let offsets = [(c"__dictoffset__", shape.new_dict), (c"__weaklistoffset__", shape.new_weak_references)];
    let offsets = offsets.into_iter().filter_map(|(name, offset)| Some(host::offset_member(name, offset?)));
    let offsets: smallvec::SmallVec<[_; 3]> = offsets.chain([host::END_OF_MEMBERS]).collect();
    if offsets.len() > 1 {
        slots.push(slot!(Py_tp_members, offsets.as_ptr()));
    }
    let (module, name) = (&class.registry.name, class.name);
    let (prefix, suffix) = if ancestry.has_python_base { ("._", "Struct") } else { (".", "") };
    let name = class.registry.join_for_c(&[module, prefix, name, suffix]);
    let bases = host::tuple(ancestry.native_bases.iter().cloned().map(Ok))?;
    let native = host::new_class(name, shape.size, flags, &slots, Some(&bases))?;
    Layout::attach(layout, native.ptr().cast());
    // This has CPython work every slot out from the resolution order, as it does for a class statement.
    if ancestry.native_bases.len() > 1 || ancestry.foreign.is_some() {
        native.set_attr("__bases__", &bases)?;
    }
    if class.is_first_mixin() {
        // SAFETY: the type is new, and has the root's size.
        unsafe { mixin::put_on_root(as_type(&native), &class.registry.interpreter) }?;
    }
    Ok(native)
}

fn seal(class: &Object) {
    // SAFETY: no other thread has the type yet.
    unsafe { host::add_type_flags(class.ptr().cast(), ffi::Py_TPFLAGS_IMMUTABLETYPE) };
    py!(PyType_Modified(class.ptr().cast()));
}

fn finish_natively(
    class: Kept<Class>,
    draft: &Draft,
    layout: &Layout,
    has_dict: bool,
) -> Result<namespace::Overloads, Failure> {
    class.public.set(class.native.to_owned());
    let filled = namespace::fill(class, draft, layout, host::dict_of(class.native), has_dict)?;
    for (name, value) in &filled.specials {
        host::status(py!(PyObject_SetAttr(class.native.ptr(), name.ptr(), value.ptr())))?;
    }
    mixin::watch_subclasses(class)?;
    py!(PyType_Modified(class.native.ptr().cast()));
    filled.run_hooks(!draft.bases.is_empty())?;
    special::install(class, layout)?;
    derive::install_slots(class)?;
    seal(class.native);
    Ok(filled.overloads)
}

/// The public class is made by its metaclass, on top of the native type, so that the Python bases' `__new__`,
/// `__init_subclass__` and deallocation all run as they expect to.
fn finish_in_python(
    class: Kept<Class>,
    draft: &Draft,
    layout: &Layout,
    has_dict: bool,
) -> Result<namespace::Overloads, Failure> {
    let module = host::string(&class.registry.name)?;
    let attributes = host::record(&[("__module__", &module), ("__slots__", &*host::tuple([])?)])?;
    let filled = namespace::fill(class, draft, layout, &attributes, has_dict)?;
    mixin::watch_subclasses(class)?;
    let native = as_type(class.native);
    let is_inherited = |base: &Owned| native.derives_from(as_type(base));
    let mut bases: Vec<&Object> = draft.bases.iter().map(|base| &**base).collect();
    bases.insert(draft.bases.iter().position(is_inherited).unwrap_or(bases.len()), class.native);
    if inherits_only_immutable(class.native)? {
        seal(class.native);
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
        unsafe { host::remove_type_flags(public.ptr().cast(), ffi::Py_TPFLAGS_BASETYPE) };
    }
    class.public.set(public);
    Ok(filled.overloads)
}

fn inherits_only_immutable(class: &Object) -> PyResult<bool> {
    let order = host::resolution_order(class)?;
    let mut ancestors = order.as_tuple().unwrap_or_default().iter().skip(1);
    Ok(ancestors.all(|base| host::class_has(base, ffi::Py_TPFLAGS_IMMUTABLETYPE)))
}
