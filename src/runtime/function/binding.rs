//! Matching arguments to parameters, as `def` does.

use super::{Arguments, MAX_UNROLLED};
use crate::host::{self, Object, Owned, PyResult};
use crate::model::mistake::Mistake;
use crate::model::signature::Passing;
use crate::refuse;
use crate::runtime::convert::{Param, Quick};

pub struct Parameters {
    pub list: Box<[Param]>,
    pub positional_only: usize,
    /// How many can be given by position.
    pub positional: usize,
    /// How many must be given by position, in a call with no keywords.
    pub required: usize,
    /// The fewest by position after which every default is a [`Param::preset`], and how many counts from that will do.
    pub(super) leading: (usize, usize),
    /// Whether there is a `*args` or a `**kwargs`.
    pub has_extras: bool,
    /// Each of the first parameters' [`Param::keyword`], side by side to be searched at once.
    pub(super) keywords: [usize; MAX_UNROLLED],
    /// And their [`Param::quick`], with no pointer to follow.
    pub(super) quicks: [Quick; MAX_UNROLLED],
}

/// Room for the objects of a call that does not give them all in order.
#[derive(Default)]
pub struct Bound<'a> {
    few: [Option<&'a Object>; MAX_UNROLLED],
    many: Vec<Option<&'a Object>>,
    /// Owns the `*args` and `**kwargs` among the objects.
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
        self.arrange(arguments, bound.insert(Bound::default()), stray)
    }

    fn arrange<'a, 'b>(
        &self,
        arguments: Arguments<'a>,
        Bound { few, many, extras }: &'b mut Bound<'a>,
        stray: &mut dyn FnMut(&'a Object, &'a Object) -> PyResult<bool>,
    ) -> PyResult<Option<&'b [&'a Object]>> {
        let objects = few.get_mut(..self.list.len()).unwrap_or_else(|| {
            many.resize(self.list.len(), None);
            many
        });
        let (given, values) = arguments.all().split_at(arguments.positional);
        let (given, surplus) = given.split_at(given.len().min(self.positional));
        for (index, (object, param)) in objects.iter_mut().zip(&self.list).enumerate() {
            let (place, extra) = match param.written.passing {
                Passing::ExtraPositional => (0, host::tuple_of(surplus)?),
                Passing::ExtraKeywords => (1, host::dict()?),
                _ => {
                    *object = given.get(index).copied();
                    continue;
                }
            };
            // SAFETY: `extras` owns it for as long as `objects` has the reference.
            *object = Some(unsafe { Object::at(extras[place].insert(extra).ptr()) });
        }
        if !surplus.is_empty() && extras[0].is_none() {
            return Ok(None);
        }
        for (&name, &value) in arguments.names().iter().zip(values) {
            match (self.named(name)?, &extras[1]) {
                (Some(index), _) if objects[index].replace(value).is_none() => {}
                (None, Some(keywords)) => keywords.set_item(name, value)?,
                (None, None) if stray(name, value)? => {}
                _ => return Ok(None),
            }
        }
        for (object, param) in objects.iter_mut().zip(&self.list).filter(|(object, _)| object.is_none()) {
            let Some(default) = param.default else { return Ok(None) };
            *object = Some(default);
        }
        // SAFETY: every place is filled.
        Ok(Some(unsafe { std::slice::from_raw_parts(objects.as_ptr().cast(), objects.len()) }))
    }

    /// Names from source code are interned, so nearly all are found by address.
    fn named(&self, name: &Object) -> PyResult<Option<usize>> {
        if let Some(index) = self.list.iter().position(|param| param.keyword == name.ptr().addr()) {
            return Ok(Some(index));
        }
        let may_be = |param: &Param| match (name.ready_text(), param.name.ready_text()) {
            (Some(name), Some(own)) => name == own,
            _ => true,
        };
        let mut candidates = self.list.iter().enumerate().filter(|(_, param)| param.keyword != 0 && may_be(param));
        candidates
            .find_map(|(index, param)| name.equals(&param.name).map(|is| is.then_some(index)).transpose())
            .transpose()
    }
}
