//! What typereg does before and after a C function, because of the facts that its signature states.

use super::status::Check;
use super::{Body, Call};
use crate::abi::{TrThunk, TrValue};
use crate::host::{self, Object, Owned, PyResult, Raised, Shared, builtin, raise};
use crate::model::facts::{Origin, Subject, Until};
use crate::runtime::convert::Argument;
use crate::runtime::convert::callback::{self, Closure};
use crate::runtime::convert::kinds::{Encoding, Text};
use crate::runtime::instance::{Instance, Kept, Part, Storage, keep, lineage, prepare_to_keep};
use smallvec::SmallVec;

/// Inputs are named by their place among the Python parameters.
#[derive(Default)]
pub struct Duties {
    /// By their place among the C parameters, as are the next.
    pub fixed: Vec<(usize, TrValue)>,
    /// Outputs that Python does not get.
    pub hidden: Vec<usize>,
    pub callables: Vec<Hookup>,
    pub taken: Vec<Taking>,
    pub cleared: Vec<usize>,
    pub checks: Vec<Check>,
    pub made: Vec<Making>,
    pub keeps: Vec<Keep>,
    /// Text that nothing converts.
    pub freed: Vec<(Subject, TrThunk)>,
}

/// The C parameters that go with a callable.
pub struct Hookup {
    pub input: usize,
    pub data: Option<usize>,
    pub is_lent: bool,
    pub hook: Option<usize>,
}

pub struct Taking {
    pub input: usize,
    /// `None` if the function frees it.
    pub owner: Option<usize>,
    /// Whether it takes it out of its present owner.
    pub removes: bool,
}

pub struct Making {
    pub subject: Subject,
    pub storage: Shared<Storage>,
    pub origin: Origin<usize>,
    /// Whether it is the pointer that a constructor gives `self`.
    pub is_receiver: bool,
}

#[derive(Clone, Copy)]
pub enum Keeper {
    Input(usize),
    /// By its place in [`Duties::made`].
    Made(usize),
    Process,
}

pub struct Keep {
    pub input: usize,
    pub keeper: Keeper,
    /// `None` if the function makes the keeper let go.
    pub until: Option<Until>,
    pub form: KeptAs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeptAs {
    Object,
    /// A view of it, which stops its memory from moving.
    View,
    Closure,
}

/// One call's values.
pub(super) struct Frame<'a> {
    pub body: &'a Body,
    pub duties: &'a Duties,
    /// For each Python parameter, what it was converted to. The objects are there if any is kept or is a path.
    pub objects: &'a [&'a Object],
    pub arguments: &'a [Argument<'a>],
    /// The C arguments, and past them the outputs' cells.
    pub values: *mut TrValue,
    pub result: *mut u8,
}

/// What is made before C runs, so that nothing can fail between its answer and the keeping of that.
#[derive(Default)]
struct Prepared {
    blanks: SmallVec<[Option<Owned>; 2]>,
    views: SmallVec<[Option<Owned>; 2]>,
}

impl<'a> Frame<'a> {
    /// Where C leaves a result or an output.
    pub fn given(&self, subject: Subject) -> *mut u8 {
        let Subject::Parameter(place) = subject else { return self.result };
        self.values.wrapping_add(super::general::CELLS + place).cast()
    }

    /// `None` for `None`, and for an argument that was left out.
    fn object(&self, input: usize) -> Option<&'a Object> {
        // SAFETY: a path that has no objects is for duties that name only structs, whose arguments have theirs.
        let object = self.objects.get(input).copied().or_else(|| unsafe { self.arguments[input].owner() });
        object.filter(|it| !it.is_none() && !it.is(host::ellipsis()))
    }

    fn closure(&self, input: usize) -> Option<&'a Object> {
        // SAFETY: the argument of a callable remembers its closure, or is NULL.
        unsafe { self.arguments[input].owner() }
    }

    fn part(&self, input: usize) -> Option<Part<'a>> {
        Some(Instance::of(self.object(input)?)?.handle()?.0)
    }

    pub fn objects_with_structs(&self) -> impl Iterator<Item = &'a Object> {
        self.body.needs.structs.iter().filter_map(|it| self.object(it.index))
    }

    /// Whether the function has freed its pointer.
    pub fn is_taken(&self, object: &Object) -> bool {
        self.duties
            .taken
            .iter()
            .any(|&Taking { input, owner, .. }| owner.is_none() && self.object(input).is_some_and(|it| it.is(object)))
    }

    /// The first argument that is a path, for an `OSError` to name.
    pub fn path(&self) -> Option<&'a Object> {
        let is_path = |it: &Text| it.encoding == Encoding::Path;
        let mut all = self.body.parameters.list.iter();
        self.object(all.position(|param| param.conversion.downcast().is_some_and(is_path))?)
    }

    fn origin(&self, making: &Making) -> Origin<&'a Object> {
        let without_owner = if making.origin.is_given() { Origin::New } else { Origin::Borrowed(None) };
        making.origin.try_map(|input| self.object(input).ok_or(())).unwrap_or(without_owner)
    }

    /// Runs the C function, and leaves any exception raised. `collect_mail` is for what other threads left.
    ///
    /// # Safety
    /// The call's structs are claimed, and the values lack only those that the duties supply.
    #[inline(never)]
    pub unsafe fn run(&self, call: &Call, collect_mail: &dyn Fn()) {
        // SAFETY: the result has its room, where zeros own nothing.
        unsafe {
            let Ok(prepared) = self.prepare() else {
                return self.result.write_bytes(0, self.body.results.main.c.extent.size);
            };
            self.begin();
            call.run(self.values, self.result);
            self.finish(call, prepared, collect_mail);
        }
    }

    /// All that can refuse the call.
    #[inline(always)]
    fn prepare(&self) -> PyResult<Prepared> {
        let (duties, mut prepared) = (self.duties, Prepared::default());
        for making in &duties.made {
            let origin = self.origin(making);
            let is_owned = origin.is_given() && !making.is_receiver;
            prepared.blanks.push(is_owned.then(|| making.storage.blank_handle(origin.owner())).transpose()?);
            making
                .is_receiver
                .then(|| self.part(0).expect("it is a handle").join_family(origin.owner()))
                .transpose()?;
        }
        for &Keep { input, form, keeper, .. } in &duties.keeps {
            let keeper = match keeper {
                Keeper::Input(input) => self.object(input),
                Keeper::Made(index) if duties.made[index].is_receiver => self.object(0),
                Keeper::Made(index) => prepared.blanks[index].as_deref(),
                Keeper::Process => None,
            };
            keeper.map(prepare_to_keep).transpose()?;
            let viewed = self.object(input).filter(|_| form == KeptAs::View);
            prepared.views.push(viewed.map(|it| builtin!(PyMemoryView_Type).call(&[it])).transpose()?);
        }
        let taken = || duties.taken.iter().filter_map(|it| Some((self.part(it.input)?, it)));
        taken().try_for_each(|(part, it)| part.check_transfer(it.owner.and_then(|it| self.object(it)), it.removes))?;
        let freed = || taken().filter(|(_, it)| it.owner.is_none()).map(|(part, _)| part);
        let cleared = || duties.cleared.iter().filter_map(|&input| self.part(input)).chain(freed());
        cleared().try_for_each(|part| self.check_nothing_under(part))?;
        cleared().try_for_each(|part| part.clear())?;
        freed().for_each(|part| part.give_up());
        Ok(prepared)
    }

    fn check_nothing_under(&self, part: Part) -> PyResult<()> {
        match self.objects_with_structs().flat_map(|it| lineage(it).skip(1)).any(|owner| owner.is(part.object)) {
            true => Err(raise!(PyExc_ValueError, "the call would free what one of its own arguments points to")),
            false => Ok(()),
        }
    }

    /// # Safety
    /// C is run next, and then [`Self::finish`].
    #[inline(always)]
    unsafe fn begin(&self) {
        // SAFETY: each place is that of a C parameter.
        let set = |place: usize, value| unsafe { self.values.add(place).write(value) };
        self.duties.fixed.iter().for_each(|&(place, value)| set(place, value));
        for &Hookup { input, data, is_lent, hook } in &self.duties.callables {
            let closure = self.closure(input);
            closure.inspect(|it| Closure::begin(it)).filter(|_| is_lent).inspect(|it| Closure::lend(it));
            data.inspect(|&place| set(place, TrValue { pointer: closure.map(Object::ptr).unwrap_or_default().cast() }));
            hook.inspect(|&place| set(place, TrValue { pointer: callback::release as _ }));
        }
    }

    /// Leaves any exception raised, and an object or NULL in place of each pointer that needs one.
    ///
    /// # Safety
    /// C has just returned.
    #[inline(always)]
    unsafe fn finish(&self, call: &Call, mut prepared: Prepared, collect_mail: &dyn Fn()) {
        let (duties, errno) = (self.duties, errno::errno());
        duties.callables.iter().filter_map(|it| self.closure(it.input)).for_each(Closure::end);
        collect_mail();
        let is_well = || self.body.results.indicator.check().is_ok();
        // SAFETY: C has filled each subject, with a pointer where a handle or text is expected.
        unsafe {
            let call = std::ptr::from_ref(call).cast_mut().cast();
            duties.checks.iter().take_while(|_| is_well()).for_each(|check| check.run(self, call, errno));
            if duties.made.len() + duties.keeps.len() + duties.taken.len() + duties.freed.len() == 0 {
                return;
            }
            let has_succeeded = is_well();
            host::with_error_saved_if(!has_succeeded, || {
                duties.freed.iter().for_each(|(subject, helper)| Text::free(*self.given(*subject).cast(), *helper));
                let given = duties
                    .taken
                    .iter()
                    .filter_map(|&Taking { input, owner, .. }| Some((self.part(input)?, self.object(owner?)?)));
                given.filter(|_| has_succeeded).for_each(|(part, owner)| part.give_to(owner));
                for (making, blank) in duties.made.iter().zip(prepared.blanks.drain(..)) {
                    let pointer =
                        self.given(making.subject).cast::<*mut host::ffi::PyObject>().replace(std::ptr::null_mut());
                    let made = host::with_error_saved(|| self.make(making, pointer.cast(), blank, has_succeeded));
                    if let Some(it) = made.ok().flatten() {
                        self.given(making.subject).cast::<Owned>().write(it)
                    }
                }
                duties.keeps.iter().zip(prepared.views).for_each(|(keep, view)| self.keep(keep, view, has_succeeded));
            });
        }
    }

    /// # Safety
    /// The pointer is NULL, or of the type that is made.
    unsafe fn make(
        &self,
        making: &Making,
        pointer: *mut u8,
        blank: Option<Owned>,
        has_succeeded: bool,
    ) -> PyResult<Option<Owned>> {
        let (storage, origin) = (&making.storage, self.origin(making));
        match origin {
            _ if pointer.is_null() && making.is_receiver && has_succeeded => {
                Err(raise!(PyExc_RuntimeError, "C gave NULL for a new {}", storage.name))
            }
            // After a failure, only what has to be freed is of interest.
            _ if pointer.is_null() || !has_succeeded && !origin.is_given() => Ok(None),
            _ if making.is_receiver => {
                self.part(0).ok_or(Raised)?.construct_with(pointer.cast(), origin).map(|()| None)
            }
            // SAFETY: it points to such a struct.
            Origin::Copied => unsafe { storage.copy_of(pointer) }.map(Some),
            Origin::New => {
                let made = storage.adopt(pointer.cast(), origin, blank)?;
                let (part, alike) = (storage.expect_part(&made)?, |it: &&Object| storage.part_of(it).is_some());
                self.objects_with_structs().filter(alike).for_each(|source| part.keep_as(source));
                Ok(Some(made.clone()))
            }
            _ => storage.adopt(pointer.cast(), origin, blank).map(Some),
        }
    }

    /// # Safety
    /// Each result that is made has its object, or NULL.
    unsafe fn keep(
        &self,
        duty @ &Keep { input, keeper, until, form }: &Keep,
        view: Option<Owned>,
        has_succeeded: bool,
    ) {
        let keeper = match keeper {
            Keeper::Process => None,
            Keeper::Input(input) => Some(self.object(input)),
            Keeper::Made(index) if self.duties.made[index].is_receiver => Some(self.object(0)),
            // SAFETY: that is what is there now.
            Keeper::Made(index) => Some(unsafe { Object::maybe(*self.given(self.duties.made[index].subject).cast()) }),
        };
        let Some(keeper) = keeper.map_or(Some(None), |keeper| keeper.map(Some)) else { return };
        let pointer = keeper.and_then(Instance::of).and_then(Instance::handle).map_or(0, |it| it.1.pointer().addr());
        let object = if form == KeptAs::Closure { self.closure(input) } else { self.object(input) };
        // After a failure C may have either, so the new one does not replace the old.
        let which = match (until, object) {
            (Some(Until::Replaced), _) if has_succeeded => std::ptr::from_ref(duty).addr() | 1,
            (None, _) if !has_succeeded => return,
            (_, Some(object)) => object.ptr().addr(),
            (_, None) => return,
        };
        let closure = object.filter(|_| form == KeptAs::Closure);
        closure.inspect(|it| Closure::stay(it, keeper.map(|keeper| (keeper, pointer))));
        let loan = closure.filter(|_| matches!(until, Some(Until::Released(_)))).map(Closure::loan);
        // The library's own reference is all that is needed, and nothing could collect it.
        if loan.is_none() || keeper.is_some() {
            let kept = view.as_deref().or(object).filter(|_| until.is_some()).map(|it| Kept::new(it, loan));
            keep(&self.body.source.scope.store.interpreter, keeper, (pointer, which), kept);
        }
    }
}
