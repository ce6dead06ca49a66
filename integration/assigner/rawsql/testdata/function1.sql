CREATE TABLE IF NOT EXISTS "firn_workers" (
  namespace VARCHAR(128) NOT NULL,
  worker BIGINT NOT NULL,
  owner VARCHAR(64) NOT NULL,
  until_tick BIGINT NOT NULL,
  host VARCHAR(255) NOT NULL,
  pid BIGINT NOT NULL,
  claimed_ms BIGINT NOT NULL,
  renewed_ms BIGINT NOT NULL,
  PRIMARY KEY (namespace, worker)
);
CREATE TABLE IF NOT EXISTS "firn_workers_layout" (
  namespace VARCHAR(128) NOT NULL,
  layout TEXT NOT NULL,
  PRIMARY KEY (namespace)
);
CREATE TABLE IF NOT EXISTS "firn_segments" (
  name VARCHAR(128) NOT NULL,
  last_granted BIGINT NOT NULL,
  stride BIGINT NOT NULL,
  remainder BIGINT NOT NULL,
  random_bits INTEGER NOT NULL,
  format_version INTEGER NOT NULL,
  PRIMARY KEY (name)
);
DO $install$
DECLARE
  ns constant text := 'default';
  wanted constant text := '{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12]}';
  pool constant text := md5('"firn_workers"' || ns);
  now_ms constant bigint := date_part('epoch', clock_timestamp()) * 1000;
  now_tick constant bigint := floor((now_ms / 1000.0 - (1288834974.657)) / 0.001);
  token constant text := md5(random()::text || clock_timestamp());
  pinned jsonb;
  installed text;
  chosen bigint;
  used bigint;
  numbers text := format('%I.firn_next_id_number', current_schema);
  ceilings text := format('%I.firn_next_id_ceiling', current_schema);
  servers text := format('%I.firn_next_id_server', current_schema);
  -- It changes at a failover, a restart and a restore, and is quick to read.
  server text := format($$(date_part('epoch', pg_postmaster_start_time()) * 1e6)::bigint + %L::regclass::oid::bigint$$, servers);
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('firn_next_id'), 0);
  INSERT INTO "firn_workers_layout" (namespace, layout) VALUES (ns, wanted) ON CONFLICT DO NOTHING;
  SELECT layout INTO pinned FROM "firn_workers_layout" WHERE namespace = ns;
  IF pinned - 'workers' - 'epoch' <> wanted::jsonb - 'workers' - 'epoch'
    OR (pinned ->> 'epoch')::timestamptz <> (wanted::jsonb ->> 'epoch')::timestamptz THEN
    RAISE 'firn: namespace % is pinned to the layout %, not to %', ns, pinned, wanted;
  END IF;

  SELECT prosrc INTO installed FROM pg_proc WHERE oid = to_regprocedure(format('%I.firn_next_id()', current_schema));
  IF strpos(installed, pool) = 0 THEN
    RAISE 'firn: this schema already has a firn_next_id() for another namespace or table of workers';
  ELSIF EXISTS (SELECT FROM "firn_workers" WHERE namespace = ns AND owner <> '' AND strpos(installed, quote_literal(owner)) > 0) THEN
    -- Logical replication copies the worker's record, but not the sequences' positions.
    IF NOT has_sequence_privilege(to_regclass(ceilings), 'SELECT') THEN
      RETURN;
    ELSIF pg_sequence_last_value(to_regclass(ceilings)) IS NOT NULL THEN
      RETURN;
    END IF;
  END IF;

  -- Claim a free worker to the end of the layout.
  FOR w IN REVERSE coalesce((pinned #>> '{workers,1}')::int, 1023) .. coalesce((pinned #>> '{workers,0}')::int, 0) + 1 LOOP
    chosen := 0 + w;
    INSERT INTO "firn_workers" (namespace, worker, owner, until_tick, host, pid, claimed_ms, renewed_ms)
      VALUES (ns, chosen, '', 0, '', 0, 0, 0) ON CONFLICT DO NOTHING;
    SELECT until_tick INTO used FROM "firn_workers"
      WHERE namespace = ns AND worker = chosen AND (owner = '' OR until_tick < now_tick) FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  IF used IS NULL THEN
    RAISE 'firn: namespace % has no free worker for firn_next_id()', ns;
  END IF;
  UPDATE "firn_workers" SET owner = token, until_tick = 2199023255551, host = 'firn_next_id()', pid = 0,
    claimed_ms = now_ms, renewed_ms = now_ms WHERE namespace = ns AND worker = chosen;

  -- Start above every span, even one that a failover has just lost.
  SELECT greatest(used, max(until_tick),
      now_tick + 1001 + greatest(30000, max(substring(owner FROM '^lease=([0-9]+)')::bigint)))
    INTO used FROM "firn_workers" WHERE namespace = ' fence default 37a8eec1ce19687d';
  IF now_tick < 0 OR used >= 2199023255551 THEN
    RAISE 'firn: the layout % has not begun, or has run out', pinned;
  END IF;
  EXECUTE format('DROP SEQUENCE IF EXISTS %s, %s, %s', numbers, ceilings, servers);
  EXECUTE format('CREATE SEQUENCE %s; CREATE SEQUENCE %s; CREATE SEQUENCE %s', numbers, ceilings, servers);
  EXECUTE format('SELECT setval(%L, %s)', servers, server);
  PERFORM setval(numbers, ((used + 1) << 12) - 1), setval(ceilings, ((used + 1) << 12) - 1);

  EXECUTE format($create$
CREATE OR REPLACE FUNCTION %1$I.firn_next_id() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
-- A number is a tick and a sequence. It is used only if it is at or below a ceiling that was
-- read before it. The numbers are only ever moved to above the ceiling, so none is used twice.
-- A new server may lack the last moves, so it first moves further ahead of the clock than they were.
-- Pool %7$s.
DECLARE
  tick constant bigint := floor((date_part('epoch', clock_timestamp()) - (1288834974.657)) / 0.001);
  same_server boolean;
  top bigint;
  n bigint;
BEGIN
  LOOP
    same_server := pg_sequence_last_value(%8$L) = %9$s;
    top := pg_sequence_last_value(%3$L);
    n := nextval(%2$L);
    EXIT WHEN same_server AND n <= top AND top >> 12 >= tick;

    -- One caller opens the next ticks. The block always rolls back, which frees its lock
    -- whatever happens, and does not undo setval.
    BEGIN
      PERFORM pg_advisory_xact_lock(hashtext('firn_next_id'), 1);
      IF top IS NULL OR NOT EXISTS (SELECT FROM %4$s WHERE worker = %5$s AND owner = %6$L) THEN
        RAISE 'firn_next_id() holds no worker in this database, as after a copy without data; install it again';
      ELSIF top = pg_sequence_last_value(%3$L) THEN
        same_server := pg_sequence_last_value(%8$L) = %9$s;
        n := greatest((top >> 12) + 1, tick + CASE WHEN same_server THEN 0 ELSE %10$s END);
        IF n + 10 - 1 > 2199023255551 THEN
          RAISE 'firn_next_id(): the layout has run out';
        ELSIF n > tick + 1000 THEN
          PERFORM pg_sleep(2 * 0.01); -- so that the clock catches up
        END IF;
        PERFORM setval(%2$L, (n << 12) + floor(random() * 4096 / 2)::bigint, false);
        PERFORM setval(%3$L, ((n + 10 - 1) << 12) + 4096 - 1);
        IF same_server IS NOT TRUE THEN
          PERFORM setval(%8$L, %9$s);
        END IF;
      END IF;
      RAISE SQLSTATE 'FIRN0';
    EXCEPTION WHEN SQLSTATE 'FIRN0' THEN
    END;
  END LOOP;
  RETURN ((((n >> 12) << 10) | %5$s) << 12) | (n & (4096 - 1));
END
$body$ $create$, current_schema, numbers, ceilings,
    (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = '"firn_workers"'::regclass),
    chosen, token, pool, servers, server, used - now_tick + 1001);
END
$install$;
