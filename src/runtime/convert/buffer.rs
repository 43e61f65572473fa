//! Arguments that come through the buffer protocol.

use super::{Leftover, Leftovers, Reject};
use crate::host::{Object, ffi};
use crate::model::kind::Scalar;
use crate::runtime::abi::{TR_MAX_DIMENSIONS, TrBytes, TrValue, TrView};
use std::ffi::CStr;

/// Asks for the most general view and checks it here, so that each exporter's refusal reads the same.
#[inline(always)]
fn acquire<'a>(
    object: &Object,
    writable: bool,
    leftovers: &'a mut Leftovers,
) -> Result<(&'a ffi::Py_buffer, &'a CStr), Reject> {
    let buffer = leftovers.buffer(object, ffi::PyBUF_RECORDS_RO)?;
    // SAFETY: the exporter's format is NULL or a string that lasts as long as the view.
    let format = if buffer.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(buffer.format) } };
    if writable && buffer.readonly != 0 {
        return Err(Reject::Unsuitable("be a writable buffer".into()));
    }
    // Bytes that are really references could be overwritten, or read as addresses. Field names are between colons.
    let has_objects = |format: &[u8]| format.split(|&byte| byte == b':').step_by(2).any(|codes| codes.contains(&b'O'));
    if match format.to_bytes() {
        [code] => *code == b'O',
        format => has_objects(format),
    } {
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
    let (buffer, format) = acquire(object, writable, leftovers)?;
    let size = item.map_or(1, Scalar::size);
    if let Some(item) = item.filter(|item| buffer.itemsize as usize != size || !item.has_format(format.to_bytes())) {
        return Err(Reject::Unsuitable(format!(
            "be a buffer of {}, not of format '{:.200}'",
            item.c_name(),
            format.to_string_lossy()
        )));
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
    let (buffer, format) = acquire(object, writable, leftovers)?;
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

    pub(crate) fn stride_in_c_order(&mut self) {
        let mut stride = self.item_size;
        for axis in (0..self.dimensions as usize).rev() {
            self.strides[axis] = stride as isize;
            stride = stride.wrapping_mul(self.shape[axis]);
        }
    }
}
