//! The bytes between members, where the extension could not say whether they are padding or a field.
//!
//! C may leave anything in true padding, so bytes that are not zero prove no field and cannot be refused. They are
//! carried.

use super::super::{Member, field::FieldOf};
use crate::host::{self, Owned, PyResult};
use crate::runtime::instance::{Instance, Intent, claiming};

/// In a state, a gap has the name of the member before it and then this.
pub(super) const SUFFIX: char = '+';

/// Each gap, after the field that comes before it.
pub(super) fn all<'a>(instance: Instance<'a>) -> impl Iterator<Item = (FieldOf<'a>, &'a Member)> {
    instance.fields().filter_map(|field| Some((field, field.0.member.gap.as_deref()?)))
}

/// Those that are not all zeros, with their `bytes`.
pub(super) fn read<'a>(instance: Instance<'a>) -> PyResult<Vec<(FieldOf<'a>, &'a Member, Owned)>> {
    let mut found = Vec::new();
    for (field, gap) in all(instance) {
        let unless_zero = |bytes: &[u8]| bytes.iter().any(|&byte| byte != 0).then(|| host::bytes(bytes)).transpose();
        let read = || gap.memory(field.part()).inspect(unless_zero);
        found.extend(claiming([field.part()], Intent::Member, read)?.map(|bytes| (field, gap, bytes)));
    }
    Ok(found)
}
