import { expect, test } from 'vitest';
import { z } from 'zod';
import { reportedJson, tailrace } from './columns';

const { report } = tailrace.table('reports', {
  report: reportedJson(z.object({ code: z.string(), added: z.number().default(7) }))(),
});

test('a stored report gets the default of a field that was added since', () => {
  expect(report.mapFromDriverValue({ code: 'old' })).toEqual({ code: 'old', added: 7 });
});

test('a stored report that does not fit its schema is still read', () => {
  expect(report.mapFromDriverValue({ code: 1 })).toEqual({ code: 1 });
});
