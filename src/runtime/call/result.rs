//! What a function gives back: its C result, and the outputs that it fills through pointers.

use super::{Body, Source, binding::inlined};
use crate::abi::TrValue;
use crate::host::{self, Block, FreeList, Indicator, Memory, NumberCache, Object, Owned, PyResult, Raised};
use crate::host::{api, catching};
use crate::model::{Extent, Scalar, extent::OBJECT_ALIGNMENT};
use crate::runtime::convert::kinds::{AnyObject, Nothing, Number, Struct};
use crate::runtime::convert::{Conversion, Value};
use std::{fmt, mem::MaybeUninit};

/// The shape that stands for any result.
pub(super) const ANY_RESULT: usize = Shape::SPECIALISED.len();
pub(super) const NO_RESULT: usize = Shape::Nothing as usize;

/// The commonest results, which are made without asking their kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
enum Shape {
    Double,
    Int64,
    Nothing,
    Bool,
    Uint64,
    Int32,
    Object,
    /// Anything else of two words or less.
    Small,
    /// A struct with nothing to release, which the thunk writes straight into a new object.
    Plain,
    Other,
}

impl Shape {
    const SPECIALISED: [Self; 8] =
        [Self::Double, Self::Int64, Self::Nothing, Self::Bool, Self::Uint64, Self::Int32, Self::Object, Self::Plain];
}

/// What a caller wants a result as.
pub trait Outcome: Sized {
    fn of_object(object: PyResult<Owned>) -> PyResult<Self>;
    fn of_value(value: Value, numbers: &NumberCache) -> PyResult<Self>;
}

impl Outcome for Owned {
    #[inline(always)]
    fn of_object(object: PyResult<Owned>) -> PyResult<Self> {
        object
    }

    #[inline(always)]
    fn of_value(value: Value, numbers: &NumberCache) -> PyResult<Self> {
        value.cached(numbers)
    }
}

/// For the slots that answer with a C integer.
impl Outcome for Value {
    #[inline(always)]
    fn of_object(object: PyResult<Owned>) -> PyResult<Self> {
        object.map(Self::Object)
    }

    #[inline(always)]
    fn of_value(value: Value, _: &NumberCache) -> PyResult<Self> {
        Ok(value)
    }
}

pub struct Results {
    shape: Shape,
    /// The type of a plain result, which its module keeps, and the offset of its struct.
    plain: (*mut host::ffi::PyObject, usize),
    number: Option<Number>,
    numbers: NumberCache,
    pub(super) indicator: Indicator,
    pub main: Conversion,
    /// By their place among the C parameters.
    pub outputs: Vec<(usize, Conversion)>,
}

/// Names a function's result in an error.
fn subject(source: &Source) -> impl fmt::Display {
    fmt::from_fn(|out| write!(out, "the result of {}()", source.qualified_name()))
}

impl Body {
    /// Gives `run` room for the C result, and converts that. `run` may give an object to return in its place.
    /// The result is likely to be of the type of `operand`.
    ///
    /// # Safety
    /// `run` writes the result, and `shape` is [`Results::shape`] or any.
    #[inline(always)]
    pub(super) unsafe fn produce<T: Outcome>(
        &self,
        shape: usize,
        operand: Option<&Object>,
        mut run: impl FnMut(*mut u8) -> Option<Owned>,
    ) -> PyResult<T> {
        let (results, is_any) = (&self.results, shape >= ANY_RESULT);
        let shape = Shape::SPECIALISED.get(shape).copied().unwrap_or(results.shape);
        // SAFETY: the room has what the shape says. A plain type is a heap type, with only its struct to fill.
        unsafe {
            if shape >= Shape::Plain {
                is_any.then(std::hint::cold_path);
                // Only the general path, which takes any shape, outlasts the type.
                if shape == Shape::Other || is_any && results.main.kind.storage().is_none_or(|it| it.native.is_none()) {
                    return T::of_object(self.produce_other(&mut { run }));
                }
                let (list, offset) = (FreeList::of(Object::at(results.plain.0)), results.plain.1);
                let made = operand.map_or(list, |operand| list.reached_from(operand)).allocate()?;
                host::track(&made);
                let instead = run(made.ptr().cast::<u8>().add(offset));
                if let Err(raised) = results.indicator.check() {
                    return Err(self.fail(raised, made));
                }
                return T::of_object(Ok(instead.unwrap_or(made)));
            }
            // The optimiser may test it before it knows that the function is void, which valgrind would report.
            let mut room = if is_any { MaybeUninit::zeroed() } else { MaybeUninit::<TrValue>::uninit() };
            let instead = run(room.as_mut_ptr().cast());
            let (value, raised) =
                (Memory::new(room.as_mut_ptr().cast(), size_of::<TrValue>()), results.indicator.check());
            if raised.is_err() || instead.is_some() {
                return T::of_object(host::rarely(self.conclude(value.ptr(), raised.map(|()| instead))));
            }
            let number = inlined(
                #[inline(always)]
                |scalar| T::of_value(Number(scalar).read(value)?, &results.numbers),
            );
            // Tests of ranges, since a jump table would cost as much as a call.
            if shape <= Shape::Int64 {
                if shape == Shape::Double { number(Scalar::F64) } else { number(Scalar::I64) }
            } else if shape <= Shape::Bool {
                if shape == Shape::Bool { number(Scalar::Bool) } else { T::of_object(Ok(host::none().to_owned())) }
            } else if shape <= Shape::Int32 {
                if shape == Shape::Int32 { number(Scalar::I32) } else { number(Scalar::U64) }
            } else {
                T::of_object(match (shape == Shape::Object).then(|| AnyObject::cell(value).replace(None)) {
                    Some(Some(object)) if results.main.admits_anything() => Ok(object),
                    Some(Some(object)) => self.checked(object),
                    _ if let Some(number) = results.number => results.narrow(number, value),
                    _ => self.convert(Memory::new(value.ptr(), results.main.c.extent.size)),
                })
            }
        }
    }

    /// Converts a result, and frees what it owns.
    #[inline(never)]
    fn convert(&self, value: Memory) -> PyResult<Owned> {
        let Results { main, numbers, .. } = &self.results;
        catching(|| {
            let outcome = main.returned(value, subject(&self.source)).and_then(|it| it.cached(numbers));
            main.kind.release(value);
            outcome
        })
    }

    /// Converts a result unless there is an exception or an object in its place, and frees what it owns.
    ///
    /// # Safety
    /// The thunk has written its result there.
    #[inline(never)]
    unsafe fn conclude(&self, result: *mut u8, instead: PyResult<Option<Owned>>) -> PyResult<Owned> {
        // SAFETY: that is a value of the result's kind.
        let value = unsafe { Memory::new(result, self.results.main.c.extent.size) };
        let Some(instead) = instead.transpose() else { return self.convert(value) };
        catching(|| {
            let outcome = instead.map_err(|raised| self.trace(raised));
            self.results.main.kind.release(value);
            outcome
        })
    }

    #[inline(never)]
    fn checked(&self, object: Owned) -> PyResult<Owned> {
        catching(|| self.results.main.check_returned(object, subject(&self.source)))
    }

    #[cold]
    #[inline(never)]
    fn fail(&self, raised: Raised, _unwanted: Owned) -> Raised {
        catching(|| Ok(self.trace(raised))).unwrap_or(raised)
    }

    /// # Safety
    /// `run` writes the result.
    #[cold]
    #[inline(never)]
    unsafe fn produce_other(&self, run: &mut dyn FnMut(*mut u8) -> Option<Owned>) -> PyResult<Owned> {
        let Results { main, indicator, .. } = &self.results;
        // SAFETY: the room is for the result, which is not used again.
        catching(|| unsafe {
            // Made first, so that what a struct owns has somewhere to go whatever happens next.
            let made =
                main.kind.storage().map(|storage| PyResult::Ok((storage, storage.instantiate()?))).transpose()?;
            with_room(main.c.extent, |result| {
                let (instead, raised) = (run(result), indicator.check());
                let Some((storage, made)) = made else { return self.conclude(result, raised.map(|()| instead)) };
                let raised = raised.map_err(|raised| self.trace(raised));
                storage.expect_part(&made)?.move_in(Memory::new(result, storage.extent.size));
                raised.map(|()| instead.unwrap_or(made))
            })
        })
    }

    /// Joins the outputs to the main result, unless that `is_replaced`, and frees what they own.
    pub(super) fn gather<'a>(
        &self,
        main: PyResult<Owned>,
        is_replaced: bool,
        cell: impl Fn(usize) -> Memory<'a>,
    ) -> PyResult<Owned> {
        let all = &self.results.outputs;
        let mut outputs = all.iter().map(|(place, it)| it.returned(cell(*place), subject(&self.source))?.into_object());
        let whole = main.and_then(|main| match (self.results.main.is::<Nothing>(), all.len()) {
            _ if is_replaced => Ok(main),
            (true, 1) => outputs.next().expect("there is one"),
            (true, _) => host::tuple(outputs),
            (false, _) => host::tuple([Ok(main)].into_iter().chain(outputs)),
        });
        all.iter().for_each(|(place, output)| output.kind.release(cell(*place)));
        whole
    }
}

impl Results {
    pub(super) fn new(source: &Source, main: Conversion, outputs: Vec<(usize, Conversion)>) -> Self {
        let Extent { size, alignment } = main.c.extent;
        let storage = main.kind.storage().filter(|_| main.is::<Struct>());
        let plain = storage.filter(|it| it.is_plain).and_then(|it| Some((it.native.ptr(), it.offsets?.data)));
        let number = main.downcast::<Number>().copied();
        let shape = match number.map(|number| number.0) {
            Some(Scalar::F64) => Shape::Double,
            Some(Scalar::I64) => Shape::Int64,
            Some(Scalar::U64) => Shape::Uint64,
            Some(Scalar::I32) => Shape::Int32,
            Some(Scalar::Bool) => Shape::Bool,
            _ if main.is::<Nothing>() => Shape::Nothing,
            _ if main.is::<AnyObject>() => Shape::Object,
            _ if plain.is_some() => Shape::Plain,
            _ if storage.is_none() && size <= size_of::<TrValue>() && alignment <= align_of::<TrValue>() => {
                Shape::Small
            }
            _ => Shape::Other,
        };
        let (numbers, indicator) = (NumberCache::default(), source.scope.store.interpreter.indicator);
        Self { shape, plain: plain.unwrap_or_default(), number, numbers, indicator, main, outputs }
    }

    #[inline(never)]
    fn narrow(&self, number: Number, value: Memory) -> PyResult<Owned> {
        number.read(value)?.cached(&self.numbers)
    }

    /// A number up to [`ANY_RESULT`], by which callers pick code that is specialised for it.
    pub(super) fn shape(&self) -> usize {
        Shape::SPECIALISED.iter().position(|&shape| shape == self.shape).unwrap_or(ANY_RESULT)
    }

    fn parts(&self) -> Vec<&Conversion> {
        let has_main = self.outputs.is_empty() || !self.main.is::<Nothing>();
        has_main.then_some(&self.main).into_iter().chain(self.outputs.iter().map(|(_, output)| output)).collect()
    }

    /// Checks an object that is to be returned in place of all of these.
    pub(super) fn check_instead(&self, source: &Source, object: &Object) -> PyResult<()> {
        let fits =
            || if let [only] = self.parts()[..] { only.could_give(object) } else { Ok(object.as_tuple().is_some()) };
        if object.is(host::not_implemented()) || fits()? {
            return Ok(());
        }
        Err(host::raise!(
            PyExc_TypeError,
            "{} must be {}, not {}",
            subject(source),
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
        api::Py_GenericAlias(tuple, &parts)
    }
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
