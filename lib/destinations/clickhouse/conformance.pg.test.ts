import { describe } from 'vitest';
import { CLICKHOUSE_URL } from '@/lib/testing/clickhouse-database';
import { CLICKHOUSE } from '@/lib/testing/conformance/clickhouse-target';
import { describeConformance } from '@/lib/testing/conformance/suite';

describe.skipIf(!CLICKHOUSE_URL)('with a server', () => {
  describeConformance('ClickHouse', CLICKHOUSE);
});
