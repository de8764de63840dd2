//! How large a pod template is, measured on its JSON so that nothing has to be decoded first.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::limits;

#[derive(Clone, Copy, Debug, Default)]
pub struct TemplateSize {
    pub bytes: usize,
    values: usize,
    containers: usize,
    init_containers: usize,
    volumes: usize,
}

/// A limit that is passed.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{place}: {count} {what}, where at most {most} are allowed")]
pub struct TooLarge {
    place: String,
    what: &'static str,
    count: usize,
    most: usize,
}

/// A list of `IgnoredAny` has a length and takes no memory.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lists {
    containers: Option<Vec<IgnoredAny>>,
    init_containers: Option<Vec<IgnoredAny>>,
    volumes: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct WithLists {
    spec: Option<Lists>,
}

impl TemplateSize {
    pub fn of(json: &str) -> serde_json::Result<TemplateSize> {
        let lists = serde_json::from_str::<WithLists>(json)?
            .spec
            .unwrap_or_default();
        let length = |list: Option<Vec<IgnoredAny>>| list.map_or(0, |items| items.len());
        Ok(TemplateSize {
            bytes: json.len(),
            values: serde_json::from_str::<Values>(json)?.0,
            containers: length(lists.containers),
            init_containers: length(lists.init_containers),
            volumes: length(lists.volumes),
        })
    }

    pub fn all_containers(&self) -> usize {
        self.containers + self.init_containers
    }

    /// Holds one template to its limits.
    pub fn check(&self, place: &str) -> Result<(), TooLarge> {
        within(place, "containers", self.containers, limits::CONTAINERS)?;
        within(
            place,
            "init containers",
            self.init_containers,
            limits::CONTAINERS,
        )?;
        within(place, "volumes", self.volumes, limits::VOLUMES)?;
        within(place, BYTES, self.bytes, limits::TEMPLATE_BYTES)?;
        within(place, VALUES, self.values, limits::TEMPLATE_VALUES)
    }

    /// Holds the templates of one Application to the limits on their sums.
    pub fn check_together(sizes: &[TemplateSize]) -> Result<(), TooLarge> {
        let place = "all templates together";
        let sum = |part: fn(&TemplateSize) -> usize| sizes.iter().map(part).sum();
        within(
            place,
            "containers",
            sum(Self::all_containers),
            limits::APPLICATION_CONTAINERS,
        )?;
        within(
            place,
            BYTES,
            sum(|size| size.bytes),
            limits::APPLICATION_BYTES,
        )?;
        within(
            place,
            VALUES,
            sum(|size| size.values),
            limits::APPLICATION_VALUES,
        )
    }
}

const BYTES: &str = "bytes of JSON";
const VALUES: &str = "fields and list items";

fn within(place: &str, what: &'static str, count: usize, most: usize) -> Result<(), TooLarge> {
    if count <= most {
        return Ok(());
    }
    Err(TooLarge {
        place: place.into(),
        what,
        count,
        most,
    })
}

/// The number of fields and list items inside a JSON value, at any depth.
struct Values(usize);

impl<'de> Deserialize<'de> for Values {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
        deserializer.deserialize_any(Values(0))
    }
}

macro_rules! count_as_is {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Values, E> { Ok(self) })*
    };
}

impl<'de> Visitor<'de> for Values {
    type Value = Values;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    count_as_is!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Values, A::Error> {
        while let Some(Values(inside)) = items.next_element()? {
            self.0 += 1 + inside;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Values, A::Error> {
        while let Some((IgnoredAny, Values(inside))) = fields.next_entry()? {
            self.0 += 1 + inside;
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn size(spec: Value) -> TemplateSize {
        TemplateSize::of(&json!({"spec": spec}).to_string()).unwrap()
    }

    #[test]
    fn each_limit_of_a_template_holds_to_the_unit() {
        let list = |name: &'static str| move |count| size(json!({name: vec![json!({}); count]}));
        let text = |bytes: usize| size(json!({"hostname": "x".repeat(bytes - 24)}));
        let values = |count: usize| list("tolerations")(count - 2);
        let cases: [(&dyn Fn(usize) -> TemplateSize, _, _); 5] = [
            (&list("containers"), "containers", limits::CONTAINERS),
            (
                &list("initContainers"),
                "init containers",
                limits::CONTAINERS,
            ),
            (&list("volumes"), "volumes", limits::VOLUMES),
            (&text, BYTES, limits::TEMPLATE_BYTES),
            (&values, VALUES, limits::TEMPLATE_VALUES),
        ];
        for (of, what, most) in cases {
            assert_eq!(of(most).check("here"), Ok(()));
            let (place, count) = ("here".into(), most + 1);
            assert_eq!(
                of(count).check("here"),
                Err(TooLarge {
                    place,
                    what,
                    count,
                    most
                })
            );
        }
    }

    #[test]
    fn templates_that_each_fit_may_be_too_large_together() {
        for (spec, most, what) in [
            (json!({"containers": vec![json!({}); 128]}), 8, "containers"),
            (json!({"hostname": "x".repeat(400_000)}), 2, BYTES),
            (json!({"tolerations": vec![json!({}); 15_000]}), 3, VALUES),
        ] {
            let one = size(spec);
            assert_eq!(TemplateSize::check_together(&vec![one; most]), Ok(()));
            let error = TemplateSize::check_together(&vec![one; most + 1]).unwrap_err();
            assert_eq!(error.what, what);
        }
    }
}
