import { POSTGRES } from '@/lib/testing/conformance/postgres-target';
import { describeConformance } from '@/lib/testing/conformance/suite';

describeConformance('Postgres', POSTGRES);
