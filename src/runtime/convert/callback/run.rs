//! One call of a callback: C's arguments to Python, and the result back.

use super::super::kinds::{HandlePointer, Number};
use super::super::{Fast, Param, Temporaries, Value};
use super::directory::{self, Entry, Locator};
use super::{Callback, Closure, Form, Passed};
use crate::abi::TrBytes;
use crate::host::thread::{self, Attached};
use crate::host::{self, Memory, Object, Owned, PyResult, ffi, trashcan};
use crate::model::facts::Origin;
use crate::runtime::convert::Site;
use crate::runtime::instance::{Instance, Intent, claiming};
use smallvec::SmallVec;
use std::ffi::c_void;
use std::fmt;
use std::ptr::with_exposed_provenance_mut as at;

/// The address of each C argument.
type Given = *const *const c_void;

/// # Safety
/// `given` and `result` are as the definition's prototype says, and its `void *` is one that typereg gave C.
#[inline(always)]
pub unsafe fn run(site: Site, given: Given, result: *mut u8) {
    let Some((locator, size, failure)) = directory::described(site) else { return };
    // SAFETY: the locator's place has a pointer. A closure that C or a call on this thread has is alive.
    let is_answered = unsafe {
        let pointer = |place: usize| *(*given.add(place)).cast::<*mut ffi::PyObject>();
        let known = match locator {
            Locator::Data(place) => Object::maybe(pointer(place)).map(Closure::entry),
            _ => directory::in_call(site),
        };
        let answer = |closure: &Object, attached: Attached| {
            let callback = Closure::inside(closure).callback.as_deref()?;
            let answered =
                Closure::serve(closure, attached, |callable| callback.answer(closure, callable, given, result));
            (!matches!(locator, Locator::Data(_))).then(|| directory::resume(closure.ptr().addr()));
            answered
        };
        let handle = || if let Locator::Handle(place) = locator { Some(pointer(place).addr()) } else { None };
        match (known, locator) {
            // The callable may have the library drop it.
            (Some(Entry(closure, home)), _) => {
                thread::attached_to(at(home), |it| answer(&Object::at(at(closure)).to_owned(), it)).flatten()
            }
            (None, Locator::Data(_)) => None,
            (None, _) => directory::find(site, handle(), |it| Some(it.1)).and_then(|home| {
                let own = |it: Entry| (it.1 == home).then(|| host::try_to_own(Object::at(at(it.0))))?;
                thread::attached_to(at(home), |it| answer(&*directory::find(site, handle(), own)?, it))?
            }),
        }
    };
    if is_answered.is_none() && size > 0 {
        // SAFETY: the result has that size.
        host::rarely(unsafe { Memory::new(result, size) }).fill(&failure.to_ne_bytes()[..size.min(size_of::<u64>())]);
    }
}

/// The hook by which a library says that it is done with a closure.
///
/// # Safety
/// It is NULL, or a closure that the library has not released before.
pub unsafe extern "C" fn release(closure: *mut c_void) {
    // SAFETY: so it is alive.
    let Some(closure) = (unsafe { Object::maybe(closure.cast()) }) else { return };
    let take_back = || Closure::take_back(closure).into_iter().for_each(trashcan::release);
    thread::attached_to(Closure::inside(closure).interpreter, |_| host::run_unraisable(None, take_back));
}

impl Closure {
    /// For an author's own callback, on any thread.
    pub fn call<T>(closure: &Object, work: impl FnOnce(&Object) -> PyResult<T>) -> Option<T> {
        thread::attached_to(Self::inside(closure).interpreter, |it| Self::serve(&closure.to_owned(), it, work))?
    }
}

impl Callback {
    /// # Safety
    /// As for [`run`].
    #[inline(always)]
    unsafe fn answer(&self, closure: &Object, callable: &Object, given: Given, result: *mut u8) -> PyResult<()> {
        let (mut objects, mut lent) = (SmallVec::<[Owned; 4]>::new(), Lent(Vec::new()));
        // SAFETY: each place has an argument of its form, and `result` has the result's size.
        unsafe {
            for passed in &self.arguments {
                objects.push(match passed.number {
                    Some(number) if let Some(value) = passed.value(given) => {
                        number.read(value)?.cached(&passed.numbers)?
                    }
                    _ => self.convert(passed, given, &mut lent)?,
                });
            }
            let answer = host::call_with_recursion_check(callable, Owned::borrow_all(&objects))?;
            self.has_outputs.then(|| self.copy_back(&objects, given)).transpose()?;
            let Some(param) = &self.result else { return Ok(()) };
            let result = Memory::new(result, self.helper.result_size);
            match (param.conversion.c.scalar, param.fast.convert(Fast::ANY, &answer)) {
                (Some(scalar), Some(value)) => {
                    Number(scalar).write(result, value);
                    Ok(())
                }
                _ => self.give(param, closure, &answer, result),
            }
        }
    }

    /// # Safety
    /// As for [`run`].
    #[inline(never)]
    unsafe fn convert(&self, passed: &Passed, given: Given, lent: &mut Lent) -> PyResult<Owned> {
        let Passed { place, form, conversion, numbers, .. } = passed;
        let name = (self.helper.declaration.parameters[*place].name, self.helper.name);
        let subject = fmt::from_fn(|out| write!(out, "the argument '{}' of the callback {}", name.0, name.1));
        // SAFETY: the argument has this form.
        unsafe {
            let pointer = || *(*given.add(*place)).cast::<*mut u8>();
            let value = match form {
                Form::Value | Form::Pointer => passed.value(given).map(|it| conversion.returned(it, &subject)),
                Form::Counted(_) if pointer().is_null() && conversion.nullable => None,
                Form::Counted(length) => {
                    let size =
                        Number(*length).widen(Memory::new(given.add(place + 1).read() as _, length.size())).bits();
                    let mut whole = TrBytes { data: pointer(), size: size as usize };
                    Some(conversion.returned(Memory::new((&raw mut whole).cast(), size_of::<TrBytes>()), &subject))
                }
                Form::StructValue(storage) => Some(storage.copy_of(given.add(*place).read().cast()).map(Value::Object)),
                _ if pointer().is_null() => None,
                Form::Handle(storage) => Some(Ok(Value::Object(match storage.object_for(pointer().cast()) {
                    Some(known) => known,
                    None => lent.0.push_mut(storage.adopt(pointer().cast(), Origin::Borrowed(None), None)?).clone(),
                }))),
                Form::Struct { storage, .. } => Some(storage.copy_of(pointer()).map(Value::Object)),
            };
            value.map_or_else(|| conversion.null(&subject), |value| value?.cached(numbers))
        }
    }

    /// # Safety
    /// As for [`run`], and `objects` were made from those arguments.
    #[cold]
    unsafe fn copy_back(&self, objects: &[Owned], given: Given) -> PyResult<()> {
        for (Passed { place, form, .. }, object) in self.arguments.iter().zip(objects).filter(|(_, it)| !it.is_none()) {
            if let Form::Struct { storage, is_written: true } = form {
                let part = storage.expect_part(object)?;
                // SAFETY: C gave a pointer to such a struct, and not as `const`.
                let copy = || unsafe {
                    (*(*given.add(*place)).cast::<*mut u8>()).copy_from(part.data(), storage.extent.size);
                    Ok(())
                };
                claiming([part], Intent::Use, copy)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn give(&self, param: &Param, closure: &Object, answer: &Object, result: Memory) -> PyResult<()> {
        let (conversion, temporaries) = (&param.conversion, Temporaries::default());
        let subject = fmt::from_fn(|out| write!(out, "the result of the callback {}", self.helper.name));
        let value = param.convert(answer, &temporaries).map_err(|reject| conversion.refuse(reject, subject, answer))?;
        if conversion.kind.is_writable() {
            result.fill(&[]);
            conversion.kind.store(result, value);
            return Ok(());
        }
        match conversion.kind.storage().filter(|_| !answer.is_none()).map(|it| it.expect_part(answer)).transpose()? {
            Some(part) if !conversion.is::<HandlePointer>() => {
                // SAFETY: the result is such a struct.
                let copy = || unsafe {
                    result.ptr().copy_from(part.data(), part.storage.extent.size);
                    Ok(())
                };
                return claiming([part], Intent::Use, copy);
            }
            Some(part) => {
                result.write(claiming([part], Intent::Unlocked, || Ok(part.for_c().expose_provenance() as u64))?)
            }
            None => result.write(value.bits()),
        }
        drop(host::locked(closure, || Closure::inside(closure).answer.replace(Some(answer.to_owned()))));
        Ok(())
    }
}

impl Passed {
    /// For a value, or a pointer to one that is not NULL.
    ///
    /// # Safety
    /// As for [`run`].
    #[inline(always)]
    unsafe fn value(&self, given: Given) -> Option<Memory<'_>> {
        // SAFETY: the argument has this form, and nothing is written to it.
        unsafe {
            let own = *given.add(self.place);
            let value = if matches!(self.form, Form::Pointer) { *own.cast::<*const c_void>() } else { own };
            (!value.is_null()).then(|| Memory::new(value as _, self.conversion.c.extent.size))
        }
    }
}

/// The handles that C lent for one callback, which are closed after it.
struct Lent(Vec<Owned>);

impl Drop for Lent {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn close(handles: &[Owned]) {
            let is_borrowed = |it: &Instance| it.handle().is_some_and(|(_, handle)| !handle.is_owned());
            for handle in handles.iter().filter_map(|it| Instance::of(it)).filter(is_borrowed) {
                host::with_error_saved(|| host::guard_unraisable(Some(handle.object), || handle.close()));
            }
        }
        (!self.0.is_empty()).then(|| close(&self.0));
    }
}
