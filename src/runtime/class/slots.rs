//! Slot functions that run a typed special method with no lookup.

use crate::host::slots::Place;
use crate::host::{self, Arguments, Object, Owned, PyResult, TypeObject, api, builtin, exception, ffi, guard, raise};
use crate::model::{SLOTS, Slot, slots::ids::*};
use crate::runtime::{convert::Value, function::Function, instance::Layout};
use std::{ffi::c_int, sync::atomic::AtomicU8};

/// What a type's [reserved slot](TypeObject::reserved_slot) points to.
#[repr(C)]
pub struct Table {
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

pub(super) struct DirectSlot {
    pub slot: &'static Slot,
    pub place: Place,
    function: *const (),
}

const fn place(id: u32) -> Place {
    Place::named(SLOTS[Slot::index(id)].name).expect("a function slot")
}

macro_rules! direct_slots {
    ($($function:ident: $($id:ident)*;)*) => {
        pub(super) const DIRECT_SLOTS: [DirectSlot; [$($($id),*),*].len()] = [$($(
            DirectSlot { slot: &SLOTS[Slot::index($id)], place: place($id), function: $function::<$id> as *const () }
        ),*),*];
    };
}

direct_slots! {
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

/// Another slot function of typereg's own, which is right for any object.
#[derive(Clone, Copy)]
pub(super) enum Own {
    GetAttr(extern "C" fn(&Object, &Object) -> Option<Owned>),
    SetAttr(extern "C" fn(&Object, &Object, Option<&Object>) -> c_int),
    Repr(extern "C" fn(&Object) -> Option<Owned>),
    Hash(extern "C" fn(&Object) -> isize),
    Compare(extern "C" fn(&Object, &Object, c_int) -> Option<Owned>),
}

impl Own {
    fn parts(self) -> (Place, *const ()) {
        match self {
            Self::GetAttr(function) => (const { place(PY_TP_GETATTRO) }, function as _),
            Self::SetAttr(function) => (const { place(PY_TP_SETATTRO) }, function as _),
            Self::Repr(function) => (const { place(PY_TP_REPR) }, function as _),
            Self::Hash(function) => (const { place(PY_TP_HASH) }, function as _),
            Self::Compare(function) => (const { place(PY_TP_RICHCOMPARE) }, function as _),
        }
    }

    pub fn is_in(self, class: &TypeObject) -> bool {
        class.function(self.parts().0) == self.parts().1.addr()
    }

    /// For a class that is not published yet, as is the next.
    pub fn install(self, class: &TypeObject) {
        // SAFETY: each variant has its slot's prototype.
        unsafe { class.replace_function(self.parts().0, self.parts().1.addr()) };
    }

    /// Chooses between this and the function of `object`, unless the class has a third.
    pub fn replace_generic(self, class: &TypeObject, is_wanted: bool) {
        let (place, generic) = (self.parts().0, TypeObject::object().function(self.parts().0));
        if class.function(place) == generic || self.is_in(class) {
            // SAFETY: both have the slot's prototype.
            unsafe { class.replace_function(place, if is_wanted { self.parts().1.addr() } else { generic }) };
        }
    }
}

impl DirectSlot {
    /// For a class that is not published yet, as is the next.
    pub fn install(&self, class: &TypeObject) {
        // SAFETY: the list gives each slot a function of its prototype.
        unsafe { class.replace_function(self.place, self.function.addr()) };
    }
}

impl Table {
    /// It panics unless all its entries are functions.
    pub fn install(self: Box<Self>, class: &TypeObject) {
        assert!(self.functions.iter().flatten().all(|it| Function::of(it).is_some()));
        let table = Layout::on(class).map(|layout| &raw const **layout.data().specials.get_or_init(|| self));
        // SAFETY: the type holds its layout, and that the table.
        class.reserved_slot().zip(table).inspect(|&(slot, table)| unsafe { *slot = table.cast() });
    }
}

/// A slot can be inherited by a class that has no entry for it.
#[inline(always)]
fn function_of(object: &Object, entry: usize) -> Option<&Function> {
    // SAFETY: the word is NULL or leads to a mark. With ours, it is its type's table, which has only functions.
    unsafe {
        let word = Some(*TypeObject::of(object).reserved_slot()?).filter(|word| !word.is_null())?;
        let table = (*word.cast::<*const u8>() == MARK.as_ptr()).then(|| &*word.cast::<Table>())?;
        Some(Function::at(table.functions.get(entry)?.as_ref()?))
    }
}

/// Calls a special method of the first argument, or else does what `otherwise` says.
#[inline(always)]
fn run_or<const N: usize>(
    entry: usize,
    arguments: [&Object; N],
    otherwise: impl FnOnce([&Object; N]) -> PyResult<Owned>,
) -> Option<Owned> {
    match function_of(arguments[0], entry) {
        Some(function) if N <= 2 => function.call_with(arguments[0], arguments.get(1).copied()),
        Some(function) => function.call(Arguments::of(&arguments)).ok(),
        None => host::rarely(otherwise(arguments)).ok(),
    }
}

#[inline(always)]
fn run<const N: usize>(entry: usize, arguments: [&Object; N]) -> Option<Owned> {
    run_or(entry, arguments, |arguments| call_by_name(entry, &arguments, None))
}

#[cold]
#[inline(never)]
fn call_by_name(entry: usize, arguments: &[&Object], keywords: Option<&Object>) -> PyResult<Owned> {
    host::catching(|| {
        let name = SLOTS.iter().flat_map(Slot::dunders).nth(entry).expect("it is an entry");
        let method = arguments[0].class().optional_attr(name)?.ok_or_else(|| raise!(PyExc_AttributeError, "{name}"))?;
        method.call_with(arguments, keywords)
    })
}

extern "C" fn unary<const ID: u32>(object: &Object) -> Option<Owned> {
    run(const { entry(ID) }, [object])
}

extern "C" fn binary<const ID: u32>(left: &Object, right: &Object) -> Option<Owned> {
    run(const { entry(ID) }, [left, right])
}

extern "C" fn operator<const ID: u32>(left: &Object, right: &Object) -> Option<Owned> {
    let entry = const { entry(ID) };
    // CPython also comes here for the right operand's sake, and that has no reflected method.
    let is_for_left = || TypeObject::of(left).function(const { place(ID) }) == (operator::<ID> as *const ()).addr();
    run_or(entry, [left, right], |it| {
        if is_for_left() { call_by_name(entry, &it, None) } else { Ok(host::not_implemented().to_owned()) }
    })
}

extern "C" fn compare<const ID: u32>(left: &Object, right: &Object, operator: c_int) -> Option<Owned> {
    let entry = const { entry(ID) } + operator as usize;
    run_or(entry, [left, right], |operands| match Layout::on(TypeObject::of(left)) {
        // SAFETY: `object` has this slot, which takes any two objects.
        Some(_) => unsafe {
            let generic = ffi::PyBaseObject_Type.tp_richcompare.unwrap_unchecked();
            Owned::from_raw(host::park_on_thread_exit(|| generic(left.ptr(), right.ptr(), operator)))
        },
        None => call_by_name(entry, &operands, None),
    })
}

extern "C" fn set_item<const ID: u32>(object: &Object, key: &Object, value: Option<&Object>) -> c_int {
    let (set, delete) = const { (entry(ID), entry(ID) + 1) };
    value.map_or_else(|| run(delete, [object, key]), |value| run(set, [object, key, value])).map_or(-1, |_| 0)
}

extern "C" fn contains<const ID: u32>(object: &Object, item: &Object) -> c_int {
    let result = run(const { entry(ID) }, [object, item]);
    result.and_then(|result| result.as_bool().or_else(|| result.is_true().ok())).map_or(-1, c_int::from)
}

extern "C" fn truth<const ID: u32>(object: &Object) -> c_int {
    let refuse = |result: &Object| guard(|| Err(host::refuse_truth(object, result)));
    run(const { entry(ID) }, [object])
        .map_or(-1, |result| result.as_bool().map_or_else(|| refuse(&result), c_int::from))
}

/// Calls a method for its integer. `otherwise` reads a result that is not a C integer of the right width.
#[inline(always)]
fn size_or(entry: usize, object: &Object, otherwise: fn(&Object) -> PyResult<isize>) -> PyResult<isize> {
    #[cold]
    fn read(result: Value, otherwise: fn(&Object) -> PyResult<isize>) -> PyResult<isize> {
        host::catching(|| otherwise(&*result.into_object()?))
    }
    let result = match function_of(object, entry) {
        Some(function) => function.call_on(object)?,
        None => Value::Object(call_by_name(entry, &[object], None)?),
    };
    match result {
        Value::Int(integer) if isize::try_from(integer).is_ok() => Ok(integer as isize),
        other => read(other, otherwise),
    }
}

fn as_size(object: &Object) -> PyResult<isize> {
    api::PyNumber_AsSsize_t(object, Some(exception!(PyExc_OverflowError)))
}

extern "C" fn length<const ID: u32>(object: &Object) -> isize {
    let of_object = |result: &Object| {
        let index = api::PyNumber_Index(result)?;
        if api::PyNumber_AsSsize_t(&index, None)? < 0 { Ok(-1) } else { as_size(&index) }
    };
    match size_or(const { entry(ID) }, object, of_object) {
        Ok(..0) => guard(|| Err(raise!(PyExc_ValueError, "__len__() should return >= 0"))),
        length => length.unwrap_or(-1),
    }
}

extern "C" fn hash<const ID: u32>(object: &Object) -> isize {
    let of_object = |result: &Object| {
        if !result.type_has(ffi::Py_TPFLAGS_LONG_SUBCLASS) {
            return Err(raise!(PyExc_TypeError, "__hash__ method should return an integer"));
        }
        as_size(result).or_else(|raised| {
            raised.catch(exception!(PyExc_OverflowError))?;
            as_size(&*builtin!(PyLong_Type).call_method("__hash__", &[result])?)
        })
    };
    size_or(const { entry(ID) }, object, of_object).map_or(-1, |hash| if hash == -1 { -2 } else { hash })
}

extern "C" fn call<const ID: u32>(object: &Object, positional: &Object, keywords: Option<&Object>) -> Option<Owned> {
    let entry = const { entry(ID) };
    let run = |arguments: Arguments| match function_of(object, entry) {
        Some(function) if keywords.is_none() => function.call(arguments),
        _ => call_by_name(entry, arguments.all(), keywords),
    };
    host::trampoline(|| Arguments::of(positional.as_tuple().unwrap_or_default()).after(object, run))
}
