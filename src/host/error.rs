//! Python's error indicator.

use super::{Object, Owned, Writer, WriterRoom, ffi, py};
use std::ffi::c_int;
use std::ptr::null_mut;

/// Says that the error indicator is set.
#[derive(Debug, Clone, Copy)]
pub struct Raised;

pub type PyResult<T> = Result<T, Raised>;

/// A builtin exception class: `exception!(PyExc_TypeError)`.
macro_rules! exception {
    ($class:ident) => {{
        #[allow(unused_unsafe, reason = "the caller may be in an unsafe block already")]
        // SAFETY: the builtin exception classes are static.
        let class = unsafe { $crate::host::Object::at($crate::host::ffi::$class) };
        class
    }};
}
pub(crate) use exception;

/// Raises a builtin exception with a formatted message, and evaluates to [`Raised`].
macro_rules! raise {
    ($class:ident, $($message:tt)+) => {
        $crate::host::raise_message($crate::host::exception!($class), format_args!($($message)+))
    };
}
pub(crate) use raise;

#[cold]
#[inline(never)]
pub fn raise_message(class: &Object, message: std::fmt::Arguments) -> Raised {
    super::faults::may_panic();
    let mut room = WriterRoom::uninit();
    let mut text = Writer::new(&mut room);
    match std::fmt::write(&mut text, message).map_err(|_| Raised).and_then(|()| text.finish()) {
        Ok(message) => raise_value(class, &message),
        Err(raised) => raised,
    }
}

pub fn raise_value(class: &Object, value: &Object) -> Raised {
    py!(PyErr_SetObject(class.ptr(), value.ptr()));
    Raised
}

#[cold]
pub fn no_memory() -> Raised {
    py!(PyErr_NoMemory());
    Raised
}

/// Refuses what an object's `__bool__` returned, in the words of the running CPython.
#[cold]
pub fn refuse_truth(object: &Object, result: &Object) -> Raised {
    if cfg!(Py_3_15) {
        let format = c"%T.__bool__() must return a bool, not %T";
        py!(PyErr_Format(ffi::PyExc_TypeError, format.as_ptr(), object.ptr(), result.ptr()));
        return Raised;
    }
    raise!(PyExc_TypeError, "__bool__ should return bool, returned {}", result.type_name())
}

/// For the calls that make a type or compile code, which in some versions run out of memory without saying so.
pub fn made_or_no_memory(new_reference: *mut ffi::PyObject) -> PyResult<Owned> {
    Owned::new(new_reference).map_err(|_| check_raised().err().unwrap_or_else(no_memory))
}

/// Reads the status of a CPython call that fails with a negative number.
#[inline]
pub fn status(code: c_int) -> PyResult<bool> {
    if code < 0 { Err(Raised) } else { Ok(code != 0) }
}

#[inline(always)]
pub fn check_raised() -> PyResult<()> {
    // SAFETY: the thread is attached.
    if unsafe { ffi::PyErr_Occurred() }.is_null() { Ok(()) } else { super::rarely(Err(Raised)) }
}

impl Raised {
    pub fn is(self, class: &Object) -> bool {
        py!(PyErr_Occurred()) == class.ptr() || py!(PyErr_ExceptionMatches(class.ptr())) != 0
    }

    /// Swallows the exception if it is of this class.
    pub fn catch(self, class: &Object) -> PyResult<()> {
        if !self.is(class) {
            return Err(self);
        }
        self.clear();
        Ok(())
    }

    pub fn clear(self) {
        py!(PyErr_Clear());
    }

    /// Reports the exception through `sys.unraisablehook`.
    pub fn report(self, origin: Option<&Object>) {
        py!(PyErr_WriteUnraisable(origin.map_or(null_mut(), Object::ptr)));
    }
}

/// A frame for tracebacks to show, which never runs. It refers to no caller's frame, so it may be kept.
pub fn lone_frame(code: &Object, globals: &Object) -> PyResult<Owned> {
    let frame =
        Owned::new(py!(PyFrame_New(super::thread::state(), code.ptr().cast(), globals.ptr(), null_mut())).cast())?;
    if cfg!(not(Py_3_11)) {
        // SAFETY: in that version a frame begins with `f_back`, which it owns.
        drop(unsafe { super::replace(frame.ptr().cast::<ffi::PyVarObject>().add(1).cast(), None) });
    }
    Ok(frame)
}

/// An exception taken off the indicator, so that other code can run.
#[derive(Clone)]
pub struct Caught(Owned);

#[allow(deprecated, reason = "3.10 and 3.11 have nothing else, and later versions keep these")]
impl Caught {
    #[inline]
    pub fn take() -> Option<Self> {
        check_raised().err()?;
        let (mut class, mut value, mut traceback) = (null_mut(), null_mut(), null_mut());
        py!(PyErr_Fetch(&mut class, &mut value, &mut traceback));
        py!(PyErr_NormalizeException(&mut class, &mut value, &mut traceback));
        let [_class, value, traceback] = [class, value, traceback].map(|new| Owned::new(new).ok());
        let value = value?;
        if let Some(traceback) = traceback {
            py!(PyException_SetTraceback(value.ptr(), traceback.ptr()));
        }
        Some(Self(value))
    }

    /// `None` unless the object is an exception.
    pub fn of(exception: Owned) -> Option<Self> {
        exception.type_has(ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS).then_some(Self(exception))
    }

    pub fn value(&self) -> &Object {
        &self.0
    }

    /// This exception, and the first few that led to it.
    pub fn chain(&self) -> impl Iterator<Item = Self> {
        let before = |Self(later): &Self| {
            let cause = Owned::new(py!(PyException_GetCause(later.ptr())));
            cause.or_else(|_| Owned::new(py!(PyException_GetContext(later.ptr())))).ok().and_then(Self::of)
        };
        std::iter::successors(Some(self.clone()), before).take(4)
    }

    /// Raises it again. If another exception is already raised, this one becomes its context.
    pub fn restore(self) -> Raised {
        let raised = match Self::take() {
            Some(later) if !later.0.is(&self.0) => {
                py!(PyException_SetContext(later.0.ptr(), self.0.into_ptr()));
                later.0
            }
            _ => self.0,
        };
        let traceback = py!(PyException_GetTraceback(raised.ptr()));
        py!(PyErr_Restore(raised.class().to_owned().into_ptr(), raised.into_ptr(), traceback));
        Raised
    }
}

/// Runs `work` with the indicator clear, then puts back what was there.
#[inline]
pub fn aside<R>(work: impl FnOnce() -> R) -> R {
    aside_if(true, work)
}

/// As [`aside`], for a caller that has a cheaper way to tell whether an exception is raised.
#[inline(always)]
pub fn aside_if<R>(may_be_raised: bool, work: impl FnOnce() -> R) -> R {
    let earlier = if may_be_raised { Caught::take() } else { None };
    let result = work();
    earlier.map(Caught::restore);
    result
}
