//! The structs that an extension fills or receives. Each is frozen, or starts with its size and may grow.

use crate::host::ffi::PyObject as TrObject;
use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicU64;

/// The most parameters that a C function can have.
pub const TR_MAX_PARAMETERS: usize = 28;
/// The most dimensions that a `TrView` can have.
pub const TR_MAX_DIMENSIONS: usize = 8;
/// Added to the kind of a member whose C type is an enum. A function's descriptor names its types, and never has this.
pub const TR_KIND_ENUM: u8 = 0x20;

/// From `TrObject_Classify`: none of the others.
pub const TR_IS_OTHER: i32 = 0;
/// From `TrObject_Classify`: `None`.
pub const TR_IS_NONE: i32 = 1;
/// From `TrObject_Classify`: a `bool`, which `TrObject_AsInt` reads too.
pub const TR_IS_BOOL: i32 = 2;
/// From `TrObject_Classify`: an `int`.
pub const TR_IS_INT: i32 = 3;
/// From `TrObject_Classify`: a `float`.
pub const TR_IS_FLOAT: i32 = 4;
/// From `TrObject_Classify`: a `str`.
pub const TR_IS_STR: i32 = 5;
/// From `TrObject_Classify`: a `bytes`.
pub const TR_IS_BYTES: i32 = 6;

/// A module while it is being set up.
pub struct TrModule(());
/// A typed class: a builder until `TrType_Ready`, and the finished type after it. Its module owns it.
pub struct TrType(());
/// One call of a C function. It is valid until that function returns, on the thread that called it unless an
/// export says otherwise.
pub struct TrCall(());
/// A Python callable that a library may call back, as the `void *` to give that library.
pub struct TrCallback(());

/// UTF-8 text that may contain NULs. As an argument, a NUL follows it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrText {
    /// The first byte, or NULL for `None`.
    pub data: *const c_char,
    /// The number of bytes.
    pub size: usize,
}

/// Read-only bytes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrBytes {
    /// The first byte, or NULL for `None`.
    pub data: *const u8,
    /// The number of bytes.
    pub size: usize,
}

/// Memory with a shape: what `__buffer__` fills, and what a `TrView *` parameter receives.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrView {
    /// The first item.
    pub data: *mut c_void,
    /// The type of an item, in the notation of Python's `struct`. NULL means bytes.
    pub format: *const c_char,
    /// The size of an item in bytes.
    pub item_size: usize,
    /// The number of dimensions.
    pub dimensions: u32,
    /// Whether the memory must not be written.
    pub readonly: bool,
    /// The number of items along each dimension.
    pub shape: [usize; TR_MAX_DIMENSIONS],
    /// The bytes from one item to the next along each dimension. `__buffer__` may leave them all 0 for C order.
    pub strides: [isize; TR_MAX_DIMENSIONS],
}

/// One argument, as a thunk receives it.
#[repr(C)]
#[derive(Clone, Copy)]
pub union TrValue {
    /// A signed integer of any width, `char` or `bool`.
    pub integer: i64,
    /// An unsigned integer of any width.
    pub natural: u64,
    /// A `float` or `double`.
    pub real: f64,
    /// Any pointer.
    pub pointer: *mut c_void,
    /// A `TrText`.
    pub text: TrText,
    /// A `TrBytes`.
    pub bytes: TrBytes,
}

/// The one prototype through which typereg calls a function. `args` has an entry for each C parameter, and `result`
/// has room for exactly the C result. `call` is NULL unless the first parameter is `TrCall *`.
pub type TrThunk = Option<unsafe extern "C-unwind" fn(call: *mut TrCall, args: *const TrValue, result: *mut c_void)>;

/// Describes one C type more fully than its kind does.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrTypeDef {
    /// `sizeof(TrTypeDef)`.
    pub size: u16,
    /// Its `TR_KIND_*`.
    pub kind: u8,
    /// The size of the type, or 0 if that is not known.
    pub bytes: usize,
    /// The name by which a struct, an enum or a converter's type is registered, or NULL.
    pub name: *const c_char,
    /// What it points to or is an array of, or NULL.
    pub item: *const TrTypeDef,
    /// The number of items if it is an array, and otherwise 0.
    pub count: usize,
}

/// Describes a field of a struct.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrFieldDef {
    /// `sizeof(TrFieldDef)`.
    pub size: u16,
    /// The name of the struct.
    pub struct_name: *const c_char,
    /// Where the field starts in it.
    pub offset: usize,
    /// The type of the field.
    pub field_type: *const TrTypeDef,
}

/// Describes a C function. `TR_FUNCTION` and `TR_BIND` make one, and another language fills it in by hand.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrFunctionDef {
    /// `sizeof(TrFunctionDef)`.
    pub size: u16,
    /// The number of C parameters.
    pub count: u8,
    /// The `TR_KIND_*` of the result.
    pub result: u8,
    /// The `TR_KIND_*` of each parameter.
    pub kinds: [u8; TR_MAX_PARAMETERS],
    /// The size of the result, or 0 for `void`.
    pub result_size: u32,
    /// The line of the definition, or 0.
    pub line: u32,
    /// The file of the definition, or NULL.
    pub file: *const c_char,
    /// The declaration in C, such as `double dot(const Vec *self, const Vec *other)`.
    pub declaration: *const c_char,
    /// Calls the function.
    pub thunk: TrThunk,
    /// Anything, for `TrCall_Data`.
    pub data: *mut c_void,
    /// NULL, or for each C parameter NULL or its type, which is then checked against what the module registered.
    pub types: *const *const TrTypeDef,
}

/// Describes a C function that calls Python. `TR_CALLBACK` makes one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrCallbackDef {
    /// `sizeof(TrCallbackDef)`.
    pub size: u16,
    /// Zeros, which typereg replaces.
    pub reserved: [u64; 2],
    /// The function, which passes this struct to `TrCallback_Run`.
    pub function: Option<unsafe extern "C" fn()>,
    /// Its prototype. The thunk is not used.
    pub prototype: *const TrFunctionDef,
}

/// Teaches a module to convert a C type of the author's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrConverterDef {
    /// `sizeof(TrConverterDef)`.
    pub size: usize,
    /// Fills `value`, which starts zeroed, and returns true. Or returns false: with an exception raised, or with none
    /// if the object is of another type. NULL if the type is never an argument.
    pub from_python:
        Option<unsafe extern "C-unwind" fn(object: *mut TrObject, value: *mut c_void, data: *mut c_void) -> bool>,
    /// Returns a new reference, or NULL with an exception raised. NULL if the type is never a result.
    pub to_python: Option<unsafe extern "C-unwind" fn(value: *const c_void, data: *mut c_void) -> *mut TrObject>,
    /// Frees what an argument or a result holds, once the call is over. May be NULL.
    pub release: Option<unsafe extern "C-unwind" fn(value: *mut c_void, data: *mut c_void)>,
    /// Anything, for those three.
    pub data: *mut c_void,
}

/// One member of an enum.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TrEnumItem {
    /// Its name in Python.
    pub name: *const c_char,
    /// Its value.
    pub value: i64,
}

/// Registers a module's contents, and returns 0, or -1 after a failure.
pub type TrSetup = Option<unsafe extern "C-unwind" fn(module: *mut TrModule) -> i32>;

/// Frees something when its module goes.
pub type TrCleanup = Option<unsafe extern "C-unwind" fn(data: *mut c_void)>;

/// A struct that starts with its size.
///
/// # Safety
/// Zeros are a value of each field, and its first `FIRST` bytes have all the fields of its first release.
pub(crate) unsafe trait Growing: Copy {
    type Size: Copy + Into<usize>;
    const FIRST: usize;

    /// Reads it as this library knows it, with zeros in the fields that its maker did not know. `None` if it is NULL,
    /// or smaller than it has ever been.
    ///
    /// # Safety
    /// `raw` is NULL, or has as many bytes as it states.
    unsafe fn read(raw: *const Self) -> Option<Self> {
        let mut whole = std::mem::MaybeUninit::<Self>::zeroed();
        // SAFETY: it starts with its size, and no more than that is copied.
        unsafe {
            let stated = Some((*raw.cast::<Self::Size>().as_ref()?).into()).filter(|&size| size >= Self::FIRST)?;
            whole.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(raw.cast(), stated.min(size_of::<Self>()));
            Some(whole.assume_init())
        }
    }
}

macro_rules! growing {
    ($($struct:ident: $size:ty, up to $last:ident;)*) => {$(
        // SAFETY: it has only numbers and pointers, and the last field of its first release is a word.
        unsafe impl Growing for $struct {
            type Size = $size;
            const FIRST: usize = std::mem::offset_of!(Self, $last) + size_of::<usize>();
        }
    )*};
}

growing! {
    TrTypeDef: u16, up to count;
    TrFieldDef: u16, up to field_type;
    TrFunctionDef: u16, up to data;
    TrCallbackDef: u16, up to prototype;
    TrConverterDef: usize, up to data;
}

impl TrView {
    pub(crate) const EMPTY: Self = Self {
        data: std::ptr::null_mut(),
        format: std::ptr::null(),
        item_size: 1,
        dimensions: 1,
        readonly: false,
        shape: [0; TR_MAX_DIMENSIONS],
        strides: [0; TR_MAX_DIMENSIONS],
    };

    /// Whether `__buffer__` would be taken to have left the strides out.
    pub(crate) fn implies_c_order(&self) -> bool {
        self.strides == [0; TR_MAX_DIMENSIONS]
    }

    pub(crate) fn stride_in_c_order(&mut self) {
        let mut stride = self.item_size;
        for axis in (0..self.dimensions as usize).rev() {
            self.strides[axis] = stride as isize;
            stride = stride.wrapping_mul(self.shape[axis]);
        }
    }
}

impl TrCallbackDef {
    /// What has been written to `reserved`, which other threads may be reading.
    ///
    /// # Safety
    /// It is a definition that lasts as long as the process.
    pub(crate) unsafe fn words(this: *const Self) -> &'static [AtomicU64; 2] {
        // SAFETY: the field is used in no other way, and has room for them.
        unsafe { &*(&raw const (*this).reserved).cast() }
    }
}
