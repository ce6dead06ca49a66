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
INSERT INTO firn_workers_layout VALUES ('default', '{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12]}');
INSERT INTO firn_workers VALUES ('default', 3, '', 507291425343, 'web-1', 41, 1796126400000, 1796126400000);
INSERT INTO firn_workers VALUES ('default', 4, 'K4ZQ7N2XBW5RJ3TMVY6HCD2FLA', 507291455343, 'web-2', 42, 1796126400000, 1796126400000);
INSERT INTO firn_workers_layout VALUES ('ranged', '{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12],"workers":[512,1023]}');
