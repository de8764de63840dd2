//! Kubernetes quantities, read exactly.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::limits::QUANTITY_LENGTH;

/// An amount of one resource: thousandths for CPU, whole units for any other. A single value fits in 64 bits, so
/// no sum or product that a cluster can hold overflows.
pub type Amount = i128;

pub const CPU: &str = "cpu";
pub const MEMORY: &str = "memory";

const LARGEST: Amount = i64::MAX as Amount;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [(&str, i32); 10] = [
    ("n", -9),
    ("u", -6),
    ("m", -3),
    ("", 0),
    ("k", 3),
    ("M", 6),
    ("G", 9),
    ("T", 12),
    ("P", 15),
    ("E", 18),
];
pub(super) const PERCENT_PATTERN: &str = r"(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)";
pub(super) const NUMBER_PATTERN: &str = r"\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)";
pub(super) const SUFFIX_PATTERN: &str = r"[KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2}";

/// A quantity that is not negative. It keeps its spelling, and compares by value.
#[derive(Clone, Debug)]
pub struct Quantity {
    millis: Amount,
    text: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a quantity; write it like 4, 500m, 16Gi or 16G")]
pub struct BadQuantity(String);

impl Quantity {
    /// The usual spelling of `amount` of `resource`.
    pub fn of(resource: &str, amount: Amount) -> Quantity {
        let amount = amount.max(0);
        let (millis, text) = match resource {
            CPU if amount % 1000 == 0 => (amount, (amount / 1000).to_string()),
            CPU => (amount, format!("{amount}m")),
            _ if is_bytes(resource) => (amount.saturating_mul(1000), spell_bytes(amount)),
            _ => (amount.saturating_mul(1000), amount.to_string()),
        };
        Quantity { millis, text }
    }

    /// The value in the unit that `resource` is counted in, rounded up as Kubernetes does.
    pub fn amount(&self, resource: &str) -> Amount {
        if resource == CPU {
            self.millis
        } else {
            self.millis.saturating_add(999) / 1000
        }
        .min(LARGEST)
    }
}

pub fn is_bytes(resource: &str) -> bool {
    resource == MEMORY || resource.ends_with("storage") || resource.starts_with("hugepages-")
}

fn spell_bytes(bytes: Amount) -> String {
    let binary = BINARY_SUFFIXES
        .iter()
        .zip(1..7)
        .map(|(suffix, power)| (*suffix, 1 << (10 * power)));
    let decimal = DECIMAL_SUFFIXES
        .iter()
        .filter_map(|(suffix, power)| Some((*suffix, ten_to(*power)?)));
    let exact = binary
        .chain(decimal)
        .filter(|(_, unit)| bytes >= *unit && bytes % unit == 0);
    exact
        .max_by_key(|(_, unit)| *unit)
        .map_or("0".into(), |(suffix, unit)| {
            format!("{}{suffix}", bytes / unit)
        })
}

fn ten_to(power: i32) -> Option<Amount> {
    Amount::checked_pow(10, u32::try_from(power).ok()?)
}

fn parse_millis(text: &str) -> Option<Amount> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: Amount = match fraction {
        "" => whole.parse().ok()?,
        _ => [whole, fraction].concat().parse().ok()?,
    };
    let mut power = 3 - i32::try_from(fraction.len()).ok()?;
    if let Some(position) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return times(whole, fraction, 1000 << (10 * (position + 1)));
    }
    if let Some((_, exponent)) = DECIMAL_SUFFIXES.iter().find(|(known, _)| *known == suffix) {
        power += exponent;
    } else {
        power += i32::from(suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?);
    }
    let scale = ten_to(power.abs()).unwrap_or(Amount::MAX);
    let millis = if power >= 0 {
        digits.saturating_mul(scale)
    } else {
        digits / scale + Amount::from(digits % scale > 0)
    };
    Some(millis.min(LARGEST * 1000))
}

/// A decimal number times `factor`, rounded up. A long fraction is taken digit by digit, or the product would overflow.
fn times(whole: &str, fraction: &str, factor: Amount) -> Option<Amount> {
    let (mut carry, mut is_inexact) = (0, false);
    for digit in fraction.chars().rev() {
        let product = Amount::from(digit.to_digit(10)?) * factor + carry;
        (carry, is_inexact) = (product / 10, is_inexact || product % 10 > 0);
    }
    let whole: Amount = if whole.is_empty() {
        0
    } else {
        whole.parse().ok()?
    };
    let product = whole.saturating_mul(factor).min(LARGEST * 1000);
    Some((product + carry + Amount::from(is_inexact)).min(LARGEST * 1000))
}

impl FromStr for Quantity {
    type Err = BadQuantity;

    fn from_str(text: &str) -> Result<Quantity, BadQuantity> {
        let millis = parse_millis(text).ok_or_else(|| BadQuantity(text.into()))?;
        Ok(Quantity {
            millis,
            text: text.into(),
        })
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Quantity) -> bool {
        self.millis == other.millis
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A quantity, or a percentage of the cluster.
#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    Absolute(Quantity),
    Percent(f64),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is neither a quantity nor a percentage; write it like 4, 500m, 16Gi or 50%")]
pub struct BadBound(String);

impl FromStr for Bound {
    type Err = BadBound;

    fn from_str(text: &str) -> Result<Bound, BadBound> {
        match text.strip_suffix('%') {
            Some(number) => number
                .parse()
                .ok()
                .filter(|percent| (0.0..=100.0).contains(percent))
                .map(Bound::Percent),
            None => text.parse().ok().map(Bound::Absolute),
        }
        .ok_or_else(|| BadBound(text.into()))
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Bound::Absolute(quantity) => quantity.fmt(f),
            Bound::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// Manifests write these as numbers or as strings, which a CRD can only express as an untyped field.
macro_rules! number_or_string {
    ($type:ident, $pattern:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<$type, D::Error> {
                match serde_json::Value::deserialize(deserializer)? {
                    serde_json::Value::String(text) => text.parse(),
                    other => other.to_string().parse(),
                }
                .map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({
                    "x-kubernetes-preserve-unknown-fields": true,
                    "pattern": $pattern,
                    "maxLength": QUANTITY_LENGTH,
                    "minimum": 0,
                })
            }
        }
    };
}

number_or_string!(Quantity, format!("^{NUMBER_PATTERN}({SUFFIX_PATTERN})?$"));
number_or_string!(
    Bound,
    format!("^({NUMBER_PATTERN}({SUFFIX_PATTERN})?|{PERCENT_PATTERN}%)$")
);

#[cfg(test)]
mod tests {
    use super::*;

    fn amount(resource: &str, text: &str) -> Amount {
        text.parse::<Quantity>().unwrap().amount(resource)
    }

    #[test]
    fn every_spelling_is_read_exactly() {
        assert_eq!(
            ["4", "500m", ".5", "1e3", "100u"].map(|text| amount(CPU, text)),
            [4000, 500, 500, 1_000_000, 1]
        );
        assert_eq!(amount(MEMORY, "1.5Gi"), 1536 << 20);
        assert_eq!(amount(MEMORY, "1.000000000000000000000000Ei"), 1 << 60);
        assert_eq!(amount(MEMORY, "16G"), 16_000_000_000);
        assert_eq!(amount(MEMORY, "1500m"), 2);
    }

    #[test]
    fn huge_values_saturate() {
        for text in ["9999999999Ei", "1e99", "99999999999999999999999999999999"] {
            assert_eq!(amount(MEMORY, text), LARGEST);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", "16GB", "1K", "-1", "1 Gi", "Gi", "1.2.3", "1e", "50%"] {
            assert_eq!(text.parse::<Quantity>(), Err(BadQuantity(text.into())));
        }
        assert!("101%".parse::<Bound>().is_err() && "NaN%".parse::<Bound>().is_err());
    }

    #[test]
    fn amounts_get_their_usual_spelling() {
        let spelt = [
            (CPU, 1500),
            (CPU, 4000),
            (MEMORY, 1536 << 20),
            (MEMORY, 2_000_000_000),
            (MEMORY, 0),
            ("gpu", 1024),
        ];
        assert_eq!(
            spelt.map(|(name, n)| Quantity::of(name, n).to_string()),
            ["1500m", "4", "1536Mi", "2G", "0", "1024"]
        );
    }
}
