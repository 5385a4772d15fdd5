import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { runReadOnlyQuery } from '@/lib/store/read-only-query';
import { findStoreUrl } from '../find-store';
import type { Lifetime } from '../lifetime';
import { formatJson, formatTable } from '../query-output';

interface SqlArguments {
  query: string;
  json: boolean;
}

export async function sql({ query, json }: SqlArguments, environment: Environment, lifetime: Lifetime): Promise<void> {
  if (!query.trim()) throw new SetupError('The query is empty. Try: tailrace sql "select * from cdc_ingests"');
  const databaseUrl = await findStoreUrl(environment, lifetime);
  const result = await lifetime.unlessStopped(runReadOnlyQuery(databaseUrl, query));
  console.log(json ? formatJson(result) : formatTable(result));
}
