import { expect, test } from 'vitest';
import { DETAILS_WITHHELD, visibleTo } from './row-values';

const [viewer, operator] = (['viewer', 'operator'] as const).map((role) => ({ name: role, role }));
const cause = { summary: 'It was refused.', message: 'It was refused. Row (ada).', hint: 'Fix it.' };
const summarized = `It was refused. ${DETAILS_WITHHELD}`;

test.each([
  ['a cause, however deep', { a: [{ b: cause }] }, { a: [{ b: { ...cause, message: summarized } }] }],
  ['example keys', { examples: [{ key: '(ada)' }] }, { examples: [] }],
  [
    "another tool's error",
    { error: { message: 'ada', hint: 'Delete ada.' } },
    { error: { message: DETAILS_WITHHELD, hint: null } },
  ],
  [
    'a column of cdc_ingests',
    { last_error: cause.message, last_error_summary: cause.summary },
    { last_error: summarized, last_error_summary: cause.summary },
  ],
  ['an error in a field that nobody has listed', { mergeError: 'ada' }, { mergeError: DETAILS_WITHHELD }],
])('%s needs the operator role', (_what, answer, visible) => {
  const before = structuredClone(answer);
  expect(visibleTo(viewer, answer)).toEqual(visible);
  expect(visibleTo(null, answer)).toEqual(visible);
  expect(visibleTo(operator, answer)).toEqual(before);
});

test("Tailrace's own words reach a viewer as they are", () => {
  const answer = {
    error: { summary: 'The slot is lost.', message: 'The slot is lost.' },
    findings: [{ message: 'A table failed.' }],
    tableCounts: { error: 1 },
    last_error: null,
    lastError: 'The receiver answered 500.',
  };
  expect(visibleTo(viewer, answer)).toEqual(answer);
});
