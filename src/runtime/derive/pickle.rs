//! Derived pickling. An instance is rebuilt by `cls.__new__` and then given its state, so cycles work.

use super::init::store_all;
use super::{Method, copy, method, offer, state};
use crate::host::type_object::{TypeObject, field};
use crate::host::{self, Object, Owned, PyResult, builtin, exception, ffi, raise};
use crate::model::flags::*;
use crate::model::mistake::Mistake;
use crate::refuse;
use crate::runtime::class::{Class, Instance, Layout, Namespace};
use crate::runtime::failure::Failure;
use crate::runtime::interpreter::Interpreter;

/// How far the members are the whole of a layout's instances.
pub enum Support {
    /// An exact instance is its members and no more.
    Whole,
    /// It has more, or some say in how it is pickled, that Python's own protocol looks after.
    WithExtras,
    Refused(Mistake),
}

static METHODS: [Method; 3] = [
    method!(c"__reduce_ex__", METH_O, c"__reduce_ex__($self, protocol, /)\n--\n\nHelper for pickle.", reduce),
    method!(c"__getstate__", METH_NOARGS, c"__getstate__($self, /)\n--\n\nHelper for pickle.", |it, _| get_state(it)),
    method!(c"__setstate__", METH_O, c"__setstate__($self, state, /)\n--\n\nHelper for pickle.", restore),
];

/// An exception's own way is to call the class with its `args`, which would leave the members out.
static FOR_EXCEPTIONS: [Method; 1] =
    [method!(c"__reduce__", METH_NOARGS, c"__reduce__($self, /)\n--\n\nHelper for pickle.", |it, _| {
        let (object, arguments) = (it.object, it.object.attr("args")?);
        let arguments = [object.class()].into_iter().chain(arguments.as_tuple().unwrap_or_default().iter().copied());
        let arguments = host::tuple(arguments.map(|argument| Ok(argument.to_owned())))?;
        host::tuple_of(&[interpreter(&it)?.new_object()?, &arguments, &*object.call_method("__getstate__", &[])?])
    })];

/// Python's own protocol would drop the struct without a word: a base would pickle only its share, and the oldest
/// protocols take a class with no `__new__` to have no data.
static REFUSAL: [Method; 1] =
    [method!(c"__reduce__", METH_NOARGS, c"__reduce__($self, /)\n--\n\nRefuse to be pickled.", |it, _| {
        Err(raise!(PyExc_TypeError, "cannot pickle '{}' object", it.object.type_name()))
    })];

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout, own: Flags) -> Result<(), Failure> {
    let class = namespace.class;
    let is_at_risk = layout.frame.foreign.is_some() || !class.native.is(class.public) || !layout.is_creatable;
    if !class.derives.has(TR_DERIVE_PICKLE) {
        if is_at_risk && class.extent.size > 0 && !class.defines.pickling {
            offer(namespace, &REFUSAL)?;
        }
        return Ok(());
    }
    if let (Support::Refused(mistake), true) = (support(layout), own.has(TR_DERIVE_PICKLE) || !class.defines.pickling) {
        return Err(mistake.clone().into());
    }
    if own.has(TR_DERIVE_PICKLE) {
        offer(namespace, &METHODS)?;
        offer(namespace, &copy::METHODS)?;
    }
    if is_at_risk && !class.lineage().any(|class| class.defines.pickling) {
        // Any `__reduce__` that it inherits knows nothing of the members. That of `object` defers to ours.
        match host::class_has(class.native, ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS) {
            true => offer(namespace, &FOR_EXCEPTIONS)?,
            false => namespace.offer("__reduce__", || builtin!(PyBaseObject_Type).attr("__reduce__"))?,
        }
    }
    Ok(())
}

#[inline(always)]
pub(super) fn support(layout: &Layout) -> &Support {
    layout.pickling.get_or_init(|| work_out_support(layout))
}

fn work_out_support(layout: &Layout) -> Support {
    let is_whole = layout.frame.foreign.is_none()
        && layout.places.iter().all(|(class, _)| !class.defines.pickling && !class.flags.has(TR_TYPE_DICT));
    let checked = layout.places.iter().try_for_each(|(class, _)| check_class(class)).and_then(|()| check_base(layout));
    checked.map_or_else(Support::Refused, |()| if is_whole { Support::Whole } else { Support::WithExtras })
}

fn check_class(class: &Class) -> Result<(), Mistake> {
    let (name, remedy) = (class.name, "drop TR_DERIVE_PICKLE and write a __reduce__");
    if class.defines.destructor || class.flags.has(TR_TYPE_NO_NEW) {
        refuse!("'{name}' has a destructor or cannot be created, so its members cannot simply be copied", "{remedy}");
    }
    if let Some(member) = class.members.iter().find(|member| !member.is_storable()).map(|member| member.name()) {
        refuse!("member '{member}' of '{name}' points to C memory, which cannot be pickled", "{remedy}");
    }
    let lost = match (class.unregistered, class.extent.gap(class.members.iter().map(|member| member.span))) {
        (Some(0), _) | (None, None) => return Ok(()),
        (_, Some(offset)) => format!("the bytes at offset {offset}"),
        (Some(count), None) => format!("{count} of the bytes that its fields take"),
    };
    refuse!(
        "no member of '{name}' covers {lost}, so a pickle or a copy would lose them",
        "register that field, as TR_PRIVATE if need be, or {remedy}"
    )
}

/// The builtin bases whose contents Python's protocol carries.
fn check_base(layout: &Layout) -> Result<(), Mistake> {
    let Some(base) = layout.frame.foreign else { return Ok(()) };
    let root = TypeObject::cast(exception!(PyExc_BaseException)).expect("it is a class");
    let is_plain_exception = base.derives_from(root) && field!(base.tp_basicsize) == field!(root.tp_basicsize);
    let carried = [builtin!(PyList_Type), builtin!(PyDict_Type), builtin!(PyFloat_Type), builtin!(PyUnicode_Type)];
    if is_plain_exception || carried.iter().any(|known| known.is(base)) {
        return Ok(());
    }
    let base = base.name();
    refuse!("the contents of its base '{base}' would not be pickled", "drop TR_DERIVE_PICKLE and write a __reduce__")
}

/// Whether the members are all there is to this instance.
#[inline]
pub(super) fn is_whole(instance: &Instance) -> bool {
    let is_exact =
        instance.layout.own.is_some_and(|own| own.public.is(own.native) && own.native.is(instance.object.class()));
    is_exact && matches!(support(instance.layout), Support::Whole)
}

fn check_supported(instance: &Instance) -> PyResult<()> {
    match support(instance.layout) {
        Support::Refused(mistake) => {
            Err(raise!(PyExc_TypeError, "cannot pickle '{}' object: {mistake}", instance.object.type_name()))
        }
        _ => Ok(()),
    }
}

fn interpreter(instance: &Instance) -> PyResult<&'static Interpreter> {
    let registry = instance.layout.registry().ok_or_else(|| raise!(PyExc_TypeError, "this object has no C data"))?;
    Ok(&registry.interpreter)
}

fn reduce(instance: Instance, protocol: &Object) -> PyResult<Owned> {
    let object = instance.object;
    if is_whole(&instance) {
        return host::tuple_of(&[
            interpreter(&instance)?.new_object()?,
            &*host::tuple_of(&[object.class()])?,
            &*get_state(instance)?,
        ]);
    }
    // What protocol 2 gives can be written in the older ones too, while their own way refuses C data.
    let protocol = host::int(protocol.small_int().unwrap_or_default().max(2))?;
    builtin!(PyBaseObject_Type).call_method("__reduce_ex__", &[object, &protocol])
}

fn get_state(instance: Instance) -> PyResult<Owned> {
    check_supported(&instance)?;
    let extra = match is_whole(&instance) {
        true => host::none().to_owned(),
        false => interpreter(&instance)?.support("extra_state")?.call(&[instance.object])?,
    };
    state::encode(&instance, extra)
}

fn restore(instance: Instance, state: &Object) -> PyResult<Owned> {
    check_supported(&instance)?;
    let (assignments, extra) = state::decode(&instance, state)?;
    // SAFETY: each value was converted for its member, and the state keeps what it points to.
    unsafe { store_all(&assignments, instance.parts()) }?;
    if !extra.is_none() {
        interpreter(&instance)?.support("restore_extra_state")?.call(&[instance.object, extra])?;
    }
    Ok(host::none().to_owned())
}
