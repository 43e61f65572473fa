//! What a class was registered with, as plain Python data for tools.

use super::{Class, Member, layout::native_of};
use crate::host::{self, Object, Owned, PyResult, Shared, TypeObject};
use crate::model::flags::*;

/// The registration whose public class this is. With a Python base, the struct is held further along its order.
pub fn registered(object: &Object) -> Option<Shared<Class>> {
    TypeObject::cast(object)?.resolution_order().filter_map(native_of).find(|class| class.public().is(object)).cloned()
}

/// The names of those of these flags that are set, as a tuple.
macro_rules! names {
    ($flags:expr; $($flag:ident)*) => {{
        let set = [$(($flag, stringify!($flag))),*].into_iter().filter(|&(flag, _)| $flags.has(flag));
        host::tuple(set.map(|(_, name)| host::string(name)))?
    }};
}

pub fn describe(object: &Object) -> PyResult<Owned> {
    let Some(class) = registered(object) else { return Ok(host::none().to_owned()) };
    let flags =
        names!(class.flags; TR_TYPE_DICT TR_TYPE_WEAKREF TR_TYPE_FINAL TR_TYPE_MIXIN TR_TYPE_NO_NEW TR_TYPE_LOCK);
    let derives = names!(class.derives; TR_DERIVE_INIT TR_DERIVE_REPR TR_DERIVE_EQ TR_DERIVE_ORDER TR_DERIVE_HASH
        TR_DERIVE_PICKLE TR_DERIVE_CLOSE);
    host::record(&[
        ("struct", &*host::string(class.struct_name)?),
        ("size", &*host::unsigned(class.extent.size as u64)?),
        ("flags", &flags),
        ("derives", &derives),
        ("exports_buffer", host::boolean(class.features.exporter)),
        ("native", &class.native),
        ("members", &*host::tuple(class.members.iter().map(|member| describe_member(member)))?),
    ])
}

fn describe_member(member: &Member) -> PyResult<Owned> {
    let (param, is_private) = (member.param()?, member.flags.has(TR_PRIVATE));
    host::record(&[
        ("name", &param.name),
        ("annotation", &*param.conversion.annotation(true)?),
        ("c_type", &*host::string(member.c.text)?),
        ("offset", &*host::unsigned(member.span.offset as u64)?),
        ("readonly", host::boolean(member.flags.has(TR_READONLY))),
        ("private", host::boolean(is_private)),
        ("in_init", host::boolean(!is_private && member.is_writable)),
    ])
}
