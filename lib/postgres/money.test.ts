import { expect, test } from 'vitest';
import { publishedText } from './money';

test.for([
  [0, '￥1,500', '1500'],
  [0, '￥-7', '-7'],
  [0, '1.500 kr', '1500'],
  [0, '(₩9,223,372,036,854,775,808)', '-9223372036854775808'],
  [3, 'د.ك. 1,234.500-', '-1234.500'],
  [3, 'د.ك. 0.005', '0.005'],
  [0, '{"￥1,500",NULL,￥-7}', '{1500,NULL,-7}'],
  [0, '[-1:0][1:1]={{￥1},{"2 000 kr"}}', '[-1:0][1:1]={{1},{2000}}'],
  [0, '{}', '{}'],
])('with %i decimals, %s is the amount %s', ([moneyScale, printed, amount]) => {
  expect(publishedText({ type: { kind: 'builtin', sql: 'numeric' }, moneyScale }, printed)).toBe(amount);
});

test('money inside a composite stays as the source prints it', () => {
  expect(publishedText({ type: { kind: 'other' }, moneyScale: 0 }, '(1,"￥1,500")')).toBe('(1,"￥1,500")');
});
