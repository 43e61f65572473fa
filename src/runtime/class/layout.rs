//! Where the structs of several classes sit in the instances of one concrete type.
//!
//! A type finds its layout in `tp_cache`: the one field that CPython traverses and frees with the type, but neither
//! uses nor clears earlier. So a layout outlives every instance.

use super::attributes::Attribute;
use super::calling::Construction;
use super::{Class, Field, Offsets, Part, Spot, mixin, short_cuts};
use crate::host::type_object::TypeObject;
use crate::host::{self, Object, PyResult, ffi};
use crate::model::flags::*;
use crate::runtime::interpreter::{Interpreter, Lazy};
use crate::runtime::keeper::{Contents, Keeper, Kept, Visitor, mark};
use crate::runtime::module::Registry;
use std::cell::OnceCell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

/// What an instance has besides its structs.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// The builtin or C type that it extends, unless that is `object`.
    pub foreign: Option<Kept<TypeObject>>,
    /// The offset of a `__dict__` that typereg added.
    pub dict: Option<usize>,
    /// The offset of the list of weak references, or 0.
    pub weak_references: isize,
    /// The offset of the lock that all its structs share.
    pub lock: Option<usize>,
    /// The offset of the [sentinel](super::sentinel).
    pub sentinel: Option<usize>,
    /// For mixins, the size of the separate block that has the structs.
    pub block: Option<usize>,
}

pub struct Layout {
    /// The class that it was made for. `None` for a Python subclass of mixins.
    pub own: Option<Kept<Class>>,
    pub(super) construction: OnceLock<Construction>,
    pub(super) specials: OnceCell<Box<short_cuts::Table>>,
    pub(super) attributes: OnceCell<Box<[Attribute]>>,
    pub frame: Frame,
    /// In resolution order.
    pub places: Box<[(Kept<Class>, Offsets)]>,
    /// In reverse resolution order, as in a dataclass.
    pub fields: Box<[Field]>,
    /// See [`Spot::all_of`].
    pub(super) spots: Option<Box<[Spot]>>,
    /// If an instance is no more than structs that need no claim, at fixed offsets: where its object members are.
    pub flat: Option<Box<[usize]>>,
    /// Whether zeroed memory is a new instance already.
    pub starts_zeroed: bool,
    pub has_destructors: bool,
    pub is_creatable: bool,
    /// The fields' names, as a pickle has them.
    pub field_names: Lazy,
    pub(crate) pickling: OnceLock<crate::runtime::derive::pickle::Support>,
    registries: Vec<Keeper<Registry>>,
}

impl Layout {
    pub fn new(
        interpreter: &Interpreter,
        own: Option<Kept<Class>>,
        places: Box<[(Kept<Class>, Offsets)]>,
        frame: Frame,
    ) -> PyResult<Keeper<Self>> {
        let mut registries = Vec::<Keeper<Registry>>::new();
        for (class, _) in &places {
            if !registries.iter().any(|known| known.object().is(class.registry.object())) {
                registries.push(Keeper::around(class.registry));
            }
        }
        let fields = fields_of(places.iter().copied());
        let is_compared =
            frame.block.is_none() && own.is_some_and(|own| own.derives.has(TR_DERIVE_EQ | TR_DERIVE_HASH));
        let spots = is_compared.then(|| fields.iter().filter(|it| it.is_public).map(|it| it.spot).collect()).flatten();
        let layout = Self {
            own,
            construction: OnceLock::new(),
            specials: OnceCell::new(),
            attributes: OnceCell::new(),
            frame,
            fields,
            spots,
            flat: flat_objects(&places, &frame),
            starts_zeroed: frame.block.is_none()
                && frame.foreign.is_none()
                && frame.sentinel.is_none()
                && places.iter().all(|(class, _)| class.starts_zeroed()),
            has_destructors: places.iter().any(|(class, _)| class.defines.destructor),
            is_creatable: !places.iter().any(|(class, _)| class.flags.has(TR_TYPE_NO_NEW)),
            places,
            field_names: Lazy::default(),
            pickling: OnceLock::new(),
            registries,
        };
        Keeper::new(&interpreter.layout_type, layout)
    }

    #[inline(always)]
    fn cell<'a>(class: *mut ffi::PyTypeObject) -> &'a AtomicPtr<ffi::PyObject> {
        // SAFETY: callers have a live type, and every access to the field goes through this.
        unsafe { AtomicPtr::from_ptr(&raw mut (*class).tp_cache) }
    }

    /// The layout of exactly this type.
    #[inline(always)]
    pub fn on<'a>(class: *mut ffi::PyTypeObject) -> Option<&'a Self> {
        // SAFETY: the type owns what is in the field.
        Keeper::inside(unsafe { Object::maybe(Self::cell(class).load(Ordering::Acquire)) }?)
    }

    /// # Safety
    /// The type has a layout.
    #[inline(always)]
    pub unsafe fn on_unchecked<'a>(class: *mut ffi::PyTypeObject) -> &'a Self {
        // SAFETY: the caller's promise.
        unsafe { crate::runtime::keeper::contents(Self::cell(class).load(Ordering::Relaxed)) }
    }

    /// The layout of this type, or of the nearest base that decides how its instances are made.
    #[inline(always)]
    pub fn serving<'a>(mut class: *mut ffi::PyTypeObject) -> Option<&'a Self> {
        while !class.is_null() {
            if let Some(layout) = Self::on(class) {
                return Some(layout);
            }
            // SAFETY: a type keeps its base alive.
            class = unsafe { (*class).tp_base };
        }
        None
    }

    /// Gives the type this layout, unless another thread was first.
    pub fn attach(layout: &Keeper<Self>, class: *mut ffi::PyTypeObject) {
        let (empty, reference) = (std::ptr::null_mut(), layout.object().to_owned());
        if Self::cell(class).compare_exchange(empty, reference.ptr(), Ordering::Release, Ordering::Relaxed).is_ok() {
            reference.into_ptr();
        }
    }

    /// Whether its instances hold anything that typereg must prepare.
    pub fn has_data(&self) -> bool {
        self.frame.block.is_some() || self.places.iter().any(|(class, _)| class.has_data())
    }

    pub fn registry(&self) -> Option<Kept<Registry>> {
        self.registries.first().map(Keeper::kept)
    }
}

fn flat_objects(places: &[(Kept<Class>, Offsets)], frame: &Frame) -> Option<Box<[usize]>> {
    let is_bare =
        frame.foreign.is_none() && frame.block.is_none() && frame.dict.is_none() && frame.weak_references == 0;
    let objects = places.iter().flat_map(|(class, offsets)| class.objects.iter().map(|offset| offsets.data + offset));
    (is_bare && places.iter().all(|(class, _)| class.is_direct())).then(|| objects.collect())
}

/// The members of these classes, which are in resolution order.
pub fn fields_of(places: impl Iterator<Item = (Kept<Class>, Offsets)>) -> Box<[Field]> {
    let mut seen = rustc_hash::FxHashSet::default();
    let all =
        places.flat_map(|(class, offsets)| class.members.iter().rev().map(move |member| (class, member, offsets)));
    let mut fields: Box<[_]> =
        all.map(|(class, member, offsets)| Field::new(class, member, offsets, !seen.insert(member.name()))).collect();
    fields.reverse();
    fields
}

impl Contents for Layout {
    const NAME: &std::ffi::CStr = c"typereg.layout";
    mark!();

    fn traverse(&self, visitor: &Visitor) {
        self.registries.iter().for_each(|registry| visitor.visit(registry.object()));
        self.specials
            .get()
            .into_iter()
            .flat_map(|table| table.functions.iter().flatten())
            .for_each(|function| visitor.visit(function));
    }
}

/// An object that has typed structs.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub object: &'a Object,
    pub layout: &'a Layout,
    /// What the layout's offsets count from.
    pub(super) base: *mut u8,
}

impl<'a> Instance<'a> {
    /// Goes by how the object was made. No later `__class__` or `__bases__` can change that.
    #[inline(always)]
    pub fn of(object: &'a Object) -> Option<Self> {
        // SAFETY: that is where it came from.
        unsafe { Self::served_by(object, Layout::serving(object.type_ptr())?) }
    }

    /// # Safety
    /// The layout serves the object's type.
    #[inline(always)]
    pub(super) unsafe fn served_by(object: &'a Object, layout: &'a Layout) -> Option<Self> {
        if layout.frame.block.is_none() {
            return Some(Self { object, layout, base: object.ptr().cast() });
        }
        // SAFETY: the type is a mixin's.
        let (layout, base) = unsafe { mixin::contents(object) }?;
        Some(Self { object, layout, base })
    }

    /// For a slot or method of a typed class.
    #[inline(always)]
    pub fn expected(object: &'a Object) -> PyResult<Self> {
        match Layout::on(object.type_ptr()) {
            Some(layout) if layout.frame.block.is_none() && layout.frame.foreign.is_none() => {
                Ok(Self { object, layout, base: object.ptr().cast() })
            }
            _ => Self::found(object).map(|(layout, base)| Self { object, layout, base }),
        }
    }

    #[inline(never)]
    fn found(object: &'a Object) -> PyResult<(&'a Layout, *mut u8)> {
        if let Some(instance) = Self::of(object) {
            host::locked(object, || instance.parts().try_for_each(|part| part.prepare_if_late()))?;
            return Ok((instance.layout, instance.base));
        }
        // A class that adds nothing to its instances need not be among the bases that decide how they are made.
        let order = host::resolution_order(object.class())?;
        let mut layouts = order.as_tuple().unwrap_or_default().iter().filter_map(|it| Layout::on(it.ptr().cast()));
        match layouts.find(|layout| !layout.has_data()) {
            Some(layout) => Ok((layout, object.ptr().cast())),
            None => Err(host::raise!(PyExc_TypeError, "'{}' object has no C data", object.type_name())),
        }
    }

    /// Another object, if it is of the same class and has the same structs.
    #[inline(always)]
    pub fn alike(&self, other: &'a Object) -> PyResult<Option<Self>> {
        #[inline(never)]
        fn mixed<'a>(layout: &Layout, other: &'a Object) -> PyResult<Option<Instance<'a>>> {
            // Two instances of one class can differ in layout only after a change of `__class__` or `__bases__`.
            let classes = |layout: &Layout| Vec::from_iter(layout.places.iter().map(|it| &raw const *it.0));
            let is_alike = |it: &Instance| std::ptr::eq(it.layout, layout) || classes(it.layout) == classes(layout);
            Instance::expected(other).map(|other| Some(other).filter(is_alike))
        }
        match (other.class().is(self.object.class()), self.layout.frame.block) {
            (false, _) => Ok(None),
            (true, None) => Ok(Some(Self { object: other, layout: self.layout, base: other.ptr().cast() })),
            (true, Some(_)) => mixed(self.layout, other),
        }
    }

    #[inline(always)]
    pub fn part_at(&self, class: Kept<Class>, offsets: Offsets) -> Part<'a> {
        // SAFETY: callers take the offsets from this instance's layout.
        unsafe { Part::at(self.object, class, self.base, offsets) }
    }

    /// In resolution order.
    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> + Clone {
        self.layout.places.iter().map(move |&(class, offsets)| self.part_at(class, offsets))
    }

    #[inline(always)]
    pub fn part(&self, wanted: &Class) -> Option<Part<'a>> {
        self.layout
            .places
            .iter()
            .find(|(class, _)| class.is(wanted))
            .map(|&(class, offsets)| self.part_at(class, offsets))
    }

    #[inline(always)]
    pub fn part_with(&self, field: &Field) -> Part<'a> {
        self.part_at(field.class, field.offsets)
    }
}
