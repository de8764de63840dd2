-- For each span of a chart, the sums of the samples in each step. Under the queue '', `used` counts the samples.
CREATE TABLE levels (
    span TEXT NOT NULL,
    parent TEXT NOT NULL,
    queue TEXT NOT NULL,
    part TEXT NOT NULL,
    resource TEXT NOT NULL,
    step BIGINT NOT NULL,
    used DOUBLE PRECISION NOT NULL,
    share DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (span, parent, queue, part, resource, step)
);
