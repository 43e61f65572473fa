//! Calling a class with no argument tuple, and for a simple class writing the instance in one go.

use super::{Class, derive::init, new};
use crate::host::{self, Arguments, Entry, FreeList, MAX_UNROLLED, Memory, Object, Owned, PyResult, Shared, Start};
use crate::host::{TypeObject, api, ffi, field, raise, slots::Place, trampoline};
use crate::model::Passing;
use crate::runtime::call::ladder::{self, ANY_ENDING, ANY_SHAPES, Callee, specialised};
use crate::runtime::convert::kinds::{AnyObject, Number};
use crate::runtime::convert::{Argument, Fast, Param, Stored};
use crate::runtime::instance::{Instance, Layout, Phase, State, mixin};
use crate::runtime::store::{Failure, GcRef};
use crate::runtime::{call::Parameters, function::Function};

/// How a class with a typed `__init__` is called.
pub struct Construction {
    /// For a simple class, those of the derived `__init__` without `self`.
    parameters: Parameters,
    /// Each one's offset in the object or its block, and the number that it is unless it is an object.
    members: [(u32, Option<Number>); MAX_UNROLLED],
    /// Whether none of the next four has anything to do.
    is_bare: bool,
    /// The bytes after the header, if the members do not cover all that C can see of them.
    to_zero: usize,
    states: Box<[usize]>,
    is_collected: bool,
    is_mixin: bool,
    init: GcRef,
    init_name: Owned,
    /// Whether the parameters serve a Python subclass too.
    is_inherited: bool,
}

pub(super) fn install(class: &Shared<Class>, layout: &Layout) -> Result<(), Failure> {
    let (native, extras, name) = (class.native_type(), &layout.extras, class.store.interpreter.identifier("__init__")?);
    let (size, is_mixin) = (field!(native.tp_basicsize) as usize, class.is_mixin());
    // An instance that has had a finalizer keeps the collector's mark of that.
    if extras.are_none() && field!(native.tp_finalize).is_none() {
        // SAFETY: it is a heap type, and `uninstall` closes the list.
        unsafe { FreeList::of(native) }.open(size);
    }
    let init = host::lookup(native, &name).filter(|_| layout.is_creatable && extras.foreign.is_none());
    let Some((init, function)) = init.as_deref().and_then(|init| Some((init, Function::of(init)?))) else {
        return Ok(());
    };
    let placed =
        placed_parameters(class, layout, function)?.map(Parameters::new).transpose()?.filter(Parameters::are_direct);
    let is_covered =
        |class: &Shared<Class>| class.members.iter().map(|it| it.span.size).sum::<usize>() == class.extent.size;
    let is_covered = class.lineage().all(is_covered) && extras.are_none();
    let states: Box<[_]> = layout.places.iter().filter_map(|place| place.offsets.state).collect();
    let is_bare = is_covered && states.is_empty() && !class.is_collected();
    let entries = placed.as_ref().and_then(|it| {
        specialised!(
            it,
            [
                ladder::flexible::<Construction, N, SHAPES> as Entry,
                ladder::all_positional::<Construction, N, SHAPES, 0>,
                ladder::all_positional::<Construction, N, SHAPES, 1>,
            ]
        )
    });
    let parameters = placed.map_or_else(|| Parameters::new(Vec::new()), Ok)?;
    let is_positional = parameters.list.iter().all(|param| param.written.passing < Passing::KeywordOnly);
    let member = |it: &Param| (it.place as u32, it.conversion.c.scalar.map(Number));
    let construction = Construction {
        members: std::array::from_fn(|index| parameters.list.get(index).map_or((0, None), member)),
        parameters,
        is_bare,
        to_zero: if is_covered { 0 } else { size - size_of::<ffi::PyObject>() },
        states,
        is_collected: class.is_collected(),
        is_mixin,
        init: class.store.hold(init.to_owned()),
        init_name: name,
        is_inherited: entries.is_some() && !is_mixin,
    };
    // SAFETY: each entry finds the construction through the class, and is taken away before its module is cleared.
    unsafe {
        layout.data().construction.get_or_init(|| construction).is_inherited.then(|| function.enter_by(initialize));
        native.set_vectorcall(Some(
            entries.map_or(call, |it| it[if is_positional { 1 + usize::from(is_bare) } else { 0 }]),
        ));
    }
    Ok(())
}

/// The parameters of a class's own derived `__init__`, if storing them is all that making an instance takes.
fn placed_parameters(
    class: &Shared<Class>,
    layout: &Layout,
    function: &Function,
) -> Result<Option<Vec<Param>>, Failure> {
    let source = &function.first().source;
    let is_own = source.definition().is_none() && source.classes().next().is_some_and(|owner| owner.is(class));
    let is_simple = |it: &Shared<Class>| it.is_direct() && !it.defines.post_init;
    if !is_own || init::fields(layout).count() != layout.data().fields.len() || !class.lineage().all(is_simple) {
        return Ok(None);
    }
    let placed =
        function.first().body()?.parameters.list[1..].iter().zip(init::fields(layout)).map(|(param, field)| {
            let is_word = param.conversion.c.scalar.is_some() || param.conversion.is::<AnyObject>();
            is_word.then(|| Param { place: field.offset, ..param.clone() })
        });
    Ok(placed.collect())
}

pub(super) fn uninstall(class: &Class) {
    if let Some(native) = TypeObject::cast(&class.native) {
        // SAFETY: it is a heap type, which can always do without an entry.
        unsafe {
            native.set_vectorcall(None);
            FreeList::of(native).close();
        }
    }
}

impl Callee for Construction {
    #[inline(always)]
    unsafe fn of(class: &Object) -> &Self {
        // SAFETY: only a type whose layout has a construction is given such an entry.
        unsafe { Layout::on_unchecked(class).data().construction.get().unwrap_unchecked() }
    }

    #[inline(always)]
    fn parameters(&self) -> &Parameters {
        &self.parameters
    }

    /// The ending is whether it is bare.
    #[inline(always)]
    unsafe fn finish<const N: usize, const SHAPES: u32, const ENDING: usize>(
        &self,
        class: &Object,
        values: &[Argument],
    ) -> Option<Owned> {
        // SAFETY: every byte that anyone reads is written before the collector or the caller sees the object.
        unsafe {
            let is_bare = if ENDING == ANY_ENDING { self.is_bare } else { ENDING == 1 };
            if !is_bare && self.is_mixin {
                return host::rarely(self.make_mixin(class, values.as_ptr()));
            }
            let made = FreeList::of(class).allocate().ok()?;
            if !is_bare && self.to_zero > 0 {
                made.ptr().add(1).cast::<u8>().write_bytes(0, self.to_zero);
            }
            self.fill_new::<SHAPES>(made.ptr().cast(), values, is_bare);
            (!is_bare && self.is_collected).then(|| ffi::PyObject_GC_Track(made.ptr().cast()));
            Some(made)
        }
    }

    fn general(class: &Object, arguments: Arguments) -> Option<Owned> {
        let class = TypeObject::expect(class);
        trampoline(|| {
            Layout::on(class)
                .and_then(|it| it.data().construction.get())
                .expect("it has an entry")
                .new_and_init(class, arguments)
        })
    }
}

impl Construction {
    /// Writes the members. `put` gets each object with its member.
    ///
    /// # Safety
    /// The offsets count from `base`, in an instance that nothing else is using, and `values` are for the parameters.
    #[inline(always)]
    unsafe fn store<const SHAPES: u32>(
        &self,
        base: *mut u8,
        values: &[Argument],
        mut put: impl FnMut(usize, Memory, Argument),
    ) {
        for (index, (&value, &(offset, number))) in values.iter().zip(&self.members).enumerate() {
            // SAFETY: the member is there, and no write to it is wider than it is.
            let member = unsafe { Memory::new(base.add(offset as usize), size_of::<u64>()) };
            match (Fast::shape_in(SHAPES, index), number) {
                (Fast::DOUBLE, _) => member.write(value.bits()),
                (shape, Some(number)) if shape != Fast::POINTER => number.write(member, value),
                (Fast::INTEGER, _) => {}
                _ => put(index, member, value),
            }
        }
    }

    /// # Safety
    /// As for [`Self::store`], and the instance holds nothing yet.
    #[inline(always)]
    unsafe fn fill_new<const SHAPES: u32>(&self, base: *mut u8, values: &[Argument], is_bare: bool) {
        // SAFETY: each argument that is put is an object, and each state is at its offset.
        unsafe {
            self.store::<SHAPES>(base, values, |_, at, it| {
                *at.ptr().cast() = Object::at(it.raw().pointer.cast()).to_owned().into_ptr()
            });
            let set_ready = |&offset: &usize| base.add(offset).cast::<State>().write(State::ready());
            match &*self.states {
                _ if is_bare => {}
                [only] => set_ready(only),
                several => several.iter().for_each(set_ready),
            }
        }
    }

    /// # Safety
    /// It is this construction's own class, a mixin, and `values` are for the parameters.
    #[inline(never)]
    unsafe fn make_mixin(&self, class: &Object, values: *const Argument) -> Option<Owned> {
        // SAFETY: the offsets count from the new, zeroed block.
        trampoline(|| unsafe {
            let made = mixin::allocate(&*class.ptr().cast(), Layout::on_unchecked(class).object().to_owned())?;
            let base = Instance::of(&made).expect("it is whole").base();
            self.fill_new::<ANY_SHAPES>(base, std::slice::from_raw_parts(values, self.parameters.list.len()), false);
            Ok(made)
        })
    }

    #[inline(always)]
    fn new_and_init(&self, class: &TypeObject, arguments: Arguments) -> PyResult<Owned> {
        let init = Function::of(&self.init).ok_or_else(|| raise!(PyExc_RuntimeError, "the class's module is gone"))?;
        let made = new::instantiate(class)?;
        let result = arguments.after(&made, |arguments| init.call(arguments))?;
        if !result.is_none() {
            return Err(raise!(PyExc_TypeError, "__init__() should return None, not '{}'", result.type_name()));
        }
        Ok(made)
    }
}

/// `__new__`, then `__init__`.
unsafe extern "C" fn call(class: &Object, start: Start, count: usize, names: Option<&Object>) -> Option<Owned> {
    // SAFETY: it is a vectorcall of a type that has a construction.
    trampoline(|| unsafe {
        Construction::of(class).new_and_init(&*class.ptr().cast(), Arguments::new(start, count, names))
    })
}

/// The derived `__init__` on an instance that has not had one yet, as for a Python subclass.
unsafe extern "C" fn initialize(
    function: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    // SAFETY: it is a vectorcall of a function that `install` chose this for. The receiver is checked first.
    unsafe {
        let (function, all) = (Function::at(function), Arguments::new(start, count, names));
        let directly = || {
            let (first, (object, arguments), mut room) = (function.first(), all.split_first()?, ladder::room());
            first.resolved()?.parameters.list.first()?.fast.convert(Fast::POINTER, object)?;
            let construction = Construction::of(&first.source.classes().next()?.native);
            let values = construction.parameters.fill_any(arguments, &mut room)?;
            let phases =
                || construction.states.iter().map(|&offset| &(*object.ptr().byte_add(offset).cast::<State>()).phase);
            let mut replaced = [const { None }; MAX_UNROLLED];
            host::locked(object, || {
                phases().all(|phase| phase.get() == Phase::Fresh).then(|| {
                    construction.store::<ANY_SHAPES>(object.ptr().cast(), values, |index, at, it| {
                        replaced[index] = AnyObject.store(at, it)
                    });
                    phases().for_each(|phase| phase.set(Phase::Ready));
                })
            })
        };
        trampoline(|| {
            directly()
                .map_or_else(|| function.call_generally(all), |()| Some(host::none().to_owned()))
                .ok_or(host::Raised)
        })
    }
}

/// The construction of a Python subclass's base, if the subclass makes and initialises its instances as that does.
#[inline(always)]
fn inherited(class: &TypeObject) -> Option<&Construction> {
    let construction = Layout::serving(class)?.data().construction.get()?;
    // A call site that the interpreter has adapted to a builtin class uses the entry without asking the metaclass.
    let (call, metaclass) = (const { Place::named("tp_call").unwrap() }, TypeObject::of(class));
    let is_unchanged = new::is_own(class)
        && !class.has(ffi::Py_TPFLAGS_IS_ABSTRACT as _)
        && metaclass.function(call) == TypeObject::of(TypeObject::object()).function(call);
    (is_unchanged && host::finds(class, &construction.init_name, &construction.init)).then_some(construction)
}

/// Gives an entry to a Python subclass that is making an instance, since CPython lets it inherit none.
pub(super) fn adopt_subclass(class: &TypeObject) {
    if !class.has(ffi::Py_TPFLAGS_IMMUTABLETYPE as _) && inherited(class).is_some() {
        // SAFETY: this entry is right for any type.
        unsafe { class.set_vectorcall(Some(call_subclass)) };
    }
}

unsafe extern "C" fn call_subclass(
    class: &Object,
    start: Start,
    count: usize,
    names: Option<&Object>,
) -> Option<Owned> {
    // SAFETY: it is a vectorcall of a type. A new instance is zeroed, and has its base's members where that has them.
    trampoline(|| unsafe {
        let (class, arguments, mut room) =
            (&*class.ptr().cast::<TypeObject>(), Arguments::new(start, count, names), ladder::room());
        // The entry stays even so, since another thread may be about to use it.
        let Some(construction) = inherited(class) else { return host::rarely(arguments.pass_to_slot(class)) };
        match construction.is_inherited.then(|| construction.parameters.fill_any(arguments, &mut room)).flatten() {
            Some(values) => api::PyType_GenericAlloc(class, 0)
                .inspect(|it| construction.fill_new::<ANY_SHAPES>(it.ptr().cast(), values, false)),
            None => construction.new_and_init(class, arguments),
        }
    })
}
