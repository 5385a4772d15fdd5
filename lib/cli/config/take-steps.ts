// A plan is carried out through the API's ordinary routes, one call a step. So each change is checked and recorded as
// it is for any other caller, and after a failure it is known exactly how far things got.
import { SetupError } from '@/lib/host/setup-error';
import type { ConfigDocument } from '@/lib/model/config/document';
import type { PlanStep, StepRequest } from '@/lib/model/config/plan';
import { nameStep } from './plan-output';
import { Refusal, type RemoteApi } from './remote-api';

type Fields = Record<PropertyKey, unknown>;

interface Answer {
  id?: string;
  signingSecret?: string;
  leftover?: boolean;
}

function bodyOf(
  { body, fromFile }: StepRequest,
  config: ConfigDocument,
  ids: Map<unknown, string>,
): object | undefined {
  if (!body && !fromFile) return undefined;
  const withIds = (value: unknown): unknown => (Array.isArray(value) ? value.map(withIds) : (ids.get(value) ?? value));
  const item = fromFile?.path.reduce((parent, key) => parent[key] as Fields, config as Fields);
  return Object.fromEntries([
    ...(fromFile?.fields ?? []).map((field): [string, unknown] => [field, item?.[field]]),
    ...Object.entries(body ?? {}).map(([field, value]): [string, unknown] => [field, withIds(value)]),
  ]);
}

function remarkOn({ signingSecret, leftover }: Answer): string {
  if (leftover) return ' Its slots could not be dropped yet, and Tailrace keeps trying.';
  return signingSecret ? ' To check its signatures, give it a signingSecret in the file or in the dashboard.' : '';
}

export async function takeSteps(
  api: RemoteApi,
  config: ConfigDocument,
  steps: PlanStep[],
  print: (line: string) => void,
): Promise<void> {
  const ids = new Map<unknown, string>();
  for (const [index, step] of steps.entries()) {
    const { method, path, creates } = step.request;
    try {
      const resolved = path.replace(/[^/]+/g, (part) => ids.get(part) ?? part);
      const answer = JSON.parse((await api(method, resolved, bodyOf(step.request, config, ids))) || '{}') as Answer;
      if (creates && answer.id) ids.set(creates, answer.id);
      print(`${nameStep(step, 'done')}.${remarkOn(answer)}`);
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      const lines = [
        `${error instanceof Refusal ? 'Refused' : 'May or may not be done'}: ${nameStep(step)}. ${error.message}`,
        ...steps.slice(index + 1).map((rest) => `Not done: ${nameStep(rest)}.`),
        `${index} of ${steps.length} done, and nothing was undone. Apply the file again to do the rest.`,
      ];
      throw new SetupError(lines.join('\n'));
    }
  }
}
