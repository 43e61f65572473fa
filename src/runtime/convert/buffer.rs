//! Arguments that come through the buffer protocol.

use super::{Leftover, Leftovers, Reject, numpy};
use crate::host::{Object, ffi};
use crate::model::kind::Scalar;
use crate::runtime::abi::{TR_MAX_DIMENSIONS, TrBytes, TrValue, TrView};
use std::ffi::{CStr, c_int};

/// Asks first for just what C needs, since an exporter may copy its memory to grant that. If it refuses, lesser views
/// show what is lacking, so that each exporter's refusal reads the same.
///
/// Gives no format for items that have none, such as NumPy's dates.
#[inline(always)]
fn acquire<'a>(
    object: &Object,
    layout: c_int,
    writable: bool,
    leftovers: &'a mut Leftovers,
) -> Result<(&'a ffi::Py_buffer, Option<&'a CStr>), Reject> {
    let access = if writable { ffi::PyBUF_WRITABLE } else { ffi::PyBUF_SIMPLE };
    let requests = [layout | access | ffi::PyBUF_FORMAT, ffi::PyBUF_RECORDS_RO, access, ffi::PyBUF_STRIDES];
    let (buffer, granted) = leftovers.buffer(object, &requests)?;
    // SAFETY: the exporter's format is NULL or a string that lasts as long as the view.
    let format = || if buffer.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(buffer.format) } };
    let format = (granted & ffi::PyBUF_FORMAT != 0).then(format);
    if writable && buffer.readonly != 0 {
        return Err(Reject::Unsuitable("be a writable buffer".into()));
    }
    // Bytes that are really references could be overwritten, or read as addresses. Field names are between colons.
    let has_objects = match format.map(CStr::to_bytes) {
        Some([code]) => *code == b'O',
        Some(format) => format.split(|&byte| byte == b':').step_by(2).any(|codes| codes.contains(&b'O')),
        None => numpy::has_objects(object)?,
    };
    if has_objects {
        return Err(Reject::Unsuitable("be a buffer of values, not of objects".into()));
    }
    Ok((buffer, format))
}

/// The address of contiguous items, and their number.
pub fn items(
    object: &Object,
    item: Option<Scalar>,
    writable: bool,
    leftovers: &mut Leftovers,
) -> Result<TrValue, Reject> {
    let (buffer, format) = acquire(object, ffi::PyBUF_C_CONTIGUOUS, writable, leftovers)?;
    let size = item.map_or(1, Scalar::size);
    let holds =
        |item: Scalar| buffer.itemsize as usize == size && format.is_some_and(|it| item.has_format(it.to_bytes()));
    if let Some(item) = item.filter(|&item| !holds(item)) {
        let given =
            format.map_or("items with no format".into(), |it| format!("format '{:.200}'", it.to_string_lossy()));
        return Err(Reject::Unsuitable(format!("be a buffer of {}, not of {given}", item.c_name())));
    }
    // SAFETY: the view is held.
    if unsafe { ffi::PyBuffer_IsContiguous(buffer, b'C' as _) } == 0 {
        return Err(Reject::Value("be contiguous, in C order".into()));
    }
    // An empty buffer may have any address, but NULL would read as None.
    let data = if buffer.len == 0 { std::ptr::dangling::<u64>().cast() } else { buffer.buf.cast_const().cast::<u8>() };
    if data.addr() & (size - 1) != 0 {
        return Err(Reject::Value(format!("be aligned to {size} bytes")));
    }
    Ok(TrValue { bytes: TrBytes { data, size: buffer.len as usize >> size.ilog2() } })
}

pub fn view(object: &Object, writable: bool, leftovers: &mut Leftovers) -> Result<TrValue, Reject> {
    let (buffer, format) = acquire(object, ffi::PyBUF_STRIDES, writable, leftovers)?;
    let format = format.ok_or_else(|| Reject::Unsuitable("be a buffer whose items have a format".into()))?;
    let dimensions = buffer.ndim as usize;
    if dimensions > TR_MAX_DIMENSIONS {
        return Err(Reject::Value(format!("have at most {TR_MAX_DIMENSIONS} dimensions")));
    }
    let mut view = Box::new(TrView {
        data: buffer.buf,
        format: format.as_ptr(),
        item_size: buffer.itemsize as usize,
        dimensions: dimensions as u32,
        readonly: buffer.readonly != 0,
        ..TrView::EMPTY
    });
    for axis in 0..dimensions {
        // SAFETY: the flags ask for a shape, and strides are given for every axis or for none.
        unsafe {
            view.shape[axis] = *buffer.shape.add(axis) as usize;
            view.strides[axis] = if buffer.strides.is_null() { 0 } else { *buffer.strides.add(axis) };
        }
    }
    if buffer.strides.is_null() {
        view.stride_in_c_order();
    } else if view.implies_c_order() && buffer.len > buffer.itemsize {
        // It repeats one item, and must still do so if C exports it. A stride that is never stepped along says that.
        let idle = (0..TR_MAX_DIMENSIONS).find(|&axis| axis >= dimensions || view.shape[axis] == 1);
        let refusal = || Reject::Value(format!("not repeat one item along all {TR_MAX_DIMENSIONS} dimensions"));
        view.strides[idle.ok_or_else(refusal)?] = buffer.itemsize;
    }
    let Leftover::View(view) = leftovers.push(Leftover::View(view)) else { unreachable!("it was just pushed") };
    Ok(TrValue::of_pointer(&raw mut **view))
}

impl TrView {
    pub(crate) const EMPTY: Self = Self {
        data: std::ptr::null_mut(),
        format: std::ptr::null(),
        item_size: 1,
        dimensions: 1,
        readonly: false,
        shape: [0; TR_MAX_DIMENSIONS],
        strides: [0; TR_MAX_DIMENSIONS],
    };

    /// Whether `__buffer__` would be taken to have left the strides out.
    pub(crate) fn implies_c_order(&self) -> bool {
        self.strides == [0; TR_MAX_DIMENSIONS]
    }

    pub(crate) fn stride_in_c_order(&mut self) {
        let mut stride = self.item_size;
        for axis in (0..self.dimensions as usize).rev() {
            self.strides[axis] = stride as isize;
            stride = stride.wrapping_mul(self.shape[axis]);
        }
    }
}
