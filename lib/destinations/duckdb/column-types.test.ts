import { expect, test } from 'vitest';
import { canHold } from './column-types';

test.each([
  ['BIGINT', 'INTEGER', true],
  ['INTEGER', 'BIGINT', false],
  ['UBIGINT', 'INTEGER', false],
  ['INTEGER', 'UINTEGER', false],
  ['DOUBLE', 'INTEGER', true],
  ['DOUBLE', 'BIGINT', false],
  ['DOUBLE', 'FLOAT', true],
  ['HUGEINT', 'DOUBLE', false],
  ['BIGINT', 'FLOAT', false],
  ['DECIMAL(10,0)', 'INTEGER', true],
  ['DECIMAL(10,2)', 'INTEGER', false],
  ['DECIMAL(9,3)', 'DECIMAL(6,2)', true],
  ['DECIMAL(9,1)', 'DECIMAL(6,2)', false],
  ['DOUBLE', 'DECIMAL(6,2)', false],
  ['DECIMAL(38,0)', 'INTERVAL', false],
  ['BIGINT[]', 'INTEGER[]', true],
  ['BIGINT', 'INTEGER[]', false],
  ['VARCHAR', 'UUID', true],
  ['JSON', 'VARCHAR', false],
  ['TIMESTAMP_S', 'TIMESTAMP', false],
])('whether %s holds every %s is %s', (stored, type, holds) => {
  expect(canHold(stored, type)).toBe(holds);
});
