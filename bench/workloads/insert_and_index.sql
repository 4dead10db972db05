-- Fills a table with 300,000 rows, indexes a text column, and aggregates strings by group.
CREATE TABLE account (id INTEGER PRIMARY KEY, login TEXT, team INT, token TEXT);

WITH RECURSIVE serial (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM serial WHERE n < 300000)
INSERT INTO account
SELECT n, printf('user%d', n * 7919 % 100003), n % 997, hex(n * 2654435761) FROM serial;

CREATE INDEX account_by_login ON account (login);

SELECT count(*), sum(length(roster))
FROM (SELECT group_concat(upper(login) || lower(token)) AS roster FROM account GROUP BY team);
