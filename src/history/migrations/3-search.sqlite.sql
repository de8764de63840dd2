-- Every three characters in a row of each deleted application's words. Two spaces are added, so that any shorter text
-- is the start of one. `numbers` is there because a VACUUM may change the rowids of `applications`.
CREATE TABLE numbers (
    number INTEGER PRIMARY KEY,
    numbered TEXT NOT NULL UNIQUE
);
CREATE VIRTUAL TABLE trigrams USING fts5 (
    words, content = '', columnsize = 0, detail = none, tokenize = 'trigram case_sensitive 1'
);
CREATE VIRTUAL TABLE trigram_uses USING fts5vocab (trigrams, instance);

INSERT INTO numbers (numbered) SELECT uid FROM applications WHERE gone > 0;
INSERT INTO trigrams (rowid, words)
    SELECT number, words || '  ' FROM numbers CROSS JOIN applications ON uid = numbered ORDER BY number;

CREATE TRIGGER trigrams_insert AFTER INSERT ON applications WHEN new.gone > 0 BEGIN
    INSERT INTO numbers (numbered) VALUES (new.uid);
    INSERT INTO trigrams (rowid, words) VALUES (last_insert_rowid(), new.words || '  ');
END;
CREATE TRIGGER trigrams_update AFTER UPDATE ON applications WHEN old.gone > 0 OR new.gone > 0 BEGIN
    INSERT INTO trigrams (trigrams, rowid, words)
        SELECT 'delete', number, old.words || '  ' FROM numbers WHERE numbered = old.uid;
    DELETE FROM numbers WHERE numbered = old.uid;
    INSERT INTO numbers (numbered) SELECT new.uid WHERE new.gone > 0;
    INSERT INTO trigrams (rowid, words) SELECT number, new.words || '  ' FROM numbers WHERE numbered = new.uid;
END;
CREATE TRIGGER trigrams_delete AFTER DELETE ON applications WHEN old.gone > 0 BEGIN
    INSERT INTO trigrams (trigrams, rowid, words)
        SELECT 'delete', number, old.words || '  ' FROM numbers WHERE numbered = old.uid;
    DELETE FROM numbers WHERE numbered = old.uid;
END;

ALTER TABLE pods ADD COLUMN name TEXT NOT NULL DEFAULT '';
UPDATE pods SET name = json_extract(pod, '$.metadata.name');
CREATE INDEX pods_name ON pods (name, namespace, created);
