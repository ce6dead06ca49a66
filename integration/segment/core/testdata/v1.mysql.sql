CREATE TABLE `firn_segments` (
  `name` varbinary(128) NOT NULL,
  `last_granted` bigint NOT NULL,
  `stride` bigint NOT NULL,
  `remainder` bigint NOT NULL,
  `random_bits` int NOT NULL,
  `format_version` int NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `firn_segments` VALUES
('coupons',1000,1,0,16,1),
('invoices',9007199254742992,2,1,0,1),
('orders',1000,1,0,0,1);
