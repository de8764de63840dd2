-- The queues, users and types of each namespace's deleted applications, with the latest start and deletion of any.
CREATE TABLE choices (
    facet TEXT NOT NULL,
    choice TEXT NOT NULL,
    namespace TEXT NOT NULL,
    started BIGINT NOT NULL,
    deleted BIGINT NOT NULL,
    PRIMARY KEY (facet, choice, namespace)
);
INSERT INTO choices SELECT 'queue', rtrim(queue, '.'), namespace, MAX(started), MAX(deleted)
    FROM applications WHERE gone > 0 GROUP BY rtrim(queue, '.'), namespace;
INSERT INTO choices SELECT 'user', username, namespace, MAX(started), MAX(deleted)
    FROM applications WHERE gone > 0 GROUP BY username, namespace;
INSERT INTO choices SELECT 'type', kind, namespace, MAX(started), MAX(deleted)
    FROM applications WHERE gone > 0 GROUP BY kind, namespace;
