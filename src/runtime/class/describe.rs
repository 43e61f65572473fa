//! What a class was registered with, as plain Python data for tools.

use super::{Class, Layout};
use crate::host::{self, Object, Owned, PyResult, type_object::TypeObject};
use crate::runtime::keeper::Kept;

/// The registration behind a class object.
pub fn registered(object: &Object) -> PyResult<Option<Kept<Class>>> {
    let Some(order) = TypeObject::cast(object).map(|class| host::resolution_order(class)).transpose()? else {
        return Ok(None);
    };
    let mut classes = order.as_tuple().unwrap_or_default().iter().filter_map(|it| Layout::on(it.ptr().cast())?.own);
    Ok(classes.find(|class| class.public.is(object)))
}

pub fn describe(object: &Object) -> PyResult<Owned> {
    let Some(class) = registered(object)? else { return Ok(host::none().to_owned()) };
    let members = class.members.iter().map(|member| {
        let param = member.finished(class)?;
        let doc = member.doc.map_or(Ok(host::none().to_owned()), |doc| host::decode(doc.to_bytes()))?;
        let described = host::record(&[
            ("name", &param.name),
            ("c_type", &*host::string(member.c_type())?),
            ("offset", &*host::unsigned(member.span.offset as u64)?),
            ("flags", &*host::int(member.flags.0.into())?),
            ("doc", &doc),
        ])?;
        param.default.map(|default| described.set_item(&*host::string("default")?, default)).transpose()?;
        Ok(described)
    });
    host::record(&[
        ("struct", &*host::string(class.struct_name)?),
        ("size", &*host::unsigned(class.extent.size as u64)?),
        ("flags", &*host::int(class.flags.0.into())?),
        ("derives", &*host::int(class.derives.0.into())?),
        ("native", class.native),
        ("members", &*host::tuple(members)?),
    ])
}
