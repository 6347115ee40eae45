-- The sample sales database: a stationery shop that does not exist, with made-up customers.
-- Orders cover the 120 days up to the day that this runs, so "this month" always has some.

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    region TEXT NOT NULL
);

CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    category TEXT NOT NULL,
    price INTEGER NOT NULL
);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL,
    order_date TEXT NOT NULL
);

WITH RECURSIVE
    numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 50),
    kinds (k, kind) AS (
        VALUES (0, '예시 서점'), (1, 'Example Studio'), (2, '예시 카페'), (3, 'Example School')
    ),
    regions (r, region) AS (
        VALUES (0, '서울'), (1, '부산'), (2, '서울'), (3, '대구'), (4, '인천'), (5, '광주'), (6, '제주')
    )
INSERT INTO customers
SELECT n, kind || ' ' || n, 'customer' || n || '@example.com', region
FROM numbers JOIN kinds ON k = n % 4 JOIN regions ON r = n % 7;

INSERT INTO products VALUES
    (1, 'Dot-grid notebook', 'Paper', 12000),
    (2, 'Weekly planner', 'Paper', 18000),
    (3, 'Index cards', 'Paper', 4500),
    (4, 'Gel pen set', 'Writing', 9000),
    (5, 'Fountain pen', 'Writing', 68000),
    (6, 'Bottled ink', 'Writing', 15000),
    (7, 'Desk lamp', 'Desk', 54000),
    (8, 'Book stand', 'Desk', 27000);

-- A fixed pseudo-random sequence, so that the totals are the same on every machine.
WITH RECURSIVE draws (n, x) AS (
    SELECT 0, 20240917
    UNION ALL
    SELECT n + 1, x * 48271 % 2147483647 FROM draws WHERE n < 359
)
INSERT INTO orders (customer_id, product_id, quantity, order_date)
SELECT
    1 + x / 7 % 50,
    1 + x / 401 % 8,
    1 + x / 4001 % 5,
    date('now', (n / 3 - 119) || ' days')
FROM draws;

-- Two things for an analyst to find: a bulk order, and lamps that stopped selling three weeks ago.
INSERT INTO orders (customer_id, product_id, quantity, order_date)
VALUES (42, 2, 120, max(date('now', 'start of month'), date('now', '-3 days')));

UPDATE orders SET product_id = 3 WHERE product_id = 7 AND order_date > date('now', '-21 days');
