//! Reading the text that C hands over.

use crate::model::Mistake;
use rustc_hash::FxHashSet;
use std::ffi::{CStr, c_char};
use std::sync::{LazyLock, Mutex, PoisonError};

const MAX_BYTES: usize = 1 << 20;

/// Reads text that may be left out. `what` names it in the error.
///
/// # Safety
/// `text` is NULL, or NUL-terminated and alive for `'a`.
#[inline]
pub unsafe fn optional_text<'a>(text: *const c_char, what: &str) -> Result<Option<&'a str>, Mistake> {
    if text.is_null() {
        return Ok(None);
    }
    // SAFETY: `text` is not NULL here, so it is a C string that lives for `'a`.
    match unsafe { CStr::from_ptr(text) }.to_str() {
        Ok(text) if text.len() > MAX_BYTES => refuse!("the {what} is longer than {MAX_BYTES} bytes", "shorten it"),
        Ok(text) => Ok(Some(text)),
        Err(error) => refuse!("the {what} is not UTF-8 ({error})", "save the source file as UTF-8"),
    }
}

/// Reads text that must be given, without the white space around it.
///
/// # Safety
/// As for [`optional_text`].
#[inline]
pub unsafe fn required_text<'a>(text: *const c_char, what: &str) -> Result<&'a str, Mistake> {
    // SAFETY: `text` is NULL, or a C string that lives for `'a`.
    match unsafe { optional_text(text, what) }?.map(str::trim) {
        None => refuse!("the {what} is NULL", "pass a {what}"),
        Some("") => refuse!("the {what} is empty", "pass a {what}"),
        Some(text) => Ok(text),
    }
}

/// Reads the name of a source file. It is empty for one that is NULL or not UTF-8, which is no reason to fail.
///
/// # Safety
/// As for [`optional_text`].
pub unsafe fn file_name<'a>(file: *const c_char) -> &'a str {
    // SAFETY: `file` is NULL, or a C string that lives for `'a`.
    unsafe { optional_text(file, "file name") }.unwrap_or_default().unwrap_or_default()
}

/// A copy that lasts as long as the process, as a literal would. Importing a module again finds the same one.
pub fn intern(text: &str) -> &'static str {
    static TEXTS: LazyLock<Mutex<FxHashSet<&'static str>>> = LazyLock::new(Mutex::default);
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    texts.get(text).copied().unwrap_or_else(|| {
        let copy = &*Box::<str>::leak(text.into());
        texts.insert(copy);
        copy
    })
}
