//! Matching arguments to parameters, as `def` does.

use crate::host::{self, Object, Owned, PyResult, ffi};
use crate::model::mistake::Mistake;
use crate::model::signature::Passing;
use crate::refuse;
use crate::runtime::abi::TrValue;
use crate::runtime::convert::{Param, Quick};
use smallvec::SmallVec;
use std::mem::MaybeUninit;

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

    /// Runs `work` with `first` put before the others.
    #[inline]
    pub fn after<R>(self, first: &Object, work: impl FnOnce(Arguments) -> R) -> R {
        let mut all = SmallVec::<[&Object; 8]>::new();
        all.push(first);
        all.extend_from_slice(self.all());
        work(Arguments { start: all.as_ptr(), positional: self.positional + 1, names: self.names })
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
    /// Whether there is a `*args` or a `**kwargs`.
    pub has_extras: bool,
}

/// An object for each parameter.
#[derive(Default)]
pub struct Bound<'a> {
    pub objects: SmallVec<[Option<&'a Object>; 8]>,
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
        Ok(Self {
            positional_only: up_to(Passing::PositionalOnly),
            positional: up_to(Passing::Either),
            has_extras,
            list,
        })
    }

    /// Returns false if the arguments do not fit. `stray` may take a keyword that no parameter has.
    #[inline]
    pub fn bind<'a>(
        &self,
        arguments: Arguments<'a>,
        bound: &mut Bound<'a>,
        mut stray: impl FnMut(&'a Object, &'a Object) -> PyResult<bool>,
    ) -> PyResult<bool> {
        let (given, surplus) =
            arguments.all()[..arguments.positional].split_at(arguments.positional.min(self.positional));
        bound.objects.extend(given.iter().copied().map(Some));
        if given.len() == self.list.len() && arguments.names.is_none() {
            return Ok(surplus.is_empty());
        }
        bound.objects.resize(self.list.len(), None);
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
        let all = self.list.iter().enumerate().skip(self.positional_only);
        let mut candidates = all.filter(|(_, param)| !param.written.passing.is_extra());
        if let Some((index, _)) = candidates.clone().find(|(_, param)| param.name.is(name)) {
            return Ok(Some(index));
        }
        candidates
            .find_map(|(index, param)| name.equals(&param.name).map(|is| is.then_some(index)).transpose())
            .transpose()
    }

    /// Binds and converts where no code has to run, for `N` parameters with no extras. `SHAPES` has two bits of
    /// [`Quick::shape`] for each. Anything unusual gives `None`, with nothing done.
    #[inline(always)]
    pub fn fill<'a, const N: usize, const SHAPES: u32>(
        &self,
        arguments: Arguments<'a>,
        values: &mut [MaybeUninit<TrValue>; N],
    ) -> Option<[Option<&'a Object>; N]> {
        // SAFETY: the caller was chosen for this number of parameters.
        let list = unsafe { &*self.list.as_ptr().cast::<[Param; N]>() };
        // SAFETY: each use is below the number of arguments.
        let argument = |index| unsafe { *arguments.start.add(index) };
        let given = arguments.positional;
        if given > self.positional {
            return None;
        }
        let mut objects = [None; N];
        if given == N && arguments.names.is_none() {
            objects = std::array::from_fn(|index| Some(argument(index)));
        } else {
            let (names, first) = (arguments.names(), given.max(self.positional_only));
            // Keywords mostly come in the parameters' order, so the search starts at the next unused one.
            let mut used = 0;
            for (index, object) in objects.iter_mut().enumerate() {
                let is_it = |name: &&Object| name.is(&list[index].name);
                if index < given {
                    *object = Some(argument(index));
                } else if index >= first && used < names.len() {
                    let found = if is_it(&names[used]) { Some(used) } else { names.iter().position(is_it) };
                    *object = found.map(|found| argument(given + found));
                    used += usize::from(found.is_some());
                }
            }
            if used != names.len() {
                return None;
            }
        }
        for (index, value) in values.iter_mut().enumerate() {
            match objects[index] {
                Some(object) => list[index].fill(Quick::shape_in(SHAPES, index), object, value).then_some(())?,
                None => drop(value.write(list[index].preset?)),
            }
        }
        Some(objects)
    }
}
