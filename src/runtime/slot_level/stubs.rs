//! For each function slot, a function of its prototype that raises the usual `TypeError`.

use crate::host::ffi::{Py_buffer, PyObject, visitproc};
use crate::host::{Failure, Object, Raised, TypeObject, guard, raise};
use crate::model::{SLOTS, Slot, slots::Prototype};
use std::ffi::{c_char, c_int, c_void};

type Any = *mut PyObject;

pub fn stub(id: u32) -> usize {
    STUBS[Slot::index(id) / 8][Slot::index(id) % 8] as usize
}

/// Names the types of `first` and `second`, or `first` itself where a slot is given the class.
#[cold]
#[inline(never)]
fn refuse<T: Failure>(index: usize, first: Any, second: Any) -> T {
    guard(|| {
        let function = SLOTS[index].function.as_ref().expect("a function slot");
        let is_given_class = matches!(function.prototype, Prototype::New | Prototype::Alloc | Prototype::Vectorcall);
        // SAFETY: the arguments of a slot are alive.
        let [first, second] = [first, second].map(|object| match unsafe { Object::maybe(object) } {
            Some(class) if is_given_class => TypeObject::cast(class).map_or("?".into(), |class| class.name().into()),
            object => object.map_or("?".into(), Object::type_name),
        });
        let (before, after) = function.error.split_once("{1}").map_or((function.error, None), |it| (it.0, Some(it.1)));
        let after = after.map(|after| second + after).unwrap_or_default();
        Err(raise!(PyExc_TypeError, "{}{after}", before.replace("{0}", &first)))
    })
}

/// For the slots that return nothing.
fn report(index: usize, object: Any) {
    refuse::<()>(index, object, NONE);
    Raised.report(None);
}

macro_rules! stubs {
    ($($prototype:ident: fn $name:ident($($argument:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(unsafe extern "C" fn $name<const SLOT: usize>($($argument: $type),*) $(-> $result)? $body)*

        const fn stub_at<const SLOT: usize>() -> *const () {
            match SLOTS.split_at_checked(SLOT) {
                Some((_, [Slot { function: Some(function), .. }, ..])) => {
                    match function.prototype { $(Prototype::$prototype => $name::<SLOT> as _,)* }
                }
                _ => std::ptr::null(),
            }
        }
    };
}

const NONE: Any = std::ptr::null_mut();

stubs! {
    Unary: fn unary(object: Any) -> Any { refuse(SLOT, object, NONE) }
    Binary: fn binary(left: Any, right: Any) -> Any { refuse(SLOT, left, right) }
    Ternary: fn ternary(left: Any, right: Any, _: Any) -> Any { refuse(SLOT, left, right) }
    Inquiry: fn inquiry(object: Any) -> c_int { refuse(SLOT, object, NONE) }
    Len: fn size(object: Any) -> isize { refuse(SLOT, object, NONE) }
    SsizeArg: fn item(object: Any, _: isize) -> Any { refuse(SLOT, object, NONE) }
    SsizeObjArg: fn store_item(object: Any, _: isize, _: Any) -> c_int { refuse(SLOT, object, NONE) }
    ObjObj: fn contains(object: Any, _: Any) -> c_int { refuse(SLOT, object, NONE) }
    ObjObjArg: fn store(object: Any, _: Any, _: Any) -> c_int { refuse(SLOT, object, NONE) }
    RichCmp: fn compare(left: Any, right: Any, _: c_int) -> Any { refuse(SLOT, left, right) }
    GetAttr: fn get_attr(object: Any, _: *mut c_char) -> Any { refuse(SLOT, object, NONE) }
    SetAttr: fn set_attr(object: Any, _: *mut c_char, _: Any) -> c_int { refuse(SLOT, object, NONE) }
    New: fn new(class: Any, _: Any, _: Any) -> Any { refuse(SLOT, class, NONE) }
    Alloc: fn alloc(class: Any, _: isize) -> Any { refuse(SLOT, class, NONE) }
    Vectorcall: fn vectorcall(class: Any, _: *const Any, _: usize, _: Any) -> Any { refuse(SLOT, class, NONE) }
    Destructor: fn destructor(object: Any) { report(SLOT, object) }
    Free: fn free(_: *mut c_void) { report(SLOT, NONE) }
    Traverse: fn traverse(object: Any, _: visitproc, _: *mut c_void) -> c_int { refuse(SLOT, object, NONE) }
    Send: fn send(object: Any, _: Any, result: Option<&mut Any>) -> c_int {
        if let Some(result) = result {
            *result = NONE;
        }
        refuse(SLOT, object, NONE)
    }
    GetBuffer: fn get_buffer(object: Any, view: *mut Py_buffer, _: c_int) -> c_int {
        if !view.is_null() {
            // SAFETY: the caller's buffer, which the protocol has us mark as empty.
            unsafe { (&raw mut (*view).obj).write(NONE) };
        }
        refuse(SLOT, object, NONE)
    }
    ReleaseBuffer: fn release_buffer(object: Any, _: *mut Py_buffer) { report(SLOT, object) }
}

macro_rules! eights {
    ($($eight:literal)*) => { [$(eights!(@ $eight: 0 1 2 3 4 5 6 7)),*] };
    (@ $eight:literal: $($one:literal)*) => { [$(stub_at::<{ $eight * 8 + $one }>()),*] };
}

/// By position in [`SLOTS`], eight to a row.
const STUBS: &[[*const (); 8]; SLOTS.len().div_ceil(8)] = &eights!(0 1 2 3 4 5 6 7 8 9 10 11);
