//! What a function gives back: its C result, and the outputs that it fills through pointers.

use super::{Body, Overload, Purpose};
use crate::host::{self, Block, Indicator, Numbers, Object, Owned, PyResult, Raised, Spares, catching, py};
use crate::model::declaration::Declared;
use crate::model::extent::{Extent, OBJECT_ALIGNMENT};
use crate::model::flags::TR_RESULT_OWNED;
use crate::model::form::{Form, Framing, Shape};
use crate::model::kind::Scalar;
use crate::model::mistake::Mistake;
use crate::model::plan::Plan;
use crate::model::signature::Signature;
use crate::refuse;
use crate::runtime::abi::{TrBytes, TrValue};
use crate::runtime::convert::{Conversion, number};
use crate::runtime::keeper::Kept;
use crate::runtime::module::{Attempt, Live, Registry};
use std::fmt;
use std::mem::MaybeUninit;

/// The shape that stands for any result.
pub(super) const ANY_RESULT: usize = Common::SHAPES.len();

/// The shape of `void`.
pub(super) const NO_RESULT: usize = Common::Nothing as usize;

/// The commonest results, which need no more than a look at this.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(super) enum Common {
    Double,
    Integer,
    Nothing,
    Bool,
    Natural,
    Int32,
    Object,
    /// Anything else that is one word or less, and owns nothing.
    Narrow,
    /// A struct with nothing to release, which the thunk writes straight into a new object.
    Plain,
    Other,
}

impl Common {
    /// Those that have code of their own.
    const SHAPES: [Self; 8] =
        [Self::Double, Self::Integer, Self::Nothing, Self::Bool, Self::Natural, Self::Int32, Self::Object, Self::Plain];
}

/// What a caller wants a result as.
pub trait Outcome: Sized {
    fn of_object(object: Owned) -> Self;
    fn of_integer(integer: i64, numbers: &Numbers) -> PyResult<Self>;
}

impl Outcome for Owned {
    #[inline(always)]
    fn of_object(object: Owned) -> Self {
        object
    }

    #[inline(always)]
    fn of_integer(integer: i64, numbers: &Numbers) -> PyResult<Self> {
        numbers.int(integer)
    }
}

pub struct Results {
    common: Common,
    /// The type of a plain result, with the offset of its struct.
    plain: Option<(Spares, usize)>,
    numbers: Numbers,
    indicator: Indicator,
    pub main: Conversion,
    /// By their place among the C parameters.
    pub outputs: Box<[(usize, Conversion)]>,
}

/// Names a function's result in an error.
struct Subject<'a>(&'a Overload);

impl fmt::Display for Subject<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the result of {}()", self.0.qualified_name())
    }
}

/// Checks a planned result against the size that the compiler gave it.
pub(super) fn classify(
    overload: &Overload,
    plan: &Plan<Live>,
    signature: &Signature,
    c: &Declared,
    size: u32,
) -> Result<Common, Mistake> {
    let (text, shape) = (c.text, plan.result);
    let (expected, common) = match shape.form {
        _ if shape.by_reference => (size_of::<usize>(), Common::Other),
        Form::Nothing => (0, Common::Nothing),
        Form::Number(Scalar::F64) => (8, Common::Double),
        Form::Number(Scalar::I64) => (8, Common::Integer),
        Form::Number(Scalar::U64) => (8, Common::Natural),
        Form::Number(Scalar::I32) => (4, Common::Int32),
        Form::Number(Scalar::Bool) => (1, Common::Bool),
        Form::Object => (size_of::<usize>(), Common::Object),
        Form::Number(scalar) | Form::Flag(scalar) | Form::Enum(_, scalar) => (scalar.size(), Common::Narrow),
        Form::Text(Framing::Terminated) if !overload.source.flags.has(TR_RESULT_OWNED) => {
            (size_of::<usize>(), Common::Narrow)
        }
        Form::Text(Framing::Sized) | Form::Bytes(Framing::Sized) => (size_of::<TrBytes>(), Common::Other),
        Form::Instance(class) if class.plain_spares().is_some() => (class.extent.size, Common::Plain),
        Form::Instance(class) => (class.extent.size, Common::Other),
        Form::Converted(converter, _) if converter.functions.to_python.is_none() => {
            refuse!("the converter for the result `{text}` has no to_python", "give it one")
        }
        Form::Converted(converter, _) => (converter.extent.size, Common::Other),
        _ => (size_of::<usize>(), Common::Other),
    };
    if size as usize != expected {
        refuse!("the result `{text}` has {size} bytes where {expected} are expected", "return the registered type");
    }
    if overload.purpose == Purpose::InPlace && matches!(shape.form, Form::Nothing) && signature.returns.is_some() {
        refuse!("an in-place operator that returns void gives back `self`", "drop the result's annotation");
    }
    Ok(common)
}

impl Results {
    pub fn nothing(registry: Kept<Registry>) -> Self {
        let main = Conversion::unchecked(registry, Form::Nothing, None);
        Self {
            common: Common::Nothing,
            plain: None,
            numbers: Numbers::default(),
            indicator: registry.interpreter.indicator,
            main,
            outputs: Box::default(),
        }
    }

    pub(super) fn new(
        registry: Kept<Registry>,
        plan: &Plan<'static, Live>,
        common: Common,
        complete: bool,
    ) -> Attempt<Self> {
        let shape = plan.result;
        let conversion = |shape: Shape<'static, Live>| Conversion::new(registry, shape, complete);
        let outputs = plan.outputs.iter().map(|&(place, shape)| match shape.form {
            Form::Instance(_) | Form::Converted(..) => refuse!("an output cannot be a registered type", "return it"),
            _ => Ok((place, conversion(shape)?)),
        });
        Ok(Self {
            common,
            plain: if let Form::Instance(class) = shape.form { class.plain_spares() } else { None },
            numbers: Numbers::default(),
            indicator: registry.interpreter.indicator,
            main: conversion(shape)?,
            outputs: outputs.collect::<Attempt<_>>()?,
        })
    }

    /// A number up to [`ANY_RESULT`], by which callers pick code that is specialised for it.
    pub(super) fn shape(&self) -> usize {
        Common::SHAPES.iter().position(|&shape| shape == self.common).unwrap_or(ANY_RESULT)
    }

    /// Gives `run` room for the C result, and converts that. `run` may give an object to return in its place.
    /// The result is likely to be of the type of `operand`.
    ///
    /// # Safety
    /// `run` writes the result, and `SHAPE` is [`Self::shape`] or any.
    #[inline(always)]
    pub(super) unsafe fn produce<const SHAPE: usize, T: Outcome>(
        &self,
        body: &Body,
        operand: Option<&Object>,
        mut run: impl FnMut(*mut u8) -> Option<Owned>,
    ) -> PyResult<T> {
        let common = Common::SHAPES.get(SHAPE).copied().unwrap_or(self.common);
        // SAFETY: the caller's promise. A plain result has its class.
        unsafe {
            if common >= Common::Plain {
                if SHAPE >= ANY_RESULT {
                    std::hint::cold_path();
                }
                // Only the general path, which takes any shape, outlasts the type.
                let is_loaded = || matches!(self.main.shape.form, Form::Instance(class) if !class.public.is_none());
                if common == Common::Other || SHAPE >= ANY_RESULT && !is_loaded() {
                    return self.produce_other(body.overload, &mut { run }).map(T::of_object);
                }
                let (spares, offset) = self.plain.unwrap_unchecked();
                let made = operand.map_or(spares, |operand| spares.reached_from(operand)).allocate()?;
                host::track(&made);
                let instead = run(made.ptr().cast::<u8>().add(offset));
                if let Err(raised) = self.indicator.check() {
                    return Err(fail(body, raised, made));
                }
                return Ok(T::of_object(instead.unwrap_or(made)));
            }
            // The optimiser may test it before it knows that the function is void, which valgrind would report.
            let mut room = if SHAPE >= ANY_RESULT { MaybeUninit::new(0_u64) } else { MaybeUninit::uninit() };
            let at = room.as_mut_ptr().cast::<u8>();
            let instead = run(at);
            if let Err(raised) = self.indicator.check() {
                return self.discard(body, at, Err(raised)).map(T::of_object);
            } else if let Some(instead) = instead {
                return self.discard(body, at, Ok(instead)).map(T::of_object);
            }
            // Tests of ranges, since a jump table would cost as much as a call.
            let integer = if common <= Common::Integer {
                if common == Common::Double {
                    return self.numbers.float(*at.cast()).map(T::of_object);
                }
                *at.cast()
            } else if common <= Common::Bool {
                let object = if common == Common::Bool { host::boolean(*at != 0) } else { host::none() };
                return Ok(T::of_object(object.to_owned()));
            } else if common == Common::Int32 {
                (*at.cast::<i32>()).into()
            } else if common == Common::Natural && *at.cast::<i64>() >= 0 {
                *at.cast()
            } else {
                let object = if common == Common::Object { *at.cast() } else { std::ptr::null_mut() };
                return match Owned::new(object) {
                    Ok(object) if self.main.admits_anything() => Ok(object),
                    Ok(object) => self.checked(body, object),
                    Err(_) => self.narrow(body, at),
                }
                .map(T::of_object);
            };
            T::of_integer(integer, &self.numbers)
        }
    }

    /// # Safety
    /// `at` has the C result, which is not wanted.
    #[cold]
    #[inline(never)]
    unsafe fn discard(&self, body: &Body, at: *mut u8, outcome: PyResult<Owned>) -> PyResult<Owned> {
        // SAFETY: the caller's promise.
        catching(|| unsafe {
            self.main.discard(at, false);
            outcome.map_err(|raised| body.overload.trace(raised))
        })
    }

    /// # Safety
    /// `at` has the C result, which owns nothing.
    #[inline(never)]
    unsafe fn narrow(&self, body: &Body, at: *mut u8) -> PyResult<Owned> {
        // SAFETY: the caller's promise.
        catching(|| unsafe {
            match self.main.shape.form {
                Form::Number(Scalar::F32) => self.numbers.float((*at.cast::<f32>()).into()),
                Form::Number(scalar) if scalar != Scalar::U64 => self.numbers.int(number::load(scalar, at).integer),
                _ => self.main.returned(at, Subject(body.overload)),
            }
        })
    }

    #[inline(never)]
    fn checked(&self, body: &Body, object: Owned) -> PyResult<Owned> {
        catching(|| self.main.check_returned(object, Subject(body.overload)))
    }

    #[cold]
    #[inline(never)]
    fn produce_other(&self, overload: &Overload, run: &mut dyn FnMut(*mut u8) -> Option<Owned>) -> PyResult<Owned> {
        catching(|| self.produce_in_room(overload, run))
    }

    fn produce_in_room(&self, overload: &Overload, run: &mut dyn FnMut(*mut u8) -> Option<Owned>) -> PyResult<Owned> {
        let (main, subject) = (&self.main, Subject(overload));
        let (extent, made) = match main.shape.form {
            // Made first, so that what the struct owns has somewhere to go whatever happens next.
            Form::Instance(class) if !main.shape.by_reference => (class.extent, Some((class, class.instantiate()?))),
            Form::Converted(converter, _) => (converter.extent, None),
            _ => (Extent { size: size_of::<TrValue>(), alignment: align_of::<TrValue>() }, None),
        };
        with_room(extent, |at| {
            let instead = run(at);
            let outcome = self.indicator.check().map_err(|raised| overload.trace(raised));
            // SAFETY: the thunk wrote a result of this form.
            unsafe {
                if let Some((class, made)) = made {
                    class.move_into(&made, at);
                    return outcome.map(|()| instead.unwrap_or(made));
                }
                let result = outcome.and_then(|()| match instead {
                    Some(instead) => Ok(instead),
                    None if main.shape.by_reference => main.null(&subject),
                    None => main.returned(at, &subject),
                });
                main.discard(at, overload.source.flags.has(TR_RESULT_OWNED));
                result
            }
        })
    }

    /// Joins the outputs to the main result, and frees what they own.
    ///
    /// # Safety
    /// `cells` has each output at its place, zeroed or filled by the function.
    pub unsafe fn gather(
        &self,
        overload: &Overload,
        main: PyResult<Owned>,
        cells: *mut TrValue,
        replaced: bool,
    ) -> PyResult<Owned> {
        let subject = Subject(overload);
        // SAFETY: the caller's promise.
        let outputs =
            self.outputs.iter().map(|(place, output)| unsafe { output.returned(cells.add(*place).cast(), &subject) });
        let whole = main.and_then(|main| match (self.main.shape.form, outputs.len()) {
            _ if replaced => Ok(main),
            (Form::Nothing, 1) => { outputs }.next().expect("there is one"),
            (Form::Nothing, _) => host::tuple(outputs),
            _ => host::tuple([Ok(main)].into_iter().chain(outputs)),
        });
        // SAFETY: the caller's promise.
        self.outputs.iter().for_each(|(place, output)| unsafe { output.discard(cells.add(*place).cast(), false) });
        whole
    }

    fn parts(&self) -> Vec<&Conversion> {
        let has_main = self.outputs.is_empty() || !matches!(self.main.shape.form, Form::Nothing);
        has_main.then_some(&self.main).into_iter().chain(self.outputs.iter().map(|(_, output)| output)).collect()
    }

    /// Checks an object that is to be returned in place of all of these.
    pub(super) fn check_instead(&self, overload: &Overload, object: &Object) -> PyResult<()> {
        let fits =
            || if let [only] = self.parts()[..] { only.could_give(object) } else { Ok(object.as_tuple().is_some()) };
        if object.is(host::not_implemented()) || fits()? {
            return Ok(());
        }
        Err(host::raise!(
            PyExc_TypeError,
            "{} must be {}, not {}",
            Subject(overload),
            self.expected(),
            object.type_name()
        ))
    }

    pub fn expected(&self) -> String {
        match self.parts().iter().map(|part| part.expected()).collect::<Vec<_>>().as_slice() {
            [only] => only.clone(),
            several => format!("tuple[{}]", several.join(", ")),
        }
    }

    pub fn annotation(&self) -> PyResult<Owned> {
        if let [only] = self.parts()[..] {
            return only.annotation(true);
        }
        let parts = host::tuple(self.parts().iter().map(|part| part.annotation(true)))?;
        let tuple = host::builtin!(PyTuple_Type);
        Owned::new(py!(Py_GenericAlias(tuple.ptr(), parts.ptr())))
    }
}

#[cold]
#[inline(never)]
fn fail(body: &Body, raised: Raised, _unwanted: Owned) -> Raised {
    catching(|| Ok(body.overload.trace(raised))).unwrap_or(raised)
}

/// Runs `work` with room for a value, on the stack if that will do.
#[inline(always)]
fn with_room<T>(extent: Extent, work: impl FnOnce(*mut u8) -> PyResult<T>) -> PyResult<T> {
    #[repr(align(16))]
    struct Room(MaybeUninit<[u8; 128]>);
    let mut room = Room(MaybeUninit::uninit());
    let is_small = extent.size <= size_of::<Room>() && extent.alignment <= OBJECT_ALIGNMENT;
    let block = (!is_small).then(|| Block::new(extent.size, extent.alignment)).transpose()?;
    work(block.as_ref().map_or(room.0.as_mut_ptr().cast(), Block::ptr))
}
