import { expect, test } from 'vitest';
import { draftValues, parseDraft, pipelineDraft } from './pipeline-draft';
import { newPipelineValues, suggestedPipelineName } from './pipeline-values';

const reloaded = (values) => parseDraft(JSON.stringify(pipelineDraft(values)));

test('a draft gives back all that was entered but the password', () => {
  const values = { ...newPipelineValues('shop'), name: 'Europe', publication: 'orders' };
  Object.assign(values.connection, { mode: 'fields', host: 'db', database: 'warehouse', user: 'writer' });
  values.initialSync = { mode: 'only', tables: [{ schema: 'public', name: 'orders' }] };
  values.rules = {
    schemas: { public: 'reporting' },
    newColumns: 'hold',
    tables: [{ schema: 'public', name: 'a.b', as: { schema: 'x', name: 'y' }, masks: { 'e@mail': 'hash' } }],
  };
  values.settings.tableSyncWorkers = '7';
  expect(reloaded(values).lacksSecrets).toBe(false);
  const draft = reloaded({ ...values, connection: { ...values.connection, password: 'hunter2' } });
  expect(draft.lacksSecrets).toBe(true);
  expect(draftValues(draft)).toEqual(values);
  expect([null, '{', '{"name": 1}'].map(parseDraft)).toEqual([undefined, undefined, undefined]);
});

test.each([
  'postgres://me:hunter2@db/shop',
  'host=db password=hunter2',
  'https://me:hunter2',
  'http://db?password=hunter2',
])('%s is kept from no field', (pasted) => {
  const values = { ...newPipelineValues('shop'), name: pasted, destinationType: 'clickhouse' };
  for (const key of ['connectionString', 'host', 'port', 'database', 'user']) values.connection[key] = pasted;
  values.rules = {
    schemas: { public: pasted },
    tables: [{ schema: 'a', name: 'b', as: { schema: 'a', name: pasted } }],
  };
  values.destinations.clickhouse = { url: pasted, database: pasted, user: pasted, password: 'hunter2' };
  expect(JSON.stringify(pipelineDraft(values))).not.toContain('hunter2');
  expect(pipelineDraft(values).lacksSecrets).toBe(true);
  values.destinations.clickhouse.url = 'https://db:8443';
  expect(pipelineDraft(values).fields.url).toBe('https://db:8443');
});

test('a suggested name has both ends, however long they are', () => {
  expect(suggestedPipelineName('Shop', 'warehouse')).toBe('Shop to warehouse');
  expect(suggestedPipelineName('s'.repeat(97), 'warehouse')).toBe(`${'s'.repeat(86)}… to warehouse`);
  expect(suggestedPipelineName('Shop', 'w'.repeat(200))).toBe(`Shop to ${'w'.repeat(91)}…`);
  expect(suggestedPipelineName('🐘'.repeat(50), 'w'.repeat(63))).toBe(`${'🐘'.repeat(23)}… to ${'w'.repeat(47)}…`);
});
