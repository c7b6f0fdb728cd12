-- DuckDB tables for the awkward model and the demo. violations.json has the counts to be found.
CREATE SCHEMA "odd-db";

CREATE TABLE "odd-db"."it's ""x""" ("{{ id }}" varchar);
INSERT INTO "odd-db"."it's ""x""" VALUES ('a'), ('b'), ('b'), (NULL), (NULL);

CREATE TABLE "odd-db"."select" (
  "from" bigint, "a b" varchar, a_b varchar, "a.b" varchar, "q""t" varchar, "{{ x }}|`" varchar,
  "no" varchar, text varchar, number int, ratio real, price decimal(30, 5), flag boolean, day date,
  moment timestamp, untyped int, loose varchar
);
INSERT INTO "odd-db"."select" VALUES
  (1, 'a', 'x', 'a', 'x', 'x', 'no', 'it''s', 7, 0.1, 1.5, true, '2026-03-01', '2026-03-01 05:00:00.25', 1, '1'),
  (1, 'a', 'x', 'b', 'x', 'x', '007', 'var(''x'')', -1, 0.0000001, '12345678901234567890.00001', true, NULL, NULL, 1, '2'),
  (1, 'a', 'x', NULL, NULL, 'x', '{{ 1 }}', 'a' || chr(10) || 'b', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (1, 'b', NULL, 'z', NULL, 'x', '', 'back\', 8, 0.2, '12345678901234567890.00002', false, '2026-03-02', '2026-03-01 05:00:00', 2, 'x'),
  (NULL, 'b', NULL, 'z', NULL, NULL, '7', '--;', 7, 0.1, 1.5, false, NULL, NULL, NULL, NULL),
  (2, NULL, 'x', 'A', 'x', 'x', '1', 'its', 7, 0.1, 1.5, true, NULL, NULL, NULL, NULL);

CREATE TABLE "odd-db".nested (
  id bigint, parent bigint,
  "to" struct("order" varchar, "Post Code" varchar, geo struct(lat double)),
  lines struct(sku varchar, parts struct(n int)[])[],
  attrs map(varchar, struct(x varchar)),
  code varchar, broken struct(a int, b int), bytes blob
);
INSERT INTO "odd-db".nested VALUES
  (1, NULL, ('a', 'N1', {lat: 1}), [('a', [{n: 1}, {n: 3}]), ('z', [{n: 4}, {n: NULL}])], MAP {'k': {x: 'z'}, 'l': {x: 'q'}}, 'N1', (1, 1), 'ab'),
  (2, 1, ('b', NULL, {lat: NULL}), [(NULL, []), NULL, ('y', NULL), ('y', [{n: 5}])], MAP {'k': {x: NULL}}, 'N2', (NULL, 1), 'cd'),
  (3, 9, (NULL, NULL, NULL), [], MAP {}, NULL, NULL, NULL),
  (NULL, 9, NULL, NULL, NULL, NULL, NULL, NULL);

CREATE SCHEMA sales;
CREATE TABLE sales.customers (id bigint);
INSERT INTO sales.customers VALUES (1), (2), (NULL);
CREATE TABLE sales.products (sku varchar, category varchar);
INSERT INTO sales.products VALUES ('a', 'part'), ('b', 'boat');
CREATE TABLE sales.orders (order_id bigint, customer_id bigint, status varchar, lines struct(sku varchar, qty int)[]);
INSERT INTO sales.orders VALUES
  (1, 1, 'open', [('a', 1), ('x', 1), ('y', 1)]), (1, 3, 'lost', [(NULL, 1)]), (2, NULL, NULL, NULL);
