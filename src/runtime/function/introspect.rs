//! The attributes of a Python function, each made when it is first asked for.

use super::Function;
use crate::host::{self, GetSet, Method, Object, Owned, PyResult, api, builtin, ffi, guard, raise, trampoline};
use crate::model::Passing;
use crate::runtime::store::identifier;
use std::ffi::{CStr, c_int};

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
static MODULE: Attribute = Attribute(c"__module__", Policy::Label(0), |it| host::string(&it.source().scope.store.name));
static CODE: Attribute = Attribute(c"__code__", Policy::Remembered, Function::code);
static TWIN: Attribute = Attribute(c"twin", Policy::Remembered, Function::make_twin);
static QUALNAME: Attribute =
    Attribute(c"__qualname__", TEXT, |it| identifier(&it.source().qualified_name().to_string()));

static ATTRIBUTES: [&Attribute; 14] = [
    &CODE,
    &QUALNAME,
    &Attribute(c"__name__", TEXT, |it| identifier(it.source().name)),
    &Attribute(c"__doc__", Policy::Label(0), Function::doc),
    &Attribute(c"__annotations__", Policy::Label(ffi::Py_TPFLAGS_DICT_SUBCLASS), Function::current_annotations),
    &Attribute(c"__annotate__", Policy::Label(0), |it| it.support("annotate")?.call(&[&it.head])),
    &Attribute(c"__type_params__", Policy::Label(ffi::Py_TPFLAGS_TUPLE_SUBCLASS), |_| host::tuple([])),
    &Attribute(c"__defaults__", Policy::Fixed, Function::defaults),
    &Attribute(c"__kwdefaults__", Policy::Fixed, Function::keyword_defaults),
    &Attribute(c"__globals__", Policy::Fixed, |it| it.source().scope.module_globals()),
    &Attribute(c"__builtins__", Policy::Fixed, |_| host::import("builtins")?.attr("__dict__")),
    &Attribute(c"__closure__", Policy::Fixed, |_| Ok(host::none().to_owned())),
    // This is what makes `isinstance(f, types.FunctionType)` true.
    &Attribute(c"__class__", Policy::Fixed, |_| Ok(builtin!(PyFunction_Type).to_owned())),
    &Attribute(c"__overloads__", Policy::Remembered, |it| {
        let overloads = it.overloads().filter(|_| it.is_overloaded());
        host::tuple(overloads.map(|overload| Function::make(overload.clone(), true)))
    }),
];

pub(super) static GETTERS: [GetSet; ATTRIBUTES.len() + 2] = {
    let (mut table, mut index) = ([GetSet::END; _], 0);
    while index < ATTRIBUTES.len() {
        table[index] = GetSet::new(ATTRIBUTES[index].0, None, ATTRIBUTES[index], (get, Some(set)));
        index += 1;
    }
    table[index] = GetSet::DICT;
    table
};

pub(super) static REDUCE: Method = Method::new(c"__reduce__", ffi::METH_NOARGS, reduce, c"Pickle by name.");

impl Function {
    fn support(&self, name: &str) -> PyResult<Owned> {
        self.source().scope.store.interpreter.support(name)
    }

    fn remembered(&self) -> PyResult<Owned> {
        let fresh = host::dict()?;
        Ok(host::locked(&self.head, || {
            self.attributes.set_once(fresh.clone());
            self.attributes.get().unwrap_or(fresh)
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
        let [name, qualified] = [identifier(self.source().name)?, QUALNAME.2(self)?];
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

/// For a slot or a descriptor of the function type, which gets nothing else.
fn expect(function: &Object) -> &Function {
    Function::of(function).expect("it is a function")
}

extern "C" fn get(function: &Object, attribute: &Attribute) -> Option<Owned> {
    trampoline(|| expect(function).read(attribute))
}

extern "C" fn set(function: &Object, value: Option<&Object>, attribute: &Attribute) -> c_int {
    guard(|| expect(function).write(attribute, value).map(|()| 0))
}

/// A descriptor for `__module__` would take the place of the type's own, so this one name is caught in the slots.
fn is_module(name: &Object) -> bool {
    name.ready_text() == Some(MODULE.0.to_bytes())
}

pub(super) extern "C" fn get_attribute(function: &Object, name: &Object) -> Option<Owned> {
    if is_module(name) { get(function, &MODULE) } else { api::PyObject_GenericGetAttr(function, name).ok() }
}

pub(super) extern "C" fn set_attribute(function: &Object, name: &Object, value: Option<&Object>) -> c_int {
    if is_module(name) {
        set(function, value, &MODULE)
    } else {
        api::PyObject_GenericSetAttr(function, name, value).map_or(-1, |()| 0)
    }
}

pub(super) extern "C" fn repr(function: &Object) -> Option<Owned> {
    trampoline(|| {
        let template = host::string(&format!("<function {{!s}} at {:p}>", function.ptr()))?;
        template.call_method("format", &[&*expect(function).read(&QUALNAME)?])
    })
}

extern "C" fn reduce(function: &Object, _: Option<&Object>) -> Option<Owned> {
    get(function, &QUALNAME)
}
