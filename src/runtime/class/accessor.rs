//! The descriptors through which Python reaches members.

use super::{Class, Member};
use crate::host::{self, Accessors, GetSet, Memory, NumberCache, Object, Owned, PyResult, Shared};
use crate::host::{ffi, guard, py, raise};
use crate::model::{Scalar, flags::TR_READONLY};
use crate::runtime::convert::kinds::{AnyObject, Number};
use crate::runtime::convert::{Fast, Stored};
use crate::runtime::instance::{State, Storage};
use std::cell::OnceCell;
use std::ffi::{CString, c_int};

pub struct Accessor {
    /// From the start of the object, where that is the same in every instance.
    offset: usize,
    /// That of the state, if calls pin it, or else 0.
    state: usize,
    numbers: NumberCache,
    /// Each is for an instance of its class alone, as a descriptor checks.
    pub functions: Accessors<Self>,
    storage: Shared<Storage>,
    pub member: Shared<Member>,
    name: CString,
    doc: Option<CString>,
    /// One of these two is what its descriptor points to.
    pub get_set: OnceCell<GetSet>,
    plain: OnceCell<ffi::PyMemberDef>,
}

pub fn descriptor(class: &Class, member: &Shared<Member>, name: &str) -> PyResult<Owned> {
    host::check_headroom()?;
    let (offsets, is_readonly) = (class.fixed_offsets(), member.flags.has(TR_READONLY));
    let (offset, state) = (
        offsets.map(|it| it.data + member.span.offset),
        offsets.and_then(|it| it.state).filter(|_| class.counts_calls()),
    );
    macro_rules! for_each_scalar {
        ($($index:literal)*) => { [$((get_number::<$index> as _, Some(set_number::<$index> as _))),*] };
    }
    let numbers: [Accessors<Accessor>; Scalar::ALL.len()] = for_each_scalar!(0 1 2 3 4 5 6 7 8 9 10);
    let (get, set): Accessors<Accessor> = match (offset, member.number()) {
        (Some(_), Some(Number(scalar))) => numbers[scalar as usize],
        (Some(_), None) if member.is_object() => (get_object, Some(set_object)),
        _ => (get, Some(set)),
    };
    let for_c = |text: &str| CString::new(text).unwrap_or_default();
    let accessor = Shared::new(Accessor {
        offset: offset.unwrap_or_default(),
        state: state.unwrap_or_default(),
        numbers: NumberCache::default(),
        functions: (get, set.filter(|_| !is_readonly)),
        storage: class.storage.clone(),
        member: member.clone(),
        name: for_c(name),
        doc: member.doc.map(for_c),
        get_set: OnceCell::new(),
        plain: OnceCell::new(),
    });
    class.accessors.write().push(accessor.clone());
    // SAFETY: a descriptor keeps its type alive, that its layout, that the class, and the class the accessor.
    let (it, owner): (&'static Accessor, _) = (unsafe { &*Shared::as_ptr(&accessor) }, class.native_type());
    // The interpreter reads a real member descriptor inline. Its writes would skip our checks.
    if offset.is_some() && state.is_none() && is_readonly && member.is_object() && class.native.is(class.public()) {
        let (name, doc) = (it.name.as_ptr(), it.doc.as_ref().map_or(std::ptr::null(), |doc| doc.as_ptr()));
        let plain = ffi::PyMemberDef {
            name,
            type_code: ffi::Py_T_OBJECT_EX,
            offset: it.offset as isize,
            flags: ffi::Py_READONLY,
            doc,
        };
        // SAFETY: each instance has an object or NULL at that offset, and CPython only reads the definition.
        return unsafe {
            Owned::from_raw(py!(PyDescr_NewMember(
                owner.raw(),
                std::ptr::from_ref(it.plain.get_or_init(|| plain)).cast_mut()
            )))
        };
    }
    it.get_set.get_or_init(|| GetSet::new(&it.name, it.doc.as_deref(), it, it.functions)).descriptor(owner)
}

impl Accessor {
    /// Does what runs no code to a member of a word or less, unless the struct has to be claimed for it.
    #[inline(always)]
    fn directly<T>(&self, object: &Object, work: impl FnOnce(Memory) -> T) -> Option<T> {
        // SAFETY: only a member at a fixed offset comes here, with an instance of its class.
        host::locked(object, || unsafe {
            let is_idle = || (*object.ptr().byte_add(self.state).cast::<State>()).is_idle();
            let member = Memory::new(object.ptr().byte_add(self.offset).cast(), size_of::<u64>());
            (self.state == 0 || host::rarely(is_idle())).then(|| work(member))
        })
    }
}

#[inline(never)]
extern "C" fn get(object: &Object, it: &Accessor) -> Option<Owned> {
    host::trampoline(|| it.member.read(it.storage.expect_part(object)?)?.cached(&it.numbers))
}

#[inline(never)]
extern "C" fn set(object: &Object, value: Option<&Object>, it: &Accessor) -> c_int {
    guard(|| {
        let value = value.ok_or_else(|| raise!(PyExc_AttributeError, "{} cannot be deleted", it.member))?;
        it.member.write(it.storage.expect_part(object)?, value).map(|()| 0)
    })
}

/// `SCALAR` is a place in [`Scalar::ALL`].
extern "C" fn get_number<const SCALAR: usize>(object: &Object, it: &Accessor) -> Option<Owned> {
    let number = Number(Scalar::ALL[SCALAR]);
    let Some(widened) = it.directly(object, |member| number.widen(member)) else {
        return host::rarely(get(object, it));
    };
    number.to_value(widened).ok()?.cached(&it.numbers).ok()
}

extern "C" fn set_number<const SCALAR: usize>(object: &Object, value: Option<&Object>, it: &Accessor) -> c_int {
    let number = Number(Scalar::ALL[SCALAR]);
    let converted = value.and_then(|value| Fast::number(number.0).convert(Fast::ANY, value));
    let stored = converted.and_then(|converted| it.directly(object, |member| number.write(member, converted)));
    stored.map_or_else(|| host::rarely(set(object, value, it)), |()| 0)
}

extern "C" fn get_object(object: &Object, it: &Accessor) -> Option<Owned> {
    it.directly(object, |member| AnyObject::cell(member).get()).flatten().or_else(|| host::rarely(get(object, it)))
}

extern "C" fn set_object(object: &Object, value: Option<&Object>, it: &Accessor) -> c_int {
    let fast = it.member.resolved().map(|param| &param.fast).filter(|fast| fast.shape() == Fast::POINTER);
    let converted = value.zip(fast).and_then(|(value, fast)| fast.convert(Fast::POINTER, value));
    let replaced = converted.and_then(|converted| it.directly(object, |member| AnyObject.store(member, converted)));
    replaced.map_or_else(|| host::rarely(set(object, value, it)), |_| 0)
}
