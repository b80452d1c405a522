-- A shadow against production, on the labels that a part of each has in common. It belongs to
-- scores.sqlite. `run`, `clip_id` and `first_frame` name production's part.
CREATE TABLE comparisons (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    camera TEXT NOT NULL,
    shadow TEXT NOT NULL,
    run INTEGER NOT NULL,
    clip_id INTEGER NOT NULL,
    first_frame INTEGER NOT NULL,
    shadow_run INTEGER NOT NULL,
    shadow_first_frame INTEGER NOT NULL,  -- of the shadow's part
    totals BLOB NOT NULL
);
CREATE INDEX comparisons_by_shadow ON comparisons (camera, shadow);
CREATE INDEX comparisons_by_part ON comparisons (run, clip_id, first_frame);
CREATE INDEX comparisons_by_shadow_part ON comparisons (shadow_run, clip_id, shadow_first_frame);

CREATE TABLE differing_switches (
    camera TEXT NOT NULL,
    shadow TEXT NOT NULL,
    change TEXT NOT NULL CHECK (change IN ('mended', 'added')),
    id TEXT NOT NULL,
    comparison INTEGER NOT NULL,
    switch BLOB NOT NULL,
    PRIMARY KEY (camera, shadow, change, id)
) WITHOUT ROWID;
CREATE INDEX differing_switches_by_comparison ON differing_switches (comparison);

-- Parts whose comparisons are to be made again. Only cameras with a scored shadow get rows.
CREATE TABLE uncompared (
    run INTEGER NOT NULL,
    clip_id INTEGER NOT NULL,
    first_frame INTEGER NOT NULL,
    camera TEXT NOT NULL,
    since REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400),
    PRIMARY KEY (run, clip_id, first_frame)
) WITHOUT ROWID;

CREATE TRIGGER part_written AFTER INSERT ON parts
WHEN EXISTS (SELECT 1 FROM parts WHERE camera = new.camera AND shadow > '')
BEGIN
    INSERT INTO uncompared (run, clip_id, first_frame, camera)
    VALUES (new.run, new.clip_id, new.first_frame, new.camera) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER part_removed AFTER DELETE ON parts
BEGIN
    DELETE FROM comparisons
    WHERE run = old.run AND clip_id = old.clip_id AND first_frame = old.first_frame;
    DELETE FROM comparisons
    WHERE shadow_run = old.run AND clip_id = old.clip_id AND shadow_first_frame = old.first_frame;
END;

CREATE TRIGGER comparison_removed AFTER DELETE ON comparisons
BEGIN
    DELETE FROM differing_switches WHERE comparison = old.id;
END;
