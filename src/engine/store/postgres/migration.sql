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
    -- Readers, such as backups, are neither waited for nor held up.
    LOCK terraind.worlds, terraind.heads IN EXCLUSIVE MODE;

    -- A world with no row has format 1. Every role that calls terraind.insist() reads this table.
    CREATE TABLE terraind.world_formats (
        world bigint PRIMARY KEY REFERENCES terraind.worlds ON DELETE CASCADE,
        version bigint NOT NULL
    );
    GRANT SELECT ON terraind.world_formats TO PUBLIC;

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
    -- world, the format and the latest edit that the daemon knows.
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
            RAISE 'revision % is gone', _revision USING ERRCODE = 'TD002';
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
END IF;

-- Steps for the world. With the head locked, each append comes wholly before them or is refused.
PERFORM FROM terraind.heads WHERE world = _migrant FOR UPDATE;
IF NOT EXISTS (SELECT FROM terraind.world_formats WHERE world = _migrant) THEN
    INSERT INTO terraind.world_formats VALUES (_migrant, 2);
    PERFORM pg_notify('terraind_' || _migrant, '');
END IF;

END $migration$;
