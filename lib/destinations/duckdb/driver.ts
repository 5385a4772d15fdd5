import type { Driver } from '../kit/driver';
import { duckdbAdmin } from './admin';
import type { DuckdbSettings } from './definition';
import { openDuckdbDestination } from './destination';

export const duckdb: Driver<DuckdbSettings> = { admin: duckdbAdmin, open: openDuckdbDestination };
