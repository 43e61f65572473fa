//! Slot functions that run a typed special method with no lookup.

use super::{Layout, Value};
use crate::host::slots::Place;
use crate::host::type_object::TypeObject;
use crate::host::{self, Numbers, Object, Owned, PyResult, builtin, exception, exit::shield, ffi, guard, py, raise};
use crate::model::slots::{SLOTS, Slot, ids::*};
use crate::runtime::function::{Arguments, Function, Outcome};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::AtomicU8;

/// What a type's [note](TypeObject::note) points to.
#[repr(C)]
pub(super) struct Table {
    /// Tells it from the table of another copy of the library.
    mark: *const u8,
    /// The typed function for each special method of each slot, in the order of [`SLOTS`].
    pub functions: [Option<Owned>; ENTRIES],
}

static MARK: AtomicU8 = AtomicU8::new(0);

impl Default for Table {
    fn default() -> Self {
        Self { mark: MARK.as_ptr(), functions: [const { None }; ENTRIES] }
    }
}

const ENTRIES: usize = entry(SLOTS[SLOTS.len() - 1].id + 1);

/// Where a slot's special methods start in a [`Table`].
pub(super) const fn entry(id: u32) -> usize {
    match Slot::index(id) {
        0 => 0,
        index => entry(id - 1) + SLOTS[index - 1].dunders().len(),
    }
}

pub(super) struct ShortCut {
    pub slot: &'static Slot,
    pub place: Place,
    pub function: *const (),
}

const fn place(id: u32) -> Place {
    Place::named(SLOTS[Slot::index(id)].name).expect("a function slot")
}

macro_rules! short_cuts {
    ($($function:ident: $($id:ident)*;)*) => {
        pub(super) const SHORT_CUTS: [ShortCut; [$($($id),*),*].len()] = [$($(
            ShortCut { slot: &SLOTS[Slot::index($id)], place: place($id), function: $function::<$id> as *const () }
        ),*),*];
    };
}

short_cuts! {
    unary: PY_TP_ITER PY_TP_ITERNEXT PY_TP_REPR PY_TP_STR PY_NB_NEGATIVE PY_NB_POSITIVE PY_NB_INVERT PY_NB_ABSOLUTE
        PY_NB_INDEX PY_NB_INT PY_NB_FLOAT;
    operator: PY_NB_ADD PY_NB_SUBTRACT PY_NB_MULTIPLY PY_NB_MATRIX_MULTIPLY PY_NB_TRUE_DIVIDE PY_NB_FLOOR_DIVIDE
        PY_NB_REMAINDER PY_NB_DIVMOD PY_NB_LSHIFT PY_NB_RSHIFT PY_NB_AND PY_NB_OR PY_NB_XOR;
    binary: PY_MP_SUBSCRIPT PY_NB_INPLACE_ADD PY_NB_INPLACE_SUBTRACT PY_NB_INPLACE_MULTIPLY
        PY_NB_INPLACE_MATRIX_MULTIPLY PY_NB_INPLACE_TRUE_DIVIDE PY_NB_INPLACE_FLOOR_DIVIDE PY_NB_INPLACE_REMAINDER
        PY_NB_INPLACE_LSHIFT PY_NB_INPLACE_RSHIFT PY_NB_INPLACE_AND PY_NB_INPLACE_OR PY_NB_INPLACE_XOR;
    compare: PY_TP_RICHCOMPARE;
    set_item: PY_MP_ASS_SUBSCRIPT;
    contains: PY_SQ_CONTAINS;
    length: PY_MP_LENGTH PY_SQ_LENGTH;
    hash: PY_TP_HASH;
    truth: PY_NB_BOOL;
    call: PY_TP_CALL;
}

/// For the slots that answer with a C integer.
impl Outcome for Value {
    #[inline(always)]
    fn of_object(object: Owned) -> Self {
        Self::Object(object)
    }

    #[inline(always)]
    fn of_integer(integer: i64, _: &Numbers) -> PyResult<Self> {
        Ok(Self::Integer(integer))
    }
}

/// A slot can be inherited by a class that has no entry for it.
#[inline(always)]
fn function_of(object: &Object, entry: usize) -> Option<&Function> {
    // SAFETY: a note is NULL or begins with a mark. With ours, it is its type's table, which has only functions.
    unsafe {
        let note = Some(*TypeObject::of(object).note()?).filter(|note| !note.is_null())?;
        let table = (*note.cast::<*const u8>() == MARK.as_ptr()).then(|| &*note.cast::<Table>())?;
        Some(Function::at(table.functions.get(entry)?.as_ref()?.ptr()))
    }
}

/// Calls a special method of the first argument, or else does what `otherwise` says.
///
/// # Safety
/// The arguments are live objects, as a slot's are.
#[inline(always)]
unsafe fn run_or<const N: usize>(
    entry: usize,
    arguments: [*mut ffi::PyObject; N],
    otherwise: impl FnOnce([&Object; N]) -> PyResult<Owned>,
) -> *mut ffi::PyObject {
    // SAFETY: the caller's promise.
    let arguments = arguments.map(|argument| unsafe { Object::at(argument) });
    match function_of(arguments[0], entry) {
        Some(function) if N <= 2 => function.call_with(arguments[0], arguments.get(1).copied()),
        Some(function) => function.call(Arguments::of(&arguments)),
        None => host::rarely(otherwise(arguments)).map_or(null_mut(), Owned::into_ptr),
    }
}

/// # Safety
/// As for [`run_or`].
#[inline(always)]
unsafe fn run<const N: usize>(entry: usize, arguments: [*mut ffi::PyObject; N]) -> *mut ffi::PyObject {
    // SAFETY: the caller's promise.
    unsafe { run_or(entry, arguments, |arguments| call_by_name(entry, &arguments, None)) }
}

#[cold]
#[inline(never)]
fn call_by_name(entry: usize, arguments: &[&Object], keywords: Option<&Object>) -> PyResult<Owned> {
    host::catching(|| {
        let name = SLOTS.iter().flat_map(Slot::dunders).nth(entry).expect("it is an entry");
        let method = arguments[0].class().optional_attr(name)?.ok_or_else(|| raise!(PyExc_AttributeError, "{name}"))?;
        keywords.map_or_else(|| method.call(arguments), |keywords| method.call_with(arguments, keywords))
    })
}

unsafe extern "C" fn unary<const ID: u32>(object: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's argument.
    unsafe { run(const { entry(ID) }, [object]) }
}

unsafe extern "C" fn binary<const ID: u32>(left: *mut ffi::PyObject, right: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: a slot's arguments.
    unsafe { run(const { entry(ID) }, [left, right]) }
}

unsafe extern "C" fn operator<const ID: u32>(
    left: *mut ffi::PyObject,
    right: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    let entry = const { entry(ID) };
    // CPython also comes here for the right operand's sake, and that has no reflected method.
    let otherwise = |operands: [&Object; 2]| match TypeObject::of(operands[0]).function(const { place(ID) })
        == (operator::<ID> as *const ()).addr()
    {
        true => call_by_name(entry, &operands, None),
        false => Ok(host::not_implemented().to_owned()),
    };
    // SAFETY: a slot's arguments.
    unsafe { run_or(entry, [left, right], otherwise) }
}

unsafe extern "C" fn compare<const ID: u32>(
    left: *mut ffi::PyObject,
    right: *mut ffi::PyObject,
    operator: c_int,
) -> *mut ffi::PyObject {
    let entry = const { entry(ID) } + operator as usize;
    // SAFETY: a slot's arguments, and `object` has this slot.
    unsafe {
        let objects = || ffi::PyBaseObject_Type.tp_richcompare.unwrap_unchecked()(left, right, operator);
        run_or(entry, [left, right], |operands| match Layout::on(operands[0].type_ptr()) {
            Some(_) => Owned::new(shield(objects)),
            None => call_by_name(entry, &operands, None),
        })
    }
}

unsafe extern "C" fn set_item<const ID: u32>(
    object: *mut ffi::PyObject,
    key: *mut ffi::PyObject,
    value: *mut ffi::PyObject,
) -> c_int {
    let (set, delete) = const { (entry(ID), entry(ID) + 1) };
    // SAFETY: a slot's arguments.
    let result = unsafe { if value.is_null() { run(delete, [object, key]) } else { run(set, [object, key, value]) } };
    Owned::new(result).map_or(-1, |_| 0)
}

unsafe extern "C" fn contains<const ID: u32>(object: *mut ffi::PyObject, item: *mut ffi::PyObject) -> c_int {
    // SAFETY: a slot's arguments.
    let result = Owned::new(unsafe { run(const { entry(ID) }, [object, item]) });
    result.and_then(|result| result.as_bool().map_or_else(|| result.is_true(), Ok)).map_or(-1, c_int::from)
}

unsafe extern "C" fn truth<const ID: u32>(object: *mut ffi::PyObject) -> c_int {
    // SAFETY: a slot's argument.
    let result = Owned::new(unsafe { run(const { entry(ID) }, [object]) });
    // SAFETY: a slot's argument.
    let refuse = |result: &Object| guard(|| Err(host::refuse_truth(unsafe { Object::at(object) }, result)));
    result.map_or(-1, |result| result.as_bool().map_or_else(|| refuse(&result), c_int::from))
}

/// Calls a method for its integer. `otherwise` reads a result that is not a C integer of the right width.
///
/// # Safety
/// As for [`run_or`].
#[inline(always)]
unsafe fn size_or(
    entry: usize,
    object: *mut ffi::PyObject,
    otherwise: fn(&Object) -> PyResult<isize>,
) -> PyResult<isize> {
    #[cold]
    fn read(result: Value, otherwise: fn(&Object) -> PyResult<isize>) -> PyResult<isize> {
        host::catching(|| otherwise(&*result.into_object()?))
    }
    // SAFETY: the caller's promise.
    let object = unsafe { Object::at(object) };
    let result = match function_of(object, entry) {
        Some(function) => function.call_on(object)?,
        None => Value::Object(call_by_name(entry, &[object], None)?),
    };
    match result {
        Value::Integer(integer) if isize::try_from(integer).is_ok() => Ok(integer as isize),
        other => read(other, otherwise),
    }
}

fn as_size(object: &Object) -> PyResult<isize> {
    let size = py!(PyNumber_AsSsize_t(object.ptr(), ffi::PyExc_OverflowError));
    host::check_raised().map(|()| size)
}

unsafe extern "C" fn length<const ID: u32>(object: *mut ffi::PyObject) -> isize {
    let of_object = |result: &Object| {
        let index = Owned::new(py!(PyNumber_Index(result.ptr())))?;
        if py!(PyNumber_AsSsize_t(index.ptr(), null_mut())) < 0 { Ok(-1) } else { as_size(&index) }
    };
    // SAFETY: a slot's argument.
    match unsafe { size_or(const { entry(ID) }, object, of_object) } {
        Ok(..0) => guard(|| Err(raise!(PyExc_ValueError, "__len__() should return >= 0"))),
        length => length.unwrap_or(-1),
    }
}

unsafe extern "C" fn hash<const ID: u32>(object: *mut ffi::PyObject) -> isize {
    let of_object = |result: &Object| {
        if !result.type_has(ffi::Py_TPFLAGS_LONG_SUBCLASS) {
            return Err(raise!(PyExc_TypeError, "__hash__ method should return an integer"));
        }
        as_size(result).or_else(|raised| {
            raised.catch(exception!(PyExc_OverflowError))?;
            as_size(&*builtin!(PyLong_Type).call_method("__hash__", &[result])?)
        })
    };
    // SAFETY: a slot's argument.
    unsafe { size_or(const { entry(ID) }, object, of_object) }.map_or(-1, |hash| if hash == -1 { -2 } else { hash })
}

unsafe extern "C" fn call<const ID: u32>(
    object: *mut ffi::PyObject,
    positional: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: CPython passes an object, a tuple, and a dict or NULL.
    let (object, positional, keywords) =
        unsafe { (Object::at(object), Object::at(positional).tuple_items(), Object::maybe(keywords)) };
    let entry = const { entry(ID) };
    let run = |arguments: Arguments| match function_of(object, entry) {
        Some(function) if keywords.is_none() => Owned::new(function.call(arguments)),
        _ => call_by_name(entry, arguments.all(), keywords),
    };
    guard(|| Arguments::of(positional).after(object, run).map(Owned::into_ptr))
}
