import fc from 'fast-check';
import { expect, test } from 'vitest';
import { typedShape } from '@/lib/testing/typed-shape';
import { toBinary } from './binary-buffer';
import { layTableOut } from './layout';
import { RowEncoder } from './row-encoder';
import { ALL_YEARS, type Years } from './value-types';

function encode(type: string, text: string | null, years?: Years): Buffer {
  const encoder = new RowEncoder(layTableOut(typedShape({ price: type }, { key: [] })), years);
  return toBinary((out) => encoder.writeCells([text], out));
}

test.each([
  ['smallint', '-2', '00feff'],
  ['integer', null, '01'],
  ['bigint', '9223372036854775807', '00ffffffffffffff7f'],
  ['real', '7.038531e-26', '00fd43ae15'],
  ['real', '-7.038531e-26', '00fd43ae95'],
  ['double precision', '-0', '000000000000000080'],
  ['numeric(5,2)', '-0.01', '00ffffffffffffffff'],
  ['date', '1969-12-31', '00ffffffff'],
  ['timestamp with time zone', '1969-12-31 23:59:59.999999+00', '00ffffffffffffffff'],
  ['uuid', '00112233-4455-6677-8899-aabbccddeeff', '007766554433221100ffeeddccbbaa9988'],
  ['bytea', '\\x00ff', '000200ff'],
  ['text', 'é'.repeat(64), `008001${'c3a9'.repeat(64)}`],
  ['smallint[]', '{1,NULL}', '020001000100'],
  ['smallint[]', '{}', '0000'],
  ['smallint[]', null, '0001'],
])('writes the %s %s', (type, text, hex) => {
  expect(encode(type, text).toString('hex')).toBe(hex);
});

test('writes the years 1 to 9999 for a server that holds them', () => {
  const days = (text: string) => encode('date', text, ALL_YEARS).readInt32LE(1);
  expect(['0001-01-01', '0096-02-29', '9999-12-31'].map(days)).toEqual([-719_162, -684_405, 2_932_896]);
  expect(() => days('10000-01-01')).toThrow('outside the years 1 to 9999');
});

test('writes every digit of a decimal', () => {
  const most = 10n ** 76n - 1n;
  fc.assert(
    fc.property(fc.bigInt(-most, most), (units) => {
      const digits = (units < 0n ? -units : units).toString().padStart(31, '0');
      const bytes = encode('numeric(76,30)', `${units < 0n ? '-' : ''}${digits.slice(0, -30)}.${digits.slice(-30)}`);
      expect(BigInt.asIntN(256, BigInt(`0x${bytes.subarray(1).reverse().toString('hex')}`))).toBe(units);
    }),
    { seed: 1 },
  );
});

test.each([
  ['date', 'infinity'],
  ['date', '1899-12-31'],
  ['date', '2000-01-01 BC'],
  ['timestamp without time zone', '2300-01-01 00:00:00'],
  ['timestamp with time zone', '12000-01-01 00:00:00+00'],
  ['timestamp with time zone', '2000-01-01 00:00:00+02'],
  ['smallint', '32768'],
  ['uuid', '[redacted]'],
  ['numeric(10,2)', 'NaN'],
  ['numeric(10,2)', '1.234'],
  ['numeric(10,2)', '12345678901234567.00'],
  ['integer[]', '{{7},{8}}'],
  ['integer[]', '[0:0]={7}'],
  ['date[]', '{-infinity}'],
])('stops at the %s %s, naming the column', (type, text) => {
  const diagnosis = {
    code: 'destination_value_unfit',
    column: 'price',
    summary: expect.stringContaining('"price" of public.t'),
  };
  expect(() => encode(type, text)).toThrow(expect.objectContaining({ diagnosis: expect.objectContaining(diagnosis) }));
});
