//! Python's error indicator.

use super::{Object, Owned, Writer, WriterRoom, api, ffi, py};
use std::ffi::{CStr, c_int};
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
    let message = std::fmt::write(&mut text, message).map_err(|_| Raised).and_then(|()| text.finish());
    message.map_or(Raised, |message| raise_value(class, &message))
}

pub fn raise_value(class: &Object, value: &Object) -> Raised {
    api::PyErr_SetObject(class, value);
    Raised
}

#[cold]
pub fn no_memory() -> Raised {
    api::PyErr_NoMemory().ok();
    Raised
}

/// Refuses what an object's `__bool__` returned, in the words of the running CPython.
#[cold]
pub fn refuse_truth(object: &Object, result: &Object) -> Raised {
    if cfg!(Py_3_15) {
        let format = c"%T.__bool__() must return a bool, not %T";
        // SAFETY: the format takes two objects.
        unsafe { py!(PyErr_Format(ffi::PyExc_TypeError, format.as_ptr(), object.ptr(), result.ptr())) };
        return Raised;
    }
    raise!(PyExc_TypeError, "__bool__ should return bool, returned {}", result.type_name())
}

/// Always fails: with the `OSError` for that number or, for `EINTR`, with what a signal handler raises.
#[cold]
pub fn raise_errno(error: c_int, filename: Option<&Object>) -> PyResult<()> {
    (error == libc::EINTR).then(api::PyErr_CheckSignals).transpose()?;
    let number = super::int(error.into())?;
    let text = super::import("os")?.call_method("strerror", &[&number]);
    let arguments = super::tuple([Ok(number), text].into_iter().chain(filename.map(|it| Ok(it.to_owned()))))?;
    Err(raise_value(exception!(PyExc_OSError), &arguments))
}

/// For the calls that make a type or compile code, which in some versions run out of memory without saying so.
///
/// # Safety
/// As for [`Owned::from_raw`].
pub unsafe fn made_or_no_memory(new_reference: *mut ffi::PyObject) -> PyResult<Owned> {
    // SAFETY: `new_reference` is NULL, or a reference that the caller owns and gives up.
    unsafe { Owned::from_raw(new_reference) }.map_err(|_| check_raised().err().unwrap_or_else(no_memory))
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
        api::PyErr_ExceptionMatches(class)
    }

    /// Swallows the exception if it is of this class.
    pub fn catch(self, class: &Object) -> PyResult<()> {
        self.is(class).then(|| self.clear()).ok_or(self)
    }

    pub fn clear(self) {
        api::PyErr_Clear();
    }

    /// Reports the exception through `sys.unraisablehook`.
    pub fn report(self, origin: Option<&Object>) {
        api::PyErr_WriteUnraisable(origin);
    }
}

/// A frame for tracebacks to show, which never runs. It refers to no caller's frame, so it may be kept.
pub struct Frame(pub(super) Owned);

impl Frame {
    /// It has globals of its own, since a module's would make a cycle that the collector is not told of.
    pub fn new(module: &str, file: &CStr, function: &CStr, line: c_int) -> PyResult<Self> {
        let code = api::PyCode_NewEmpty(file, function, line)?;
        let globals = super::record(&[("__name__", &*super::string(module)?)])?;
        // SAFETY: they are code and a dict. On 3.10 a frame begins with `f_back`, which it owns.
        unsafe {
            let frame = py!(PyFrame_New(super::thread::state(), code.ptr().cast(), globals.ptr(), null_mut()));
            let frame = Owned::from_raw(frame.cast())?;
            if cfg!(not(Py_3_11)) {
                super::ObjectCell::at(frame.ptr().cast::<ffi::PyVarObject>().add(1).cast()).replace(None);
            }
            Ok(Self(frame))
        }
    }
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
        // SAFETY: each of the three is NULL or a new reference, and once normalized the value is an exception.
        unsafe {
            py!(PyErr_Fetch(&mut class, &mut value, &mut traceback));
            py!(PyErr_NormalizeException(&mut class, &mut value, &mut traceback));
            let [_class, value, traceback] = [class, value, traceback].map(|new| Owned::from_raw(new).ok());
            let value = value?;
            traceback.map(|traceback| py!(PyException_SetTraceback(value.ptr(), traceback.ptr())));
            Some(Self(value))
        }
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
        // SAFETY: it is an exception, and each call gives NULL or a new reference.
        let before = |Self(later): &Self| unsafe {
            let cause = Owned::from_raw(py!(PyException_GetCause(later.ptr())));
            cause.or_else(|_| Owned::from_raw(py!(PyException_GetContext(later.ptr())))).ok().and_then(Self::of)
        };
        std::iter::successors(Some(self.clone()), before).take(4)
    }

    /// Raises it again. If another exception is already raised, this one becomes its context.
    pub fn restore(self) -> Raised {
        // SAFETY: both are exceptions, and each call that steals a reference is given one.
        unsafe {
            let raised = match Self::take() {
                Some(later) if !later.0.is(&self.0) => {
                    py!(PyException_SetContext(later.0.ptr(), self.0.into_ptr()));
                    later.0
                }
                _ => self.0,
            };
            let traceback = py!(PyException_GetTraceback(raised.ptr()));
            py!(PyErr_Restore(raised.class().to_owned().into_ptr(), raised.into_ptr(), traceback));
        }
        Raised
    }
}

/// Runs `work` with the indicator clear, then puts back what was there.
#[inline]
pub fn with_error_saved<R>(work: impl FnOnce() -> R) -> R {
    with_error_saved_if(true, work)
}

/// As [`with_error_saved`], for a caller that has a cheaper way to tell whether an exception is raised.
#[inline(always)]
pub fn with_error_saved_if<R>(may_be_raised: bool, work: impl FnOnce() -> R) -> R {
    let earlier = if may_be_raised { Caught::take() } else { None };
    let result = work();
    earlier.map(Caught::restore);
    result
}
