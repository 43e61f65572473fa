//! A member at its place in a layout, and the quickest way to read it there.

use super::{Class, Instance, Layout, Member, Offsets, Value};
use crate::host::{self, Caught, Object, PyResult, Raised, exception, ffi};
use crate::model::flags::TR_PRIVATE;
use crate::model::kind::Scalar;
use crate::runtime::convert::number;
use crate::runtime::keeper::Kept;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub struct Field {
    pub class: Kept<Class>,
    pub member: Kept<Member>,
    pub offsets: Offsets,
    /// Whether a class earlier in the resolution order has a member of the same name.
    pub shadowed: bool,
    /// Whether it takes part in `repr`, comparison and hash.
    pub is_public: bool,
    pub(super) spot: Option<Spot>,
}

/// A number or an object that can be read as it lies, with no claim.
#[derive(Clone, Copy)]
pub struct Spot {
    sort: Sort,
    /// What a number is.
    scalar: Scalar,
    /// From the base of an instance.
    offset: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sort {
    Object,
    Int64,
    Double,
    Rare,
}

/// One member of each of some instances, for as long as they are locked and no code runs.
pub enum Glimpse<'a, const N: usize> {
    Objects([&'a Object; N]),
    Integers([i64; N]),
    Reals([f64; N]),
    Truths([bool; N]),
}

impl Spot {
    /// Those of the public members, if all have one and the base is the object itself.
    #[inline(always)]
    pub fn all_of(object: &Object) -> Option<&[Self]> {
        Layout::serving(object.type_ptr())?.spots.as_deref()
    }

    /// `None` for an object member that has no value, and for an integer above any signed one.
    ///
    /// # Safety
    /// These are the bases of instances that have this spot, and are locked for `'a`.
    #[inline(always)]
    pub unsafe fn glimpse<'a, const N: usize>(&self, bases: [*mut u8; N]) -> Option<Glimpse<'a, N>> {
        let at = bases.map(|base| base.wrapping_add(self.offset));
        // SAFETY: the caller's promise, and the member is of this type. Ranges are tested to avoid a jump table.
        unsafe {
            if self.sort <= Sort::Int64 {
                if self.sort == Sort::Int64 {
                    return Some(Glimpse::Integers(at.map(|at| *at.cast())));
                }
                let objects = at.map(|at| *at.cast::<*mut ffi::PyObject>());
                return objects
                    .iter()
                    .all(|it| !it.is_null())
                    .then(|| Glimpse::Objects(objects.map(|it| Object::at(it))));
            }
            if self.sort == Sort::Double {
                return Some(Glimpse::Reals(at.map(|at| *at.cast())));
            }
            let scalar = host::rarely(self.scalar);
            let integers = || at.map(|at| number::load(scalar, at).integer);
            Some(match scalar {
                Scalar::F32 => Glimpse::Reals(at.map(|at| number::load(scalar, at).real)),
                Scalar::Bool => Glimpse::Truths(at.map(|at| *at != 0)),
                Scalar::U64 if integers().iter().any(|&integer| integer < 0) => return None,
                _ => Glimpse::Integers(integers()),
            })
        }
    }
}

impl Field {
    pub(super) fn new(class: Kept<Class>, member: Kept<Member>, offsets: Offsets, shadowed: bool) -> Self {
        let sort = match member.number() {
            Some(Scalar::I64) => Some(Sort::Int64),
            Some(Scalar::F64) => Some(Sort::Double),
            Some(_) => Some(Sort::Rare),
            None => member.is_object().then_some(Sort::Object),
        };
        let (scalar, offset) = (member.number().unwrap_or(Scalar::I64), offsets.data + member.span.offset);
        let spot = sort.filter(|_| class.is_direct()).map(|sort| Spot { sort, scalar, offset });
        Self { class, member, offsets, shadowed, is_public: !member.flags.has(TR_PRIVATE), spot }
    }

    /// Its name among all the fields of a layout.
    #[inline(always)]
    pub fn key(&self) -> Cow<'static, str> {
        if self.shadowed {
            format!("{}.{}", self.class.name, self.member.name()).into()
        } else {
            self.member.name().into()
        }
    }

    /// Whether the derived `__init__` takes it.
    pub fn is_initialised(&self) -> bool {
        self.is_public && self.member.is_storable() && !self.shadowed
    }

    /// `None` if it has to be read with more care.
    ///
    /// # Safety
    /// The instance is locked, and the field is in its layout.
    #[inline(always)]
    pub unsafe fn glimpse<'a>(&self, instance: &Instance<'a>) -> Option<Glimpse<'a, 1>> {
        // SAFETY: the caller's promise.
        unsafe { self.spot?.glimpse([instance.base]) }
    }

    #[inline(always)]
    pub fn read(&self, instance: &Instance) -> PyResult<Value> {
        let mut room = host::Room::default();
        // SAFETY: no code runs while it is locked, and callers take the field from this instance's layout.
        unsafe {
            let _held = room.lock(Some(instance.object), None);
            match self.glimpse(instance) {
                Some(Glimpse::Objects([object])) => return Ok(Value::Object(object.to_owned())),
                Some(Glimpse::Integers([integer])) => return Ok(Value::Integer(integer)),
                Some(Glimpse::Reals([real])) => return Ok(Value::Real(real)),
                Some(Glimpse::Truths([truth])) => return Ok(Value::Object(host::boolean(truth).to_owned())),
                None => {}
            }
        }
        self.read_with_claim(instance)
    }

    /// As [`Self::read`], for showing and comparing. Bytes in text that are not UTF-8 become surrogates.
    #[inline(always)]
    pub fn read_escaped(&self, instance: &Instance) -> PyResult<Value> {
        self.read(instance).or_else(escaped)
    }

    #[inline(never)]
    fn read_with_claim(&self, instance: &Instance) -> PyResult<Value> {
        self.member.read(instance.part_with(self))
    }
}

#[cold]
fn escaped(raised: Raised) -> PyResult<Value> {
    let error = raised.is(exception!(PyExc_UnicodeDecodeError)).then(Caught::take).flatten().ok_or(raised)?;
    let (encoding, errors) = (host::string("utf-8")?, host::string("surrogateescape")?);
    error.value().attr("object")?.call_method("decode", &[&encoding, &errors]).map(Value::Object)
}
