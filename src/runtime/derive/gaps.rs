//! The bytes between members, where the extension could not say whether they are padding or a field.
//!
//! C may leave anything in true padding, so bytes that are not zero prove no field and cannot be refused. They are
//! carried.

use super::init::Assignment;
use crate::host::{self, Object, Owned, PyResult};
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Field, Instance, Intent, claiming};

/// In a state, a gap has the name of the member before it and then this.
pub(super) const SUFFIX: char = '+';

/// Each gap that is not all zeros, as `bytes`, with the field before it.
pub(super) fn read<'a>(instance: &Instance<'a>) -> PyResult<Vec<(&'a Field, Owned)>> {
    let mut found = Vec::new();
    for field in &instance.layout.fields {
        let Some(gap) = &field.member.gap else { continue };
        let part = instance.part_with(field);
        claiming([part].into_iter(), Intent::Member, || {
            // SAFETY: the gap lies inside the part's struct, which is claimed.
            let bytes = unsafe { std::slice::from_raw_parts(part.data.add(gap.span.offset), gap.span.size) };
            if bytes.iter().any(|&byte| byte != 0) {
                found.push((field, host::bytes(bytes)?));
            }
            Ok(())
        })?;
    }
    Ok(found)
}

/// `None` unless the field still has a gap of that size. The value points into `stored`.
pub(super) fn assignment<'a>(instance: &Instance<'a>, field: &Field, stored: &Object) -> Option<Assignment<'a>> {
    let (gap, bytes) = (field.member.gap.as_deref()?, stored.exact_bytes()?);
    (bytes.len() == gap.span.size).then(|| (instance.part_with(field), gap, TrValue::of_slice(bytes)))
}
