//! Which classes can be pickled, and the methods that they get. `reduce` and `state` do the work.

use super::reduce::{LOADERS, reduce, reduce_ex};
use super::{Class, Namespace, copy, init::store_all, method, offer, state};
use crate::host::{self, Method, Object, Owned, PyResult, Raised, Shared, TypeObject};
use crate::host::{builtin, exception, field, raise};
use crate::model::{Mistake, flags::*};
use crate::runtime::convert::Temporaries;
use crate::runtime::instance::{Instance, Layout};
use crate::runtime::store::{Failure, Interpreter};
use std::cell::Cell;

/// How far the members are the whole of a layout's instances.
pub enum Support {
    /// An exact instance is its members and no more.
    Whole,
    /// It has more, or some say in how it is pickled, that Python's own protocol looks after.
    WithExtras,
    Refused(Mistake),
}

thread_local! {
    /// The address of the object whose derived `__getstate__` ran last, which tells whether an override called it.
    pub(super) static ASKED: Cell<usize> = const { Cell::new(0) };
}

pub(super) static REDUCTION: [Method; 2] = [
    method!(c"__reduce_ex__", METH_O, c"__reduce_ex__($self, protocol, /)\n--\n\nHelper for pickle.", reduce_ex),
    method!(c"__reduce__", METH_NOARGS, c"__reduce__($self, /)\n--\n\nHelper for pickle.", |it, _| reduce(it)),
];

static STATE: [Method; 2] = [
    method!(c"__getstate__", METH_NOARGS, c"__getstate__($self, /)\n--\n\nHelper for pickle.", |it, _| get_state(it)),
    method!(c"__setstate__", METH_O, c"__setstate__($self, state, /)\n--\n\nHelper for pickle.", restore),
];

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout, own: Flags) -> Result<(), Failure> {
    let (class, derives) = (namespace.class, own.has(TR_DERIVE_PICKLE));
    if (derives || class.derives.has(TR_DERIVE_PICKLE) && !class.defines.pickling)
        && let Support::Refused(mistake) = support(layout)
    {
        return Err(mistake.clone().into());
    }
    if derives {
        offer(namespace, &STATE)?;
        offer(namespace, &LOADERS)?;
    }
    // A base's methods would leave a struct out without a word. These stand in front, and carry it or refuse.
    let adds_a_base = || {
        let is_one_line = class.lineage().nth(1).is_some_and(|base| covers(base, layout));
        class.lineage().any(|it| has_struct(it))
            && !(is_one_line && class.native.is(class.public()))
            && writer(layout).is_none()
    };
    if derives || has_struct(class) || adds_a_base() {
        offer(namespace, &REDUCTION)?;
        offer(namespace, &copy::METHODS)?;
    }
    Ok(())
}

fn has_struct(class: &Class) -> bool {
    class.extent.size > 0
}

/// Whether the layout has no struct but those of this class and its bases.
pub(super) fn covers(class: &Shared<Class>, layout: &Layout) -> bool {
    layout.data().classes.iter().all(|other| !has_struct(other) || class.lineage().any(|known| known.is(other)))
}

/// The nearest class that registered pickling methods, among those that know of every struct.
pub(super) fn writer(layout: &Layout) -> Option<&Shared<Class>> {
    layout.data().classes.iter().find(|class| class.defines.pickling && covers(class, layout))
}

#[inline(always)]
pub(super) fn support(layout: &Layout) -> &Support {
    layout.data().pickling.get_or_init(|| work_out_support(layout))
}

fn work_out_support(layout: &Layout) -> Support {
    let classes = || layout.data().classes.iter();
    let is_whole = layout.extras.foreign.is_none()
        && layout.class().is_some_and(|own| own.derives.has(TR_DERIVE_PICKLE))
        && classes().all(|class| !class.defines.pickling && !class.flags.has(TR_TYPE_DICT));
    let checked = classes().try_for_each(|class| check_class(class)).and_then(|()| check_base(layout));
    checked.map_or_else(Support::Refused, |()| if is_whole { Support::Whole } else { Support::WithExtras })
}

fn check_class(class: &Class) -> Result<(), Mistake> {
    let (name, remedy) = (class.name, "drop TR_DERIVE_PICKLE and write a __reduce__");
    if class.features.destructor || class.flags.has(TR_TYPE_NO_NEW) {
        refuse!("'{name}' has a destructor or cannot be created, so its members cannot simply be copied", "{remedy}");
    }
    if let Some(member) = class.members.iter().find(|member| !member.is_writable).map(|member| member.name()) {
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
    let Some(base) = layout.extras.foreign() else { return Ok(()) };
    let root = TypeObject::expect(exception!(PyExc_BaseException));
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
pub(super) fn is_whole(instance: Instance) -> bool {
    let is_exact =
        instance.layout.own().is_some_and(|own| own.public().is(&own.native) && own.native.is(instance.object.class()));
    is_exact && matches!(support(instance.layout), Support::Whole)
}

/// Whether one of its classes derives pickling, and the members are all that its structs hold.
pub(super) fn can_carry(instance: Instance) -> PyResult<bool> {
    let is_derived = || instance.object.class().optional_attr(LOADERS[0].name()).map(|it| it.is_some());
    Ok(is_whole(instance) || !matches!(support(instance.layout), Support::Refused(_)) && is_derived()?)
}

pub(super) fn check_supported(instance: Instance) -> PyResult<()> {
    if can_carry(instance)? { Ok(()) } else { Err(refusal(instance)) }
}

#[cold]
pub(super) fn refusal(instance: Instance) -> Raised {
    let name = instance.object.type_name();
    let derives = instance.layout.data().classes.iter().any(|class| class.derives.has(TR_DERIVE_PICKLE));
    match support(instance.layout) {
        Support::Refused(mistake) if derives => raise!(PyExc_TypeError, "cannot pickle '{name}' object: {mistake}"),
        _ => raise!(PyExc_TypeError, "cannot pickle '{name}' object: its C data needs a __reduce__ of its own"),
    }
}

pub(super) fn interpreter<'a>(instance: Instance<'a>) -> PyResult<&'a Interpreter> {
    instance.layout.interpreter().ok_or_else(|| raise!(PyExc_TypeError, "this object has no C data"))
}

pub(super) fn get_state(instance: Instance) -> PyResult<Owned> {
    check_supported(instance)?;
    let extra = match is_whole(instance) {
        true => host::none().to_owned(),
        false => interpreter(instance)?.support("extra_state")?.call(&[instance.object])?,
    };
    state::encode(instance, extra).inspect(|_| ASKED.set(instance.object.ptr().addr()))
}

fn restore(instance: Instance, state: &Object) -> PyResult<Owned> {
    check_supported(instance)?;
    let temporaries = Temporaries::default();
    let (assignments, extra) = state::decode(instance, state, &temporaries)?;
    store_all(&assignments, instance.parts())?;
    if !extra.is_none() {
        interpreter(instance)?.support("restore_extra_state")?.call(&[instance.object, extra])?;
    }
    Ok(host::none().to_owned())
}
