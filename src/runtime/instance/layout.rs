//! Where the structs of several classes sit in the instances of one concrete type.
//!
//! A type finds its layout in `tp_cache`: the one field that CPython traverses and frees with the type, but neither
//! uses nor clears earlier. So a layout outlives every instance.

use super::{Lifecycle, Offsets, Part, Storage, mixin};
use crate::host::{self, Object, ObjectCell, ObjectLock, Owned, PyResult, Shared, TypeObject, Visitor, ffi};
use crate::runtime::store::{Boxed, Cached, Interpreter, Mark, PyBox};

/// What an instance has besides its structs.
#[derive(Clone, Default)]
pub struct Extras {
    /// The builtin or C type that it extends, unless that is `object`.
    pub foreign: Option<Owned>,
    /// The offset of a `__dict__` that typereg added.
    pub dict: Option<usize>,
    /// The offset of the list of weak references, or 0.
    pub weak_references: isize,
    /// The offset of the lock that all its structs share.
    pub lock: Option<usize>,
    /// The offset of the [sentinel](super::sentinel).
    pub sentinel: Option<usize>,
    /// For mixins, the size of the separate block that has the structs, the lock and the sentinel.
    pub block: Option<usize>,
}

impl Extras {
    #[inline]
    pub fn foreign(&self) -> Option<&TypeObject> {
        self.foreign.as_deref().and_then(TypeObject::cast)
    }

    /// Whether an instance is its header and its structs.
    pub fn are_none(&self) -> bool {
        self.foreign.is_none() && self.block.is_none() && self.dict.is_none() && self.weak_references == 0
    }
}

#[derive(Clone)]
pub struct Place {
    pub storage: Shared<Storage>,
    pub offsets: Offsets,
    _class: Shared<dyn Lifecycle>,
}

impl Place {
    pub fn new(storage: &Shared<Storage>, offsets: Offsets) -> Self {
        Self { storage: storage.clone(), offsets, _class: storage.lifecycle.upgrade().expect("its class is alive") }
    }
}

pub struct Layout {
    pub extras: Extras,
    /// In resolution order.
    pub places: Box<[Place]>,
    /// If an instance is no more than structs that need no claim, at fixed offsets: where its object members are.
    pub flat: Option<Box<[usize]>>,
    /// Whether it was made for the first of its classes, and not for a Python subclass of mixins.
    is_registered: bool,
    /// Whether zeroed memory is a new instance already.
    pub(super) starts_zeroed: bool,
    /// A handle needs its sentinel only once it keeps something.
    pub(super) is_watched_from_birth: bool,
    pub has_destructors: bool,
    /// Whether an instance could [hold an owner](super::owners).
    pub(super) may_hold: bool,
    pub is_creatable: bool,
    /// The owners of the classes' stores.
    modules: Vec<Owned>,
}

/// What the classes keep with each layout, with no pointer between the two.
///
/// # Safety
/// Only one type has this trait.
pub unsafe trait Extension: 'static {
    fn traverse(&self, visitor: &Visitor);
}

#[repr(C)]
struct Extended<X>(Layout, X);

static MARK: Mark<Layout> = Mark::new();

impl<X: Extension> Boxed for Extended<X> {
    const NAME: &std::ffi::CStr = c"typereg.layout";

    fn mark() -> &'static Mark<Self> {
        // SAFETY: a mark has nothing of its type but the name, and there is only one `X`.
        unsafe { &*(&raw const MARK).cast() }
    }

    fn traverse(&self, visitor: &Visitor) {
        self.0.modules.iter().chain(&self.0.extras.foreign).for_each(|object| visitor.visit(object));
        self.1.traverse(visitor);
    }
}

impl Layout {
    /// Gives the object that owns it.
    ///
    /// # Safety
    /// The offsets keep all that they place apart, and inside the instances of any type that is given this layout.
    pub unsafe fn create<X: Extension>(
        interpreter: &Interpreter,
        (places, extras): (Box<[Place]>, Extras),
        is_registered: bool,
        extension: X,
    ) -> PyResult<Owned> {
        const { assert!(align_of::<X>() <= align_of::<Self>()) };
        let mut all = places.iter().map(|place| &*place.storage);
        let mut modules: Vec<_> = all.clone().map(|it| it.store.owner().to_owned()).collect();
        modules.dedup_by_key(|module| module.ptr());
        let objects = places.iter().flat_map(|it| it.storage.objects.iter().map(|offset| it.offsets.data + offset));
        let needs_preparing = |it: &Storage| it.features.defaults || it.has_state && !it.features.constructor;
        let has_more = extras.block.is_some() || extras.foreign.is_some() || extras.sentinel.is_some();
        let layout = Self {
            flat: (extras.are_none() && all.clone().all(Storage::is_direct)).then(|| objects.collect()),
            starts_zeroed: !has_more && !all.clone().any(needs_preparing),
            is_watched_from_birth: !all
                .clone()
                .all(|it| it.features.handle && !it.features.traverser || !it.has_data()),
            has_destructors: all.clone().any(|it| it.features.destructor),
            may_hold: all.clone().any(|it| it.features.owner_members > 0),
            is_creatable: !all.any(|it| it.features.no_new),
            is_registered,
            extras,
            places,
            modules,
        };
        let class = interpreter.cached(Cached::LayoutType, PyBox::<Extended<X>>::new_type)?;
        Ok(PyBox::new(class, Extended(layout, extension))?.object().to_owned())
    }

    /// # Safety
    /// The object is from [`Self::create`].
    #[inline(always)]
    pub unsafe fn inside(object: &Object) -> &Self {
        // SAFETY: a box has its value right after its header, and that starts with the layout.
        unsafe { &*std::ptr::with_exposed_provenance(object.ptr().add(1).expose_provenance()) }
    }

    /// The object that owns it.
    pub fn object(&self) -> &Object {
        // SAFETY: `create` boxes every layout. The pointer must not derive from `self`, through which the compiler may
        // assume that nothing is written, not even a reference count.
        unsafe { Object::at(std::ptr::with_exposed_provenance_mut::<ffi::PyObject>(self.address()).sub(1)) }
    }

    #[inline(always)]
    pub fn extension<X: Extension>(&self) -> &X {
        // SAFETY: `create` puts every layout in front of the one extension.
        unsafe { &(*std::ptr::with_exposed_provenance::<Extended<X>>(self.address())).1 }
    }

    #[inline(always)]
    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// The layout of exactly this type.
    #[inline(always)]
    pub fn on(class: &TypeObject) -> Option<&Self> {
        let object = class.attachment()?;
        // SAFETY: only `create` makes an object with this mark.
        if MARK.is_on(TypeObject::of(object)) { Some(unsafe { Self::inside(object) }) } else { host::rarely(None) }
    }

    /// # Safety
    /// The object is a type that has a layout.
    #[inline(always)]
    pub unsafe fn on_unchecked(class: &Object) -> &Self {
        // SAFETY: its attachment is then from `create`.
        unsafe { Self::inside((*class.ptr().cast::<TypeObject>()).attachment().unwrap_unchecked()) }
    }

    /// The layout of this type, or of the nearest base that decides how its instances are made.
    #[inline(always)]
    pub fn serving(class: &TypeObject) -> Option<&Self> {
        class.chain().find_map(Self::on)
    }

    /// The class that it was made for.
    #[inline(always)]
    pub fn own(&self) -> Option<&Shared<Storage>> {
        self.places.first().filter(|_| self.is_registered).map(|place| &place.storage)
    }

    /// Whether its instances hold anything that typereg must prepare.
    pub fn has_data(&self) -> bool {
        self.extras.block.is_some() || self.places.iter().any(|place| place.storage.has_data())
    }

    pub fn interpreter(&self) -> Option<&Interpreter> {
        Some(&self.places.first()?.storage.store.interpreter)
    }
}

/// An object that has typed structs.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub object: &'a Object,
    pub layout: &'a Layout,
    /// What the layout's offsets count from.
    base: *mut u8,
}

impl<'a> Instance<'a> {
    /// Goes by how the object was made. No later `__class__` or `__bases__` can change that.
    #[inline(always)]
    pub fn of(object: &'a Object) -> Option<Self> {
        let layout = Layout::serving(TypeObject::of(object))?;
        let (layout, base) = match layout.extras.block {
            None => (layout, object.ptr().cast()),
            // SAFETY: a type whose layout has a block is a mixin's.
            Some(_) => unsafe { mixin::contents(object) }?,
        };
        Some(Self { object, layout, base })
    }

    /// For a slot or method of a typed class.
    #[inline(always)]
    pub fn expected(object: &'a Object) -> PyResult<Self> {
        match Layout::on(TypeObject::of(object)) {
            Some(layout) if layout.extras.block.is_none() && layout.extras.foreign.is_none() => {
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
        let mut layouts = TypeObject::of(object).resolution_order().filter_map(Layout::on);
        let found = layouts.find(|layout| !layout.has_data()).map(|layout| (layout, object.ptr().cast()));
        found.ok_or_else(|| host::raise!(PyExc_TypeError, "'{}' object has no C data", object.type_name()))
    }

    /// Another object, if it is of the same class and has the same structs.
    #[inline(always)]
    pub fn alike(&self, other: &'a Object) -> PyResult<Option<Self>> {
        // Two instances of one class can differ in layout only after a change of `__class__` or `__bases__`.
        let structs = |it: &Self| it.layout.places.iter().map(|place| Shared::as_ptr(&place.storage));
        let is_alike = |it: &Self| std::ptr::eq(it.layout, self.layout) || structs(it).eq(structs(self));
        other.class().is(self.object.class()).then(|| Self::expected(other)).transpose().map(|it| it.filter(is_alike))
    }

    #[inline(always)]
    pub fn base(&self) -> *mut u8 {
        self.base
    }

    /// In resolution order.
    #[inline(always)]
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> + Clone {
        // SAFETY: the places are those of this instance's own layout.
        self.layout.places.iter().map(move |it| unsafe { Part::at(self.object, &it.storage, self.base, it.offsets) })
    }

    #[inline(always)]
    pub fn part(&self, wanted: &Storage) -> Option<Part<'a>> {
        self.parts().find(|part| part.storage.is(wanted))
    }

    pub(super) fn lock(&self) -> Option<&'a ObjectLock> {
        // SAFETY: the layout placed a lock there, in memory that began zeroed.
        Some(unsafe { &*self.base.add(self.layout.extras.lock?).cast() })
    }

    pub(super) fn sentinel(&self) -> Option<&'a ObjectCell> {
        // SAFETY: the layout placed a reference there, in memory that began zeroed.
        Some(unsafe { ObjectCell::at(self.base.add(self.layout.extras.sentinel?)) })
    }

    pub fn has_weak_references(&self) -> bool {
        let offset = self.layout.extras.weak_references;
        // SAFETY: the object has its list there.
        offset != 0 && unsafe { *self.object.ptr().byte_offset(offset).cast::<usize>() } != 0
    }

    pub fn is_closed(self) -> bool {
        host::locked(self.object, || self.parts().any(|part| part.is_closed()))
    }

    /// Notes that C has both the object and its structs.
    pub fn lend(self) {
        self.parts().filter_map(|part| part.state).for_each(|state| state.is_lent.set(true));
    }
}
