import { clickhouse } from './clickhouse/definition';
import { duckdb } from './duckdb/definition';
import { postgres } from './postgres/definition';
import { webhook } from './webhook/definition';

/** Every kind of destination, in the order of the form. The browser loads this file, and `registry.ts` has the drivers. */
export const DEFINITIONS = [postgres, duckdb, clickhouse, webhook] as const;
