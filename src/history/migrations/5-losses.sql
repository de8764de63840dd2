-- Why a log of the pod is not kept, if that is known.
ALTER TABLE pods ADD COLUMN loss TEXT NOT NULL DEFAULT '';
