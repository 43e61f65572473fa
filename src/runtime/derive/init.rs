//! The derived `__init__`, `__match_args__` and `__replace__`.

use super::{Method, offer};
use crate::host::{self, Object, Owned, PyResult, ffi, guard, raise};
use crate::model::flags::*;
use crate::model::mistake::Mistake;
use crate::model::signature::{Parameter, Passing};
use crate::refuse;
use crate::runtime::abi::TrValue;
use crate::runtime::class::{Class, Field, Instance, Intent, Layout, Member, Namespace, Part, claiming};
use crate::runtime::convert::{Conversion, Param};
use crate::runtime::failure::Failure;
use crate::runtime::function::{Arguments, Body, Owner, Purpose, Source};
use crate::runtime::keeper::Kept;
use crate::runtime::module::Attempt;
use smallvec::SmallVec;

/// A member of one object, with the value for it.
pub type Assignment<'a> = (Part<'a>, Kept<Member>, TrValue);

/// The fields that `__init__` takes, in the order in which it takes them.
fn fields(layout: &Layout) -> impl Iterator<Item = &Field> + Clone {
    let passed =
        |passing| layout.fields.iter().filter(move |it| it.is_initialised() && it.member.written.passing == passing);
    passed(Passing::Either).chain(passed(Passing::KeywordOnly))
}

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout) -> Result<(), Failure> {
    if let Some(base) = namespace.class.lineage().find(|class| class.has_constructor()) {
        let base = base.name;
        refuse!(
            "a derived __init__ would skip the constructor of '{base}'",
            "write an __init__ that calls TrCall_Next"
        );
    }
    let positional = fields(layout).map(|field| field.member.written).filter(|it| it.passing == Passing::Either);
    if let Some(late) = positional.clone().skip_while(|it| it.default.is_none()).find(|it| it.default.is_none()) {
        let mistake =
            Mistake::new("it has no default, but follows a member that has", "give it one, or TR_KEYWORD_ONLY");
        return Err(mistake.within("member", late.name).into());
    }
    let name = "__init__";
    let source = Source::new(namespace.class.registry, name, name, None, Flags::default(), None);
    let function = namespace.function(source, Purpose::Initializer)?;
    namespace.offer(name, || Ok(function))?;
    let names = host::tuple(positional.map(|it| namespace.identifier(it.name)))?;
    namespace.offer("__match_args__", || Ok(names))?;
    Ok(offer(namespace, &METHODS)?)
}

/// `self` and the members, and for each member its class.
#[allow(clippy::type_complexity, reason = "two lists side by side")]
pub fn parameters(class: Kept<Class>, complete: bool) -> Attempt<(Box<[Param]>, Box<[(Kept<Class>, Kept<Member>)]>)> {
    let Some(layout) = Layout::on(class.native.ptr().cast()) else { refuse!("its module is gone", "import it again") };
    let receiver = match fields(layout).any(|field| field.member.name() == "self") {
        true => Parameter::named("__typereg_self__"),
        false => Parameter::named("self"),
    };
    let receiver = Param::new(receiver, Conversion::instance_of(class.registry, class.native), 0, complete);
    let members = fields(layout)
        .zip(1..)
        .map(|(it, place)| Ok(Param { place, ..it.member.resolve(it.class, complete)?.clone() }));
    let list = [receiver].into_iter().chain(members).collect::<Attempt<_>>()?;
    Ok((list, fields(layout).map(|field| (field.class, field.member)).collect()))
}

/// A Python subclass of several mixins has members that no one `__init__` lists. They can be given by keyword.
pub fn take_stray<'a>(
    arguments: Arguments<'a>,
    name: &Object,
    value: &'a Object,
    strays: &mut Vec<(Field, &'a Object)>,
) -> PyResult<bool> {
    let instance =
        arguments.all().first().filter(|_| arguments.positional() > 0).and_then(|object| Instance::of(object));
    for field in instance.iter().filter(|it| it.layout.own.is_none()).flat_map(|it| fields(it.layout)) {
        if !field.class.has_constructor() && name.equals(&field.member.finished(field.class)?.name)? {
            strays.push((*field, value));
            return Ok(true);
        }
    }
    Ok(false)
}

/// # Safety
/// `values` has a converted value for each of the members.
pub unsafe fn assign(
    body: &Body,
    object: &Object,
    members: &[(Kept<Class>, Kept<Member>)],
    values: *const TrValue,
    strays: &[(Field, &Object)],
) -> PyResult<Owned> {
    let part = |class: Kept<Class>| {
        class.part_of(object).ok_or_else(|| raise!(PyExc_TypeError, "this object was not made as a {}", class.name))
    };
    let mut assignments = SmallVec::<[Assignment; 8]>::new();
    for (index, &(class, member)) in members.iter().enumerate() {
        // SAFETY: the caller's promise.
        assignments.push((part(class)?, member, unsafe { *values.add(index) }));
    }
    for (field, value) in strays {
        assignments.push((part(field.class)?, field.member, field.member.convert(field.class, value)?));
    }
    let Owner::Class(owner) = body.overload.owner else { unreachable!("only a class derives a function") };
    let classes = owner.lineage().chain(strays.iter().map(|(field, _)| field.class));
    let parts = classes.map(part).collect::<PyResult<SmallVec<[_; 4]>>>()?;
    for owning in parts.iter().filter(|part| part.class.defines.destructor) {
        claiming([*owning].into_iter(), Intent::Construct, || owning.renew())?;
    }
    // SAFETY: each value was converted for its member.
    unsafe { store_all(&assignments, parts.iter().copied()) }?;
    if owner.lineage().any(|class| class.defines.post_init) {
        host::deeper(|| object.call_method("__post_init__", &[]))?;
    }
    Ok(host::none().to_owned())
}

/// Stores the values in one step. A read-only member takes one only the first time.
///
/// # Safety
/// Each value was converted for its member, and `parts` includes each one's part.
pub unsafe fn store_all<'a>(
    assignments: &[Assignment<'a>],
    parts: impl Iterator<Item = Part<'a>> + Clone,
) -> PyResult<()> {
    // SAFETY: the caller's promise.
    unsafe { store_then(assignments, parts, |part| part.seal()) }
}

/// Stores the values, and calls `finish` for each part that then has all of its members.
///
/// # Safety
/// As for [`store_all`].
pub(super) unsafe fn store_then<'a>(
    assignments: &[Assignment<'a>],
    parts: impl Iterator<Item = Part<'a>> + Clone,
    finish: impl Fn(Part<'a>),
) -> PyResult<()> {
    // Released last, since that can run code.
    let mut replaced = SmallVec::<[_; 8]>::new();
    claiming(parts.clone(), Intent::Restore, || {
        let wanted = assignments.iter().filter(|(part, member, _)| !(member.flags.has(TR_READONLY) && part.is_ready()));
        for (part, member, value) in wanted {
            // SAFETY: the caller's promise.
            let old = unsafe { member.store(part, value) };
            old.filter(|old| !old.is_none()).into_iter().for_each(|old| replaced.push(old));
        }
        parts.filter(|part| part.class.members.iter().all(|member| !member.is_unset(part))).for_each(finish);
        Ok(())
    })
}

static METHODS: [Method; 1] = [Method(ffi::PyMethodDef {
    ml_name: c"__replace__".as_ptr(),
    ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: replace },
    ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
    ml_doc: c"__replace__($self, /, **changes)\n--\n\nReturn a new instance with some members changed.".as_ptr(),
})];

unsafe extern "C" fn replace(
    object: *mut ffi::PyObject,
    start: *const *mut ffi::PyObject,
    count: isize,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the method's descriptor passes an object and a vectorcall.
    let (object, arguments) = unsafe { (Object::at(object), Arguments::new(start, count as usize, names)) };
    guard(|| {
        if count > 0 {
            return Err(raise!(PyExc_TypeError, "__replace__() takes no positional arguments"));
        }
        let (instance, keywords) = (Instance::expected(object)?, host::dict()?);
        arguments.keywords().try_for_each(|(name, value)| keywords.set_item(name, value))?;
        for field in fields(instance.layout) {
            // The old value may be one that cannot be read, such as text that is not UTF-8.
            let name = &field.member.finished(field.class)?.name;
            if keywords.entry(name)?.is_none() {
                keywords.set_item(name, &*field.read(&instance)?.into_object()?)?;
            }
        }
        object.class().to_owned().call_with(&[], &keywords).map(Owned::into_ptr)
    })
}
