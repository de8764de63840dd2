//! The priorities that PriorityClasses give to pods that are yet to be made.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PodSpec;
use k8s_openapi::api::scheduling::v1::PriorityClass;

#[derive(Default)]
pub struct PriorityClasses(BTreeMap<String, Class>);

#[derive(PartialEq)]
struct Class {
    uid: String,
    value: i32,
    is_default: bool,
}

impl PriorityClasses {
    /// Says whether that is news.
    pub fn observe(&mut self, object: &PriorityClass) -> bool {
        let name = object.metadata.name.clone().unwrap_or_default();
        let class = Class {
            uid: object.metadata.uid.clone().unwrap_or_default(),
            value: object.value.unwrap_or(0),
            is_default: object.global_default == Some(true),
        };
        let is_news = self.0.get(&name) != Some(&class);
        self.0.insert(name, class);
        is_news
    }

    pub fn forget(&mut self, name: &str, uid: &str) {
        if self.0.get(name).is_some_and(|class| class.uid == uid) {
            self.0.remove(name);
        }
    }

    /// That of the class which the template names or, as the API server has it, of the lowest global default.
    pub fn of_template(&self, spec: &PodSpec) -> Option<i32> {
        match class_name(spec) {
            Some(name) => self.0.get(name).map(|class| class.value),
            None => (self
                .0
                .values()
                .filter(|it| it.is_default)
                .map(|it| it.value))
            .min(),
        }
    }
}

/// What the API server has given a stored pod. One with no class has 0 there, and states nothing.
pub fn of_pod(spec: &PodSpec) -> Option<i32> {
    class_name(spec).and(spec.priority)
}

pub fn class_name(spec: &PodSpec) -> Option<&str> {
    let name = spec.priority_class_name.as_deref();
    name.filter(|name| !name.is_empty())
}
