//! The attributes of a Python function, each made when it is first asked for.

use super::Function;
use crate::host::{self, Object, Owned, PyResult, builtin, ffi, guard, py, raise, slot};
use crate::model::signature::Passing;
use crate::runtime::module::identifier;
use std::ffi::{CStr, c_int, c_void};

#[derive(Clone, Copy, PartialEq)]
enum Policy {
    /// Made anew each time.
    Fixed,
    /// Made once.
    Remembered,
    /// Made once, and may be assigned an object whose type has this flag, if any. Tools read it; calls do not.
    Label(std::ffi::c_ulong),
}

struct Attribute(&'static CStr, Policy, fn(&Function) -> PyResult<Owned>);

const ASSIGNED_ANNOTATE: &str = "assigned annotate";
const TEXT: Policy = Policy::Label(ffi::Py_TPFLAGS_UNICODE_SUBCLASS);
static MODULE: Attribute = Attribute(c"__module__", Policy::Label(0), |it| host::string(&it.registry.name));
static CODE: Attribute = Attribute(c"__code__", Policy::Remembered, Function::code);
static TWIN: Attribute = Attribute(c"twin", Policy::Remembered, Function::make_twin);
static QUALNAME: Attribute = Attribute(c"__qualname__", TEXT, |it| identifier(&it.first.qualified_name().to_string()));

static ATTRIBUTES: [&Attribute; 14] = [
    &CODE,
    &QUALNAME,
    &Attribute(c"__name__", TEXT, |it| identifier(it.first.source.name())),
    &Attribute(c"__doc__", Policy::Label(0), Function::doc),
    &Attribute(c"__annotations__", Policy::Label(ffi::Py_TPFLAGS_DICT_SUBCLASS), Function::current_annotations),
    &Attribute(c"__annotate__", Policy::Label(0), |it| it.support("annotate")?.call(&[&it.head])),
    &Attribute(c"__type_params__", Policy::Label(ffi::Py_TPFLAGS_TUPLE_SUBCLASS), |_| host::tuple([])),
    &Attribute(c"__defaults__", Policy::Fixed, Function::defaults),
    &Attribute(c"__kwdefaults__", Policy::Fixed, Function::keyword_defaults),
    &Attribute(c"__globals__", Policy::Fixed, |it| it.registry.module_globals()),
    &Attribute(c"__builtins__", Policy::Fixed, |_| host::import("builtins")?.attr("__dict__")),
    &Attribute(c"__closure__", Policy::Fixed, |_| Ok(host::none().to_owned())),
    // This is what makes `isinstance(f, types.FunctionType)` true.
    &Attribute(c"__class__", Policy::Fixed, |_| Ok(builtin!(PyFunction_Type).to_owned())),
    &Attribute(c"__overloads__", Policy::Remembered, |it| {
        host::tuple(it.overloads().filter(|_| it.is_overloaded()).map(|overload| Function::make(overload, true, None)))
    }),
];

static mut GETTERS: [ffi::PyGetSetDef; ATTRIBUTES.len() + 2] = {
    let mut table = [host::END_OF_GETTERS; ATTRIBUTES.len() + 2];
    let mut index = 0;
    while index < ATTRIBUTES.len() {
        let closure = std::ptr::from_ref(ATTRIBUTES[index]).cast_mut().cast();
        table[index] = ffi::PyGetSetDef {
            name: ATTRIBUTES[index].0.as_ptr(),
            get: Some(get),
            set: Some(set),
            closure,
            ..host::END_OF_GETTERS
        };
        index += 1;
    }
    table[index] = host::DICT_GETTER;
    table
};

static mut METHODS: [ffi::PyMethodDef; 2] =
    [host::method(c"__reduce__", reduce, ffi::METH_NOARGS, c"Pickle by name."), ffi::PyMethodDef::zeroed()];

pub(super) fn getters() -> *mut ffi::PyGetSetDef {
    (&raw mut GETTERS).cast()
}

pub(super) fn slots() -> [(c_int, *const c_void); 5] {
    [
        slot!(Py_tp_getset, getters()),
        slot!(Py_tp_methods, &raw const METHODS),
        slot!(Py_tp_repr, repr),
        slot!(Py_tp_getattro, get_attribute),
        slot!(Py_tp_setattro, set_attribute),
    ]
}

impl Function {
    fn support(&self, name: &str) -> PyResult<Owned> {
        self.registry.interpreter.support(name)
    }

    fn remembered(&self) -> PyResult<Owned> {
        let fresh = host::dict()?;
        Ok(host::locked(&self.head, || {
            let attributes = self.attributes.take().unwrap_or_else(|| fresh.clone());
            self.attributes.set(Some(attributes.clone()));
            attributes
        }))
    }

    fn read(&self, Attribute(name, policy, make): &Attribute) -> PyResult<Owned> {
        if *policy == Policy::Fixed {
            return make(self);
        }
        let (attributes, name) = (self.remembered()?, host::decode(name.to_bytes())?);
        attributes.entry(&name)?.map_or_else(|| attributes.call_method("setdefault", &[&name, &*make(self)?]), Ok)
    }

    fn write(&self, attribute: &Attribute, value: Option<&Object>) -> PyResult<()> {
        let (name, value) = (attribute.0.to_str().unwrap_or_default(), value.unwrap_or(host::none()));
        let Policy::Label(flag) = attribute.1 else {
            return Err(raise!(
                PyExc_AttributeError,
                "{name} of a C function cannot be set: calls would not follow it"
            ));
        };
        let attributes = self.remembered()?;
        match name {
            "__annotations__" if value.is_none() => return attributes.set_item(&*host::string(name)?, &*host::dict()?),
            "__annotate__" if !value.is_none() => {
                attributes.set_item(&*host::string(ASSIGNED_ANNOTATE)?, value)?;
                attributes.call_method("pop", &[&*host::string("__annotations__")?, host::none()])?;
            }
            _ if flag == 0 || value.type_has(flag) => {}
            _ => return Err(raise!(PyExc_TypeError, "{name} cannot be set to a '{}' object", value.type_name())),
        }
        attributes.set_item(&*host::string(name)?, value)
    }

    /// As from 3.14, an `__annotate__` that has been assigned is asked when they are next wanted.
    fn current_annotations(&self) -> PyResult<Owned> {
        match self.remembered()?.entry(&*host::string(ASSIGNED_ANNOTATE)?)? {
            Some(annotate) => annotate.call(&[&*host::int(1)?]),
            None => self.annotations(),
        }
    }

    fn defaults(&self) -> PyResult<Owned> {
        let positional = self.parameters()?.into_iter().filter(|it| it.passing <= Passing::Either);
        or_none(host::tuple(positional.filter_map(|it| it.default.map(Ok)))?)
    }

    fn keyword_defaults(&self) -> PyResult<Owned> {
        let defaults = host::dict()?;
        for shown in self.parameters()?.into_iter().filter(|it| it.passing == Passing::KeywordOnly) {
            shown.default.map(|default| defaults.set_item(&shown.name, &default)).transpose()?;
        }
        or_none(defaults)
    }

    fn code(&self) -> PyResult<Owned> {
        let pairs = self.parameters()?.into_iter().map(|it| host::tuple([Ok(it.name), host::int(it.passing as i64)]));
        let (parameters, (file, line)) = (host::tuple(pairs)?, self.position());
        let [name, qualified] =
            [identifier(self.first.source.name())?, identifier(&self.first.qualified_name().to_string())?];
        let [file, line] = [host::string(&file)?, host::int(line.into())?];
        self.support("code")?.call(&[&name, &qualified, &parameters, &file, &line])
    }

    /// A Python function that refuses the same arguments, in the running CPython's own words.
    pub(super) fn twin(&self) -> PyResult<Owned> {
        self.read(&TWIN)
    }

    fn make_twin(&self) -> PyResult<Owned> {
        let (code, name) = (self.read(&CODE)?, QUALNAME.2(self)?);
        self.support("twin")?.call(&[&code, &name, &*self.defaults()?, &*self.keyword_defaults()?])
    }
}

fn or_none(collection: Owned) -> PyResult<Owned> {
    Ok(if collection.is_true()? { collection } else { host::none().to_owned() })
}

unsafe extern "C" fn get(function: *mut ffi::PyObject, attribute: *mut c_void) -> *mut ffi::PyObject {
    // SAFETY: the descriptor checked the type, and its closure is an attribute.
    guard(|| unsafe { Function::at(function).read(&*attribute.cast()) }.map(Owned::into_ptr))
}

unsafe extern "C" fn set(function: *mut ffi::PyObject, value: *mut ffi::PyObject, attribute: *mut c_void) -> c_int {
    // SAFETY: as for `get`.
    guard(|| unsafe { Function::at(function).write(&*attribute.cast(), Object::maybe(value)) }.map(|()| 0))
}

/// A descriptor for `__module__` would take the place of the type's own, so this one name is caught here.
unsafe fn module_attribute(name: *mut ffi::PyObject) -> Option<*mut c_void> {
    // SAFETY: CPython passes a live object.
    let name = unsafe { Object::at(name) };
    (name.ready_text() == Some(MODULE.0.to_bytes())).then_some(std::ptr::from_ref(&MODULE).cast_mut().cast())
}

unsafe extern "C" fn get_attribute(function: *mut ffi::PyObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: CPython passes a function and a name.
    unsafe {
        module_attribute(name).map_or_else(|| ffi::PyObject_GenericGetAttr(function, name), |it| get(function, it))
    }
}

unsafe extern "C" fn set_attribute(
    function: *mut ffi::PyObject,
    name: *mut ffi::PyObject,
    value: *mut ffi::PyObject,
) -> c_int {
    // SAFETY: as for `get_attribute`, with a value or NULL.
    unsafe {
        module_attribute(name)
            .map_or_else(|| ffi::PyObject_GenericSetAttr(function, name, value), |it| set(function, value, it))
    }
}

unsafe extern "C" fn repr(function: *mut ffi::PyObject) -> *mut ffi::PyObject {
    guard(|| {
        // SAFETY: CPython passes a function.
        let name = unsafe { Function::at(function) }.read(&QUALNAME)?;
        Ok(py!(PyUnicode_FromFormat(c"<function %S at %p>".as_ptr(), name.ptr(), function)))
    })
}

unsafe extern "C" fn reduce(function: *mut ffi::PyObject, _: *mut ffi::PyObject) -> *mut ffi::PyObject {
    // SAFETY: the method's descriptor checked the type.
    unsafe { get(function, std::ptr::from_ref(&QUALNAME).cast_mut().cast()) }
}
