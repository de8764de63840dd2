//! Quantities, percentages and durations.

use std::sync::LazyLock;

use fastrand::Rng;
use kyarn::api::{Bound, CPU, MEMORY, Quantity, Span};
use regex::Regex;
use schemars::{JsonSchema, SchemaGenerator};

use super::{digits, mutated, pick};

const NUMBER: &str = r"([0-9]+\.?[0-9]*|\.[0-9]+)";

/// What the API server stores for a field of this type.
struct Schema(Regex, usize);

impl Schema {
    fn of<T: JsonSchema>() -> Schema {
        let schema = T::json_schema(&mut SchemaGenerator::default()).to_value();
        let pattern = Regex::new(schema["pattern"].as_str().unwrap()).unwrap();
        Schema(pattern, schema["maxLength"].as_u64().unwrap() as usize)
    }

    fn accepts(&self, text: &str) -> bool {
        text.len() <= self.1 && self.0.is_match(text)
    }
}

fn number(rng: &mut Rng, most_digits: usize) -> String {
    let whole = digits(rng, most_digits);
    if rng.bool() {
        whole
    } else {
        format!("{whole}.{}", digits(rng, most_digits))
    }
}

/// `number` times 2 to the `twos` times 10 to the `tens`, by long multiplication, rounded up and held to 63 bits.
fn exactly(number: &str, twos: usize, tens: i64) -> i128 {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut digits: Vec<u8> = whole
        .bytes()
        .chain(fraction.bytes())
        .rev()
        .map(|digit| digit - b'0')
        .collect();
    for _ in 0..twos {
        let mut carry = 0;
        for digit in &mut digits {
            (*digit, carry) = ((*digit * 2 + carry) % 10, *digit / 5);
        }
        digits.push(carry);
    }
    let (mut total, mut has_fraction) = (0_i128, false);
    for (digit, power) in digits.into_iter().zip(tens - fraction.len() as i64..) {
        match u32::try_from(power) {
            Ok(power) => total += i128::from(digit) * 10_i128.pow(power.min(20)),
            Err(_) => has_fraction |= digit > 0,
        }
    }
    (total + i128::from(has_fraction)).min(i64::MAX.into())
}

pub fn quantity(rng: &mut Rng) {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Quantity>);
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(
            r"^\+?{NUMBER}([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+|)$"
        ))
        .unwrap()
    });
    let suffixes = [
        "", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "e3",
        "E-7", "e+40", "e-40",
    ];
    let written = number(rng, 28) + pick(rng, &suffixes);
    let text = mutated(rng, &written);
    let parsed = text.parse::<Quantity>();
    let Some((_, [number, suffix])) = GRAMMAR.captures(&text).map(|found| found.extract()) else {
        assert!(parsed.is_err() && !SCHEMA.accepts(&text), "{text:?}");
        return;
    };
    let Ok(quantity) = parsed else {
        assert!(
            !SCHEMA.accepts(&text),
            "{text:?} can be stored and not read"
        );
        return;
    };
    let (twos, tens) = match suffix.as_bytes() {
        [] => (0, 0),
        [letter, b'i'] => (10 * " KMGTPE".find(char::from(*letter)).unwrap(), 0),
        [letter] => (
            0,
            3 * "num kMGTPE".find(char::from(*letter)).unwrap() as i64 - 9,
        ),
        _ => (0, suffix[1..].parse().unwrap()),
    };
    assert_eq!(quantity.to_string(), text);
    for (resource, scale) in [(CPU, 3), (MEMORY, 0), ("gpu", 0)] {
        let amount = quantity.amount(resource);
        assert_eq!(
            amount,
            exactly(number, twos, tens + scale),
            "{text:?} of {resource}"
        );
        let respelt = Quantity::of(resource, amount).to_string();
        assert!(SCHEMA.accepts(&respelt), "{respelt:?}");
        assert_eq!(
            respelt.parse::<Quantity>().unwrap().amount(resource),
            amount,
            "{respelt:?}"
        );
    }
}

pub fn percentage(rng: &mut Rng) {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Bound>);
    let written = number(rng, 12) + "%";
    let text = mutated(rng, &written);
    let Ok(bound) = text.parse::<Bound>() else {
        assert!(
            !SCHEMA.accepts(&text),
            "{text:?} can be stored and not read"
        );
        return;
    };
    assert_eq!(bound.to_string().parse().as_ref(), Ok(&bound));
    if let Bound::Percent(percent) = bound {
        assert!((0.0..=100.0).contains(&percent), "{text:?}");
        if SCHEMA.accepts(&text) {
            let millionths = exactly(text.trim_end_matches('%'), 0, 6);
            assert!(
                (percent * 1e6 - millionths as f64).abs() <= 1.001,
                "{text:?}"
            );
        }
    }
}

pub fn duration(rng: &mut Rng) {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<Span>);
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("{NUMBER}(ms|s|m|h|d)")).unwrap());
    // A part may start with its point only if it is the first.
    static GRAMMAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(
            r"^{}([0-9]+\.?[0-9]*(ms|s|m|h|d))*$",
            PART.as_str()
        ))
        .unwrap()
    });
    let parts =
        (0..rng.usize(1..4)).map(|_| number(rng, 6) + pick(rng, &["ms", "s", "m", "h", "d"]));
    let written: String = parts.collect();
    let text = mutated(rng, &written);
    let parsed = text.parse::<Span>();
    assert_eq!(parsed.is_ok(), GRAMMAR.is_match(&text), "{text:?}");
    let Ok(span) = parsed else {
        assert!(
            !SCHEMA.accepts(&text),
            "{text:?} can be stored and not read"
        );
        return;
    };
    let respelt = span.to_string();
    assert!(SCHEMA.accepts(&respelt), "{respelt:?}");
    let millis = span.0.as_millis() as i128;
    // Past 30,000 years, milliseconds are no longer exact.
    if millis > 10_i128.pow(15) {
        return;
    }
    assert_eq!(respelt.parse(), Ok(span));
    assert_eq!(
        respelt.parse::<jiff::SignedDuration>().unwrap().as_millis(),
        millis
    );
    let nanos_of = |number: &str, unit: &str| {
        let one: jiff::SignedDuration = if unit == "d" {
            "24h".into()
        } else {
            format!("1{unit}")
        }
        .parse()
        .unwrap();
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        format!("{whole}{fraction}").parse::<i128>().unwrap() * one.as_nanos()
            / 10_i128.pow(fraction.len() as u32)
    };
    let nanos: i128 = PART
        .captures_iter(&text)
        .map(|part| nanos_of(&part[1], &part[2]))
        .sum();
    assert!((millis * 1_000_000 - nanos).abs() < 1_000_000, "{text:?}");
}
