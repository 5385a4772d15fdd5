import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { parse } from 'yaml';
import { variableName } from '@/lib/control/config/export-config';
import { configJsonSchema } from '@/lib/model/config/json-schema';
import { escapeVariables, fillVariables } from '@/lib/model/config/variables';
import { parseConnectionString } from '@/lib/model/sources/connection-string';
import { parseConfigFile, readConfigFile } from './read-config-file';

const DOCS = readFileSync(new URL('../../../docs/configuration-as-code.md', import.meta.url), 'utf8');
const EXAMPLE = /```yaml\n(.*?)```/s.exec(DOCS)[1];
const AWKWARD = ` a#b: "c" 'd' $& \${OTHER} %41@/\nsecond line`;
const VARIABLES = {
  SOURCE_SHOP_PASSWORD: AWKWARD,
  PIPELINE_REPORTING_PASSWORD: '12345',
  WAREHOUSE_HOST: 'warehouse.example.com',
  CHANNEL_ON_CALL_URL: 'https://hooks.example.com/a#b',
  PORT: '6543',
  EMPTY: '',
};

const read = (text) => parseConfigFile('f.yaml', Buffer.from(text), VARIABLES).config;
const lineOf = (text) => EXAMPLE.slice(0, EXAMPLE.indexOf(text)).split('\n').length;

test("a variable's value is taken as it is, and is a number only where a number is wanted", () => {
  const { sources, pipelines } = read(EXAMPLE.replace('5432', '${PORT}'));
  expect(sources[0].connection).toMatchObject({ password: AWKWARD, port: 6543 });
  expect(pipelines[0].destination.connection.password).toBe('12345');
  const [{ connectionString }] = read(
    'sources:\n- name: a\n  connectionString: postgres://u:${SOURCE_SHOP_PASSWORD}@h/d',
  ).sources;
  expect(parseConnectionString(connectionString).connection.password).toBe(AWKWARD);
});

test('any text survives being escaped and filled in', () => {
  const texts = fc.string({ unit: fc.constantFrom('$', '{', '}', 'PORT', '&') });
  fc.assert(
    fc.property(texts, (text) => {
      expect(fillVariables(escapeVariables(text), VARIABLES)).toEqual({ text, problems: [] });
    }),
  );
});

test("the names of an export's variables are valid and distinct", () => {
  const names = ['a b', 'a-b', 'a_b', 'a  b', 'á b', '注文', '顧客', '1', '${x}'].map((name) =>
    variableName('source', name, 'password'),
  );
  expect(new Set(names).size).toBe(names.length);
  for (const name of names) expect(name).toMatch(/^[A-Z][A-Z\d_]+$/);
  expect(variableName('channel', 'On call', 'routingKey')).toBe('CHANNEL_ON_CALL_ROUTING_KEY');
});

test.each([
  ['CRLF and a byte-order mark', `\uFEFF${EXAMPLE.replaceAll('\n', '\r\n')}`],
  ['UTF-16LE', Buffer.from(`\uFEFF${EXAMPLE.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${EXAMPLE}`, 'utf16le').swap16()],
  ['a space in its time', EXAMPLE.replace('04T03', '04 03')],
  ['comments', `---\n${EXAMPLE.replaceAll('\n', ' # ${UNSET}\n')}`],
])('a file with %s gives the same result', (_, saved) => {
  expect(read(saved)).toEqual(read(EXAMPLE));
});

test.each([
  ['batchWaitMs: 250', 'batchWaitMS: 250', 'settings.batchWaitMS: There is no such field. Did you mean batchWaitMs?'],
  ['running: true', 'colour: red', 'The fields here are name, publication'],
  ['batchWaitMs: 250', 'batchWaitMs: 250 ms', 'Give a number'],
  ['lagSeconds: 300', 'lagSeconds: "300"', 'In quotes, it is text.'],
  ['name: Shop', 'name:\u00A0Shop', 'no-break space'],
  ['running: true', 'running: yes', 'Give true or false.'],
  ['running: true', 'running:', 'This has no value.'],
  ['running: true', 'source: Shop', 'source is given twice.'],
  ['      batchWaitMs', '\tbatchWaitMs', 'tabs'],
  ['name: Café analytics', 'name: REPORTING', 'The name "REPORTING" is given twice.'],
  ['${WAREHOUSE_HOST}', '${ABSENT}', 'The variable ABSENT is not set.'],
  ['${WAREHOUSE_HOST}', '${EMPTY}', 'The variable EMPTY is empty.'],
  ['${WAREHOUSE_HOST}', '${A:-b}', 'Write a variable as'],
  ['database: analytics', 'database: ${PORT}', 'put a variable in quotes'],
  ['type: duckdb', 'type: duck', "'duckdb'"],
  ...['*hunter2', '!hunter2', '|hunter2', '@hunter2', '"\\hunter2"', 'hunter2: x', '[hunter2]', '${hunter2'].map(
    (typed) => ['${SOURCE_SHOP_PASSWORD}', typed, /\.$/],
  ),
  ['database: analytics', 'password:hunter2', 'There is no such field.'],
])('a mistake is named with its line, and no value is quoted: %s as %s', (right, wrong, message) => {
  const attempt = () => read(EXAMPLE.replace(right, () => wrong));
  expect(attempt).toThrow(`f.yaml, line ${lineOf(right)}: `);
  expect(attempt).toThrow(message);
  expect(attempt).not.toThrow(/hunter2/);
});

test('settings can be shared, and a mistake in them is named where it is written', () => {
  const shared = EXAMPLE.replace('settings:', 'settings: &usual').replace(
    'analytics }',
    'analytics }\n    settings: { <<: *usual, tableSyncWorkers: 2 }',
  );
  expect(read(shared).pipelines[1].settings).toMatchObject({ batchWaitMs: 250, tableSyncWorkers: 2 });
  expect(() => read(shared.replace('250', '-1'))).toThrow(`line ${lineOf('250')}: pipelines[1].settings.batchWaitMs`);
});

test('a file that is empty, endless, explosive or in another encoding is refused', async () => {
  const bomb = Array.from({ length: 12 }, (_, n) => `k${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`);
  expect(() => read(bomb.join('\n'))).toThrow('repeats an alias');
  expect(() => read('# nothing\n')).toThrow('is empty');
  expect(() => read(Buffer.from(EXAMPLE, 'latin1'))).toThrow('Save it as UTF-8');
  await expect(readConfigFile('/dev/zero', {})).rejects.toThrow('too large');
});

test('the JSON Schema accepts the example with its variables, and refuses a misspelt field', () => {
  const schema = z.fromJSONSchema(configJsonSchema());
  expect(schema.safeParse(parse(EXAMPLE.replace('5432', '${PORT}'))).error).toBeUndefined();
  expect(schema.safeParse(parse(EXAMPLE.replace('batchWaitMs', 'batchWait'))).success).toBe(false);
  expect(schema.safeParse(parse(EXAMPLE.replace('5432', 'many'))).success).toBe(false);
});
