-- Times are milliseconds since 1970, and 0 is "not yet". `gone` is 0 while the cluster has the object, 1 once a list
-- has lacked it, and 2 once its deletion has been seen.

-- What applications are searched by. Its rows are kept short.
CREATE TABLE applications (
    uid TEXT PRIMARY KEY,
    id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    -- Its source's name, or the one that a YARN client gave it.
    alias TEXT NOT NULL,
    username TEXT NOT NULL,
    -- With a dot at the end, so that a queue and those below it are one range.
    queue TEXT NOT NULL,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    final_status TEXT NOT NULL,
    priority BIGINT NOT NULL,
    progress DOUBLE PRECISION NOT NULL,
    started BIGINT NOT NULL,
    finished BIGINT NOT NULL,
    deleted BIGINT NOT NULL,
    gone BIGINT NOT NULL,
    -- 1 if it has not ended, or still holds something.
    active BIGINT NOT NULL,
    words TEXT NOT NULL
);
CREATE INDEX applications_started ON applications (started, gone, state, kind, namespace, queue, words);
CREATE INDEX applications_queue ON applications (queue, started, gone, state, kind, namespace);
CREATE INDEX applications_user ON applications (username, started);
CREATE INDEX applications_namespace ON applications (namespace, started);
CREATE INDEX applications_id ON applications (id);
CREATE INDEX applications_name ON applications (name);
CREATE INDEX applications_alias ON applications (alias);
CREATE INDEX applications_finished ON applications (finished);
CREATE INDEX applications_deleted ON applications (deleted);
CREATE INDEX applications_active ON applications (uid) WHERE active = 1;

-- As JSON: the application, and how much of it has been charged.
CREATE TABLE records (
    uid TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    record TEXT NOT NULL,
    ledger TEXT NOT NULL
);

CREATE TABLE tags (
    uid TEXT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (uid, tag)
);
CREATE INDEX tags_tag ON tags (tag, uid);

-- What one application held within one hour, from `since` to `until`.
CREATE TABLE charges (
    uid TEXT NOT NULL,
    hour BIGINT NOT NULL,
    queue TEXT NOT NULL,
    resource TEXT NOT NULL,
    since BIGINT NOT NULL,
    until BIGINT NOT NULL,
    seconds DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (uid, hour, queue, resource)
);
CREATE INDEX charges_hour ON charges (hour);

-- The sums of the charges. Under the resource '' is the number of applications that ended.
CREATE TABLE days (
    day BIGINT NOT NULL,
    namespace TEXT NOT NULL,
    username TEXT NOT NULL,
    queue TEXT NOT NULL,
    resource TEXT NOT NULL,
    amount DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, namespace, username, queue, resource)
);

CREATE TABLE pods (
    uid TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    application_id TEXT NOT NULL,
    master BIGINT NOT NULL,
    created BIGINT NOT NULL,
    deleted BIGINT NOT NULL,
    gone BIGINT NOT NULL,
    version TEXT NOT NULL,
    pod TEXT NOT NULL
);
CREATE INDEX pods_application ON pods (application_id, master, created);
CREATE INDEX pods_deleted ON pods (deleted);

-- A row is written before its object, and deleted after it.
CREATE TABLE logs (
    pod_uid TEXT NOT NULL,
    container TEXT NOT NULL,
    namespace TEXT NOT NULL,
    created BIGINT NOT NULL,
    saved BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    -- How many runs of the container are done with. The object is the log of the last.
    runs BIGINT NOT NULL,
    PRIMARY KEY (pod_uid, container)
);
CREATE INDEX logs_saved ON logs (saved);
CREATE INDEX logs_namespace ON logs (namespace, saved, bytes);

CREATE TABLE marks (
    name TEXT PRIMARY KEY,
    at BIGINT NOT NULL
);
