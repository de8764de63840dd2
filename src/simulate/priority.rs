//! What the API server copies from a PriorityClass to a new pod.

use super::store::Store;
use crate::cluster::{Kind, Object};
use crate::index::priority_class::class_name;

/// A class that the manifests lack gives nothing, so that pods copied from a cluster need none.
pub fn apply_class(object: &mut Object, store: &Store) {
    let Object::Pod(pod) = object else { return };
    let Some(spec) = pod.spec.as_mut().filter(|spec| spec.priority.is_none()) else {
        return;
    };
    let classes = store.list(Kind::PriorityClass).filter_map(|it| match it {
        Object::PriorityClass(class) => Some(class),
        _ => None,
    });
    let fitting = classes.filter(|class| match class_name(spec) {
        Some(name) => class.metadata.name.as_deref() == Some(name),
        None => class.global_default == Some(true),
    });
    if let Some(class) = fitting.min_by_key(|class| class.value) {
        spec.priority_class_name.clone_from(&class.metadata.name);
        spec.priority = class.value.or(Some(0));
        spec.preemption_policy = class
            .preemption_policy
            .clone()
            .or(spec.preemption_policy.take());
    }
}
