//! The bytes between members, where the extension could not say whether they are padding or a field.
//!
//! C may leave anything in true padding, so bytes that are not zero prove no field and cannot be refused. They are
//! carried.

use super::super::field::{Field, FieldOf};
use super::super::member::Assignment;
use crate::host::{self, Object, Owned, PyResult};
use crate::runtime::convert::Temporaries;
use crate::runtime::instance::{Instance, Intent, Part, claiming};

/// In a state, a gap has the name of the member before it and then this.
pub(super) const SUFFIX: char = '+';

/// Each gap that is not all zeros, as `bytes`, with the field before it.
pub(super) fn read(instance: Instance) -> PyResult<Vec<(FieldOf, Owned)>> {
    let mut found = Vec::new();
    for field in instance.fields() {
        let Some(gap) = &field.member.gap else { continue };
        let unless_zero = |bytes: &[u8]| bytes.iter().any(|&byte| byte != 0).then(|| host::bytes(bytes)).transpose();
        let read = || gap.memory(field.part()).inspect(unless_zero);
        found.extend(claiming([field.part()], Intent::Member, read)?.map(|bytes| (field, bytes)));
    }
    Ok(found)
}

/// `None` unless the field still has a gap of that size.
pub(super) fn assignment<'a>(
    field: &'a Field,
    part: Part<'a>,
    stored: &'a Object,
    temporaries: &'a Temporaries,
) -> PyResult<Option<Assignment<'a>>> {
    let gap =
        field.member.gap.as_deref().filter(|gap| stored.exact_bytes().is_some_and(|it| it.len() == gap.span.size));
    gap.map(|gap| gap.restore(part, stored, temporaries)).transpose()
}
