CREATE TABLE "firn_segments" (
  name VARCHAR(128) NOT NULL,
  last_granted BIGINT NOT NULL,
  stride BIGINT NOT NULL,
  remainder BIGINT NOT NULL,
  random_bits INTEGER NOT NULL,
  format_version INTEGER NOT NULL,
  PRIMARY KEY (name)
);
INSERT INTO "firn_segments" VALUES('orders',1000,1,0,0,1);
INSERT INTO "firn_segments" VALUES('invoices',9007199254742992,2,1,0,1);
INSERT INTO "firn_segments" VALUES('coupons',1000,1,0,16,1);
