//! Short cuts from an instance's attributes to its members' descriptors, which spare the look-up on the class.

use super::ancestry::as_type;
use super::{Class, Field, Layout};
use crate::host::{self, builtin, exit::shield, ffi, py, slots::Place, type_object::TypeObject};
use crate::model::flags::*;
use crate::runtime::keeper::Kept;
use std::ffi::{c_int, c_void};

/// Past this many members, searching for one would cost more than it saves.
const MOST: usize = 12;

#[derive(Clone, Copy)]
pub struct Attribute {
    /// The member holds it.
    name: *mut ffi::PyObject,
    get: ffi::getter,
    set: Option<ffi::setter>,
    closure: *mut c_void,
}

/// For a class that cannot change, once its members are resolved. It comes after its bases', whose slots it may have.
pub(super) fn install(class: Kept<Class>, layout: &Layout) {
    let (native, fields) = (as_type(class.native), &layout.fields);
    let fits = layout.frame.foreign.is_none() && (1..=MOST).contains(&fields.len());
    // The interpreter has quicker ways to a method or a real member descriptor, but only past the generic slot.
    let is_record = layout.frame.dict.is_none()
        && class.lineage().all(|class| !class.defines.method && !class.derives.has(TR_DERIVE_CLOSE))
        && !fields.iter().any(|field| field.member.is_object() && field.member.flags.has(TR_READONLY));
    let slots = [
        (const { Place::named("tp_getattro").unwrap() }, (get as *const ()).addr(), is_record),
        (const { Place::named("tp_setattro").unwrap() }, (set as *const ()).addr(), host::MAY_REPLACE_SETATTR),
    ];
    for (place, short_cut, pays) in slots {
        let generic = TypeObject::object().function(place);
        if [generic, short_cut].contains(&native.function(place)) {
            // SAFETY: both have the slot's prototype, and the module is not published yet.
            unsafe { native.replace_function(place, if fits && pays { short_cut } else { generic }) };
            if fits && pays {
                layout.attributes.get_or_init(|| fields.iter().filter_map(|field| attribute(native, field)).collect());
            }
        }
    }
    py!(PyType_Modified(native.raw()));
}

/// The descriptor of a member, if the class's attribute of that name still is that.
fn attribute(class: &TypeObject, field: &Field) -> Option<Attribute> {
    let name = &field.member.resolved()?.name;
    let found = host::lookup(class, name).filter(|found| found.class().is(builtin!(PyGetSetDescr_Type)))?;
    // SAFETY: it is such a descriptor, and has its definition.
    let (owner, definition) = unsafe {
        let descriptor = &*found.ptr().cast::<ffi::PyGetSetDescrObject>();
        (descriptor.d_common.d_type, *descriptor.d_getset)
    };
    let ffi::PyGetSetDef { get, set, closure, .. } = definition;
    (owner.cast() == field.class.native.ptr()).then_some(Attribute { name: name.ptr(), get: get?, set, closure })
}

/// # Safety
/// The object is alive.
#[inline(always)]
unsafe fn find<'a>(object: *mut ffi::PyObject, name: *mut ffi::PyObject) -> Option<&'a Attribute> {
    // SAFETY: the caller's promise.
    let attributes = Layout::on(unsafe { ffi::Py_TYPE(object) })?.attributes.get()?;
    attributes.iter().find(|attribute| attribute.name == name)
}

unsafe extern "C" fn get(object: *mut ffi::PyObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments. The object's class has the descriptor, which would check no more than that.
    unsafe {
        match find(object, name) {
            Some(&Attribute { get, closure, .. }) => get(object, closure),
            _ => shield(|| ffi::PyObject_GenericGetAttr(object, name)),
        }
    }
}

unsafe extern "C" fn set(object: *mut ffi::PyObject, name: *mut ffi::PyObject, value: *mut ffi::PyObject) -> c_int {
    // SAFETY: as for `get`.
    unsafe {
        match find(object, name) {
            Some(&Attribute { set: Some(set), closure, .. }) => set(object, value, closure),
            _ => shield(|| ffi::PyObject_GenericSetAttr(object, name, value)),
        }
    }
}
