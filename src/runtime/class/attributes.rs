//! Attribute slots that go straight to a member's accessor, which spares the look-up on the class.

use super::{Class, accessor::Accessor, field::Field, layout::ClassData, slots};
use crate::host::{self, Object, Owned, Shared, TypeObject, api};
use crate::model::flags::*;
use crate::runtime::instance::Layout;
use std::ffi::c_int;

/// Past this many members, searching for one would cost more than it saves.
const MOST: usize = 12;

/// The address of a name, which the member holds, and its accessor.
pub struct Attribute(usize, Shared<Accessor>);

/// For a class that cannot change, once its members are resolved. It comes after its bases', whose slots it may have.
pub(super) fn install(class: &Shared<Class>, layout: &Layout) {
    let (native, data @ ClassData { fields, .. }) = (class.native_type(), layout.data());
    let fits = layout.extras.foreign.is_none() && (1..=MOST).contains(&fields.len());
    // The interpreter has quicker ways to a method or a real member descriptor, but only past the generic slot.
    let is_record = layout.extras.dict.is_none()
        && class.lineage().all(|class| !class.defines.method && !class.derives.has(TR_DERIVE_CLOSE))
        && !fields.iter().any(|field| field.member.is_object() && field.member.flags.has(TR_READONLY));
    for (slot, pays) in [(slots::Own::GetAttr(get), is_record), (slots::Own::SetAttr(set), host::MAY_REPLACE_SETATTR)] {
        slot.replace_generic(native, fits && pays);
        if fits && pays {
            data.attributes.get_or_init(|| fields.iter().filter_map(|field| attribute(native, field)).collect());
        }
    }
    api::PyType_Modified(native);
}

/// The accessor of a member, if the class's attribute of that name still is its descriptor.
fn attribute(class: &TypeObject, field: &Field) -> Option<Attribute> {
    let name = &field.member.resolved()?.name;
    let own = field.class.accessors.read().iter().find(|it| Shared::ptr_eq(&it.member, &field.member))?.clone();
    own.get_set.get()?.is(&*host::lookup(class, name)?).then(|| Attribute(name.ptr().addr(), own))
}

/// The object's class then has the descriptor, which would check no more than that.
#[inline(always)]
fn find<'a>(object: &'a Object, name: &Object) -> Option<&'a Accessor> {
    let attributes = Layout::on(TypeObject::of(object))?.data().attributes.get()?;
    attributes.iter().find(|attribute| attribute.0 == name.ptr().addr()).map(|attribute| &*attribute.1)
}

extern "C" fn get(object: &Object, name: &Object) -> Option<Owned> {
    match find(object, name) {
        Some(accessor) => accessor.functions.0(object, accessor),
        None => api::PyObject_GenericGetAttr(object, name).ok(),
    }
}

extern "C" fn set(object: &Object, name: &Object, value: Option<&Object>) -> c_int {
    match find(object, name).and_then(|accessor| Some((accessor, accessor.functions.1?))) {
        Some((accessor, set)) => set(object, value, accessor),
        None => api::PyObject_GenericSetAttr(object, name, value).map_or(-1, |()| 0),
    }
}
