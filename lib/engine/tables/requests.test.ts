import { describe, expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '@/lib/model/pipelines/settings';
import { testShape } from '@/lib/testing/test-shape';
import { NEVER_WRITTEN, withPlace } from '../contract/records';
import { findAutomaticCopyObstacle } from './automatic-copy';
import { chooseMethod } from './choose-method';
import { pendingRequest, recreated, recreatedElsewhere, requestedPlace } from './requests';

const SHAPE = testShape(['id', 'body'], { key: [1] });
const STALE = { kind: 'stale', reason: 'Its slot was lost.', bySchemaChange: false };
const ON_SLOT = { kind: 'slot', slot: 'side', position: '0/1' };
const recordOf = (fields) => ({
  shape: SHAPE,
  shapeLsn: '0/1',
  generation: 5,
  startedEmpty: false,
  place: STALE,
  ...fields,
});
const staged = (load) => recordOf({ place: ON_SLOT, load: { method: 'copy', ...load } });

test.for([
  ['none is later than the record', recordOf({}), { copy: 5, repair: 4 }, undefined],
  ['a repair is', recordOf({}), { copy: 5, repair: 6 }, 'repair'],
  ['a restart outweighs a later repair', recordOf({}), { copy: 6, repair: 7 }, 'copy'],
])('requests: %s', ([, record, requested, expected]) => {
  expect(pendingRequest(record, requested)).toBe(expected);
});

describe('a recreated slot', () => {
  test('asks for a repair, unless a restart is still owed', () => {
    const records = [recordOf({}), recordOf({ place: requestedPlace('copy') }), staged({ request: 'copy' })];
    expect(records.map((record) => recreated(record).place.request)).toEqual(['repair', 'copy', 'copy']);
  });

  test('keeps a staging table', () => {
    expect(recreated(staged({ request: 'copy' }))).toMatchObject({
      load: { method: 'copy' },
      place: { kind: 'stale' },
    });
  });

  test('on another server leads to copies that still count as replacing rows', () => {
    const published = [
      { ...SHAPE, oid: 1 },
      { ...SHAPE, oid: 2, name: 'new' },
    ];
    expect(recreatedElsewhere([recordOf({})], published)).toMatchObject([
      { shape: { oid: 1 }, place: { request: 'repair', needsCopy: true } },
    ]);
  });
});

describe('a restart', () => {
  const restarted = (record) => withPlace(record, requestedPlace('copy'));

  test('gives up a staging table, and describes the table that people read again', () => {
    const previous = testShape(['id']);
    expect(restarted(staged({ previous }))).toMatchObject({ shape: previous, shapeLsn: '0/1' });
    expect(restarted(staged({}))).toMatchObject({ shapeLsn: NEVER_WRITTEN });
    expect(restarted(staged({})).load).toBeUndefined();
  });
});

const withColumns = (change) => ({ ...SHAPE, columns: change(SHAPE.columns) });

test.for([
  ['is as it was', recordOf({}), SHAPE, 'repair'],
  ['was renamed', recordOf({}), { ...SHAPE, name: 'other' }, 'repair'],
  ['lost a column', recordOf({}), withColumns((columns) => columns.slice(0, 1)), 'repair'],
  ['has another key', recordOf({}), { ...SHAPE, key: [2] }, 'copy'],
  [
    'has a column of another type',
    recordOf({}),
    withColumns(([id, body]) => [id, { ...body, type: { kind: 'other' } }]),
    'copy',
  ],
  ["gave a column another's name", recordOf({}), withColumns(([id, body]) => [id, { ...body, attnum: 3 }]), 'copy'],
  ['was never written', recordOf({ shapeLsn: NEVER_WRITTEN }), SHAPE, 'copy'],
  ['started empty', recordOf({ startedEmpty: true }), SHAPE, 'copy'],
  ['was restarted', recordOf({ place: requestedPlace('copy') }), SHAPE, 'copy'],
  ['could not be repaired', recordOf({ place: { ...STALE, needsCopy: true } }), SHAPE, 'copy'],
])('a table that %s', ([, record, shape, expected]) => {
  expect(chooseMethod(DEFAULT_SETTINGS, record, shape, undefined)).toBe(expected);
});

test.for([
  ['an automatic repair', undefined, 'repair', true, 'copy_too_large'],
  ['an automatic repair without deletes', undefined, 'repair', false, 'copy_would_lose_rows'],
  ['a repair that was asked for', 'repair', 'repair', false, undefined],
  ['a copy in its place', 'repair', 'copy', true, undefined],
  ['a copy in its place without deletes', 'repair', 'copy', false, 'copy_would_lose_rows'],
  ['a restart without deletes', 'copy', 'copy', false, undefined],
])('what stands in the way of %s', ([, request, method, deletes, expected]) => {
  const shape = { ...SHAPE, publishes: { deletes, truncates: true } };
  const obstacle = findAutomaticCopyObstacle(DEFAULT_SETTINGS, shape, 2 ** 40, { ...STALE, request }, method, 0);
  expect(obstacle?.diagnosis.code).toBe(expected);
});
