//! A module's enums and flags.
//!
//! A flag is never negative in Python, where `IntFlag` would rewrite it. It is a pattern of bits, and one flag class
//! may meet C integers of any width and sign.

use super::*;
use crate::model::parse_name;
use crate::runtime::store::{Failure, GcRef, Store, blame, identifier};

pub struct Enum {
    pub name: &'static str,
    pub class: GcRef,
    /// In order of their bits.
    members: Vec<(u64, GcRef)>,
    /// For flags, the bits that a negative item's sign extends to.
    width: Option<u64>,
}

impl Enum {
    pub fn new(store: &Store, name: &'static str, items: &[(&str, i64)], is_flags: bool) -> Result<Self, Failure> {
        // `1 << 31` is negative only because it overflows C's `int`.
        let is_int = items.iter().any(|item| item.1 == i32::MIN.into())
            && items.iter().all(|item| (i32::MIN.into()..=u32::MAX.into()).contains(&item.1));
        let width = is_flags.then_some(if is_int { u32::MAX.into() } else { u64::MAX });
        let mask = width.unwrap_or(u64::MAX);
        let named = |&(item, value): &(&str, i64)| Ok((identifier(parse_name(item)?)?, value as u64 & mask));
        let items = items.iter().map(named).collect::<Result<Vec<_>, Failure>>()?;
        let value = |bits: u64| if is_flags { host::unsigned(bits) } else { host::int(bits as i64) };
        let pairs = host::tuple(items.iter().map(|(item, bits)| host::tuple([Ok(item.clone()), value(*bits)])))?;
        let keywords = host::record(&[("module", &*host::string(&store.name)?)])?;
        let base = host::import("enum")?.attr(if is_flags { "IntFlag" } else { "IntEnum" })?;
        let class = base.call_with(&[&*identifier(name)?, &pairs], Some(&keywords));
        let class = store.hold(class.map_err(|raised| blame(raised, name, "give each member a name of its own"))?);
        let members = items.iter().map(|(item, bits)| Ok((*bits, store.hold(class.item(item)?))));
        let mut members = members.collect::<PyResult<Vec<_>>>()?;
        members.sort_by_key(|&(bits, _)| bits);
        Ok(Self { name, class, members, width })
    }

    /// The flags that are negative numbers of a narrower type with this mask, such as `~0`.
    fn negative_flags(&self, mask: u64) -> impl Iterator<Item = u64> {
        let width = self.width.filter(|&width| width > mask);
        self.members.iter().rev().map(|member| member.0).take_while(move |bits| Some(bits | mask >> 1) == width)
    }

    fn listed(&self, bits: u64) -> Option<Owned> {
        let index = self.members.binary_search_by_key(&bits, |member| member.0).ok()?;
        Some(self.members[index].1.to_owned())
    }
}

/// An enum in a C integer of one width.
pub struct EnumValue(Shared<Enum>, Number);

pub(super) fn find(Pairing { c, named, .. }: Pairing) -> Option<KindRef> {
    let Some(Named::Enum(known)) = named else { return None };
    let integer = c.ctype.scalar().filter(|scalar| c.stars == 0 && c.ctype.is_value() && scalar.is_integer())?;
    found(EnumValue(known.clone(), Number(integer)))
}

impl EnumValue {
    fn mask(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.1.0.size())
    }
}

impl Kind for EnumValue {
    fn name(&self) -> &str {
        self.0.name
    }

    fn c_value(&self) -> CValue {
        self.1.c_value()
    }
}

impl FromPython for EnumValue {
    fn distance(&self, object: &Object) -> Option<u32> {
        distance::to_class(&self.0.class, object)
    }

    fn fast(&self) -> Option<Fast> {
        Some(Fast::integer(self.1.0, &self.0.class))
    }

    fn convert<'a>(&self, member: &'a Object, _: &'a Temporaries) -> Result<Argument<'a>, Reject> {
        let (Self(known, Number(scalar)), mask) = (self, self.mask());
        if !member.has_type(&known.class) {
            return Err(Reject::Type);
        }
        let Some(width) = known.width else {
            // An item holds a `uint64_t` above any `int64_t` as a negative number.
            return if *scalar == Scalar::U64 { Number(Scalar::I64) } else { self.1 }.convert_any(member);
        };
        let natural = member.int_between(0, u64::MAX);
        // On 3.10, `~` gives a negative value. These are then the flags that it lacks.
        let lacking = || PyResult::Ok(api::PyNumber_Invert(&*api::PyNumber_Index(member)?)?.int_between(0, u64::MAX));
        let bits = if natural.is_some() { natural } else { lacking()? };
        // What does not fit must be only the sign of a negative flag.
        let fits = |&bits: &u64| bits <= mask || bits | mask == width && known.negative_flags(mask).next().is_some();
        let bits =
            bits.filter(fits).ok_or_else(|| Reject::Range(format!("has more bits than a C {}", scalar.c_name())))?;
        let bits = if natural.is_some() { bits & mask } else { !bits & mask };
        Ok(Argument::integer(if scalar.is_signed() && bits > mask >> 1 { bits | !mask } else { bits }))
    }
}

impl ToPython for EnumValue {
    /// A value that is not listed, and is no set of flags, is a plain `int`.
    fn load(&self, value: Memory) -> PyResult<Option<Value>> {
        let (Self(known, number), mask) = (self, self.mask());
        let mut bits = number.widen(value).bits();
        if known.width.is_some() {
            // A negative flag that C's value has in full is in Python's too.
            bits = known.negative_flags(mask).filter(|flag| flag & mask & !bits == 0).fold(bits & mask, |a, b| a | b);
        }
        Ok(Some(Value::Object(match known.listed(bits) {
            Some(member) => member,
            None if known.width.is_some() => known.class.call(&[&*host::unsigned(bits)?])?,
            None => number.read(value)?.into_object()?,
        })))
    }

    fn release(&self, _: Memory) {}

    /// The class words the error.
    fn check_result(&self, object: Owned) -> PyResult<Owned> {
        if object.class().is(&self.0.class) { Ok(object) } else { self.0.class.call(&[&object]) }
    }
}

impl Stored for EnumValue {
    fn store(&self, member: Memory, value: Argument) -> Option<Owned> {
        self.1.store(member, value)
    }

    fn save(&self, member: Memory) -> PyResult<Option<Value>> {
        Ok(Some(match self.1.read(member)? {
            Value::Int(value) if let Some(listed) = self.0.listed(value as u64) => Value::Object(listed),
            other => other,
        }))
    }

    fn restore<'a>(&self, saved: &'a Object, _: bool) -> Option<Argument<'a>> {
        number::restore_int(self.1, saved)
    }
}
