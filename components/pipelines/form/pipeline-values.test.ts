import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '@/lib/model/pipelines/settings';
import {
  newPipelineValues,
  pipelineChange,
  pipelineRequest,
  pipelineValues,
  pipelineValuesSchema,
  tablesLeftOut,
  type EditedPipeline,
} from './pipeline-values';

const ADDRESS = { host: 'db.example', port: 5432, database: 'warehouse', user: 'writer', sslMode: 'require' };
const STORED = {
  name: 'Shop',
  sourceId: 'source',
  publication: 'shop',
  destination: { type: 'postgres', ...ADDRESS, schemaPrefix: '' },
  settings: DEFAULT_SETTINGS,
  rules: {},
} as EditedPipeline;

test('an edit sends only what was touched', () => {
  const values = pipelineValues(STORED);
  expect(pipelineChange(values, STORED)).toEqual({});
  const edited = { ...values, name: 'Renamed', settings: { ...values.settings, tableSyncWorkers: '2' } };
  expect(pipelineChange(edited, STORED)).toEqual({ name: 'Renamed', settings: { tableSyncWorkers: 2 } });
});

test('a schema name that is blank or its own is no rule', () => {
  const naming = (name) => pipelineChange({ ...pipelineValues(STORED), rules: { schemas: { public: name } } }, STORED);
  expect([' ', 'public'].map(naming)).toEqual([{}, {}]);
  expect(naming(' reporting ')).toEqual({ rules: { schemas: { public: 'reporting' } } });
});

test('selecting the same tables in another order is no change', () => {
  const tables = ['orders', 'users'].map((name) => ({ schema: 'public', name }));
  const stored = { ...STORED, settings: { ...DEFAULT_SETTINGS, initialSync: { mode: 'only', tables } } };
  const selecting = (mode, tables) =>
    pipelineChange({ ...pipelineValues(stored), initialSync: { mode, tables } }, stored);
  expect(selecting('only', [tables[1], tables[0]])).toEqual({});
  expect(selecting('except', tables)).toEqual({ settings: { initialSync: { mode: 'except', tables } } });
});

test('a new prefix is sent without the connection, and a new password with it, as typed', () => {
  const values = pipelineValues(STORED);
  const rotated = { ...values, connection: { ...values.connection, password: 'ends in a space ' } };
  expect(
    pipelineChange({ ...values, destinations: { ...values.destinations, postgres: { schemaPrefix: ' eu_' } } }, STORED)
      .destination,
  ).toEqual({
    type: 'postgres',
    schemaPrefix: 'eu_',
  });
  expect(pipelineChange(rotated, STORED).destination?.connection).toEqual({ ...ADDRESS, password: 'ends in a space ' });
});

test('a move neither checks nor sends the fields that it hides, and only Postgres can be moved to', () => {
  const values = { ...newPipelineValues('source'), name: 'Shop', publication: 'shop', purpose: 'move' };
  values.connection.connectionString = 'postgres://writer@db.example/shop';
  values.destinations.postgres.schemaPrefix = 'eu-';
  values.initialSync.mode = 'only';
  values.rules = { newColumns: 'hold' };
  const faults = (values) => pipelineValuesSchema.safeParse(values).error?.issues.map(({ path }) => path.at(-1));
  expect(faults({ ...values, purpose: 'report' })).toEqual(['schemaPrefix', 'tables']);
  expect(faults(values)).toBeUndefined();
  const { purpose, destination, rules, settings } = pipelineRequest(values);
  expect([purpose, destination.schemaPrefix, rules, settings.initialSync]).toEqual(['move', '', {}, { mode: 'all' }]);
  expect(pipelineRequest({ ...values, destinationType: 'duckdb' })).toMatchObject({
    purpose: 'report',
    rules: values.rules,
  });
});

test.each([
  ['all', []],
  ['except', ['orders']],
  ['only', ['users']],
  ['none', ['orders', 'users']],
] as const)('initial sync of %s, with orders selected, leaves out %j', (mode, expected) => {
  const published = ['orders', 'users'].map((name) => ({ schema: 'public', name }));
  expect(tablesLeftOut(published, { mode, tables: [published[0]] }).map(({ name }) => name)).toEqual(expected);
});
