//! What a new class's bases mean for it: its resolution order, and the memory that it builds on.

use super::{Class, Layout};
use crate::host::{self, Object, Owned, builtin, ffi};
use crate::model::flags::{Flags, TR_TYPE_MIXIN};
use crate::refuse;
use crate::runtime::failure::Failure;
use crate::runtime::keeper::Kept;
use crate::runtime::mro::linearize_bases;

pub struct Ancestry {
    /// The registered ancestors, in resolution order.
    pub classes: Box<[Kept<Class>]>,
    /// The bases of the type that holds the struct: the nearest ancestors that no class statement made.
    pub native_bases: Vec<Owned>,
    /// The one among those whose instances are largest.
    pub solid: *mut ffi::PyTypeObject,
    /// The builtin or C type that it extends, unless that is `object`.
    pub foreign: Option<*mut ffi::PyTypeObject>,
    pub is_mixin: bool,
    /// Whether it must be made as a class statement would make it.
    pub has_python_base: bool,
}

fn as_type(class: &Object) -> *mut ffi::PyTypeObject {
    class.ptr().cast()
}

fn registered(class: &Object) -> Option<Kept<Class>> {
    Layout::on(as_type(class))?.own
}

fn is_subclass(class: &Object, base: &Object) -> bool {
    host::py!(PyType_IsSubtype(as_type(class), as_type(base))) != 0
}

impl Ancestry {
    pub fn of(name: &str, bases: &[Owned], flags: Flags, has_data: bool) -> Result<Self, Failure> {
        let order = linearize_bases(name, &bases.iter().map(|base| &**base).collect::<Vec<_>>())?;
        if let Some(last) = bases.iter().find(|base| !host::class_has(base, ffi::Py_TPFLAGS_BASETYPE)) {
            let last = host::class_name(last);
            refuse!("its base '{last}' is final", "choose another base, or drop that one's TR_TYPE_FINAL");
        }
        let (mut native_bases, mut has_python_base) = (Vec::<Owned>::new(), false);
        for ancestor in &order {
            let is_mutable = !host::class_has(ancestor, ffi::Py_TPFLAGS_IMMUTABLETYPE);
            let is_python = registered(ancestor).is_none() && host::is_python_class(ancestor)?;
            has_python_base |= is_python || is_mutable || !ancestor.class().is(builtin!(PyType_Type));
            if !is_python && !native_bases.iter().any(|nearer| is_subclass(nearer, ancestor)) {
                native_bases.push(ancestor.clone());
            }
        }
        if !has_python_base && !bases.is_empty() {
            native_bases = bases.to_vec();
        }
        // SAFETY: they are live types.
        let size = |class: &&Owned| unsafe { (*as_type(class)).tp_basicsize };
        let solid = as_type(native_bases.iter().rev().max_by_key(size).expect("object is an ancestor"));
        let foreign = Layout::serving(solid).map_or(Some(solid), |layout| layout.frame.foreign);
        let foreign = foreign.filter(|&base| base != as_type(builtin!(PyBaseObject_Type)));
        let classes: Box<[_]> = order.iter().filter_map(|ancestor| registered(ancestor)).collect();
        let is_mixin = flags.has(TR_TYPE_MIXIN) || classes.iter().any(|class| class.is_mixin());
        let ancestry = Self { classes, native_bases, solid, foreign, is_mixin, has_python_base };
        ancestry.check_layouts(name, has_data).map(|()| ancestry)
    }

    fn check_layouts(&self, name: &str, has_data: bool) -> Result<(), Failure> {
        let mut fixed = self.classes.iter().filter(|class| !class.is_mixin() && class.has_data());
        if let Some(nearest) = fixed.next() {
            let apart = fixed.find(|class| !nearest.lineage().any(|it| it.is(class))).map(|class| class.name);
            let mixin = || self.classes.iter().find(|class| class.is_mixin()).map_or(name, |class| class.name);
            if let Some(other) = apart.or(self.is_mixin.then(mixin)) {
                let nearest = nearest.name;
                refuse!(
                    "'{nearest}' and '{other}' both carry data, and cannot be combined",
                    "give the first data-carrying class in each line the flag TR_TYPE_MIXIN"
                );
            }
        }
        let Some(foreign) = self.foreign else { return Ok(()) };
        // SAFETY: it is a live type.
        let (base, is_variable) =
            unsafe { (host::class_name(Object::at(foreign.cast())), (*foreign).tp_itemsize != 0) };
        if self.is_mixin {
            refuse!("a mixin cannot extend '{base}', which has a layout of its own", "drop TR_TYPE_MIXIN or that base");
        }
        if is_variable && has_data {
            refuse!("instances of '{base}' vary in size, so nothing can follow them", "hold one in a member");
        }
        Ok(())
    }
}
