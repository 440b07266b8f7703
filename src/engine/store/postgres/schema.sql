-- Format 1, which never changes: migration.sql adds the rest. Every daemon runs this as it starts.
DO $schema$ BEGIN

PERFORM pg_advisory_xact_lock(1414681166, 0);
IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'terraind' AND tablename = 'format') THEN
    RETURN;
END IF;
IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'terraind') THEN
    CREATE SCHEMA terraind;
END IF;

CREATE TABLE terraind.format AS SELECT 1::bigint AS version;

CREATE FUNCTION terraind.new_epoch() RETURNS text LANGUAGE sql
    AS $$ SELECT replace(gen_random_uuid()::text, '-', '') $$;

CREATE TABLE terraind.worlds (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text UNIQUE, -- none while it is being copied in
    epoch text NOT NULL DEFAULT terraind.new_epoch(),
    definition bytea NOT NULL,
    fingerprint bigint NOT NULL
);
CREATE TABLE terraind.heads (
    world bigint PRIMARY KEY,
    revision bigint NOT NULL DEFAULT 0,
    places bigint NOT NULL DEFAULT 0,
    materials_used bigint[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 10);
CREATE TABLE terraind.edits (
    world bigint,
    revision bigint,
    time bigint NOT NULL,
    id bytea,
    tag bytea,
    brushes bytea NOT NULL,
    volumes bytea NOT NULL,
    written bytea NOT NULL,
    changes bytea NOT NULL,
    checksum bigint NOT NULL,
    PRIMARY KEY (world, revision)
);
CREATE UNIQUE INDEX edits_by_id ON terraind.edits (id, world) WHERE id IS NOT NULL;
CREATE TABLE terraind.bricks (
    world bigint,
    place bytea,
    revision bigint,
    data bytea NOT NULL,
    PRIMARY KEY (world, place, revision)
);
ALTER TABLE terraind.bricks ALTER data SET STORAGE EXTERNAL; -- it is compressed already

-- A daemon that lost a race claims the bricks that it read, for about as long as it needs to work
-- its edits out again. Otherwise a slow daemon, or a large edit, could lose for ever.
CREATE UNLOGGED TABLE terraind.claims (
    world bigint,
    daemon bigint,
    since timestamptz NOT NULL,
    until timestamptz NOT NULL,
    places bytea[] NOT NULL,
    PRIMARY KEY (world, daemon)
);

-- Every statement of a daemon starts with this. It fails unless the database still has the world,
-- and the latest edit, that the daemon knows.
CREATE FUNCTION terraind.insist(
    _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint
) RETURNS boolean LANGUAGE plpgsql STABLE AS $$ BEGIN
    IF NOT EXISTS (SELECT FROM terraind.worlds
                   WHERE id = _world AND epoch = _epoch AND fingerprint = _fingerprint) THEN
        RAISE 'the world has been replaced' USING ERRCODE = 'TD001';
    END IF;
    IF _revision > 0 AND NOT EXISTS (SELECT FROM terraind.edits
            WHERE world = _world AND revision = _revision AND checksum = _checksum) THEN
        RAISE 'revision % is gone', _revision USING ERRCODE = 'TD002';
    END IF;
    RETURN true;
END $$;

-- Appends edits that were worked out on revision _base, and returns the revision that they follow.
-- That is -1 if they must be worked out again, and -2 while an older claim is in their way.
-- One call is the whole transaction, so no daemon holds the head's lock while it thinks or freezes.
CREATE FUNCTION terraind.append(
    _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint,
    _daemon bigint, _is_retry bigint, _claim_ms bigint, _base bigint, _reads bytea[],
    _times bigint[], _ids bytea[], _tags bytea[], _brushes bytea[], _volumes bytea[],
    _written bytea[], _changes bytea[], _checksums bigint[],
    _places bytea[], _revisions bigint[], _data bytea[], _new_places bigint, _materials bigint[]
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    _head bigint;
    _now timestamptz;
    _since timestamptz;
    _refusal bigint;
BEGIN
    -- Each statement after this one sees all that was committed before the lock was granted.
    SELECT revision INTO _head FROM terraind.heads WHERE world = _world FOR UPDATE;
    PERFORM terraind.insist(_world, _epoch, _fingerprint, _revision, _checksum);
    _now := clock_timestamp();
    _since := _now;
    IF _is_retry > 0 THEN
        _since := coalesce(
            (SELECT since FROM terraind.claims WHERE world = _world AND daemon = _daemon), _now);
    END IF;

    IF EXISTS (SELECT FROM unnest(_ids) AS given, LATERAL (SELECT FROM terraind.edits
            WHERE id = given AND world = _world LIMIT 1) AS found) THEN
        _refusal := -1;
    ELSIF EXISTS (SELECT FROM terraind.claims
            WHERE world = _world AND daemon <> _daemon AND since < _since AND until > _now
            AND EXISTS (SELECT unnest(places) INTERSECT SELECT unnest(_places))) THEN
        _refusal := -2;
    ELSIF _head > _base AND EXISTS (SELECT FROM unnest(_reads) AS read, LATERAL (SELECT FROM terraind.bricks
            WHERE world = _world AND place = read AND revision > _base LIMIT 1) AS newer) THEN
        _refusal := -1;
    END IF;
    IF _refusal IS NOT NULL THEN
        SET LOCAL synchronous_commit = off;
        INSERT INTO terraind.claims
            VALUES (_world, _daemon, _since, _now + _claim_ms * interval '1 ms', _reads)
            ON CONFLICT (world, daemon) DO UPDATE
            SET since = excluded.since, until = excluded.until, places = excluded.places;
        RETURN _refusal;
    END IF;

    DELETE FROM terraind.claims
        WHERE world = _world AND (daemon = _daemon OR until < _now - interval '1 minute');
    INSERT INTO terraind.edits
        SELECT _world, _head + number, time, id, tag, brushes, volumes, written, changes, checksum
        FROM unnest(_times, _ids, _tags, _brushes, _volumes, _written, _changes, _checksums)
        WITH ORDINALITY AS given(time, id, tag, brushes, volumes, written, changes, checksum, number);
    INSERT INTO terraind.bricks
        SELECT _world, place, revision + _head - _base, data
        FROM unnest(_places, _revisions, _data) AS given(place, revision, data);
    UPDATE terraind.heads
        SET revision = _head + cardinality(_times), places = places + _new_places,
            materials_used = CASE WHEN materials_used @> _materials THEN materials_used
                ELSE ARRAY(SELECT DISTINCT unnest(materials_used || _materials)) END
        WHERE world = _world;
    PERFORM pg_notify('terraind_' || _world, '');
    RETURN _head;
END $$;

END $schema$;
