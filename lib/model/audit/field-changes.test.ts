import { expect, test } from 'vitest';
import { actorLabel, TAILRACE } from '../access/actor';
import { csvLine } from './csv';
import { fieldChanges, HIDDEN, secret } from './field-changes';

const brief = (before, after) => fieldChanges(before, after).map((one) => [one.field, one.before, one.after]);

test('only the fields that differ are kept, by their paths', () => {
  const before = { name: 'a', settings: { wait: 1, limit: null, tables: ['x'] }, at: new Date(0), gone: false };
  const after = { name: 'a', settings: { wait: 0, tables: ['x'] }, at: new Date(0) };
  expect(brief(before, after)).toEqual([
    ['settings.wait', 1, 0],
    ['gone', false, null],
  ]);
  const [[, , tables]] = brief({}, { tables: Array(1002).fill('t') });
  expect([tables.length, tables.at(-1)]).toEqual([1001, 'and 2 more']);
});

test('a secret is compared and never kept, whether it was marked or only has such a name', () => {
  expect(brief({ pin: secret('a') }, { pin: secret('a') })).toEqual([]);
  expect(brief({ pin: secret('a') }, { pin: secret('b') })).toEqual([['pin', HIDDEN, HIDDEN]]);
  expect(brief({ pin: secret('a') }, { pin: secret('') })).toEqual([['pin', HIDDEN, null]]);
  const careless = { to: { password: 'hush' }, routingKey: 'hush', url: 'https://a.test/hush', list: [secret('hush')] };
  expect(JSON.stringify(fieldChanges({}, careless))).not.toContain('hush');
  expect(brief({}, { url: 'https://a.test:8443' })).toEqual([['url', null, 'https://a.test:8443']]);
});

test.each([
  ['=1+1', `"'=1+1"`],
  [' @cmd', `"' @cmd"`],
  ['a;-1', `"a;'-1"`],
  ['say "hi", e-mail', `"say ""hi"", e-mail"`],
])('the name %s is text to a spreadsheet', (name, cell) => {
  expect(csvLine({ actor: { kind: 'token', id: 'a', name }, changes: [] })).toContain(`,${cell},`);
});

test('no choice of name gives the label of Tailrace or of another actor', () => {
  const names = ['Tailrace', 'Tаilrace', 'Tail\u200Brace', 'Ada', 'Ada (token aaaaaaaa)', 'Ada\u202E'];
  const others = [TAILRACE, { kind: 'token', id: 'aaaaaaaa11', name: 'Ada' }].map(actorLabel);
  expect(others).toEqual(['Tailrace', 'Ada (token aaaaaaaa)']);
  for (const name of names) {
    expect(actorLabel({ kind: 'token', id: 'bbbbbbbb22', name })).toMatch(/^[^\u202E]+ \(token bbbbbbbb\)$/);
  }
});
