//! A member at its place in a layout, and the quickest way to read it there.

use super::{Class, Member};
use crate::host::{self, Caught, Memory, Object, PyResult, Raised, Shared, TypeObject, exception};
use crate::model::{Scalar, flags::TR_PRIVATE};
use crate::runtime::convert::{Value, kinds::Number};
use crate::runtime::instance::{Instance, Layout, Part, Place};
use std::borrow::Cow;

#[derive(Clone)]
pub struct Field {
    pub class: Shared<Class>,
    pub member: Shared<Member>,
    /// From the base of an instance, unless its struct is over-aligned.
    pub offset: usize,
    /// Whether a class earlier in the resolution order has a member of the same name.
    pub is_shadowed: bool,
    /// Whether it takes part in `repr`, comparison and hash.
    pub is_public: bool,
    pub(super) inline: Option<InlineField>,
}

/// A number, or else an object, that can be read where it lies with no claim.
#[derive(Clone, Copy)]
pub struct InlineField(Option<Number>, usize);

impl InlineField {
    /// `None` for an object member that has no value, and for an integer above any signed one.
    ///
    /// # Safety
    /// Each is the base of an instance that has this field. For `'a` they are locked, and no code runs.
    #[inline(always)]
    unsafe fn peek<'a, const N: usize>(self, bases: [*mut u8; N]) -> [Option<Value<&'a Object>>; N] {
        // SAFETY: the member is there, and no read of it is wider than it is.
        let members = bases.map(|base| unsafe { Memory::new(base.add(self.1), size_of::<u64>()) });
        // The commonest come first, since a jump table would cost them more than the read.
        match self.0 {
            // SAFETY: it holds an object or NULL, and nothing replaces that for `'a`.
            None => members.map(|it| unsafe { Object::maybe(*it.ptr().cast()) }.map(Value::Object)),
            Some(Number(Scalar::I64)) => members.map(|it| Some(Value::Int(it.read()))),
            Some(number) if number.0 == Scalar::F64 => members.map(|it| Some(Value::Float(it.read()))),
            Some(number) => host::rarely(members.map(
                #[inline(always)]
                |it| number.to_plain(number.widen(it)),
            )),
        }
    }
}

/// The public members of some objects of one class, side by side, if that compares them and has them all inline.
///
/// # Safety
/// While the members are in use, the objects are locked and no code runs.
#[inline(always)]
pub unsafe fn compared<const N: usize>(
    objects: [&Object; N],
) -> Option<impl ExactSizeIterator<Item = [Option<Value<&Object>>; N]>> {
    let is_one_class = objects.iter().all(|it| it.class().is(objects[0].class()));
    let fields = Layout::serving(TypeObject::of(objects[0]))?.data().compared.as_deref().filter(|_| is_one_class)?;
    let bases = objects.map(|it| it.ptr().cast());
    // SAFETY: they have the layout with these fields, which has no block.
    Some(fields.iter().map(
        #[inline(always)]
        move |field| unsafe { field.peek(bases) },
    ))
}

impl Field {
    /// The members of these classes, which are in resolution order, as a dataclass would list them.
    pub(super) fn all(classes: &[Shared<Class>], places: &[Place]) -> Box<[Self]> {
        let (mut seen, mut fields) = (rustc_hash::FxHashSet::default(), Vec::new());
        for (class, place) in classes.iter().zip(places) {
            for member in class.members.iter().rev().cloned() {
                let offset = place.offsets.data + member.span.offset;
                let is_inline = class.is_direct() && (member.is_object() || member.number().is_some());
                let (is_shadowed, is_public) = (!seen.insert(member.name()), !member.flags.has(TR_PRIVATE));
                let inline = is_inline.then(|| InlineField(member.number(), offset));
                fields.push(Self { class: class.clone(), member, offset, is_shadowed, is_public, inline });
            }
        }
        fields.into_iter().rev().collect()
    }

    /// Its name among all the fields of a layout.
    #[inline(always)]
    pub fn key(&self) -> Cow<'static, str> {
        if self.is_shadowed { self.member.to_string().into() } else { self.member.name().into() }
    }

    /// Whether the derived `__init__` takes it.
    pub fn is_initialised(&self) -> bool {
        self.is_public && self.member.is_writable && !self.is_shadowed
    }
}

/// A field of one instance.
#[derive(Clone, Copy)]
pub struct FieldOf<'a>(pub &'a Field, Instance<'a>);

impl<'a> Instance<'a> {
    #[inline(always)]
    pub(super) fn fields(self) -> impl Iterator<Item = FieldOf<'a>> + Clone {
        self.layout.data().fields.iter().map(move |field| FieldOf(field, self))
    }
}

impl std::ops::Deref for FieldOf<'_> {
    type Target = Field;

    fn deref(&self) -> &Field {
        self.0
    }
}

impl<'a> FieldOf<'a> {
    #[inline]
    pub fn part(self) -> Part<'a> {
        self.1.part(&self.class).expect("the field is in its layout")
    }

    /// `None` if it has to be read with more care.
    #[inline(always)]
    pub fn read_inline(self) -> Option<Value> {
        let field = self.inline?;
        host::locked(
            self.1.object,
            #[inline(always)]
            || {
                // SAFETY: the field is in the instance's layout, and is given a reference before any code runs.
                let [value] = unsafe { field.peek([self.1.base()]) };
                value.map(Value::owned)
            },
        )
    }

    #[inline(always)]
    pub fn read(self) -> PyResult<Value> {
        #[inline(never)]
        fn claiming(field: FieldOf) -> PyResult<Value> {
            field.member.read(field.part())
        }
        self.read_inline().map_or_else(|| claiming(self), Ok)
    }

    /// See [`Member::save`].
    #[inline]
    pub fn save(self) -> PyResult<Value> {
        self.read_inline().map_or_else(|| self.member.save(self.part()), Ok)
    }

    /// As [`Self::read`], for showing and comparing. Bytes in text that are not UTF-8 become surrogates.
    #[inline(always)]
    pub fn read_escaped(self) -> PyResult<Value> {
        self.read().or_else(escaped)
    }
}

#[cold]
fn escaped(raised: Raised) -> PyResult<Value> {
    let error = raised.is(exception!(PyExc_UnicodeDecodeError)).then(Caught::take).flatten().ok_or(raised)?;
    host::decode_with(error.value().attr("object")?.as_bytes().unwrap_or_default(), c"surrogateescape")
        .map(Value::Object)
}
