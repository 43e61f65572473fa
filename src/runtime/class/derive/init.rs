//! The derived `__init__`, `__match_args__` and `__replace__`.

use super::super::{field::Field, member::Assignment};
use super::{Class, Namespace, offer, reduce::builtin_base};
use crate::host::{self, Arguments, Method, Object, Owned, PyResult, Shared, TypeObject, raise};
use crate::model::{Mistake, Parameter, Passing, flags::*};
use crate::runtime::call::{Body, Bound, Implementation, Miss, Source};
use crate::runtime::convert::{Conversion, Param, Temporaries};
use crate::runtime::instance::{Instance, Intent, Layout, Part, Phase, claiming};
use crate::runtime::store::{Attempt, Failure};
use smallvec::SmallVec;

pub(super) type Assignments<'a> = SmallVec<[Assignment<'a>; 8]>;

/// The fields that `__init__` takes, in the order in which it takes them.
pub fn fields(layout: &Layout) -> impl Iterator<Item = &Field> + Clone {
    let taken = layout.data().fields.iter().filter(|field| field.is_initialised());
    let passed = move |passing| taken.clone().filter(move |field| field.member.written.passing == passing);
    passed(Passing::Either).chain(passed(Passing::KeywordOnly))
}

pub(super) fn fill(namespace: &mut Namespace, layout: &Layout) -> Result<(), Failure> {
    if let Some(base) = namespace.class.lineage().find(|class| class.features.constructor) {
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
    let class = namespace.class.clone();
    let derived = Implementation::Derived(Box::new(move |source, complete| body(&class, source, complete)));
    let function =
        namespace.function(Source::new(&namespace.class.scope, "__init__", derived, Flags::default(), None)?)?;
    namespace.offer("__init__", || Ok(function))?;
    let names = host::tuple(positional.map(|it| namespace.identifier(it.name)))?;
    namespace.offer("__match_args__", || Ok(names))?;
    Ok(offer(namespace, &METHODS)?)
}

/// Its parameters are `self` and the members.
fn body(class: &Shared<Class>, source: &Shared<Source>, complete: bool) -> Attempt<Box<Body>> {
    let Some(layout) = TypeObject::cast(&class.native).and_then(Layout::on) else {
        refuse!("its module is gone", "import it again")
    };
    let (class, fields) = (class.clone(), Vec::from_iter(fields(layout).cloned()));
    let receiver =
        Parameter::named(if fields.iter().any(|it| it.member.name() == "self") { "__typereg_self__" } else { "self" });
    let receiver = Param::new(receiver, Conversion::instance_of(&class.scope, class.native.clone()), 0, complete);
    let members = fields.iter().map(|it| it.member.resolve(complete).cloned());
    let list = [receiver].into_iter().chain(members).collect::<Attempt<_>>()?;
    Body::derived(source, list, Box::new(move |body, arguments| initialize(&class, &fields, body, arguments)))
}

fn initialize(class: &Shared<Class>, fields: &[Field], body: &Body, arguments: Arguments) -> Result<Owned, Miss> {
    let (bound, temporaries, strays) =
        (Bound::default(), Temporaries::default(), std::cell::RefCell::new(Vec::<(&Field, &Object)>::new()));
    let mut take_stray = |name, value| -> PyResult<bool> {
        Ok(stray(arguments, name)?.map(|field| strays.borrow_mut().push((field, value))).is_some())
    };
    let assign = |objects: &[&Object]| {
        let (object, strays, mut assignments) = (objects[0], strays.take(), Assignments::new());
        body.parameters.list[0].convert(object, &temporaries).map_err(|reject| Miss::rejected(0, reject, object))?;
        for ((field, value), index) in fields.iter().zip(&objects[1..]).zip(1..) {
            let assignment = field.member.try_assign(field.class.expect_part(object)?, value, &temporaries);
            assignments.push(assignment.map_err(|reject| Miss::rejected(index, reject, value))?);
        }
        for (field, value) in &strays {
            assignments.push(field.member.assign(field.class.expect_part(object)?, value, &temporaries)?);
        }
        let classes = class.lineage().chain(strays.iter().map(|(field, _)| &field.class));
        let parts = classes.map(|it| it.expect_part(object)).collect::<PyResult<SmallVec<[_; 4]>>>()?;
        for &owning in parts.iter().filter(|part| part.storage.features.destructor) {
            claiming([owning], Intent::Construct, || owning.renew())?;
        }
        store_all(&assignments, parts.iter().copied())?;
        if class.lineage().any(|class| class.defines.post_init) {
            host::with_recursion_check(|| object.call_method("__post_init__", &[]))?;
        }
        Ok(host::none().to_owned())
    };
    body.parameters.with_objects(arguments, &bound, &mut take_stray, assign)?.ok_or(Miss::Unbound)?
}

/// A Python subclass of several mixins has members that no one `__init__` lists. They can be given by keyword.
fn stray<'a>(arguments: Arguments<'a>, name: &Object) -> PyResult<Option<&'a Field>> {
    let instance = arguments.positional().first().and_then(|object| Instance::of(object));
    for field in instance.into_iter().filter(|it| it.layout.own().is_none()).flat_map(|it| fields(it.layout)) {
        if !field.class.features.constructor && name.equals(&field.member.param()?.name)? {
            return Ok(Some(field));
        }
    }
    Ok(None)
}

/// Stores the values in one step. A read-only member takes one only the first time. `parts` includes each one's.
pub(super) fn store_all<'a>(assignments: &[Assignment], parts: impl Iterator<Item = Part<'a>> + Clone) -> PyResult<()> {
    store_then(assignments, parts, |part| part.seal())
}

/// Stores the values, and calls `finish` for each part that then has all of its members.
pub(super) fn store_then<'a>(
    assignments: &[Assignment],
    parts: impl Iterator<Item = Part<'a>> + Clone,
    finish: impl Fn(Part),
) -> PyResult<()> {
    // Released last, since that can run code.
    let mut replaced = SmallVec::<[_; 8]>::new();
    claiming(parts.clone(), Intent::Restore, || {
        let wanted =
            assignments.iter().filter(|it| !(it.member.flags.has(TR_READONLY) && it.part.phase() == Phase::Ready));
        wanted.filter_map(Assignment::store).filter(|old| !old.is_none()).for_each(|old| replaced.push(old));
        parts.filter(Part::is_complete).for_each(finish);
        Ok(())
    })
}

static METHODS: [Method; 1] = [Method::with_keywords(
    c"__replace__",
    replace,
    c"__replace__($self, /, **changes)\n--\n\nReturn a new instance with some members changed.",
)];

extern "C" fn replace(object: &Object, positional: &Object, changes: Option<&Object>) -> Option<Owned> {
    host::trampoline(|| {
        if positional.is_true()? {
            return Err(raise!(PyExc_TypeError, "__replace__() takes no positional arguments"));
        }
        let (instance, keywords, base) = (Instance::expected(object)?, host::dict()?, builtin_base(object)?);
        if !base.is(TypeObject::object()) && !object.type_has(host::ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS) {
            return Err(raise!(PyExc_TypeError, "__replace__() would lose the contents of the base '{}'", base.name()));
        }
        changes.map(|changes| host::api::PyDict_Update(&keywords, changes)).transpose()?;
        for field in instance.fields().filter(|field| field.is_initialised()) {
            // The old value may be one that cannot be read, such as text that is not UTF-8.
            let name = &field.member.param()?.name;
            if keywords.entry(name)?.is_none() {
                keywords.set_item(name, &*field.read()?.into_object()?)?;
            }
        }
        object.class().to_owned().call_with(&[], Some(&keywords))
    })
}
