//! What the classes keep with each layout, and the layouts of mixins, which differ from one subclass to the next.

use super::field::{Field, InlineField};
use super::{Class, attributes::Attribute, calling::Construction, derive::Support, slots};
use crate::host::{self, Arguments, Method, Object, ObjectCell, Owned, PyResult, Shared, Start, TypeObject, Visitor};
use crate::host::{api, builtin};
use crate::model::flags::*;
use crate::runtime::instance::{Extension, Extras, Layout, Place, mixin};
use crate::runtime::store::{Cached, Interpreter, Lazy};
use std::{cell::OnceCell, sync::OnceLock};

/// Registered classes in resolution order.
pub type Lineage = Box<[Shared<Class>]>;

pub struct ClassData {
    pub construction: OnceLock<Construction>,
    pub specials: OnceCell<Box<slots::Table>>,
    pub attributes: OnceCell<Box<[Attribute]>>,
    pub classes: Lineage,
    /// In reverse resolution order, as in a dataclass.
    pub fields: Box<[Field]>,
    /// For a class that compares or hashes its public members, if all of those are inline in the object.
    pub compared: Option<Box<[InlineField]>>,
    /// The fields' names, as a pickle has them.
    pub field_names: Lazy,
    pub pickling: OnceLock<Support>,
}

// SAFETY: no other type has the trait.
unsafe impl Extension for ClassData {
    fn traverse(&self, visitor: &Visitor) {
        self.specials.get().into_iter().flat_map(|it| it.functions.iter().flatten()).for_each(|it| visitor.visit(it));
    }
}

impl Layout {
    #[inline(always)]
    pub(super) fn data(&self) -> &ClassData {
        self.extension()
    }

    /// The class that it was made for. `None` for a Python subclass of mixins.
    #[inline(always)]
    pub(super) fn class(&self) -> Option<&Shared<Class>> {
        self.own().and(self.data().classes.first())
    }
}

/// The registration whose struct this very type holds.
pub fn native_of(class: &TypeObject) -> Option<&Shared<Class>> {
    Layout::on(class)?.class()
}

/// # Safety
/// As for [`Layout::create`], and the places are those of the classes.
pub(super) unsafe fn create(
    interpreter: &Interpreter,
    classes: Lineage,
    arranged: (Box<[Place]>, Extras),
    is_registered: bool,
) -> PyResult<Owned> {
    let (fields, (construction, specials, attributes, field_names, pickling)) =
        (Field::all(&classes, &arranged.0), Default::default());
    let is_compared =
        arranged.1.block.is_none() && classes.iter().any(|it| it.derives.has(TR_DERIVE_EQ | TR_DERIVE_HASH));
    let compared = is_compared.then(|| fields.iter().filter(|it| it.is_public).map(|it| it.inline).collect()).flatten();
    let data = ClassData { construction, specials, attributes, classes, fields, compared, field_names, pickling };
    // SAFETY: the offsets keep what they place apart, and inside the instances of any type given this layout.
    unsafe { Layout::create(interpreter, arranged, is_registered, data) }
}

pub(super) fn of_mixins(interpreter: &Interpreter, classes: Lineage, is_registered: bool) -> PyResult<Owned> {
    let arranged = mixin::arrange(classes.iter().map(|class| &class.storage));
    // SAFETY: the offsets count from a block that is allocated to fit them.
    unsafe { create(interpreter, classes, arranged, is_registered) }
}

/// The layout for a mixin's type as it is now. A Python class gets one at its first instance.
pub(super) fn current(class: &TypeObject) -> PyResult<Owned> {
    let classes = || class.resolution_order().filter_map(native_of);
    let is_current = |layout: &&Layout| {
        layout.own().is_some_and(|own| own.public().is(class))
            || layout.data().classes.iter().map(Shared::as_ptr).eq(classes().map(Shared::as_ptr))
    };
    if let Some(current) = Layout::on(class).filter(is_current) {
        return Ok(current.object().to_owned());
    }
    let classes = classes().cloned().collect();
    // After `__bases__` has changed, the old layout stays on the type, where another thread may be reading it.
    of_mixins(&*Interpreter::current()?, classes, false).inspect(|layout| class.attach(layout))
}

/// Makes the first mixin in a line a subclass of the root.
///
/// # Safety
/// The class has the root's size, and no other thread has it yet.
pub(super) unsafe fn put_on_root(class: &TypeObject, interpreter: &Interpreter) -> PyResult<()> {
    let root =
        interpreter.cached(Cached::MixinRoot, || mixin::new_root(&*of_mixins(interpreter, [].into(), false)?))?;
    // SAFETY: a type owns the reference in this field.
    unsafe { ObjectCell::at((&raw mut (*class.raw()).tp_base).cast()) }.replace(Some(root.to_owned()));
    Ok(())
}

/// Has [`place_root`] run for each subclass of a first mixin, unless the author has an `__init_subclass__`.
pub(super) fn watch_subclasses(class: &Class) -> PyResult<()> {
    static INIT_SUBCLASS: Method = Method::with_owner(
        c"__init_subclass__",
        init_subclass,
        c"__init_subclass__($type, /, **kwargs)\n--\n\nLet a subclass with __slots__ go with other mixins.",
    );
    let native = class.native_type();
    if native.base().is_some_and(mixin::is_root) {
        host::dict_of(native).add_entry(&*host::intern(INIT_SUBCLASS.name())?, &*INIT_SUBCLASS.descriptor(native)?)?;
        api::PyType_Modified(native);
    }
    Ok(())
}

extern "C" fn init_subclass(
    class: &TypeObject,
    owner: &TypeObject,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    host::trampoline(|| {
        place_root(class)?;
        let next = builtin!(PySuper_Type).call(&[owner, class])?.attr("__init_subclass__")?;
        // SAFETY: only the method's descriptor calls this, with a vectorcall.
        let arguments = unsafe { Arguments::new(start, count, names) };
        // A custom resolution order can name the owner twice, so that this method is its own next.
        host::with_recursion_check(|| arguments.pass_to(&next))
    })
}

/// A subclass with `__slots__` has a larger layout, which CPython combines with other mixins only if it finds the
/// root in that class's resolution order. So such a class gets it, next to last, and no other class inherits it.
fn place_root(class: &TypeObject) -> PyResult<()> {
    let Some(root) = class.chain().find(|base| mixin::is_root(base)) else { return Ok(()) };
    let (order, is_wanted) = (host::resolution_order(class)?, class.solid_base().is(class));
    let mut classes = order.as_tuple().unwrap_or_default().to_vec();
    classes.retain(|it| !it.is(root));
    if is_wanted {
        classes.insert(classes.len().saturating_sub(1), root);
    }
    if classes.iter().map(|it| it.ptr()).ne(order.as_tuple().unwrap_or_default().iter().map(|it| it.ptr())) {
        // SAFETY: a type owns the reference in this field. Only a class that is still being made needs the change,
        // and the root has no attribute that a lookup could have found.
        unsafe { ObjectCell::at((&raw mut (*class.raw()).tp_mro).cast()) }.replace(Some(host::tuple_of(&classes)?));
        api::PyType_Modified(class);
    }
    Ok(())
}
