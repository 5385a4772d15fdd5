import { DUCKDB } from '@/lib/testing/conformance/duckdb-target';
import { describeConformance } from '@/lib/testing/conformance/suite';

describeConformance('DuckDB', DUCKDB);
