//! `kyarn serve` beside the gateway: submission over REST, and the tracking URL.

use std::sync::{Arc, Mutex};

use axum::response::{Html, IntoResponse, Redirect};
use http::{HeaderMap, Uri};
use kyarn::hadoop::Credentials;
use kyarn::hadoop::messages::*;
use serde_json::{Value, json};

use super::stage::*;
use crate::support::block_on;
use crate::web::harness::{Server, python};

/// It tries all that a page could do with its viewer's cookie, and says what worked.
const PAGE: &str = r#"<p id="result"></p><script>
const works = async (name, path, options) => fetch(path, options).then(() => name, () => "");
Promise.all([
  works("own", "data"), works("list", "/ws/v1/cluster/apps"),
  works("write", "/ws/v1/cluster/apps/new-application", {method: "POST"}), open("/cluster/apps") ? "window" : "", document.cookie,
]).then(all => result.textContent = "only " + all.join(""));
</script>"#;

struct Site {
    stage: Stage,
    server: Server,
}

impl Site {
    fn start() -> Site {
        let stage = Stage::start(
            "",
            &["--namespace=other", "--web-url=http://kyarn.example/"],
        );
        let gateway = format!("--gateway={}", stage.gateway.address);
        let server = Server::start(
            &stage,
            &[
                "--require-token",
                &gateway,
                "--gateway-namespace=other,default",
            ],
        );
        Site { stage, server }
    }

    fn token(&self, name: &str, role: &str, namespace: &str) -> String {
        let account = self.stage.service_account(namespace, name);
        let user = format!("system:serviceaccount:{namespace}:{name}");
        for role in ["system:aggregate-to-", "kyarn-"].map(|kind| format!("{kind}{role}")) {
            self.stage.grant(&user, &role, Some(namespace));
        }
        account.token.unwrap()
    }

    /// A master whose pages are served here, and all that they were sent.
    fn master_with_pages(&self) -> (Master, Arc<Mutex<String>>) {
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.9:0")).unwrap();
        let (address, heard, site) = (
            listener.local_addr().unwrap(),
            Arc::<Mutex<String>>::default(),
            self.server.url(),
        );
        let log = heard.clone();
        let pages = async move |uri: Uri, headers: HeaderMap| {
            *log.lock().unwrap() += &format!("{uri} {headers:?}\n");
            match uri.path() {
                "/ui/jobs" => Redirect::to(&format!("http://{address}/ui/jobs/")).into_response(),
                "/ui/back" => Redirect::to(&format!("{site}/ws/v1/cluster/apps")).into_response(),
                "/ui/filtered" => Redirect::to("http://rm:8088/proxy/redirect/application_1_0001/")
                    .into_response(),
                _ => ([("set-cookie", "kyarn-token=theirs; Path=/")], Html(PAGE)).into_response(),
            }
        };
        let serving = axum::serve(listener, axum::Router::new().fallback(pages));
        block_on(async { drop(tokio::spawn(serving.into_future())) });
        let master = self.stage.launch_master(self.stage.submit(|_| {}), 1);
        let name = master.pod.replace("default/", "");
        self.register(&master, &format!("{name}:{}/ui/", address.port()));
        (master, heard)
    }

    fn register(&self, master: &Master, url: &str) {
        let request = RegisterApplicationMasterRequest {
            tracking_url: Some(url.into()),
            ..Default::default()
        };
        master
            .scheduler
            .call::<()>("registerApplicationMaster", &request);
        self.stage.wait_for(
            "yapp",
            &name_of(master.id),
            "/spec/yarn/progress/registration/podAddress",
            "127.0.0.9",
        );
    }
}

#[test]
fn a_submission_over_rest_runs_as_its_caller_in_a_namespace_that_is_theirs() {
    let site = Site::start();
    let [editor, viewer] = ["edit", "view"].map(|role| {
        format!(
            "Authorization: Bearer {}",
            site.token(role, role, "default")
        )
    });
    let post = |caller: &str, path: &str, body: &Value| {
        site.server.send(
            "POST",
            &format!("/ws/v1/cluster/apps{path}"),
            &[caller],
            &body.to_string(),
        )
    };
    assert_eq!(post(&viewer, "/new-application", &Value::Null).status, 403);
    assert_eq!(
        post(&editor, "/new-application?namespace=other", &Value::Null).status,
        403
    );
    let new = post(&editor, "/new-application", &Value::Null).json();
    assert_eq!(
        new["maximum-resource-capability"],
        json!({"memory": 8192, "vCores": 4})
    );
    let id = new["application-id"].as_str().unwrap();
    let submission = json!({
        "application-id": id, "application-name": "over REST", "max-app-attempts": "3", "unmanaged-AM": "false",
        "application-tags": {"tag": "knox"}, "resource": {"memory": "2048", "vCores": 2},
        "am-container-spec": {
            "commands": {"command": "run 1><LOG_DIR>/stdout"},
            "environment": {"entry": [{"key": "A", "value": 4}]}, "service-data": null,
            "credentials": {"secrets": {"entry": {"key": "word", "value": "c3dvcmQ"}}},
            "local-resources": {"entry": [{"key": "app.jar", "value": {
                "resource": "hdfs://names:8020/a%20b.jar", "type": "FILE", "visibility": "APPLICATION", "size": 1, "timestamp": "7",
            }}]},
        },
    });
    for (pointer, value, why) in [
        (
            "/application-id",
            json!("application_1_0001"),
            "was not issued to",
        ),
        ("/resource/memory", json!("much"), "resource.memory"),
        (
            "/am-container-spec/commands",
            Value::Null,
            "needs am-container-spec.commands",
        ),
        (
            "/am-container-spec/environment",
            json!({"A": "1"}),
            "unknown field `A`",
        ),
        (
            "/resource",
            json!({"memory": 1, "resourceInformations": {"resourceInformation": [{"name": "yarn.io/gpu", "value": 1}]}}),
            "nvidia.com/gpu",
        ),
        (
            "/resource/memory",
            json!(9000),
            "more than the largest container",
        ),
        (
            "/am-container-spec/local-resources/entry/0/value/type",
            json!("JAR"),
            "app.jar",
        ),
    ] {
        let mut wrong = submission.clone();
        *wrong.pointer_mut(pointer).unwrap() = value;
        let reply = post(&editor, "", &wrong);
        assert!(reply.status == 400 && reply.body.contains(why), "{reply:?}");
    }
    let reply = post(&editor, "", &submission);
    assert!(
        reply.status == 202
            && reply
                .head
                .contains(&format!("location: /ws/v1/cluster/apps/{id}")),
        "{reply:?}"
    );

    let spec = site
        .stage
        .get("yapp", &format!("default/{}", id.replace('_', "-")))["spec"]
        .take();
    assert_eq!(
        json!([
            spec["user"],
            spec["maxAttempts"],
            spec["yarn"]["name"],
            spec["yarn"]["tags"]
        ]),
        json!([
            "system:serviceaccount:default:edit",
            3,
            "over REST",
            ["knox"]
        ])
    );
    let listed: GetApplicationsResponse = site.stage.client("mira").call("getApplications", &());
    let context = site
        .stage
        .launch_master(listed.applications[0].application_id.unwrap(), 1)
        .launch
        .context
        .unwrap();
    let jar = context.local_resources[0].value.clone().unwrap();
    let url = jar.resource.as_ref().unwrap();
    assert_eq!(
        (url.host(), url.port(), url.file(), jar.timestamp()),
        ("names", 8020, "/a b.jar", 7)
    );
    assert_eq!(
        (&*context.command[0], context.environment[0].value()),
        ("run 1><LOG_DIR>/stdout", "4")
    );
    assert_eq!(
        Credentials::from_bytes(context.tokens()).unwrap().secrets["word"],
        b"sword"
    );
}

#[test]
fn a_submission_in_xml_is_read_as_one_in_json() {
    let site = Site::start();
    let caller = format!(
        "Authorization: Bearer {}",
        site.token("edit", "edit", "default")
    );
    let post = |path: &str, body: &str| {
        let headers = [
            &caller,
            "Accept: application/xml",
            "Content-Type: application/xml",
        ];
        (site.server).send(
            "POST",
            &format!("/ws/v1/cluster/apps{path}"),
            &headers,
            body,
        )
    };
    let (root, new) = kyarn::view::xml::read(&post("/new-application", "").body).unwrap();
    assert_eq!(root, "NewApplication");
    let id = new["application-id"].as_str().unwrap();
    let submission = format!(
        r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
        <application-submission-context>
          <application-id>{id}</application-id>
          <application-name>R&amp;D</application-name>
          <priority>3</priority>
          <am-container-spec>
            <local-resources><entry><key>app.jar</key><value>
              <resource>hdfs://names:8020/app.jar</resource><type>FILE</type><visibility>APPLICATION</visibility>
              <size>1</size><timestamp>7</timestamp>
            </value></entry></local-resources>
            <environment>
              <entry><key>CLASSPATH</key><value>./*&lt;CPS&gt;lib</value></entry>
              <entry><key>EMPTY</key><value></value></entry>
            </environment>
            <commands><command><![CDATA[run 1><LOG_DIR>/stdout]]></command></commands>
            <service-data/>
            <credentials><tokens/><secrets><entry><key>word</key><value>c3dvcmQ</value></entry></secrets></credentials>
            <application-acls/>
          </am-container-spec>
          <unmanaged-AM>false</unmanaged-AM>
          <max-app-attempts>3</max-app-attempts>
          <resource><memory>2048</memory><vCores>2</vCores></resource>
          <application-tags><tag>one</tag><tag>two</tag></application-tags>
        </application-submission-context>"#
    );
    for (right, wrong, why) in [
        ("</resource>\n", "\n", "not a submission in JSON or XML"),
        ("2048", "much", "resource.memory"),
        ("?>", r#"?><!DOCTYPE a [<!ENTITY b "c">]>"#, "DTD"),
    ] {
        let reply = post("", &submission.replace(right, wrong));
        let is_told = reply.body.contains("<RemoteException>") && reply.body.contains(why);
        assert!(reply.status == 400 && is_told, "{reply:?}");
    }
    let reply = post("", &submission);
    assert_eq!(reply.status, 202, "{reply:?}");

    let name = format!("default/{}", id.replace('_', "-"));
    let spec = site.stage.get("yapp", &name)["spec"].take();
    assert_eq!(
        json!([
            spec["priority"],
            spec["maxAttempts"],
            spec["yarn"]["name"],
            spec["yarn"]["tags"]
        ]),
        json!([3, 3, "R&D", ["one", "two"]])
    );
    let listed: GetApplicationsResponse = site.stage.client("mira").call("getApplications", &());
    let id = listed.applications[0].application_id.unwrap();
    let context = site.stage.launch_master(id, 1).launch.context.unwrap();
    let environment = context.environment.iter().map(|it| (it.key(), it.value()));
    assert_eq!(
        environment.collect::<Vec<_>>(),
        [("CLASSPATH", "./*<CPS>lib"), ("EMPTY", "")]
    );
    assert_eq!(context.command, ["run 1><LOG_DIR>/stdout"]);
    assert_eq!(
        context.local_resources[0]
            .value
            .as_ref()
            .unwrap()
            .timestamp(),
        7
    );
    let credentials = Credentials::from_bytes(context.tokens()).unwrap();
    assert_eq!(credentials.secrets["word"], b"sword");
}

#[test]
fn the_tracking_url_leads_those_who_may_see_it_to_the_master_and_then_to_its_history() {
    let site = Site::start();
    let (master, heard) = site.master_with_pages();
    let base = site
        .stage
        .report(master.id)
        .tracking_url()
        .replace("http://kyarn.example", "");
    let (token, stranger) = (
        site.token("own", "view", "default"),
        site.token("stranger", "view", "other"),
    );
    let credentials = [
        format!("Authorization: Bearer {token}"),
        format!("Cookie: kyarn-token={token}"),
    ];
    let get = |path: &str| {
        site.server.get(
            &format!("{base}{path}"),
            &credentials.each_ref().map(String::as_str),
        )
    };

    assert_eq!(site.server.get(&base, &[]).status, 401);
    assert_eq!(
        site.server
            .get(&base, &[&format!("Authorization: Bearer {stranger}")])
            .status,
        404
    );
    assert_eq!(*heard.lock().unwrap(), "");
    let reply = get("jobs/?id=1");
    assert!(
        reply.body == PAGE && !reply.head.contains("theirs"),
        "{reply:?}"
    );
    assert!(
        get("jobs")
            .head
            .contains(&format!("location: {base}jobs/\r\n"))
    );
    assert!(!get("back").head.contains("location"));
    assert!(get("filtered").body.contains("--web-proxy"));
    let sent = heard.lock().unwrap().clone();
    assert!(
        sent.starts_with("/ui/jobs/?id=1 ")
            && sent.contains("proxy-user=system")
            && !sent.contains(&token),
        "{sent}"
    );

    // A master cannot have it fetch from anywhere but its own pod.
    site.register(&master, &format!("{}/healthz", site.server.url()));
    assert!(get("").body.contains("outside its pod"));

    let request = FinishApplicationMasterRequest {
        tracking_url: Some("history.example:19888/jobhistory/job/1".into()),
        ..Default::default()
    };
    master
        .scheduler
        .call::<()>("finishApplicationMaster", &request);
    assert!(
        get("")
            .head
            .contains("location: http://history.example:19888/jobhistory/job/1\r\n")
    );
}

#[test]
fn chromium_gives_a_masters_page_nothing_of_its_viewers() {
    let site = Site::start();
    let (master, _) = site.master_with_pages();
    let id = name_of(master.id).replace("default/", "").replace('-', "_");
    python(
        "browser.py",
        &[
            "tracks",
            &site.server.url(),
            &site.token("own", "edit", "default"),
            &id,
        ],
    );
}
