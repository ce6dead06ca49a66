DO $install$
DECLARE
  ns constant text := {{quote .Namespace}};
  wanted constant text := {{quote .Layout}};
  pool constant text := md5({{quote .Workers}} || ns);
  now_ms constant bigint := date_part('epoch', clock_timestamp()) * 1000;
  now_tick constant bigint := floor((now_ms / 1000.0 - ({{.EpochSeconds}})) / {{.TickSeconds}});
  token text;
  pinned jsonb;
  installed text;
  definer regrole;
  chosen bigint;
  used bigint;
  numbers text := format('%I.firn_next_id_number', current_schema);
  ceilings text := format('%I.firn_next_id_ceiling', current_schema);
  servers text := format('%I.firn_next_id_server', current_schema);
  keys text := format('%I.firn_next_id_key', current_schema);
  sequence_name text;
  -- It changes at a failover, a restart and a restore, and is quick to read.
  server text := format($$(date_part('epoch', pg_postmaster_start_time()) * 1e6)::bigint + %L::regclass::oid::bigint$$, servers);
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('firn_next_id'), 0);
  INSERT INTO {{.Layouts}} (namespace, layout) VALUES (ns, wanted) ON CONFLICT DO NOTHING;
  SELECT layout INTO pinned FROM {{.Layouts}} WHERE namespace = ns;
  IF pinned - 'workers' - 'epoch' <> wanted::jsonb - 'workers' - 'epoch'
    OR (pinned ->> 'epoch')::timestamptz <> (wanted::jsonb ->> 'epoch')::timestamptz THEN
    RAISE 'firn: namespace % is pinned to the layout %, not to %', ns, pinned, wanted;
  END IF;

  SELECT prosrc, proowner INTO installed, definer FROM pg_proc WHERE oid = to_regprocedure(format('%I.firn_next_id()', current_schema));
  IF strpos(installed, pool) = 0 THEN
    RAISE 'firn: this schema already has a firn_next_id() for another namespace or table of workers';
  END IF;
  SELECT worker, owner INTO chosen, token FROM {{.Workers}} WHERE namespace = ns AND owner <> '' AND strpos(installed, quote_literal(owner)) > 0;
  IF FOUND THEN
    IF NOT pg_has_role(definer, 'USAGE') THEN
      RETURN;
    END IF;
    -- Logical replication copies the worker's record, but not the sequences' positions.
    used := pg_sequence_last_value(to_regclass(ceilings)) >> {{.SequenceBits}};
    -- An earlier Firn's function lacks the last sequence. It is replaced, and keeps its worker and numbers.
    IF used IS NOT NULL AND to_regclass(keys) IS NOT NULL THEN
      RETURN;
    END IF;
  END IF;

  IF used IS NULL THEN -- Claim a free worker to the end of the layout.
    FOR w IN REVERSE {{if .WorkersChosen}}{{.LastWorker}} .. {{.FirstWorker}}{{else -}}
      coalesce((pinned #>> '{workers,1}')::int, {{.LastWorker}}) .. coalesce((pinned #>> '{workers,0}')::int, 0) + 1{{end}} LOOP
      chosen := {{.Datacenter}} + w;
      INSERT INTO {{.Workers}} (namespace, worker, owner, until_tick, host, pid, claimed_ms, renewed_ms)
        VALUES (ns, chosen, '', 0, '', 0, 0, 0) ON CONFLICT DO NOTHING;
      SELECT until_tick INTO used FROM {{.Workers}}
        WHERE namespace = ns AND worker = chosen AND (owner = '' OR until_tick < now_tick) FOR UPDATE;
      EXIT WHEN FOUND;
    END LOOP;
    IF used IS NULL THEN
      RAISE 'firn: namespace % has no free worker for firn_next_id()', ns;
    END IF;
    token := md5(random()::text || clock_timestamp());
    UPDATE {{.Workers}} SET owner = token, until_tick = {{.FinalTick}}, host = 'firn_next_id()', pid = 0,
      claimed_ms = now_ms, renewed_ms = now_ms WHERE namespace = ns AND worker = chosen;
    EXECUTE format('DROP SEQUENCE IF EXISTS %s, %s, %s, %s', numbers, ceilings, servers, keys);
  END IF;

  -- Start above every span, even one that a failover has just lost.
  SELECT greatest(used, max(until_tick),
      now_tick + {{.Margin}} + greatest({{.Lease}}, max(substring(owner FROM '^lease=([0-9]+)')::bigint)))
    INTO used FROM {{.Workers}} WHERE namespace = {{quote .FenceNamespace}};
  IF now_tick < 0 OR used >= {{.FinalTick}} THEN
    RAISE 'firn: the layout % has not begun, or has run out', pinned;
  END IF;
  FOREACH sequence_name IN ARRAY ARRAY[numbers, ceilings, servers, keys] LOOP
    CONTINUE WHEN to_regclass(sequence_name) IS NOT NULL;
    EXECUTE format('CREATE SEQUENCE %1$s CACHE 1; ALTER SEQUENCE %1$s OWNER TO %2$s', sequence_name, coalesce(definer::text, 'CURRENT_USER'));
  END LOOP;
  -- This one only serves lastval(). It is logged, because an unlogged one can be unreadable on a promoted replica.
  EXECUTE format('GRANT SELECT ON SEQUENCE %s TO PUBLIC', keys);
  IF (pg_sequence_parameters(numbers::regclass)).cache_size <> 1 THEN
    RAISE 'firn: % needs CACHE 1, or firn_next_id() would repeat IDs', numbers;
  ELSIF pg_sequence_last_value(ceilings) IS NULL THEN
    EXECUTE format('SELECT setval(%L, %s)', servers, server);
    PERFORM setval(numbers, ((used + 1) << {{.SequenceBits}}) - 1), setval(ceilings, ((used + 1) << {{.SequenceBits}}) - 1);
  END IF;

  EXECUTE format($create$
CREATE OR REPLACE FUNCTION %1$I.firn_next_id() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
-- A number is a tick and a sequence. It is used only if it is at or below a ceiling that was
-- read before it. The numbers are only ever moved to above the ceiling, so none is used twice.
-- A new server may lack the last moves, so it first moves further ahead of the clock than they were.
-- Pool %7$s.
DECLARE
  tick constant bigint := floor((date_part('epoch', clock_timestamp()) - ({{.EpochSeconds}})) / {{.TickSeconds}});
  same_server boolean;
  top bigint;
  n bigint;
BEGIN
  LOOP
    same_server := pg_sequence_last_value(%8$L) = %9$s;
    top := pg_sequence_last_value(%3$L);
    n := nextval(%2$L);
    EXIT WHEN same_server AND n <= top AND top >> {{.SequenceBits}} >= tick;

    -- One caller opens the next ticks. The block always rolls back, which frees its lock
    -- whatever happens, and does not undo setval.
    BEGIN
      PERFORM pg_advisory_xact_lock(hashtext('firn_next_id'), 1);
      IF top IS NULL OR NOT EXISTS (SELECT FROM %4$s WHERE worker = %5$s AND owner = %6$L) THEN
        RAISE 'firn_next_id() holds no worker in this database, as after a copy without data; install it again';
      ELSIF (pg_sequence_parameters(%2$L::regclass)).cache_size <> 1 THEN
        -- A session could hold cached numbers above the ceiling, which the move would give out again.
        RAISE 'firn_next_id() would repeat IDs; run ALTER SEQUENCE %% CACHE 1', %2$L;
      ELSIF top = pg_sequence_last_value(%3$L) THEN
        same_server := pg_sequence_last_value(%8$L) = %9$s;
        n := greatest((top >> {{.SequenceBits}}) + 1, tick + CASE WHEN same_server THEN 0 ELSE %10$s END);
        IF n + {{.Window}} - 1 > {{.FinalTick}} THEN
          RAISE 'firn_next_id(): the layout has run out';
        ELSIF n > tick + {{.Lead}} THEN
          PERFORM pg_sleep(2 * {{.WindowSeconds}}); -- so that the clock catches up
        END IF;
        PERFORM setval(%2$L, (n << {{.SequenceBits}}) + floor(random() * {{.PerTick}} / 2)::bigint, false);
        PERFORM setval(%3$L, ((n + {{.Window}} - 1) << {{.SequenceBits}}) + {{.PerTick}} - 1);
        IF same_server IS NOT TRUE THEN
          PERFORM setval(%8$L, %9$s);
        END IF;
      END IF;
      RAISE SQLSTATE 'FIRN0';
    EXCEPTION WHEN SQLSTATE 'FIRN0' THEN
    END;
  END LOOP;
  -- lastval() reads this session's value of the sequence that nextval used last.
  top := nextval(%11$L);
{{- if .WorkerLast}}
  RETURN setval(%11$L, (n << {{.NodeBits}}) | %5$s);
{{- else}}
  RETURN setval(%11$L, ((((n >> {{.SequenceBits}}) << {{.NodeBits}}) | %5$s) << {{.SequenceBits}}) | (n & ({{.PerTick}} - 1)));
{{- end}}
END
$body$ $create$, current_schema, numbers, ceilings,
    (SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE oid = {{quote .Workers}}::regclass),
    chosen, token, pool, servers, server, used - now_tick + {{.Margin}}, keys);
END
$install$
