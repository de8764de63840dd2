//! The writes of charges, on a first start among pods that kyarn did not bind.

use std::collections::BTreeSet;

use kyarn::cluster::{Kind, Object, Outcome, Write};
use kyarn::engine::Engine;
use kyarn::time::Time;

use super::build::{fields, pod};

const PODS: usize = 300;

#[test]
fn few_are_written_at_once_and_a_namespace_that_hangs_holds_up_no_other() {
    let (mut engine, now) = (Engine::default(), Time::default());
    for namespace in ["hangs", "answers", "empties"] {
        for index in 0..PODS {
            let mut json = pod(&format!("p{index}"), 1).spec("nodeName: n1").json;
            json["metadata"] = fields(&format!(
                "name: p{index}, namespace: {namespace}, uid: {namespace}-{index}, resourceVersion: '1'"
            ));
            engine.observe(&Object::Pod(serde_json::from_value(json).unwrap()), now);
        }
    }
    let (mut written, mut most_at_once) = (BTreeSet::new(), 0);
    loop {
        let before = written.len();
        for request in engine.step(now) {
            let Write::Patch { object, .. } = request.write else {
                continue;
            };
            match object.namespace.as_str() {
                "answers" => engine.complete(request.id, Outcome::Done(None), now),
                "empties" => engine.forget(Kind::Pod, &object, now),
                _ => {}
            }
            assert!(written.insert(object.uid));
        }
        most_at_once = most_at_once.max(written.len() - before);
        if engine.next_deadline().is_none_or(|next| next > now) {
            break;
        }
    }
    let count = |namespace| {
        written
            .iter()
            .filter(|it| it.starts_with(namespace))
            .count()
    };
    assert_eq!(["hangs", "answers", "empties"].map(count), [32, PODS, PODS]);
    assert_eq!(most_at_once, 3 * 32);
}
