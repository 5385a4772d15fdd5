import {
  isSameName,
  type ConfigPath,
  type ConfigProblem,
  type PlanStep,
  type StepRequest,
} from '@/lib/model/config/plan';
import type { Check } from '@/lib/model/sources/api';
import type { Store } from '@/lib/store/store';
import { ControlError } from '../control-error';
import type { Installation } from './read-installation';

/** What the parts of a plan share as they work it out. */
export interface Planning {
  store: Store;
  now: Installation;
  problems: ConfigProblem[];
  steps: PlanStep[];
}

export function named<Item extends { name: string }>(items: Item[], name: string): Item | undefined {
  return items.find((item) => isSameName(item.name, name));
}

export function addStep(
  { steps }: Planning,
  step: Pick<PlanStep, 'action' | 'subject' | 'request'> & Partial<PlanStep>,
): void {
  steps.push({ changes: [], costs: [], warnings: [], ...step });
}

/** What an item that has yet to be created has for an ID. */
export function placeholderId(path: ConfigPath): string {
  return `{${path.join('.')}}`;
}

export function fromFile(path: ConfigPath, fields: object): StepRequest['fromFile'] {
  return { path, fields: Object.keys(fields) };
}

export function describeCheck({ message, fix, sql }: Check): string {
  return [message, fix, sql].filter(Boolean).join(' ');
}

/** Preflight asks for a confirmation, and does not say how a file gives one. */
function describeBlock(check: Check): string {
  if (check.code !== 'destination_tables_exist') return describeCheck(check);
  return `${describeCheck(check)} To confirm, give a new pipeline "replaceExistingTables: true", or use Edit pipeline for one that exists.`;
}

/** Notes what the API would refuse as a problem of the item at `path`, so that the rest of the file is still checked. */
export async function noting({ problems }: Planning, path: ConfigPath, check: () => Promise<void>): Promise<void> {
  try {
    await check();
  } catch (error) {
    if (!(error instanceof ControlError)) throw error;
    const { message, hint, field, checks } = error.body;
    const messages = checks?.filter(({ severity }) => severity === 'blocking').map(describeBlock) ?? [
      [field ? message.replace(`${field}: `, '') : message, hint].filter(Boolean).join(' '),
    ];
    problems.push(...messages.map((text) => ({ path: [...path, ...(field?.split('.') ?? [])], message: text })));
  }
}
