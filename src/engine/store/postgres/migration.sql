-- Brings one world from format 1 to format 2, in one transaction. The setting terraind.world is
-- the world's id. A new world is made in format 1 and migrated too.
--
-- Other worlds share the schema, and daemons that know only format 1 may still be serving them. So
-- each world has its own format, and a step must leave the schema fit for those daemons. Each
-- change to format 2 adds to the steps for the schema, to those for the world, or to both.
DO $migration$
DECLARE
    _migrant bigint := current_setting('terraind.world');
BEGIN

PERFORM pg_advisory_xact_lock(1414681166, 0);

-- Steps for the schema, which the first world to be migrated takes.
IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'terraind' AND tablename = 'world_formats')
THEN
    -- An append that has begun must end first, or it could go on with the old terraind.insist().
    LOCK terraind.worlds, terraind.heads IN EXCLUSIVE MODE;

    -- A world with no row has format 1. Every role that calls terraind.insist() reads this table.
    CREATE TABLE terraind.world_formats (
        world bigint PRIMARY KEY REFERENCES terraind.worlds ON DELETE CASCADE,
        version bigint NOT NULL
    );
    GRANT SELECT ON terraind.world_formats TO PUBLIC;

    -- What each world of format 2 has forgotten. terraind.insist() reads this table too.
    CREATE TABLE terraind.horizons (
        world bigint PRIMARY KEY REFERENCES terraind.worlds ON DELETE CASCADE,
        pruned bigint NOT NULL DEFAULT 0, -- the last revision that the log has forgotten
        pruned_checksum bigint NOT NULL DEFAULT 0, -- that entry's, or 0 if it is not known
        purged bigint NOT NULL DEFAULT 0 -- the latest revision of a tombstone that was deleted
    );
    GRANT SELECT ON terraind.horizons TO PUBLIC;

    -- A daemon states the format that it knows in the setting terraind.format. One that states none
    -- knows format 1, and takes the error TD001 as an order to stop.
    CREATE FUNCTION terraind.check_format(_world bigint) RETURNS void LANGUAGE plpgsql STABLE AS $$
    DECLARE
        _version bigint := (SELECT version FROM terraind.world_formats WHERE world = _world);
    BEGIN
        IF _version > coalesce(nullif(current_setting('terraind.format', true), ''), '1')::bigint THEN
            RAISE 'the world now has format %, which this terraind cannot read; upgrade it', _version
                USING ERRCODE = 'TD001';
        END IF;
    END $$;

    -- Every statement of a daemon starts with this. It fails unless the database still has the
    -- world, the format and the latest edit that the daemon knows. Of the edits that were pruned,
    -- only the last can still be checked.
    CREATE OR REPLACE FUNCTION terraind.insist(
        _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint
    ) RETURNS boolean LANGUAGE plpgsql STABLE AS $$ BEGIN
        PERFORM terraind.check_format(_world);
        IF NOT EXISTS (SELECT FROM terraind.worlds
                       WHERE id = _world AND epoch = _epoch AND fingerprint = _fingerprint) THEN
            RAISE 'the world has been replaced' USING ERRCODE = 'TD001';
        END IF;
        IF _revision > 0 AND NOT EXISTS (SELECT FROM terraind.edits
                WHERE world = _world AND revision = _revision AND checksum = _checksum) THEN
            IF NOT EXISTS (SELECT FROM terraind.horizons WHERE world = _world
                    AND (pruned > _revision OR (pruned, pruned_checksum) = (_revision, _checksum))) THEN
                RAISE 'revision % is gone', _revision USING ERRCODE = 'TD002';
            END IF;
        END IF;
        RETURN true;
    END $$;

    -- A starting daemon may change the definition before it first calls terraind.insist().
    CREATE FUNCTION terraind.guard_definition() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        PERFORM terraind.check_format(OLD.id);
        RETURN NEW;
    END $$;
    CREATE TRIGGER guard_definition BEFORE UPDATE OF definition ON terraind.worlds
        FOR EACH ROW EXECUTE FUNCTION terraind.guard_definition();

    -- A row takes the world's next sequence number whenever it is written, so a daemon can ask for
    -- just the rows that have changed.
    CREATE TABLE terraind.revocations (
        world bigint REFERENCES terraind.worlds ON DELETE CASCADE,
        subject bytea,
        cutoff bigint NOT NULL,
        sequence bigint NOT NULL,
        PRIMARY KEY (subject, world),
        UNIQUE (world, sequence)
    );

    -- Stores, for each subject in turn, the greater of its proposal and its cutoff + _step, and
    -- returns what it stored. The lock makes sequence numbers appear in order. Edits never take it.
    CREATE FUNCTION terraind.revoke(
        _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint,
        _subjects bytea[], _proposals bigint[], _step bigint
    ) RETURNS SETOF bigint LANGUAGE plpgsql AS $$
    DECLARE
        _sequence bigint;
        _given record;
        _cutoff bigint;
    BEGIN
        PERFORM pg_advisory_xact_lock(1414681167, _world::int);
        PERFORM terraind.insist(_world, _epoch, _fingerprint, _revision, _checksum);
        _sequence := coalesce((SELECT sequence FROM terraind.revocations WHERE world = _world
                               ORDER BY sequence DESC LIMIT 1), 0);
        FOR _given IN SELECT * FROM unnest(_subjects, _proposals) AS given(subject, proposal) LOOP
            _sequence := _sequence + 1;
            INSERT INTO terraind.revocations AS stored
                VALUES (_world, _given.subject, _given.proposal, _sequence)
                ON CONFLICT (subject, world) DO UPDATE
                SET cutoff = greatest(excluded.cutoff, stored.cutoff + _step), sequence = _sequence
                RETURNING cutoff INTO _cutoff;
            RETURN NEXT _cutoff;
        END LOOP;
    END $$;

    CREATE TABLE terraind.tombstones (
        world bigint,
        revision bigint,
        place bytea,
        PRIMARY KEY (world, place, revision)
    );

    CREATE TABLE terraind.undo (
        world bigint,
        revision bigint,
        place bytea,
        data bytea NOT NULL,
        PRIMARY KEY (world, place, revision)
    );
    ALTER TABLE terraind.undo ALTER data SET STORAGE EXTERNAL; -- it is compressed already

    -- Takes the place of terraind.append() for format 2. It appends edits that were drafted on
    -- revision _base, and returns the revision that they follow. That is -1 if they must be drafted
    -- again, and -2 while an older claim is in their way. One call is the whole transaction, so no
    -- daemon holds the head's lock while it thinks or freezes.
    CREATE FUNCTION terraind.append_2(
        _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint,
        _daemon bigint, _is_retry bigint, _claim_ms bigint, _base bigint, _reads bytea[],
        _times bigint[], _ids bytea[], _tags bytea[], _brushes bytea[], _volumes bytea[],
        _written bytea[], _changes bytea[], _options bytea[], _pieces bytea[], _totals bytea[],
        _undo_places bytea[], _checksums bigint[],
        _places bytea[], _revisions bigint[], _data bytea[],
        _record_places bytea[], _record_revisions bigint[], _record_data bytea[],
        _freed_places bytea[], _freed_revisions bigint[], _new_places bigint, _materials bigint[]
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
                AND EXISTS (SELECT unnest(places)
                            INTERSECT SELECT unnest(_places || _record_places || _freed_places))) THEN
            _refusal := -2;
        ELSIF _head > _base THEN
            -- What has been forgotten since _base may have been in the way. This is one statement,
            -- so it sees either a row or the horizon that has passed it.
            IF EXISTS (SELECT FROM terraind.horizons
                       WHERE world = _world AND greatest(pruned, purged) > _base)
            OR EXISTS (SELECT FROM unnest(_reads) AS read, LATERAL (
                    SELECT FROM terraind.bricks
                        WHERE world = _world AND place = read AND revision > _base
                    UNION ALL SELECT FROM terraind.undo
                        WHERE world = _world AND place = read AND revision > _base
                    UNION ALL SELECT FROM terraind.tombstones
                        WHERE world = _world AND place = read AND revision > _base
                    LIMIT 1) AS newer) THEN
                _refusal := -1;
            END IF;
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
            SELECT _world, _head + number, time, id, tag, brushes, volumes, written, changes,
                checksum, options, pieces, totals, undo_places
            FROM unnest(_times, _ids, _tags, _brushes, _volumes, _written, _changes, _checksums,
                        _options, _pieces, _totals, _undo_places)
            WITH ORDINALITY AS given(time, id, tag, brushes, volumes, written, changes, checksum,
                                     options, pieces, totals, undo_places, number);
        INSERT INTO terraind.bricks
            SELECT _world, place, revision + _head - _base, data
            FROM unnest(_places, _revisions, _data) AS given(place, revision, data);
        INSERT INTO terraind.undo
            SELECT _world, revision + _head - _base, place, data
            FROM unnest(_record_places, _record_revisions, _record_data)
            AS given(place, revision, data);
        IF cardinality(_freed_places) > 0 THEN
            INSERT INTO terraind.tombstones
                SELECT _world, revision + _head - _base, place
                FROM unnest(_freed_places, _freed_revisions) AS given(place, revision);
        END IF;
        UPDATE terraind.heads
            SET revision = _head + cardinality(_times), places = places + _new_places,
                materials_used = CASE WHEN materials_used @> _materials THEN materials_used
                    ELSE ARRAY(SELECT DISTINCT unnest(materials_used || _materials)) END
            WHERE world = _world;
        PERFORM pg_notify('terraind_' || _world, '');
        RETURN _head;
    END $$;

    -- Deletes tombstones, and with each the older bricks of its place, which would otherwise become
    -- current again. Daemons take turns at the horizon's row, so they cannot deadlock.
    CREATE FUNCTION terraind.purge(
        _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint,
        _places bytea[], _revisions bigint[]
    ) RETURNS void LANGUAGE plpgsql AS $$
    DECLARE
        _given record;
    BEGIN
        UPDATE terraind.horizons
            SET purged = greatest(purged, (SELECT max(number) FROM unnest(_revisions) AS number))
            WHERE world = _world;
        PERFORM terraind.insist(_world, _epoch, _fingerprint, _revision, _checksum);
        FOR _given IN SELECT * FROM unnest(_places, _revisions) AS given(place, revision) LOOP
            DELETE FROM terraind.bricks
                WHERE world = _world AND place = _given.place AND revision < _given.revision;
            DELETE FROM terraind.tombstones
                WHERE world = _world AND place = _given.place AND revision = _given.revision;
        END LOOP;
    END $$;

    -- Forgets the entries up to revision _last and their undo records, and returns the last
    -- revision that is forgotten. It takes no lock that an append needs. It writes even if there is
    -- nothing to forget, so that a repeat also waits for the standby.
    CREATE FUNCTION terraind.prune(
        _world bigint, _epoch text, _fingerprint bigint, _revision bigint, _checksum bigint,
        _last bigint
    ) RETURNS bigint LANGUAGE plpgsql AS $$
    DECLARE
        _pruned bigint;
        _entry record;
    BEGIN
        UPDATE terraind.horizons SET pruned = pruned WHERE world = _world
            RETURNING pruned INTO STRICT _pruned;
        PERFORM terraind.insist(_world, _epoch, _fingerprint, _revision, _checksum);
        IF _last <= _pruned THEN
            RETURN _pruned;
        END IF;
        UPDATE terraind.horizons
            SET pruned = _last, pruned_checksum = coalesce(
                (SELECT checksum FROM terraind.edits WHERE world = _world AND revision = _last), 0)
            WHERE world = _world;
        FOR _entry IN DELETE FROM terraind.edits
                WHERE world = _world AND revision > _pruned AND revision <= _last
                RETURNING revision, undo_places LOOP
            -- A record's place is level 0, as four zero bytes, and then 12 bytes of the list.
            FOR _at IN 1 .. coalesce(length(_entry.undo_places), 0) BY 12 LOOP
                DELETE FROM terraind.undo WHERE world = _world AND revision = _entry.revision
                    AND place = int4send(0) || substr(_entry.undo_places, _at, 12);
            END LOOP;
        END LOOP;
        PERFORM pg_notify('terraind_' || _world, '');
        RETURN _last;
    END $$;

    -- A query by tag says `world + 0` too, so that no plan can use the primary key instead.
    CREATE INDEX edits_by_tag ON terraind.edits (tag, (world + 0), revision) WHERE tag IS NOT NULL;

    -- This rewrites no row, but it waits for readers and holds them up, so it comes last. No name
    -- may be one of terraind.heads, because daemons of format 1 join the two tables.
    ALTER TABLE terraind.edits
        ADD options bytea, ADD pieces bytea, ADD totals bytea, ADD undo_places bytea;
END IF;

-- Steps for the world. With the head locked, each append comes wholly before them or is refused.
PERFORM FROM terraind.heads WHERE world = _migrant FOR UPDATE;
IF NOT EXISTS (SELECT FROM terraind.world_formats WHERE world = _migrant) THEN
    INSERT INTO terraind.world_formats VALUES (_migrant, 2);
    INSERT INTO terraind.horizons VALUES (_migrant);
    PERFORM pg_notify('terraind_' || _migrant, '');
END IF;

END $migration$;
