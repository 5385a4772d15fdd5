import { expect, test } from 'vitest';
import { arrangePlaces } from './arrange-places';
import { pagePlaces } from './places';

const place = (kind, name, tone = 'ok', more = {}) => ({ kind, name, keywords: '', state: { tone }, ...more });
const listed = (places, search) =>
  arrangePlaces(places, search).groups.map(({ heading, places }) => [heading, ...places.map(({ name }) => name)]);

const PLACES = [
  place('pipeline', 'Orders to lake'),
  place('pipeline', 'Billing', 'ok', { finding: { severity: 'warning' } }),
  place('table', 'public.orders_2024', 'ok', { isMinor: true }),
  place('table', 'public.orders', 'ok', { isMinor: true }),
  place('table', 'public.invoices', 'danger', { isMinor: true }),
];

test('lists the worst first, and healthy tables only once something is typed', () => {
  expect(listed(PLACES, ' ')).toEqual([
    ['Needs attention', 'public.invoices', 'Billing'],
    ['Pipelines', 'Orders to lake'],
  ]);
});

test('finds words in any order and letter case, and a whole name before a part of one', () => {
  expect(listed(PLACES, 'LAKE orders')).toEqual([['Pipelines', 'Orders to lake']]);
  expect(listed(PLACES, ' Orders ')).toEqual([
    ['Tables', 'public.orders', 'public.orders_2024'],
    ['Pipelines', 'Orders to lake'],
  ]);
});

test('a long list is cut after its trouble, and says by how much', () => {
  const slots = Array.from({ length: 30 }, (_, n) => place('slot', `slot_${n}`, n === 29 ? 'danger' : 'ok'));
  expect(arrangePlaces(slots, 'slot').leftOut).toBe(20);
  expect(listed(slots, 'slot')[0]).toEqual(['Needs attention', 'slot_29']);
});

test('pages come last and in the sidebar’s order, unless one is asked for', () => {
  const places = [...pagePlaces({ name: 'Ada', role: 'admin' }), place('pipeline', 'Audit logs')];
  expect(listed(places, '').map((group) => group.slice(0, 2))).toEqual([
    ['Pipelines', 'Audit logs'],
    ['Pages', 'Replication'],
  ]);
  expect(arrangePlaces(places, 'logs').groups[0].places[0].href).toBe('/logs/replication');
});

test('only an admin is offered the audit log, and the pages that make something', () => {
  const offered = (role) => pagePlaces({ name: 'Ada', role }).map(({ name }) => name);
  expect(offered('admin').filter((name) => !offered('operator').includes(name))).toEqual([
    'Audit log',
    'New pipeline',
    'Connect a database',
  ]);
});
