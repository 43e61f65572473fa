//! `TrView *`: any buffer, with its shape and strides.

use super::*;
use crate::abi::{TR_MAX_DIMENSIONS, TrView};

pub struct ShapedView {
    pub is_writable: bool,
}

pub(super) fn find(pairing @ Pairing { c, role, .. }: Pairing) -> Option<KindRef> {
    let is_view = c.ctype.base == Base::Other && role == Role::Argument(None) && c.points_to("TrView");
    (is_view && buffer::can_supply(pairing, !c.constant)).then(|| found(ShapedView { is_writable: !c.constant }))?
}

impl Kind for ShapedView {
    fn name(&self) -> &str {
        "collections.abc.Buffer"
    }

    fn c_value(&self) -> CValue {
        CValue::OBJECT
    }
}

impl FromPython for ShapedView {
    fn distance(&self, object: &Object) -> Option<u32> {
        distance_to_buffer(object)
    }

    fn convert<'a>(&self, object: &'a Object, temporaries: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let held = buffer::acquire(object, ffi::PyBUF_STRIDES, self.is_writable, temporaries)?;
        let format =
            held.format.ok_or_else(|| Reject::Unsuitable("must be a buffer whose items have a format".into()))?;
        let (raw, dimensions, [shape, strides]) = (held.raw, held.raw.ndim as usize, held.axes());
        if dimensions > TR_MAX_DIMENSIONS {
            return Err(Reject::Value(format!("must have at most {TR_MAX_DIMENSIONS} dimensions")));
        }
        let mut view = TrView {
            data: raw.buf,
            format: format.as_ptr(),
            item_size: raw.itemsize as usize,
            dimensions: dimensions as u32,
            readonly: raw.readonly != 0,
            ..TrView::EMPTY
        };
        view.shape.iter_mut().zip(shape.unwrap_or_default()).for_each(|(own, &size)| *own = size as usize);
        view.strides.iter_mut().zip(strides.unwrap_or_default()).for_each(|(own, &step)| *own = step);
        if strides.is_none() {
            view.stride_in_c_order();
        } else if view.implies_c_order() && raw.len > raw.itemsize {
            // It repeats one item, and must still do so if C exports it. A stride that is never taken says that.
            let idle = (0..TR_MAX_DIMENSIONS).find(|&axis| axis >= dimensions || view.shape[axis] == 1);
            let refusal =
                || Reject::Value(format!("must not repeat one item along all {TR_MAX_DIMENSIONS} dimensions"));
            view.strides[idle.ok_or_else(refusal)?] = raw.itemsize;
        }
        Ok(Argument::pointer(temporaries.keep(std::cell::UnsafeCell::new(view))))
    }
}

impl NeverAResult for ShapedView {}
impl NeverStored for ShapedView {}
