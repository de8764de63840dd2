-- Every three characters in a row of each deleted application's words, and their last two and last one, so that any
-- shorter text is the start of one. Unlike pg_trgm, this needs no extension and drops no character. Its cost keeps the
-- planner from calling it for each row.
CREATE FUNCTION trigrams(words text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 10000 AS $$
    SELECT array_to_tsvector(ARRAY(SELECT substr(words, generate_series(1, length(words)), 3)))
$$;
CREATE INDEX applications_trigrams ON applications USING gin (trigrams(words)) WHERE gone > 0;

ALTER TABLE pods ADD COLUMN name TEXT NOT NULL DEFAULT '';
-- PostgreSQL reads no JSON that has a NUL in it.
UPDATE pods SET name = CAST(replace(pod, '\u0000', '\u0020') AS json) -> 'metadata' ->> 'name';
CREATE INDEX pods_name ON pods (name, namespace, created);
