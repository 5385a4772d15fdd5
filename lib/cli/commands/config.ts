import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import type { ConfigDocument } from '@/lib/model/config/document';
import type { ConfigPlan } from '@/lib/model/config/plan';
import { formatCountOf } from '@/lib/model/format';
import { formatPlan } from '../config/plan-output';
import { readConfigFile } from '../config/read-config-file';
import { remoteApi, type RemoteApi } from '../config/remote-api';
import { takeSteps } from '../config/take-steps';
import type { Lifetime } from '../lifetime';

export interface FileOptions {
  file: string;
  prune: boolean;
}

export async function exportConfig(environment: Environment, { signal }: Lifetime): Promise<void> {
  process.stdout.write(await remoteApi(environment, signal)('GET', 'config'));
}

async function showPlan(
  api: RemoteApi,
  { file, prune }: FileOptions,
): Promise<ConfigPlan & { config: ConfigDocument }> {
  const { config, refuse } = await readConfigFile(file, process.env);
  const answer = JSON.parse(await api('POST', 'config/plan', { config, prune })) as ConfigPlan;
  if (answer.problems.length > 0) throw refuse(answer.problems);
  console.log(formatPlan(answer));
  return { ...answer, config };
}

export async function plan(options: FileOptions, environment: Environment, { signal }: Lifetime): Promise<void> {
  const { steps } = await showPlan(remoteApi(environment, signal), options);
  if (steps.length === 0) return;
  console.log(`\n${formatCountOf(steps.length, 'change')} to apply.`);
  process.exitCode = 2;
}

export async function apply(options: FileOptions, environment: Environment, { signal }: Lifetime): Promise<void> {
  const api = remoteApi(environment, signal);
  const { config, steps } = await showPlan(api, options).catch((error: unknown) => {
    throw error instanceof SetupError ? new SetupError(`${error.message}\nNothing was changed.`) : error;
  });
  if (steps.length === 0) return;
  console.log();
  await takeSteps(api, config, steps, console.log).catch((error: unknown) => {
    // After Ctrl-C no error is printed, but how far it got still has to be told.
    if (signal.aborted && error instanceof SetupError) console.error(error.message);
    throw error;
  });
  console.log(`Applied ${formatCountOf(steps.length, 'change')}.`);
}
