//! Matching arguments to parameters, as `def` does.

use crate::host::{self, Object, Owned, PyResult, ffi};
use crate::model::mistake::Mistake;
use crate::model::signature::Passing;
use crate::refuse;
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

/// The most parameters that the quick paths are specialised for.
pub(crate) const MAX_UNROLLED: usize = 8;

/// Repeats a statement for each index, so that it is a constant there.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => { unrolled!(@each $index, $count, $body, 0 1 2 3 4 5 6 7) };
    (@each $index:ident, $count:expr, $body:expr, $($value:literal)*) => {
        { $(if const { $value < $count } {
            let $index: usize = std::convert::identity($value);
            $body;
        })* }
    };
}

/// The arguments of a vectorcall.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    start: *const &'a Object,
    positional: usize,
    names: Option<&'a Object>,
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// The three are a vectorcall's, and last for `'a`.
    #[inline(always)]
    pub unsafe fn new(start: *const *mut ffi::PyObject, count: usize, names: *mut ffi::PyObject) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self {
                start: start.cast(),
                positional: ffi::PyVectorcall_NARGS(count) as usize,
                names: Object::maybe(names),
            }
        }
    }

    #[inline(always)]
    pub fn of(positional: &'a [&'a Object]) -> Self {
        Self { start: positional.as_ptr(), positional: positional.len(), names: None }
    }

    /// # Safety
    /// There are `N` arguments.
    #[inline(always)]
    pub unsafe fn array<const N: usize>(self) -> [&'a Object; N] {
        // SAFETY: the caller's promise.
        std::array::from_fn(|index| unsafe { *self.start.add(index) })
    }

    /// Runs `work` with `first` put before the others.
    #[inline(always)]
    pub fn after<R>(self, first: &Object, work: impl FnOnce(Arguments) -> PyResult<R>) -> PyResult<R> {
        #[cold]
        fn spill<'b>(first: &'b Object, rest: &[&'b Object]) -> PyResult<Vec<&'b Object>> {
            let mut all = Vec::new();
            all.try_reserve(rest.len() + 1).map_err(|_| host::no_memory())?;
            all.extend([first].iter().chain(rest));
            Ok(all)
        }
        let (rest, mut room) = (self.all(), [MaybeUninit::uninit(); MAX_UNROLLED + 1]);
        let spilled;
        let start = if rest.len() <= MAX_UNROLLED {
            room[0].write(first);
            // A copy of a known length needs no call.
            unrolled!(index < MAX_UNROLLED => rest.get(index).map(|&it| room[index + 1].write(it)));
            room.as_ptr().cast()
        } else {
            spilled = spill(first, rest)?;
            spilled.as_ptr()
        };
        work(Arguments { start, positional: self.positional + 1, names: self.names })
    }

    /// The first positional argument, and the others.
    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a Object, Self)> {
        let positional = self.positional.checked_sub(1)?;
        Some((self.all()[0], Self { start: self.start.wrapping_add(1), positional, ..self }))
    }

    pub fn start(self) -> *const *mut ffi::PyObject {
        self.start.cast()
    }

    pub fn positional(self) -> usize {
        self.positional
    }

    pub fn names_ptr(self) -> *mut ffi::PyObject {
        self.names.map_or(std::ptr::null_mut(), Object::ptr)
    }

    #[inline(always)]
    pub fn names(self) -> &'a [&'a Object] {
        // SAFETY: a vectorcall's names are a tuple.
        self.names.map_or(&[], |names| unsafe { names.tuple_items() })
    }

    /// The positional arguments, then the values of the keyword ones.
    #[inline(always)]
    pub fn all(self) -> &'a [&'a Object] {
        match self.positional + self.names().len() {
            // With no arguments, the pointer may be NULL.
            0 => &[],
            // SAFETY: a vectorcall has this many.
            count => unsafe { std::slice::from_raw_parts(self.start, count) },
        }
    }

    pub fn keywords(self) -> impl Iterator<Item = (&'a Object, &'a Object)> {
        self.names().iter().copied().zip(self.all()[self.positional..].iter().copied())
    }
}

pub struct Parameters {
    pub list: Box<[Param]>,
    pub positional_only: usize,
    /// How many can be given by position.
    pub positional: usize,
    /// How many must be given by position, in a call with no keywords.
    pub required: usize,
    /// The fewest by position after which every default is a [`Param::preset`], and how many counts from that will do.
    leading: (usize, usize),
    /// Whether there is a `*args` or a `**kwargs`.
    pub has_extras: bool,
    /// Each of the first parameters' [`Param::keyword`], side by side to be searched at once.
    keywords: [usize; MAX_UNROLLED],
    /// And their [`Param::quick`], with no pointer to follow.
    quicks: [Quick; MAX_UNROLLED],
}

/// Room for the objects of a call that does not give them all in order.
#[derive(Default)]
pub struct Bound<'a> {
    objects: SmallVec<[Option<&'a Object>; 8]>,
    /// Owns the `*args` and `**kwargs` in `objects`.
    extras: [Option<Owned>; 2],
}

impl Parameters {
    pub fn new(list: Box<[Param]>) -> Result<Self, Mistake> {
        for (index, param) in list
            .iter()
            .enumerate()
            .filter(|(_, param)| !param.written.name.is_ascii() || param.written.passing == Passing::PositionalOnly)
        {
            if let Some(twin) = list.iter().enumerate().find(|(other, it)| *other != index && it.name.is(&param.name)) {
                let (name, twin) = (param.written.name, twin.1.written.name);
                refuse!("Python reads the parameters '{name}' and '{twin}' as one name", "rename one");
            }
        }
        let up_to = |passing| list.iter().take_while(|param| param.written.passing <= passing).count();
        let has_extras = list.iter().any(|param| param.written.passing.is_extra());
        let until_last = |is_it: fn(&Param) -> bool| list.iter().rposition(is_it).map_or(0, |last| last + 1);
        let (fewest, positional) = (until_last(|param| param.preset.is_none()), up_to(Passing::Either));
        Ok(Self {
            positional_only: up_to(Passing::PositionalOnly),
            positional,
            required: until_last(|param| param.default.is_none()),
            leading: (fewest, (positional + 1).saturating_sub(fewest)),
            has_extras,
            keywords: std::array::from_fn(|index| list.get(index).map_or(0, |param| param.keyword)),
            quicks: std::array::from_fn(|index| list.get(index).map_or(Quick::NONE, |param| param.quick)),
            list,
        })
    }

    /// An object for each parameter, or `None` if the arguments do not fit. `stray` may take a keyword that no
    /// parameter has.
    #[inline(always)]
    pub fn bind<'a, 'b>(
        &self,
        arguments: Arguments<'a>,
        bound: &'b mut Option<Bound<'a>>,
        stray: &mut dyn FnMut(&'a Object, &'a Object) -> PyResult<bool>,
    ) -> PyResult<Option<&'b [&'a Object]>> {
        let count = self.list.len();
        if arguments.positional == count && self.positional == count && arguments.names.is_none() {
            return Ok(Some(arguments.all()));
        }
        let bound = bound.insert(Bound::default());
        let fits = self.arrange(arguments, bound, stray)?;
        // SAFETY: if they fit, every place is filled.
        Ok(fits.then(|| unsafe { std::slice::from_raw_parts(bound.objects.as_ptr().cast(), count) }))
    }

    fn arrange<'a>(
        &self,
        arguments: Arguments<'a>,
        bound: &mut Bound<'a>,
        stray: &mut dyn FnMut(&'a Object, &'a Object) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let (given, surplus) =
            arguments.all()[..arguments.positional].split_at(arguments.positional.min(self.positional));
        bound.objects = SmallVec::from_elem(None, self.list.len());
        bound.objects.iter_mut().zip(given).for_each(|(place, &object)| *place = Some(object));
        if self.has_extras {
            self.make_extras(surplus, bound)?;
        }
        if !surplus.is_empty() && bound.extras[0].is_none() {
            return Ok(false);
        }
        for (name, value) in arguments.keywords() {
            match (self.named(name)?, &bound.extras[1]) {
                (Some(index), _) if bound.objects[index].replace(value).is_none() => {}
                (None, Some(keywords)) => keywords.set_item(name, value)?,
                (None, None) if stray(name, value)? => {}
                _ => return Ok(false),
            }
        }
        let missing = bound.objects.iter_mut().zip(&self.list).filter(|(object, _)| object.is_none());
        missing.for_each(|(object, param)| *object = param.default.map(|default| &**default));
        Ok(bound.objects.iter().all(Option::is_some))
    }

    fn make_extras(&self, surplus: &[&Object], bound: &mut Bound) -> PyResult<()> {
        for (index, param) in self.list.iter().enumerate().skip(self.positional) {
            let (place, extra) = match param.written.passing {
                Passing::ExtraPositional => (0, host::tuple_of(surplus)?),
                Passing::ExtraKeywords => (1, host::dict()?),
                _ => continue,
            };
            // SAFETY: `bound` owns it for as long as it has the reference.
            bound.objects[index] = Some(unsafe { Object::at(extra.ptr()) });
            bound.extras[place] = Some(extra);
        }
        Ok(())
    }

    /// Names from source code are interned, so nearly all are found by address.
    fn named(&self, name: &Object) -> PyResult<Option<usize>> {
        if let Some(index) = self.list.iter().position(|param| param.keyword == name.ptr().addr()) {
            return Ok(Some(index));
        }
        let mut candidates = self.list.iter().enumerate().filter(|(_, param)| param.keyword != 0);
        candidates
            .find_map(|(index, param)| name.equals(&param.name).map(|is| is.then_some(index)).transpose())
            .transpose()
    }

    /// [`Quick::fill`], and `None` too.
    ///
    /// # Safety
    /// There is such a parameter, and `SHAPES` has its shape.
    #[inline(always)]
    unsafe fn fill<const SHAPES: u32>(
        &self,
        index: usize,
        object: &Object,
        value: &mut MaybeUninit<TrValue>,
    ) -> Option<()> {
        let shape = Quick::shape_in(SHAPES, index);
        if !self.quicks[index].fill(shape, object, value) {
            std::hint::cold_path();
            // SAFETY: the caller's promise.
            let param = unsafe { self.list.get_unchecked(index) };
            value.write(param.none.filter(|_| shape >= Quick::POINTER && object.is_none())?);
        }
        Some(())
    }

    /// Whether the call gives all `N` parameters in order, by position or by name.
    ///
    /// # Safety
    /// There are `N` parameters, which can all be given by position.
    #[inline(always)]
    pub unsafe fn are_all_in<const N: usize>(&self, arguments: Arguments) -> bool {
        // SAFETY: the caller's promise.
        let are_named = || unsafe { self.by_position::<N>(arguments) }.is_some_and(|it| it.positional == N);
        arguments.positional == N && arguments.names.is_none() || host::rarely(are_named())
    }

    /// The same call by position alone, if any keywords name the next parameters in order.
    ///
    /// # Safety
    /// There are `N` parameters.
    #[inline(always)]
    pub unsafe fn by_position<'a, const N: usize>(&self, arguments: Arguments<'a>) -> Option<Arguments<'a>> {
        if arguments.names.is_none() {
            return Some(arguments);
        }
        std::hint::cold_path();
        let (given, names) = (arguments.positional, arguments.names());
        let positional = Some(given + names.len()).filter(|&all| all <= self.positional)?;
        // SAFETY: no more than `N` can be given by position.
        let is_next =
            |index: usize| names[index].ptr().addr() == unsafe { *self.keywords.get_unchecked(given + index) };
        unrolled!(index < N => (index >= names.len() || is_next(index)).then_some(())?);
        Some(Arguments { start: arguments.start, positional, names: None })
    }

    /// Converts an argument for each parameter, where no code has to run. `SHAPES` has two bits of [`Quick::shape`]
    /// for each. Anything unusual gives `None`, with nothing done.
    ///
    /// # Safety
    /// There are `N` parameters, which have those shapes.
    #[inline(always)]
    pub unsafe fn fill_straight<const N: usize, const SHAPES: u32>(
        &self,
        objects: [&Object; N],
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        // SAFETY: the caller's promise.
        unsafe { unrolled!(index < N => self.fill::<SHAPES>(index, objects[index], &mut values[index])?) };
        Some(())
    }

    /// As [`Self::fill_straight`], with defaults at the end.
    ///
    /// # Safety
    /// As for that, and there are no keywords.
    #[inline(always)]
    pub unsafe fn fill_leading<const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments,
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        let given = arguments.positional;
        if given.wrapping_sub(self.leading.0) >= self.leading.1 {
            return host::rarely(None);
        }
        // SAFETY: the caller's promise. Each parameter that has no argument has a preset.
        unsafe {
            unrolled!(index < N => if index < given {
                self.fill::<SHAPES>(index, *arguments.start.add(index), &mut values[index])?;
            } else {
                values[index].write(self.list.get_unchecked(index).preset.unwrap_unchecked());
            });
        }
        Some(())
    }

    /// As [`Self::fill_straight`], with defaults anywhere, and keywords that come in the parameters' order.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    #[allow(unused_assignments, reason = "the step after the last parameter")]
    pub unsafe fn fill_named<const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments,
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<()> {
        let (given, mut names, mut next) = (arguments.positional, arguments.names(), arguments.start);
        if given > self.positional {
            return None;
        }
        // SAFETY: the caller's promise, and there is a value for each position and each name.
        unsafe {
            unrolled!(index < N => {
                let is_named = || names.split_first().filter(|(name, _)| name.ptr().addr() == self.keywords[index]);
                if index < given || is_named().map(|(_, rest)| names = rest).is_some() {
                    self.fill::<SHAPES>(index, *next, &mut values[index])?;
                    next = next.wrapping_add(1);
                } else {
                    values[index].write(self.list.get_unchecked(index).preset?);
                }
            });
        }
        names.is_empty().then_some(())
    }

    /// As [`Self::fill_named`], for any call, and with every conversion that runs no code.
    #[inline(never)]
    pub fn fill_widely(&self, arguments: Arguments, values: &mut [MaybeUninit<TrValue>; MAX_UNROLLED]) -> Option<()> {
        let (given, mut named) = (&arguments.all()[..arguments.positional], [None; MAX_UNROLLED]);
        if given.len() > self.positional {
            return None;
        }
        for (name, object) in arguments.keywords() {
            let index = self.keywords.iter().position(|&keyword| keyword == name.ptr().addr())?;
            (index >= given.len() && named[index].replace(object).is_none()).then_some(())?;
        }
        for (index, (param, value)) in self.list.iter().zip(values).enumerate() {
            match given.get(index).copied().or(named[index]) {
                Some(object) if param.quick.fill(Quick::ANY, object, value) => {}
                Some(object) => _ = value.write(param.direct(object)?),
                None => _ = value.write(param.preset?),
            }
        }
        Some(())
    }
}
