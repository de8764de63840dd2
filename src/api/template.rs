//! A pod template, kept as JSON: decoded, a few bytes of it can take a thousand.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use k8s_openapi::api::core::v1::{Container, PodTemplateSpec};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::{TemplateSize, labels};

/// Clones share their contents. A template that is past a limit is never decoded, and reads as an empty one.
#[derive(Clone, Debug)]
pub struct Template(Arc<Contents>);

#[derive(Debug)]
struct Contents {
    json: Box<str>,
    size: TemplateSize,
    outline: OnceLock<Box<PodTemplateSpec>>,
}

impl Template {
    fn new(json: Box<str>, size: TemplateSize) -> Template {
        let outline = OnceLock::new();
        Template(Arc::new(Contents {
            json,
            size,
            outline,
        }))
    }

    pub fn size(&self) -> TemplateSize {
        self.0.size
    }

    /// The whole template, to make a pod from.
    pub fn decode(&self) -> PodTemplateSpec {
        // Deserializing has already refused a template that cannot be decoded.
        self.try_decode().unwrap_or_default()
    }

    fn try_decode(&self) -> serde_json::Result<PodTemplateSpec> {
        match self.size().check("") {
            Ok(()) => serde_json::from_str(&self.0.json),
            Err(_) => Ok(PodTemplateSpec::default()),
        }
    }

    /// The template without volumes, annotations that kyarn does not read, and what its containers run. The outline is kept.
    pub fn outline(&self) -> &PodTemplateSpec {
        self.0.outline.get_or_init(|| {
            let mut template = self.decode();
            if let Some(annotations) = template
                .metadata
                .as_mut()
                .and_then(|it| it.annotations.as_mut())
            {
                let kueues = [
                    labels::KUEUE_REQUIRED_TOPOLOGY,
                    labels::KUEUE_PREFERRED_TOPOLOGY,
                ];
                annotations
                    .retain(|key, _| key.starts_with(labels::PREFIX) || kueues.contains(&&**key));
            }
            if let Some(spec) = &mut template.spec {
                spec.volumes = None;
                for list in [&mut spec.containers]
                    .into_iter()
                    .chain(&mut spec.init_containers)
                {
                    *list = list.iter_mut().map(outline_of).collect();
                }
            }
            Box::new(template)
        })
    }
}

fn outline_of(container: &mut Container) -> Container {
    Container {
        name: std::mem::take(&mut container.name),
        ports: container.ports.take(),
        resources: container.resources.take(),
        restart_policy: container.restart_policy.take(),
        ..Container::default()
    }
}

impl From<PodTemplateSpec> for Template {
    fn from(template: PodTemplateSpec) -> Template {
        // Only maps with keys that are not strings fail to encode.
        let json = serde_json::to_string(&template).unwrap_or_default();
        let size = TemplateSize::of(&json).unwrap_or_default();
        Template::new(json.into(), size)
    }
}

impl Default for Template {
    fn default() -> Template {
        PodTemplateSpec::default().into()
    }
}

impl PartialEq for Template {
    fn eq(&self, other: &Template) -> bool {
        self.0.json == other.0.json
    }
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Template, D::Error> {
        let json: Box<str> = Box::<RawValue>::deserialize(deserializer)?.into();
        let size = TemplateSize::of(&json).map_err(de::Error::custom)?;
        let template = Template::new(json, size);
        template.try_decode().map_err(de::Error::custom)?;
        Ok(template)
    }
}

impl Serialize for Template {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value: serde_json::Value =
            serde_json::from_str(&self.0.json).map_err(ser::Error::custom)?;
        value.serialize(serializer)
    }
}

impl JsonSchema for Template {
    fn schema_name() -> Cow<'static, str> {
        PodTemplateSpec::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        PodTemplateSpec::json_schema(generator)
    }
}
