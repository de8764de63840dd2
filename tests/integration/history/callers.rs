//! How callers say who they are.

use std::process::Command;

use http::Method;
use kyarn::archive::{CALLER_MAP, Caller, SECRET_HEADER};
use serde_json::{Value, json};

use super::stage::*;
use crate::support::{History, run};

#[test]
fn a_caller_speaks_only_for_itself_and_can_add_nothing_to_kyarns_namespace() {
    let plane = plane("cpu=1");
    let mut history = History::of_chart(&plane);
    history.start(&plane);
    let (sam, mira) = (
        plane.user("sam", &["staff"]),
        plane.editor("mira", &[], "etl"),
    );
    let maps = "/api/v1/namespaces/kyarn-system/configmaps";
    let logins = "/apis/kyarn.io/v1alpha1/namespaces/kyarn-system/logins";
    let count = |path| {
        let list = plane.request(Method::GET, path, &Value::Null).unwrap();
        list["items"].as_array().unwrap().len()
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| history.kyarn(&mira, "usage -n etl").ok());
        }
    });
    assert_eq!([maps, logins].map(count), [1, 0]);

    let own = |secret: &str| {
        let caller = Caller {
            user: "sam".into(),
            groups: vec!["staff".into()],
            digest: Caller::digest_of(secret.as_bytes()),
        };
        serde_json::to_value(caller.into_map()).unwrap()
    };
    let refusal =
        |method, path: &str, body: &Value| sam.request(method, path, body).unwrap_err().to_string();
    let spec = json!({"user": "sam", "lifetime": "5m", "password": "x".repeat(32)});
    let login = json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Login", "metadata": {"name": "own"}, "spec": spec});
    assert_says(
        &refusal(Method::POST, logins, &login),
        &["cannot create resource"],
    );
    assert_says(
        &refusal(Method::POST, maps, &own("")),
        &["cannot create resource"],
    );
    let map = format!("{maps}/{CALLER_MAP}");
    assert_says(
        &refusal(Method::GET, &map, &Value::Null),
        &["cannot get resource"],
    );
    let only = "may hold only";
    let owner = json!([{"apiVersion": "v1", "kind": "Pod", "name": "a", "uid": "a"}]);
    let manager = json!([{"manager": "a", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": {"f:data": {}}}]);
    for (parent, key, value, why) in [
        ("/data", "user", json!("mira"), "but you are"),
        (
            "/data",
            "groups",
            json!("staff\nsystem:masters"),
            "your own groups",
        ),
        (
            "/data",
            "groups",
            json!(["staff"; 9].join("\n")),
            "your own groups",
        ),
        ("/data", "digest", json!("0".repeat(65)), only),
        ("/data", "more", json!("x"), only),
        ("", "binaryData", json!({"more": "eA=="}), only),
        ("", "immutable", json!(true), only),
        (
            "/metadata",
            "labels",
            json!({"kyarn.io/deletions": "true"}),
            only,
        ),
        ("/metadata", "annotations", json!({"a": "b"}), only),
        ("/metadata", "finalizers", json!(["example.com/stay"]), only),
        // Kubernetes itself may refuse it first.
        ("/metadata", "ownerReferences", owner, "is forbidden"),
        ("/metadata", "managedFields", manager, only),
    ] {
        let mut wrong = own("refused");
        wrong.pointer_mut(parent).unwrap()[key] = value;
        assert_says(&refusal(Method::PUT, &map, &wrong), &[why]);
    }

    let ask = |secret: &str| {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", "--data", r#"{"report": {}}"#]);
        curl.args(["--header", &format!("{SECRET_HEADER}: {secret}")]);
        run(curl.arg(format!("http://{}/v1/usage", history.address))).ok()
    };
    // The ConfigMap is made again if it is deleted.
    plane.request(Method::DELETE, &map, &Value::Null).unwrap();
    plane.eventually("it is back", || count(maps) == 1);
    for number in 0..=200 {
        sam.request(Method::PUT, &map, &own(&number.to_string()))
            .unwrap();
    }
    for known in ["200", "1"] {
        assert_says(&ask(known), &["sam may not list applications"]);
    }
    // The first has made room for the last. Whoever reads the ConfigMap learns no secret.
    let strangers = ["0", "refused", "", &Caller::digest_of(b"200")];
    std::thread::scope(|scope| {
        for secret in strangers {
            scope.spawn(move || assert_says(&ask(secret), &["has not been told who asks"]));
        }
    });
}
