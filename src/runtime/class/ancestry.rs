//! What a new class's bases mean for it: its resolution order, and the memory that it builds on.

use super::{Class, layout::native_of, linearize_bases};
use crate::host::{self, Object, Owned, PyResult, Shared, TypeObject, builtin, ffi, field};
use crate::model::flags::{TR_TYPE_DICT, TR_TYPE_MIXIN, TR_TYPE_WEAKREF};
use crate::model::{Flags, Mistake};
use crate::runtime::instance::{Layout, mixin};
use crate::runtime::store::Failure;
use smallvec::SmallVec;

pub struct Ancestry {
    /// The registered ancestors, in resolution order.
    pub classes: Box<[Shared<Class>]>,
    /// The bases of the type that holds the struct: the nearest ancestors that no class statement made.
    pub native_bases: SmallVec<[Owned; 2]>,
    /// The one among those that CPython builds on: the first whose layout extends all the others'.
    solid: Owned,
    /// The builtin or C type that it extends, unless that is `object`.
    pub foreign: Option<Owned>,
    pub is_mixin: bool,
    /// Whether it must be made as a class statement would make it.
    pub has_python_base: bool,
    /// Whether the class needs a place of its own for a `__dict__`, and for weak references.
    pub adds: [bool; 2],
}

fn is_python(class: &TypeObject) -> PyResult<bool> {
    Ok(native_of(class).is_none() && host::is_python_class(class)?)
}

impl Ancestry {
    pub fn of(name: &str, bases: &[Owned], flags: Flags, has_data: bool) -> Result<Self, Failure> {
        let order = linearize_bases(name, &bases.iter().map(|base| &**base).collect::<Vec<_>>())?;
        if let Some(last) = bases.iter().find(|base| !host::class_has(base, ffi::Py_TPFLAGS_BASETYPE)) {
            let last = host::class_name(last);
            refuse!("its base '{last}' is final", "choose another base, or drop that one's TR_TYPE_FINAL");
        }
        let order = order.iter().map(|ancestor| TypeObject::expect(ancestor));
        let (mut nearest, mut has_python_base) = (SmallVec::<[&TypeObject; 2]>::new(), false);
        for ancestor in order.clone().filter(|ancestor| !mixin::is_root(ancestor)) {
            let (is_python, is_mutable) = (is_python(ancestor)?, !ancestor.has(ffi::Py_TPFLAGS_IMMUTABLETYPE as _));
            has_python_base |= is_python || is_mutable || !ancestor.class().is(builtin!(PyType_Type));
            if !is_python && !nearest.iter().any(|nearer| nearer.derives_from(ancestor)) {
                nearest.push(ancestor);
            }
        }
        if !has_python_base && !bases.is_empty() {
            nearest = bases.iter().map(|base| TypeObject::expect(base)).collect();
        }
        let deepest = nearest.iter().copied().rev().max_by_key(|base| base.solid_base().chain().count());
        let solid = deepest.expect("object is an ancestor");
        let foreign = Layout::serving(solid).map_or(Some(solid), |layout| layout.extras.foreign());
        let foreign = foreign.filter(|base| !base.is(TypeObject::object())).map(|base| Object::to_owned(base));
        let classes: Box<[_]> = order.filter_map(native_of).cloned().collect();
        let is_mixin = flags.has(TR_TYPE_MIXIN) || classes.iter().any(|class| class.is_mixin());
        // Another base's offset would land on the solid one's fields, and any base's on those of a mixin's root.
        let adds = |flag, offset: fn(&TypeObject) -> isize| {
            (flags.has(flag) || nearest.iter().any(|base| offset(base) != 0)) && (is_mixin || offset(solid) == 0)
        };
        let adds_dict = adds(TR_TYPE_DICT, |base| field!(base.tp_dictoffset));
        let adds = [adds_dict, adds(TR_TYPE_WEAKREF, |base| field!(base.tp_weaklistoffset))];
        let (solid, native_bases) = (Object::to_owned(solid), nearest.iter().map(|it| Object::to_owned(it)).collect());
        let ancestry = Self { classes, native_bases, solid, foreign, is_mixin, has_python_base, adds };
        ancestry.check_structs(name)?;
        ancestry.check_foreign(has_data || adds.contains(&true))?;
        ancestry.check_fields(bases, has_data).map(|()| ancestry)
    }

    pub fn solid(&self) -> &TypeObject {
        TypeObject::expect(&self.solid)
    }

    /// Structs at fixed offsets must come down one line of classes.
    fn check_structs(&self, name: &str) -> Result<(), Mistake> {
        let mut fixed = self.classes.iter().filter(|class| !class.is_mixin() && class.has_data());
        let Some(nearest) = fixed.next() else { return Ok(()) };
        let apart = fixed.find(|class| !nearest.lineage().any(|it| it.is(class))).map(|class| class.name);
        let mixin = || self.classes.iter().find(|class| class.is_mixin()).map_or(name, |class| class.name);
        let (nearest, Some(other)) = (nearest.name, apart.or(self.is_mixin.then(mixin))) else { return Ok(()) };
        refuse!(
            "'{nearest}' and '{other}' both carry data, and cannot be combined",
            "give the first data-carrying class in each line the flag TR_TYPE_MIXIN"
        )
    }

    fn check_foreign(&self, has_data: bool) -> Result<(), Mistake> {
        let Some(foreign) = self.foreign.as_deref().map(TypeObject::expect) else { return Ok(()) };
        let base = foreign.name();
        if self.is_mixin {
            refuse!("a mixin cannot extend '{base}', which has a layout of its own", "drop TR_TYPE_MIXIN or that base");
        }
        if field!(foreign.tp_itemsize) != 0 && has_data {
            refuse!("instances of '{base}' vary in size, so nothing can follow them", "hold one in a member");
        }
        Ok(())
    }

    /// Names what CPython would call only a "lay-out conflict".
    fn check_fields(&self, bases: &[Owned], has_data: bool) -> Result<(), Failure> {
        let extends = |class: &TypeObject, base: &TypeObject| class.chain().any(|it| it.is(base));
        let mut widest = TypeObject::object();
        for solid in bases.iter().map(|base| TypeObject::expect(base).solid_base()) {
            let needs_room = if self.is_mixin { !solid.chain().any(mixin::is_root) } else { has_data };
            let (name, other) = (solid.name(), widest.name());
            if needs_room && is_python(solid)? {
                refuse!(
                    "its base '{name}' has fields from __slots__, which CPython cannot combine with a struct",
                    "give that class `__slots__ = ()` or no __slots__"
                );
            }
            if extends(solid, widest) {
                widest = solid;
            } else if !extends(widest, solid) {
                refuse!("'{other}' and '{name}' each have a layout of their own", "hold one of them in a member");
            }
        }
        Ok(())
    }
}
