import { expect, test } from 'vitest';
import { pastedToken } from './pasted-token';

test.each([
  'a-b_c',
  '  a-b_c\n',
  '"a-b_c"',
  '“a-b_c”',
  '<http://127.0.0.1:3000/login?token=a-b_c>',
  "export TAILRACE_TOKEN='a-b_c'",
  'TAILRACE_TOKEN=a-b_c',
  ' http://127.0.0.1:3000/login?token=a-b_c ',
])('finds the token in %j', (pasted) => {
  expect(pastedToken(pasted)).toBe('a-b_c');
});

test('decodes the token of a link, and leaves alone a token that looks like one', () => {
  expect(pastedToken('https://tailrace.example/login?token=a%2Bb')).toBe('a+b');
  expect(pastedToken('prod:a+b')).toBe('prod:a+b');
});
