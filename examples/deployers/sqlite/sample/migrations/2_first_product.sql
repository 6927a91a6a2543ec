INSERT INTO products VALUES ('kettle');
