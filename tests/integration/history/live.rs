//! Work runs, is preempted, moved, fails and is deleted, and then all of it is asked for.

use serde_json::{Value, json};

use super::outages::survives_kills;
use super::stage::*;
use crate::support::{ControlPlane, History, Postgres, S3};
use crate::web::harness::Server;

const QUEUES: &str = "
{apiVersion: kyarn.io/v1alpha1, kind: SchedulerPolicy, metadata: {name: default}, spec: {preemption: {waitTimeBeforeKill: 1s}}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.later}, spec: {}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.urgent}, spec: {minResources: {cpu: 2}, minSharePreemptionTimeout: 1s}}
";

#[test]
fn with_sqlite_and_a_folder_nothing_is_lost_and_callers_see_only_their_own() {
    let plane = plane("cpu=4,memory=16Gi");
    let mut history = History::of_chart(&plane);
    // So the victim's log is read only from its warning on.
    history.flags.push("--follow=0".into());
    history.start(&plane);
    let operator = operator(&plane, "1h");
    let story = Story::happen(&plane, &mut history);
    assert!(history.data.join("logs").join(&story.victims_log).exists());
    story.is_told_by_the_commands(&plane, &history);
    story.is_told_by_the_pages(&plane, &history);
    story.is_kept_from_strangers(&plane, &history);
    survives_kills(&plane, &operator, &mut history);
}

#[test]
fn with_postgresql_and_s3_nothing_is_lost() {
    let plane = plane("cpu=4,memory=16Gi");
    let (postgres, s3) = (Postgres::start(&plane), S3::start(&plane));
    let mut history = History::of_chart(&plane);
    history.use_postgres(&postgres);
    history.use_s3(&s3);
    history.start(&plane);
    let operator = operator(&plane, "1h");
    let story = Story::happen(&plane, &mut history);
    assert!(s3.has(&format!("kyarn/{}", story.victims_log)));
    assert!(!history.data.join("history.sqlite").exists());
    story.is_told_by_the_commands(&plane, &history);
    story.is_told_by_the_pages(&plane, &history);
    survives_kills(&plane, &operator, &mut history);

    history.flags.push("--keep-logs=1s".into());
    history.start(&plane);
    plane.eventually("the log has expired", || {
        !s3.has(&format!("kyarn/{}", story.victims_log))
    });
    plane.eventually("the command says so", || {
        let said = history.kyarn(&plane, "logs etl/long").stderr;
        said.contains("its log has expired: the history keeps one for 1s")
    });
}

struct Story {
    /// The last statuses of etl/long, which was preempted, moved and killed, and of bi/short, which failed.
    long: Value,
    short: Value,
    victim: String,
    victims_log: String,
}

impl Story {
    fn happen(plane: &ControlPlane, history: &mut History) -> Story {
        plane.apply(QUEUES);
        let slow = json!({"sim.kyarn.io/stops-in": "1s"});
        plane.create("yapp", &tasks("etl/long", "batch", 4, slow));
        plane.eventually("four tasks run", || {
            let pods = plane.list("pod", "");
            (pods
                .iter()
                .filter(|pod| pod["status"]["phase"] == "Running"))
            .count()
                == 4
        });
        let first_pods = plane.list("pod", "");
        // Its chart needs a sample from this time.
        let server = serve(history, plane);
        plane.eventually("the queues have been sampled", || {
            let page = server.get("/cluster/scheduler?span=week", &[]);
            page.body.contains("<title>batch</title>")
        });

        let fails = json!({"sim.kyarn.io/runs-for": "1s", "sim.kyarn.io/exit-codes": "3"});
        plane.create("yapp", &tasks("bi/short", "urgent", 1, fails));
        plane.wait_for("yapp", "bi/short", "/status/state", "FAILED");
        let long = plane.wait_for("yapp", "etl/long", "/status/preemptedPods", 1);
        let victim = long["status"]["preemptions"][0]["pod"].as_str().unwrap();
        assert!(plane.get("pod", &format!("etl/{victim}")).is_null());
        let logs = format!("logs etl/long --container-id {victim}");
        plane.eventually(
            "the victim's log is there while its application runs",
            || {
                let printed = history.kyarn(plane, &logs).stdout;
                printed.ends_with(&format!("{victim} starts\n{victim} stops\n"))
            },
        );

        history
            .kyarn(plane, "app -movetoqueue etl/long -queue later")
            .ok();
        history.kyarn(plane, "app -kill etl/long").ok();
        let [long, short] = ["etl/long", "bi/short"]
            .map(|app| plane.wait_for("yapp", app, "/status/runningPods", 0)["status"].take());
        catch_up(plane);
        for app in ["etl/long", "bi/short"] {
            delete(plane, app);
        }
        history.start(plane);
        plane.eventually("the history knows of the deletions", || {
            json(history, plane, "app -list -appStates ALL -A")
                .as_array()
                .unwrap()
                .len()
                == 2
        });
        let pod = first_pods
            .iter()
            .find(|pod| pod["metadata"]["name"] == victim);
        let uid = pod.unwrap()["metadata"]["uid"].as_str().unwrap();
        Story {
            victims_log: format!("etl/{uid}/main.gz"),
            victim: victim.into(),
            long,
            short,
        }
    }

    fn id(&self) -> &str {
        self.long["applicationId"].as_str().unwrap()
    }

    fn is_told_by_the_commands(&self, plane: &ControlPlane, history: &History) {
        for reference in ["etl/long", "long -A", self.id()] {
            let app = json(history, plane, &format!("app -status {reference}"));
            for key in [
                "state",
                "queue",
                "attempts",
                "preemptions",
                "resourceSeconds",
                "finishTime",
            ] {
                assert_eq!(app[key], self.long[key], "{key}");
            }
            assert!(app["deletionTime"].is_string());
        }
        (history.kyarn(plane, "app -status etl/never")).refused("there is no application never");
        let failed = json(history, plane, "app -list -appStates FAILED -A");
        assert_eq!(each(&failed, "name"), ["short"]);

        let pods = json(history, plane, "container -list etl/long");
        let victim = (pods.as_array().unwrap().iter()).find(|pod| pod["pod"] == self.victim);
        assert_eq!(
            victim.unwrap()["diagnostics"],
            self.long["preemptions"][0]["message"]
        );
        assert_eq!(victim.unwrap()["state"], "COMPLETE");
        let logs = history.kyarn(plane, "logs etl/long").ok();
        assert!(each(&pods, "pod").len() >= 4, "{pods}");
        let last_lines = history.kyarn(plane, "logs etl/long --tail 1 --follow").ok();
        assert_says(&logs, &[&format!("{0} starts\n{0} stops\n", self.victim)]);
        assert_says(&last_lines, &[&format!("{} stops", self.victim)]);
        assert!(logs.matches(" stops\n").count() >= 4 && !last_lines.contains("starts"));

        let by_pod = json(history, plane, &format!("explain etl/{}", self.victim));
        assert_eq!(by_pod["application"], "etl/long");
        (history.kyarn(plane, "logs etl/long --container-id typo"))
            .refused("none of its pods is the one asked for");

        let failure = &json(history, plane, "explain bi/short")["failures"][1];
        let pod = failure["pod"].as_str().unwrap();
        assert_eq!(failure["exitStatus"], 3);
        assert_eq!(
            failure["log"],
            json!([format!("{pod} starts"), format!("{pod} stops")])
        );

        let usage = json(history, plane, "usage");
        assert_eq!(
            each(&usage, "queue"),
            ["root.batch", "root.later", "root.urgent"]
        );
        let before_move = cpu_seconds(&self.long["earlierQueues"][0]);
        assert!(before_move > 4.0 && before_move < cpu_seconds(&self.long));
        assert_close(cpu_seconds(&usage[0]), before_move);
        assert_close(
            cpu_seconds(&usage[1]),
            cpu_seconds(&self.long) - before_move,
        );
        assert_close(cpu_seconds(&usage[2]), cpu_seconds(&self.short));
        assert_eq!([0, 1, 2].map(|row| &usage[row]["applications"]), [0, 1, 1]);
    }

    fn is_told_by_the_pages(&self, plane: &ControlPlane, history: &History) {
        let server = serve(history, plane);
        let page = |path: &str| {
            let reply = server.get(path, &[]);
            assert_eq!(reply.status, 200, "{reply:?}");
            assert!(!reply.body.contains(SECRET) && !reply.body.contains(" starts"));
            reply
        };
        assert_says(
            &page("/cluster/apps").body,
            &["/cluster/apps/etl/long", "/cluster/apps/bi/short"],
        );
        assert_says(
            &page("/cluster/apps?state=RUNNING").body,
            &[
                r#"<option value="root.later""#,
                r#"<option value="root.urgent""#,
                r#"<option value="YARN""#,
            ],
        );
        assert!(!page("/cluster/apps?search=SHORT").body.contains("etl/long"));
        assert_says(
            &page("/cluster/apps/etl/long").body,
            &[&self.victim, "KILLED", "this is from the history"],
        );
        let app = page(&format!("/ws/v1/cluster/apps/{}", self.id())).json();
        assert_eq!(app["app"]["numNonAMContainerPreempted"], 1);
        let start = app["app"]["startedTime"].as_i64().unwrap();
        let names = |query: String| {
            let reply = page(&format!("/ws/v1/cluster/apps?{query}")).json();
            reply["apps"].get("app").map(|apps| each(apps, "name"))
        };
        assert_eq!(
            names(format!("startedTimeBegin={start}")).unwrap(),
            ["short", "long"]
        );
        assert_eq!(names(format!("startedTimeEnd={}", start - 1)), None);
        // Both this server and the history have started since the queue was last in use.
        for span in ["hour", "day", "week", "month"] {
            let chart = page(&format!("/cluster/scheduler?span={span}")).body;
            assert_says(&chart, &["<title>batch</title>", "Last month"]);
        }
    }

    fn is_kept_from_strangers(&self, plane: &ControlPlane, history: &History) {
        let mira = plane.editor("mira", &[], "etl");
        history.kyarn(&mira, "logs etl/long").ok();
        assert_eq!(
            each(
                &json(history, &mira, "usage -n etl --by namespace"),
                "namespace"
            ),
            ["etl"]
        );
        history
            .kyarn(&mira, "usage -A")
            .refused("may not list applications across the cluster");
        history
            .kyarn(&mira, "usage -n bi")
            .refused("may not list applications in namespace bi");
        let id = self.short["applicationId"].as_str().unwrap();
        (history.kyarn(&mira, &format!("app -status {id} -n etl")))
            .refused("there is no application");

        // Sam may see applications, then pods too, and never logs.
        plane.grant("sam", "kyarn-view", Some("etl"));
        let sam = plane.user("sam", &[]);
        history.kyarn(&sam, "explain etl/long").ok();
        history
            .kyarn(&sam, "container -list etl/long")
            .refused("may not list pods");
        (history.kyarn(&sam, &format!("explain etl/{}", self.victim)))
            .refused("there is no application");
        plane
            .kubectl(&[
                "create",
                "clusterrole",
                "pods",
                "--verb=list,get",
                "--resource=pods",
            ])
            .ok();
        plane.grant("sam", "pods", Some("etl"));
        plane.eventually("sam sees pods", || {
            history.kyarn(&sam, "container -list etl/long").succeeded()
        });
        history
            .kyarn(&sam, "logs etl/long")
            .refused("sam may not get pods/log in namespace etl");

        // A token's own rights count on the pages too.
        let reader = plane.service_account("bi", "reader");
        plane.grant("system:serviceaccount:bi:reader", "kyarn-view", Some("bi"));
        let server = Server::run(history.client(plane), plane, &["--require-token"]);
        let token = format!("Authorization: Bearer {}", reader.token.unwrap());
        let apps = server.get("/ws/v1/cluster/apps", &[&token]).json();
        assert_eq!(each(&apps["apps"]["app"], "name"), ["short"]);
        let menus = server.get("/cluster/apps", &[&token]).body;
        assert!(menus.contains(r#"<option value="root.urgent""#) && !menus.contains("root.later"));
        assert_eq!(
            server
                .get(&format!("/ws/v1/cluster/apps/{}", self.id()), &[&token])
                .status,
            404
        );
    }
}

pub fn serve(history: &History, plane: &ControlPlane) -> Server {
    Server::run(history.client(plane), plane, &[])
}
