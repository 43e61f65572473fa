//! Short cuts from CPython's slots to special methods.
//!
//! A class gets its special methods as a Python class does, so CPython's generic slots already give every one of
//! them Python's semantics. Since the class cannot change, the commonest are then pointed straight at the function.

use super::{Class, Layout};
use crate::host::{self, Object, Owned, PyResult, builtin, exit::shield, ffi, guard, py, raise};
use crate::runtime::function::{Arguments, Function, Purpose};
use crate::runtime::keeper::Kept;
use std::cell::OnceCell;
use std::ffi::c_int;

/// The comparisons are in the order of `Py_LT` to `Py_GE`.
#[rustfmt::skip]
const NAMES: [&str; 26] = [
    "lt", "le", "eq", "ne", "gt", "ge",
    "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "lshift", "rshift", "and", "or", "xor",
    "len", "getitem", "setitem", "delitem", "contains", "iter", "next",
];
const COMPARISONS: std::ops::Range<usize> = 0..6;
const BINARY: std::ops::Range<usize> = 6..19;
const LEN: usize = 19;
const GET_ITEM: usize = 20;
const SET_ITEM: usize = 21;
const DEL_ITEM: usize = 22;
const CONTAINS: usize = 23;
const ITER: usize = 24;
const NEXT: usize = 25;

/// The typed function for each name that has a short cut. It is filled before any other thread has the type.
pub type Table = [OnceCell<Owned>; NAMES.len()];

pub(super) const COMPARISON_BITS: u32 = (1 << COMPARISONS.end) - 1;

pub fn stem(name: &str) -> Option<&str> {
    name.strip_prefix("__")?.strip_suffix("__")
}

fn index_of(stem: &str) -> Option<usize> {
    NAMES.iter().position(|&name| name == stem)
}

pub(super) fn bit_of(name: &str) -> u32 {
    stem(name).and_then(index_of).map_or(0, |index| 1 << index)
}

pub fn purpose_of(name: &str) -> Purpose {
    let is_binary = |stem: &str| stem == "pow" || index_of(stem).is_some_and(|index| BINARY.contains(&index));
    match stem(name) {
        Some("del") => Purpose::Destructor,
        Some("traverse") => Purpose::Traverser,
        Some("buffer") => Purpose::Exporter,
        Some(stem) if stem.strip_prefix('i').is_some_and(is_binary) => Purpose::InPlace,
        Some(stem) if is_binary(stem) || stem.strip_prefix('r').is_some_and(is_binary) => Purpose::Operator,
        Some(stem) if index_of(stem).is_some_and(|index| COMPARISONS.contains(&index)) => Purpose::Operator,
        _ => Purpose::Plain,
    }
}

pub(super) fn install(class: Kept<Class>, layout: &Layout) -> PyResult<()> {
    let defined = class.lineage().fold(0, |bits, class| bits | class.defines.specials);
    if defined == 0 {
        return Ok(());
    }
    let lookup =
        |owner: &Object, stem: &str| PyResult::Ok(host::lookup(owner, &*host::intern(&format!("__{stem}__"))?));
    let mut table = NAMES.map(|_| None);
    for index in (0..NAMES.len()).filter(|index| defined >> index & 1 == 1) {
        // Beside a reflected method, only the generic slot can tell whether a Python subclass overrides it.
        if !BINARY.contains(&index) || lookup(class.native, &format!("r{}", NAMES[index]))?.is_none() {
            table[index] = lookup(class.native, NAMES[index])?.filter(|found| Function::of(found).is_some());
        }
    }
    let has = |index: usize| table[index].is_some();
    let mut compares = COMPARISONS.into_iter().any(has);
    for index in COMPARISONS.filter(|&index| compares && !has(index)).collect::<Vec<_>>() {
        let [own, objects] = [lookup(class.native, NAMES[index])?, lookup(builtin!(PyBaseObject_Type), NAMES[index])?];
        compares &= own.zip(objects).is_some_and(|(own, objects)| own.is(&objects));
    }
    // SAFETY: it is a heap type that no other thread has yet.
    let slots = unsafe { &mut *class.native.ptr().cast::<ffi::PyHeapTypeObject>() };
    let numbers = &mut slots.as_number;
    macro_rules! binary {
        ($($index:literal $slot:ident)*) => { $(if has($index) {
            numbers.$slot = Some(binary::<$index, { std::mem::offset_of!(ffi::PyNumberMethods, $slot) }>);
        })* };
    }
    binary!(6 nb_add 7 nb_subtract 8 nb_multiply 9 nb_matrix_multiply 10 nb_true_divide 11 nb_floor_divide
        12 nb_remainder 13 nb_divmod 14 nb_lshift 15 nb_rshift 16 nb_and 17 nb_or 18 nb_xor);
    fn set<T>(wanted: bool, slot: &mut Option<T>, function: T) {
        if wanted {
            *slot = Some(function);
        }
    }
    set(compares, &mut slots.ht_type.tp_richcompare, compare);
    set(has(LEN), &mut slots.as_mapping.mp_length, length);
    set(has(LEN), &mut slots.as_sequence.sq_length, length);
    set(has(GET_ITEM), &mut slots.as_mapping.mp_subscript, get_item);
    set(has(SET_ITEM), &mut slots.as_mapping.mp_ass_subscript, set_item);
    set(has(CONTAINS), &mut slots.as_sequence.sq_contains, contains);
    set(has(ITER), &mut slots.ht_type.tp_iter, unary::<ITER>);
    set(has(NEXT), &mut slots.ht_type.tp_iternext, unary::<NEXT>);
    layout.specials.iter().zip(table).for_each(|(cell, function)| _ = function.map(|function| cell.set(function)));
    Ok(())
}

#[inline(always)]
fn function_in(layout: &Layout, index: usize) -> Option<&Function> {
    // SAFETY: `install` puts only functions in the table.
    layout.specials.get(index)?.get().map(|function| unsafe { Function::at(function.ptr()) })
}

/// Calls a special method of the first argument. A slot can be inherited by a class that has no entry for it.
#[inline(always)]
unsafe fn call<const N: usize>(index: usize, arguments: [*mut ffi::PyObject; N]) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments are live objects.
    let arguments = arguments.map(|argument| unsafe { Object::at(argument) });
    match Layout::on(arguments[0].type_ptr()).and_then(|layout| function_in(layout, index)) {
        Some(function) => function.call(Arguments::of(&arguments)),
        None => call_by_name(index, &arguments),
    }
}

#[cold]
#[inline(never)]
fn call_by_name(index: usize, arguments: &[&Object]) -> *mut ffi::PyObject {
    let name = format!("__{}__", NAMES[index]);
    guard(|| match arguments[0].class().optional_attr(&name)? {
        Some(method) => method.call(arguments).map(Owned::into_ptr),
        None => Err(raise!(PyExc_AttributeError, "{name}")),
    })
}

unsafe extern "C" fn unary<const INDEX: usize>(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's argument.
    unsafe { call(INDEX, [object]) }
}

unsafe extern "C" fn binary<const INDEX: usize, const OFFSET: usize>(
    left: *mut ffi::PyObject,
    right: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments, and the offset is this slot's in a number table.
    unsafe {
        if let Some(function) = Layout::on(ffi::Py_TYPE(left)).and_then(|layout| function_in(layout, INDEX)) {
            return function.call(Arguments::of(&[Object::at(left), Object::at(right)]));
        }
        std::hint::cold_path();
        // CPython also comes here for the right operand's sake, and that has no reflected method.
        let numbers = (*ffi::Py_TYPE(left)).tp_as_number;
        if numbers.is_null() || *numbers.byte_add(OFFSET).cast::<*const ()>() != binary::<INDEX, OFFSET> as *const () {
            return host::not_implemented().to_owned().into_ptr();
        }
        call(INDEX, [left, right])
    }
}

unsafe extern "C" fn compare(
    left: *mut ffi::PyObject,
    right: *mut ffi::PyObject,
    operator: c_int,
) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments.
    unsafe {
        let inherited = ffi::PyBaseObject_Type.tp_richcompare.unwrap_unchecked();
        match Layout::on(ffi::Py_TYPE(left)).is_some_and(|layout| function_in(layout, operator as usize).is_none()) {
            true => shield(|| inherited(left, right, operator)),
            false => call(operator as usize, [left, right]),
        }
    }
}

unsafe extern "C" fn get_item(object: *mut ffi::PyObject, key: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments.
    unsafe { call(GET_ITEM, [object, key]) }
}

unsafe extern "C" fn set_item(object: *mut ffi::PyObject, key: *mut ffi::PyObject, value: *mut ffi::PyObject) -> c_int {
    // SAFETY: a slot's arguments.
    let result =
        unsafe { if value.is_null() { call(DEL_ITEM, [object, key]) } else { call(SET_ITEM, [object, key, value]) } };
    Owned::new(result).map_or(-1, |_| 0)
}

unsafe extern "C" fn contains(object: *mut ffi::PyObject, item: *mut ffi::PyObject) -> c_int {
    // SAFETY: a slot's arguments.
    guard(|| Ok(Owned::new(unsafe { call(CONTAINS, [object, item]) })?.is_true()?.into()))
}

unsafe extern "C" fn length(object: *mut ffi::PyObject) -> isize {
    guard(|| {
        // SAFETY: a slot's argument.
        let result = Owned::new(unsafe { call(LEN, [object]) })?;
        let exactly = || py!(PyNumber_AsSsize_t(result.ptr(), ffi::PyExc_OverflowError));
        match result.small_int().map_or_else(exactly, |length| length as isize) {
            ..0 => host::check_raised().and_then(|()| Err(raise!(PyExc_ValueError, "__len__() should return >= 0"))),
            length => Ok(length),
        }
    })
}
