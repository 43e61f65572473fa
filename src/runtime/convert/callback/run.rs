//! One call of a callback: C's arguments to Python, and the result back.

use super::super::kinds::{HandlePointer, Number};
use super::super::{Fast, Param, Temporaries, Value};
use super::directory::{self, Entry, Locator};
use super::{Callback, Closure, Form, Passed};
use crate::abi::{TR_MAX_PARAMETERS, TrBytes};
use crate::host::thread;
use crate::host::{self, Memory, Object, Owned, PyResult, trashcan};
use crate::model::{Scalar, facts::Origin};
use crate::runtime::convert::Site;
use crate::runtime::instance::{Instance, Intent, claiming};
use std::ffi::c_void;
use std::fmt;
use std::mem::MaybeUninit;
use std::ptr::with_exposed_provenance_mut as at;

/// The address of each C argument.
type Given = *const *const c_void;

/// # Safety
/// `given` and `result` are as the definition's prototype says, and its `void *` is one that typereg gave C.
#[inline(always)]
pub unsafe fn run(site: Site, given: Given, result: *mut u8) {
    let Some((locator, size, failure)) = directory::described(site) else { return };
    // SAFETY: the locator's place has a pointer, and a closure that C has is alive.
    let answered = unsafe {
        match locator {
            Locator::Data(place) => Object::maybe(*(*given.add(place)).cast()).and_then(
                #[inline(always)]
                |it| run_for(it, given, result),
            ),
            _ => run_without_data(site, locator, given, result),
        }
    };
    if answered.is_none() && size > 0 {
        // SAFETY: the result has that size.
        host::rarely(unsafe { Memory::new(result, size) }).fill(&failure.to_ne_bytes()[..size.min(size_of::<u64>())]);
    }
}

/// # Safety
/// As for [`run`], whose closure this is.
#[inline(always)]
unsafe fn run_for(closure: &Object, given: Given, result: *mut u8) -> Option<()> {
    let callback = Closure::inside(closure).callback.as_deref()?;
    // SAFETY: the arguments are that callback's.
    Closure::call(
        closure,
        #[inline(always)]
        |callable| unsafe { callback.answer(closure, callable, given, result) },
    )
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn run_without_data(site: Site, locator: Locator, given: Given, result: *mut u8) -> Option<()> {
    // SAFETY: a closure of a call on this thread is alive, and so is one that the directory shows.
    unsafe {
        if let Some(Entry(closure, _)) = directory::in_call(site) {
            let answered = run_for(Object::at(at(closure)), given, result);
            directory::resume(closure);
            return answered;
        }
        let handle = if let Locator::Handle(place) = locator { Some(*(*given.add(place)).cast()) } else { None };
        let home = directory::find(site, handle, |it| Some(it.1))?;
        thread::attached_to(at(home), |attached| {
            let own = |it: Entry| (it.1 == home).then(|| host::try_to_own(Object::at(at(it.0))))?;
            let closure = directory::find(site, handle, own)?;
            let callback = Closure::inside(&closure).callback.as_deref()?;
            Closure::serve(&closure, attached, |callable| callback.answer(&closure, callable, given, result))
        })?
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
    /// As [`Self::serve`], on any thread. The callable may have the library drop the closure.
    #[inline(always)]
    pub fn call<T>(closure: &Object, work: impl FnOnce(&Object) -> PyResult<T>) -> Option<T> {
        thread::attached_to(
            Self::inside(closure).interpreter,
            #[inline(always)]
            |it| Self::serve(&closure.to_owned(), it, work),
        )?
    }
}

impl Callback {
    /// # Safety
    /// As for [`run`].
    #[inline(always)]
    unsafe fn answer(&self, closure: &Object, callable: &Object, given: Given, result: *mut u8) -> PyResult<()> {
        let mut room = [const { MaybeUninit::<Owned>::uninit() }; TR_MAX_PARAMETERS];
        let mut objects = Objects { start: room.as_mut_ptr().cast(), count: 0, lent: 0 };
        // SAFETY: each place has an argument of its form, there is room for all, and `result` has the result's size.
        unsafe {
            for passed in &self.arguments {
                let object = match passed.number {
                    Some(number) if let Some(value) = passed.value(given) => match number.0 {
                        Scalar::F64 => passed.numbers.float(value.read()),
                        Scalar::I32 => passed.numbers.int(value.read::<i32>().into()),
                        _ => host::rarely(number).read(value)?.cached(&passed.numbers),
                    },
                    _ => self.convert(passed, given).map(|(object, is_lent)| {
                        objects.lent |= u32::from(is_lent) << objects.count;
                        object
                    }),
                };
                objects.start.add(objects.count).write(object?);
                objects.count += 1;
            }
            let all = std::slice::from_raw_parts(objects.start, objects.count);
            let answer = host::call_with_recursion_check(callable, Owned::borrow_all(all))?;
            self.has_outputs.then(|| self.copy_back(all, given)).transpose()?;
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

    /// Also says whether the object is a handle that C has only lent.
    ///
    /// # Safety
    /// As for [`run`].
    #[inline(never)]
    unsafe fn convert(&self, passed: &Passed, given: Given) -> PyResult<(Owned, bool)> {
        let mut is_lent = false;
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
                    None => {
                        is_lent = true;
                        storage.adopt(pointer().cast(), Origin::Borrowed(None), None)?
                    }
                }))),
                Form::Struct { storage, .. } => Some(storage.copy_of(pointer()).map(Value::Object)),
            };
            value.map_or_else(|| conversion.null(&subject), |value| value?.cached(numbers)).map(|it| (it, is_lent))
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

/// The arguments for Python, on the stack.
struct Objects {
    start: *mut Owned,
    count: usize,
    /// A bit for each handle that C lent for this callback, which is closed after it.
    lent: u32,
}

impl Drop for Objects {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        fn close(handle: &Object) {
            let borrowed = Instance::of(handle).filter(|it| it.handle().is_some_and(|(_, it)| !it.is_owned()));
            host::run_unraisable(Some(handle), || _ = borrowed.map(Instance::close));
        }
        for index in 0..self.count {
            // SAFETY: that many have been written, and each is read once.
            let object = unsafe { self.start.add(index).read() };
            (self.lent >> index & 1 != 0).then(|| close(&object));
        }
    }
}
