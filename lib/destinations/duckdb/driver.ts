import type { Driver } from '../kit/driver';
import { duckdbAdmin } from './admin';
import { duckdbType } from './column-types';
import type { DuckdbSettings } from './definition';
import { openDuckdbDestination } from './destination';
import { quoteName } from './sql';

export const duckdb: Driver<DuckdbSettings> = {
  admin: duckdbAdmin,
  open: openDuckdbDestination,
  columnType: ({ type }) => duckdbType(type),
  // People open the file itself, so the name under which Tailrace attaches it is left out.
  quoteTable: ({ schema, name }) => `${quoteName(schema)}.${quoteName(name)}`,
};
