//! Matching arguments to parameters, as `def` does.

use crate::host::{self, Arguments, MAX_UNROLLED, Object, Owned, PyResult, unrolled};
use crate::model::{Mistake, Passing};
use crate::runtime::convert::{Fast, Param};
use std::cell::OnceCell;

/// In place of a number of parameters: however many there are.
pub(crate) const ANY_COUNT: usize = usize::MAX;

pub struct Parameters {
    /// The first parameters' [`Param::fast`] and [`Param::keyword`], with no pointer to follow.
    pub(super) fast: [Fast; MAX_UNROLLED],
    keywords: [usize; MAX_UNROLLED],
    /// How many can be given by position.
    pub positional: usize,
    pub list: Box<[Param]>,
    pub positional_only: usize,
    /// How many must be given by position, in a call with no keywords.
    pub required: usize,
    /// Whether there is a `*args`, and a `**kwargs`.
    pub(super) extras: [bool; 2],
}

/// Owns the `*args` and the `**kwargs` of one call.
#[derive(Default)]
pub struct Bound([OnceCell<Owned>; 2]);

type Objects<'a> = smallvec::SmallVec<[&'a Object; MAX_UNROLLED]>;

impl Parameters {
    pub fn new(list: Vec<Param>) -> Result<Self, Mistake> {
        let may_be_twin =
            |param: &Param| !param.written.name.is_ascii() || param.written.passing == Passing::PositionalOnly;
        for (index, param) in list.iter().enumerate().filter(|(_, param)| may_be_twin(param)) {
            if let Some(twin) = list.iter().enumerate().find(|(other, it)| *other != index && it.name.is(&param.name)) {
                let (name, twin) = (param.written.name, twin.1.written.name);
                refuse!("Python reads the parameters '{name}' and '{twin}' as one name", "rename one");
            }
        }
        let up_to = |passing| list.iter().take_while(|param| param.written.passing <= passing).count();
        let has = |passing| list.iter().any(|param| param.written.passing == passing);
        Ok(Self {
            positional_only: up_to(Passing::PositionalOnly),
            positional: up_to(Passing::Either),
            required: list.iter().rposition(|param| param.default.is_none()).map_or(0, |last| last + 1),
            extras: [Passing::ExtraPositional, Passing::ExtraKeywords].map(has),
            keywords: std::array::from_fn(|index| list.get(index).map_or(0, |param| param.keyword)),
            fast: std::array::from_fn(|index| list.get(index).map_or(Fast::OTHER, |param| param.fast)),
            list: list.into(),
        })
    }

    /// Gives `take` each of the `N` parameters, with the place of its argument if it has one. The first `given` are by
    /// position, and the `names` follow. Those are matched by address, since names from source code are interned.
    ///
    /// `None` if `take` says so, or a name is left over.
    #[inline(always)]
    pub(super) fn bind<const N: usize>(
        &self,
        given: usize,
        names: &[&Object],
        mut take: impl FnMut(usize, Option<usize>) -> Option<()>,
    ) -> Option<()> {
        let mut matched = 0;
        let mut step = inlined(
            #[inline(always)]
            |index: usize| {
                if index < given || matched == names.len() {
                    return take(index, (index < given).then_some(index));
                }
                let keyword = if N == ANY_COUNT { self.list[index].keyword } else { self.keywords[index] };
                let is_it = |name: &&Object| name.ptr().addr() == keyword;
                let found =
                    if names.get(matched).is_some_and(is_it) { Some(matched) } else { names.iter().position(is_it) };
                matched += usize::from(found.is_some());
                take(index, found.map(|found| given + found))
            },
        );
        if N == ANY_COUNT {
            (0..self.list.len()).try_for_each(step)?;
        } else {
            unrolled!(index < N => step(index)?);
        }
        (matched == names.len()).then_some(())
    }

    /// Whether a call has all `N` arguments, with keywords that only go on where its positions end. Most do.
    #[inline(always)]
    pub(super) fn are_in_order<const N: usize>(&self, arguments: Arguments) -> bool {
        let (given, names) = (arguments.positional().len(), arguments.names());
        if given + names.len() != N {
            return false;
        }
        unrolled!(index < N => if index >= given && names[index - given].ptr().addr() != self.keywords[index] {
            return false;
        });
        true
    }

    /// Runs `work` with an object for each parameter, or gives `None` if the arguments do not fit. `stray` may take a
    /// keyword that no parameter has.
    #[inline(always)]
    pub fn with_objects<'a, R>(
        &'a self,
        arguments: Arguments<'a>,
        bound: &'a Bound,
        stray: &mut dyn FnMut(&'a Object, &'a Object) -> PyResult<bool>,
        work: impl FnOnce(&[&'a Object]) -> R,
    ) -> PyResult<Option<R>> {
        let (given, mut objects) = (arguments.positional(), Objects::new());
        let is_in_order = given.len() == self.list.len() && given.len() == self.positional && !arguments.has_keywords();
        let fits = is_in_order || self.arrange(arguments, bound, stray, &mut objects)?;
        Ok(fits.then(|| work(if is_in_order { given } else { &objects })))
    }

    /// Sets aside what `*args` and `**kwargs` collect, and binds the rest under the parameters' own names.
    fn arrange<'a>(
        &'a self,
        arguments: Arguments<'a>,
        Bound([rest, keywords]): &'a Bound,
        stray: &mut dyn FnMut(&'a Object, &'a Object) -> PyResult<bool>,
        objects: &mut Objects<'a>,
    ) -> PyResult<bool> {
        let (given, surplus) = arguments.positional().split_at(arguments.positional().len().min(self.positional));
        let rest = self.extras[0].then(|| host::tuple_of(surplus)).transpose()?.map(|it| &**rest.get_or_init(|| it));
        let keywords = self.extras[1].then(host::dict).transpose()?.map(|it| &**keywords.get_or_init(|| it));
        if !surplus.is_empty() && rest.is_none() {
            return Ok(false);
        }
        let (mut names, mut values) = (Objects::new(), Objects::new());
        for (name, value) in arguments.keywords() {
            match (self.named(name)?, keywords) {
                (Some(param), _) if names.len() < self.list.len() => {
                    names.push(&param.name);
                    values.push(value);
                }
                (None, Some(keywords)) => keywords.set_item(name, value)?,
                (None, None) if stray(name, value)? => {}
                _ => return Ok(false),
            }
        }
        let take = |index: usize, place: Option<usize>| {
            objects.push(match (place, self.list[index].written.passing) {
                (Some(place), _) => given.get(place).unwrap_or_else(|| &values[place - given.len()]),
                (None, Passing::ExtraPositional) => rest?,
                (None, Passing::ExtraKeywords) => keywords?,
                (None, _) => self.list[index].default.as_ref()?,
            });
            Some(())
        };
        Ok(self.bind::<ANY_COUNT>(given.len(), &names, take).is_some())
    }

    fn named(&self, name: &Object) -> PyResult<Option<&Param>> {
        if let Some(param) = self.list.iter().find(|param| param.keyword == name.ptr().addr()) {
            return Ok(Some(param));
        }
        let may_be =
            |param: &Param| name.ready_text().zip(param.name.ready_text()).is_none_or(|(name, own)| name == own);
        let mut candidates = self.list.iter().filter(|param| param.keyword != 0 && may_be(param));
        candidates.find_map(|param| name.equals(&param.name).map(|is| is.then_some(param)).transpose()).transpose()
    }
}

/// Only a closure that is an argument can have an attribute.
#[inline(always)]
pub(super) fn inlined<F>(closure: F) -> F {
    closure
}
