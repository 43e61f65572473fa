//! The buffer protocol, on top of a class's `__buffer__`.

use super::{Instance, Intent, State, claiming};
use crate::abi::{TR_MAX_DIMENSIONS, TrView};
use crate::host::{self, Object, Owned, PyResult, Raised, api, collector, ffi, guard, raise};
use rustc_hash::FxHashSet;
use std::ffi::{CStr, CString, c_int};
use std::{collections::VecDeque, ptr::null_mut};

/// What a `Py_buffer` points into.
struct Export {
    view: TrView,
    format: CString,
    state: *const State,
}

pub extern "C" fn get(object: &Object, buffer: &mut std::mem::MaybeUninit<ffi::Py_buffer>, flags: c_int) -> c_int {
    let buffer = buffer.write(ffi::Py_buffer::new());
    guard(|| {
        let mut exporters = Instance::expected(object)?.parts().filter(|part| part.storage.features.exporter);
        let exporter = exporters.find_map(|part| Some((part, part.state?)));
        let (part, state) = exporter.ok_or_else(|| raise!(PyExc_BufferError, "this object exports no memory"))?;
        host::check_headroom()?;
        claiming([part], Intent::Use, || {
            let mut view = TrView::EMPTY;
            part.lifecycle().export(part, &mut view)?;
            if !part.is_alive() {
                return Err(part.unusable());
            }
            // SAFETY: the author's format is NULL or a string.
            let format = if view.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(view.format) } }.to_owned();
            let mut export = Box::new(Export { view, format, state });
            fill(buffer, &mut export, flags)?;
            if !state.count_exports(1) {
                return Err(raise!(PyExc_BufferError, "too many views at once of one object's memory"));
            }
            (buffer.obj, buffer.internal) = (object.to_owned().into_ptr(), Box::into_raw(export).cast());
            Ok(0)
        })
    })
}

fn fill(buffer: &mut ffi::Py_buffer, Export { view, format, .. }: &mut Export, flags: c_int) -> PyResult<()> {
    let asks = |request| flags & request == request;
    let shape = view.shape.get(..view.dimensions as usize).unwrap_or(&[usize::MAX; TR_MAX_DIMENSIONS]);
    let length = shape.iter().try_fold(view.item_size, |bytes, &count| bytes.checked_mul(count));
    let length = length.and_then(|length| isize::try_from(length).ok());
    let length = length.filter(|&length| view.item_size > 0 && (length == 0 || !view.data.is_null()));
    buffer.len = length.ok_or_else(|| raise!(PyExc_SystemError, "__buffer__() described no valid memory"))?;
    if view.implies_c_order() {
        view.stride_in_c_order();
    }
    buffer.buf = if view.data.is_null() { std::ptr::dangling_mut::<u64>().cast() } else { view.data };
    (buffer.itemsize, buffer.ndim, buffer.readonly) =
        (view.item_size as isize, view.dimensions as c_int, view.readonly.into());
    (buffer.shape, buffer.strides) = (view.shape.as_mut_ptr().cast(), view.strides.as_mut_ptr());
    let orders = [
        (b'C', asks(ffi::PyBUF_C_CONTIGUOUS) || !asks(ffi::PyBUF_STRIDES)),
        (b'F', asks(ffi::PyBUF_F_CONTIGUOUS)),
        (b'A', asks(ffi::PyBUF_ANY_CONTIGUOUS)),
    ];
    // SAFETY: the shape and strides are filled in.
    let lacks = |order: u8| unsafe { ffi::PyBuffer_IsContiguous(buffer, order as _) } == 0;
    if orders.iter().any(|&(order, is_asked)| is_asked && lacks(order)) {
        return Err(raise!(PyExc_BufferError, "the memory is not contiguous in the order asked for"));
    }
    if asks(ffi::PyBUF_WRITABLE) && view.readonly {
        return Err(raise!(PyExc_BufferError, "the memory is read-only"));
    }
    if asks(ffi::PyBUF_FORMAT) {
        buffer.format = format.as_ptr().cast_mut();
    }
    if !asks(ffi::PyBUF_STRIDES) || view.dimensions == 0 {
        buffer.strides = null_mut();
    }
    if !asks(ffi::PyBUF_ND) || view.dimensions == 0 {
        (buffer.shape, buffer.ndim) = (null_mut(), (!asks(ffi::PyBUF_ND)).into());
    }
    Ok(())
}

pub unsafe extern "C" fn release(object: &Object, buffer: *mut ffi::Py_buffer) {
    // SAFETY: CPython passes what `get` filled, whose reference has kept the state alive.
    unsafe {
        let export = Box::from_raw((*buffer).internal.cast::<Export>());
        host::locked(object, || (*export.state).count_exports(-1));
    }
}

/// Releases each `memoryview` or `PickleBuffer` of a garbage instance that it leads to through garbage, nearest first.
///
/// An object that exports memory itself, as a ctypes array does, may keep an address from its view. So such views are
/// left alone unless `finalizers_are_over`.
pub(super) fn release_views_in_cycle(instance: Instance, finalizers_are_over: bool) {
    let is_exported = || host::locked(instance.object, || instance.parts().any(|part| part.is_exported()));
    let (mut waiting, mut met) = (VecDeque::new(), FxHashSet::default());
    let mut next = Some(instance.object.to_owned());
    while let Some(object) = next.filter(|_| is_exported()) {
        if let Some(owner) = host::owner_of_view(&object) {
            let release = |owner: Owned| owner.is(instance.object).then(|| object.call_method("release", &[]));
            // It may be released already, or have views of its own.
            owner.and_then(|owner| release(owner).transpose()).map_err(Raised::clear).ok();
        } else if finalizers_are_over || Instance::of(&object).is_some() || !api::PyObject_CheckBuffer(&object) {
            object.for_each_referent(&mut |referent| {
                let has_room = met.try_reserve(1).is_ok() && waiting.try_reserve(1).is_ok();
                if has_room && collector::is_garbage(referent) && met.insert(referent.ptr()) {
                    waiting.push_back(referent.to_owned());
                }
            });
        }
        next = waiting.pop_front();
    }
}
