//! A module's enums and flags.
//!
//! A flag is never negative in Python, where `IntFlag` would rewrite it. It is a pattern of bits, and one flag class
//! may meet C integers of any width and sign.

use super::{Reject, number};
use crate::host::{self, Object, Owned, PyResult, py};
use crate::model::kind::Scalar;
use crate::model::signature::parse_name;
use crate::runtime::abi::TrValue;
use crate::runtime::failure::Failure;
use crate::runtime::keeper::{Held, Kept};
use crate::runtime::module::{Registry, blame, identifier};

pub struct Enum {
    pub name: Kept<str>,
    pub class: Kept<Held>,
    /// In order of their bits.
    members: Vec<(u64, Kept<Held>)>,
    /// For flags, the bits that a negative item's sign extends to.
    width: Option<u64>,
}

impl Enum {
    pub fn new(
        registry: Kept<Registry>,
        name: Kept<str>,
        items: &[(&str, i64)],
        is_flags: bool,
    ) -> Result<Self, Failure> {
        // `1 << 31` is negative only because it overflows C's `int`.
        let is_int = items.iter().any(|item| item.1 == i32::MIN.into())
            && items.iter().all(|item| (i32::MIN.into()..=u32::MAX.into()).contains(&item.1));
        let width = is_flags.then_some(if is_int { u32::MAX.into() } else { u64::MAX });
        let named = |&(item, value): &(&str, i64)| {
            Ok((identifier(parse_name(item)?)?, value as u64 & width.unwrap_or(u64::MAX)))
        };
        let items = items.iter().map(named).collect::<Result<Vec<_>, Failure>>()?;
        let value = |bits: u64| if is_flags { host::unsigned(bits) } else { host::int(bits as i64) };
        let pairs = host::tuple(items.iter().map(|(item, bits)| host::tuple([Ok(item.clone()), value(*bits)])))?;
        let keywords = host::record(&[("module", &*host::string(&registry.name)?)])?;
        let base = host::import("enum")?.attr(if is_flags { "IntFlag" } else { "IntEnum" })?;
        let class = base.call_with(&[&*identifier(name)?, &pairs], &keywords);
        let class = registry.hold(class.map_err(|raised| blame(raised, name, "give each member a name of its own"))?);
        let members = items.iter().map(|(item, bits)| Ok((*bits, registry.hold(class.item(item)?))));
        let mut members = members.collect::<PyResult<Vec<_>>>()?;
        members.sort_by_key(|&(bits, _)| bits);
        Ok(Self { name, class, members, width })
    }

    /// The flags that are negative numbers of a narrower type with this mask, such as `~0`.
    fn negative_flags(&self, mask: u64) -> impl Iterator<Item = u64> {
        let width = self.width.filter(|&width| width > mask);
        self.members.iter().rev().map(|member| member.0).take_while(move |bits| Some(bits | mask >> 1) == width)
    }

    /// A value that is not listed, and is no set of flags, is a plain `int`.
    ///
    /// # Safety
    /// `at` points to an aligned `scalar`, which is an integer.
    pub unsafe fn load(&self, scalar: Scalar, at: *const u8) -> PyResult<Owned> {
        // SAFETY: the caller's promise, and an integer is loaded as a whole word.
        let (mut bits, mask) = (unsafe { number::load(scalar, at).natural }, mask(scalar));
        if self.is_flags() {
            // A negative flag that C's value has in full is in Python's too.
            bits = self.negative_flags(mask).filter(|flag| flag & mask & !bits == 0).fold(bits & mask, |a, b| a | b);
        }
        match self.listed(bits) {
            Some(member) => Ok(member),
            None if self.is_flags() => self.class.call(&[&*host::unsigned(bits)?]),
            // SAFETY: the caller's promise.
            None => unsafe { number::to_python(scalar, at) },
        }
    }

    pub fn listed(&self, bits: u64) -> Option<Owned> {
        let index = self.members.binary_search_by_key(&bits, |member| member.0).ok()?;
        Some(self.members[index].1.to_owned())
    }

    /// Converts an instance of the class.
    pub fn convert(&self, scalar: Scalar, member: &Object) -> Result<TrValue, Reject> {
        let Some(width) = self.width else {
            // An item holds a `uint64_t` above any `int64_t` as a negative number.
            return number::convert(if scalar == Scalar::U64 { Scalar::I64 } else { scalar }, member);
        };
        let (mask, natural) = (mask(scalar), member.int_between(0, u64::MAX));
        let bits = natural.map_or_else(|| complement(member), Ok)?;
        // What does not fit must be only the sign of a negative flag.
        if bits > mask && (bits | mask != width || self.negative_flags(mask).next().is_none()) {
            return Err(Reject::Range);
        }
        let bits = if natural.is_some() { bits & mask } else { !bits & mask };
        Ok(TrValue { natural: if scalar.is_signed() && bits > mask >> 1 { bits | !mask } else { bits } })
    }

    pub fn is_flags(&self) -> bool {
        self.width.is_some()
    }
}

/// The flags that a negative value lacks. On 3.10, `~` gives such a value.
fn complement(member: &Object) -> Result<u64, Reject> {
    let number = Owned::new(py!(PyNumber_Index(member.ptr())))?;
    Owned::new(py!(PyNumber_Invert(number.ptr())))?.int_between(0, u64::MAX).ok_or(Reject::Range)
}

fn mask(integer: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * integer.size())
}
