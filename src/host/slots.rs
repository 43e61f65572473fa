//! Where a function slot lives in a type object, and what this CPython calls it.

use super::ffi::{self, PyHeapTypeObject, PyTypeObject};
use std::{ffi::c_int, mem::offset_of};

/// One of the structs of slots that a type object points to.
#[derive(Clone, Copy, Debug)]
pub enum Suite {
    Async,
    Number,
    Mapping,
    Sequence,
    Buffer,
}

impl Suite {
    pub(crate) const ALL: [Self; 5] = [Self::Async, Self::Number, Self::Mapping, Self::Sequence, Self::Buffer];

    /// The offset of the pointer to it in a type object, then its own offset and size in a heap type object.
    pub(super) const fn layout(self) -> (usize, usize, usize) {
        macro_rules! layout {
            ($pointer:ident, $field:ident, $struct:ident) => {
                (offset_of!(PyTypeObject, $pointer), offset_of!(PyHeapTypeObject, $field), size_of::<ffi::$struct>())
            };
        }
        match self {
            Self::Async => layout!(tp_as_async, as_async, PyAsyncMethods),
            Self::Number => layout!(tp_as_number, as_number, PyNumberMethods),
            Self::Mapping => layout!(tp_as_mapping, as_mapping, PyMappingMethods),
            Self::Sequence => layout!(tp_as_sequence, as_sequence, PySequenceMethods),
            Self::Buffer => layout!(tp_as_buffer, as_buffer, PyBufferProcs),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub(super) suite: Option<Suite>,
    /// Within the suite, or else within the type object.
    pub(super) offset: usize,
    /// Its id in a `PyType_Spec`.
    pub(super) spec_id: c_int,
}

impl Place {
    /// Finds a function slot by CPython's name for it. It searches, so call it at compile time.
    pub const fn named(name: &str) -> Option<Self> {
        let mut index = 0;
        while index < PLACES.len() {
            // `==` is not `const`, and every name is in lower case.
            if PLACES[index].0.eq_ignore_ascii_case(name) {
                return Some(PLACES[index].1);
            }
            index += 1;
        }
        None
    }
}

macro_rules! places {
    ($($suite:expr, $struct:ident => { $($field:ident:$id:ident),* })*) => {
        &[$($((
            stringify!($field),
            Place { suite: $suite, offset: offset_of!(ffi::$struct, $field), spec_id: ffi::$id },
        ),)*)*]
    };
}

const PLACES: &[(&str, Place)] = places! {
    None, PyTypeObject => {
        tp_alloc:Py_tp_alloc, tp_call:Py_tp_call, tp_clear:Py_tp_clear, tp_dealloc:Py_tp_dealloc, tp_del:Py_tp_del,
        tp_descr_get:Py_tp_descr_get, tp_descr_set:Py_tp_descr_set, tp_finalize:Py_tp_finalize, tp_free:Py_tp_free,
        tp_getattr:Py_tp_getattr, tp_getattro:Py_tp_getattro, tp_hash:Py_tp_hash, tp_init:Py_tp_init,
        tp_is_gc:Py_tp_is_gc, tp_iter:Py_tp_iter, tp_iternext:Py_tp_iternext, tp_new:Py_tp_new, tp_repr:Py_tp_repr,
        tp_richcompare:Py_tp_richcompare, tp_setattr:Py_tp_setattr, tp_setattro:Py_tp_setattro, tp_str:Py_tp_str,
        tp_traverse:Py_tp_traverse, tp_vectorcall:Py_tp_vectorcall
    }
    Some(Suite::Number), PyNumberMethods => {
        nb_add:Py_nb_add, nb_subtract:Py_nb_subtract, nb_multiply:Py_nb_multiply,
        nb_matrix_multiply:Py_nb_matrix_multiply, nb_true_divide:Py_nb_true_divide,
        nb_floor_divide:Py_nb_floor_divide, nb_remainder:Py_nb_remainder, nb_power:Py_nb_power,
        nb_lshift:Py_nb_lshift, nb_rshift:Py_nb_rshift, nb_and:Py_nb_and, nb_or:Py_nb_or, nb_xor:Py_nb_xor,
        nb_divmod:Py_nb_divmod, nb_inplace_add:Py_nb_inplace_add, nb_inplace_subtract:Py_nb_inplace_subtract,
        nb_inplace_multiply:Py_nb_inplace_multiply, nb_inplace_matrix_multiply:Py_nb_inplace_matrix_multiply,
        nb_inplace_true_divide:Py_nb_inplace_true_divide, nb_inplace_floor_divide:Py_nb_inplace_floor_divide,
        nb_inplace_remainder:Py_nb_inplace_remainder, nb_inplace_power:Py_nb_inplace_power,
        nb_inplace_lshift:Py_nb_inplace_lshift, nb_inplace_rshift:Py_nb_inplace_rshift,
        nb_inplace_and:Py_nb_inplace_and, nb_inplace_or:Py_nb_inplace_or, nb_inplace_xor:Py_nb_inplace_xor,
        nb_negative:Py_nb_negative, nb_positive:Py_nb_positive, nb_invert:Py_nb_invert, nb_absolute:Py_nb_absolute,
        nb_bool:Py_nb_bool, nb_index:Py_nb_index, nb_int:Py_nb_int, nb_float:Py_nb_float
    }
    Some(Suite::Sequence), PySequenceMethods => {
        sq_length:Py_sq_length, sq_concat:Py_sq_concat, sq_repeat:Py_sq_repeat, sq_item:Py_sq_item,
        sq_ass_item:Py_sq_ass_item, sq_contains:Py_sq_contains, sq_inplace_concat:Py_sq_inplace_concat,
        sq_inplace_repeat:Py_sq_inplace_repeat
    }
    Some(Suite::Mapping), PyMappingMethods => {
        mp_length:Py_mp_length, mp_subscript:Py_mp_subscript, mp_ass_subscript:Py_mp_ass_subscript
    }
    Some(Suite::Async), PyAsyncMethods => {
        am_await:Py_am_await, am_aiter:Py_am_aiter, am_anext:Py_am_anext, am_send:Py_am_send
    }
    Some(Suite::Buffer), PyBufferProcs => {
        bf_getbuffer:Py_bf_getbuffer, bf_releasebuffer:Py_bf_releasebuffer
    }
};
