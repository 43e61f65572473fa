//! Reading the text that C hands over.

use crate::model::declaration::type_name;
use crate::model::mistake::Mistake;
use crate::refuse;
use std::ffi::{CStr, c_char};
use std::slice;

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
    // SAFETY: the caller's promise.
    let bytes = unsafe { CStr::from_ptr(text) }.to_bytes();
    if bytes.len() <= MAX_BYTES && is_ascii(bytes) {
        // SAFETY: ASCII is UTF-8.
        return Ok(Some(unsafe { str::from_utf8_unchecked(bytes) }));
    }
    unusual_text(bytes, what).map(Some)
}

/// The standard library's goes through a short text byte by byte.
#[inline(always)]
fn is_ascii(bytes: &[u8]) -> bool {
    let Some(last) = bytes.last_chunk() else { return bytes.iter().all(u8::is_ascii) };
    let all = bytes.as_chunks().0.iter().fold(u64::from_ne_bytes(*last), |all, &word| all | u64::from_ne_bytes(word));
    all & u64::from_ne_bytes([0x80; 8]) == 0
}

#[cold]
fn unusual_text<'a>(bytes: &'a [u8], what: &str) -> Result<&'a str, Mistake> {
    match str::from_utf8(bytes) {
        Ok(text) if text.len() > MAX_BYTES => refuse!("the {what} is longer than {MAX_BYTES} bytes", "shorten it"),
        Ok(text) => Ok(text),
        Err(error) => refuse!("the {what} is not UTF-8 ({error})", "save the source file as UTF-8"),
    }
}

/// Reads text that must be given, without the white space around it.
///
/// # Safety
/// As for [`optional_text`].
#[inline]
pub unsafe fn required_text<'a>(text: *const c_char, what: &str) -> Result<&'a str, Mistake> {
    let is_trimmed = |text: &str| matches!(text.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']);
    // SAFETY: the caller's promise.
    match unsafe { optional_text(text, what) }?.map(|text| if is_trimmed(text) { text } else { text.trim() }) {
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
    // SAFETY: the caller's promise.
    unsafe { optional_text(file, "file name") }.unwrap_or_default().unwrap_or_default()
}

/// Reads the name of a type, which C may have spelled with `struct` or `const`, or of a class.
///
/// # Safety
/// As for [`optional_text`].
#[inline]
pub unsafe fn name<'a>(text: *const c_char) -> Result<&'a str, Mistake> {
    // SAFETY: the caller's promise. The loop ends at the NUL if not before, and what it has passed is ASCII.
    unsafe {
        let is_plain = |index: &usize| !text.is_null() && matches!(*text.add(*index) as u8, b'0'..=b'z');
        match (0..).take_while(is_plain).count() {
            length @ 1.. if *text.add(length) == 0 => {
                Ok(str::from_utf8_unchecked(slice::from_raw_parts(text.cast(), length)))
            }
            _ => required_text(text, "name").map(|text| type_name(text).unwrap_or(text)),
        }
    }
}
