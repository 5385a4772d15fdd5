import type { FieldChange } from '@/lib/model/audit/api';
import type { ConfigPlan, PlanStep } from '@/lib/model/config/plan';
import { elideMiddle } from '@/lib/model/format';

const ACTIONS: Record<PlanStep['action'], { sign: string; todo: string; done: string }> = {
  create: { sign: '+', todo: 'Create', done: 'Created' },
  change: { sign: '~', todo: 'Change', done: 'Changed' },
  start: { sign: '~', todo: 'Start', done: 'Started' },
  stop: { sign: '~', todo: 'Stop', done: 'Stopped' },
  delete: { sign: '-', todo: 'Delete', done: 'Deleted' },
};

export function nameStep({ action, subject }: PlanStep, tense: 'todo' | 'done' = 'todo'): string {
  return `${ACTIONS[action][tense]} ${subject}`;
}

function formatValue(value: unknown): string {
  return elideMiddle(JSON.stringify(value), 200);
}

/** A long list would look the same before and after, so only the items that come and go are shown. */
function formatListChange(before: unknown[], after: unknown[]): string {
  const without = (list: unknown[], others: unknown[]): unknown[] => {
    const known = new Set(others.map((item) => JSON.stringify(item)));
    return list.filter((item) => !known.has(JSON.stringify(item)));
  };
  const parts = Object.entries({ adds: without(after, before), removes: without(before, after) })
    .filter(([, items]) => items.length > 0)
    .map(([verb, items]) => `${verb} ${formatValue(items)}`);
  return parts.join(', ') || 'another order';
}

function formatChange({ field, isSecret, before, after }: FieldChange): string {
  if (isSecret) return `${field}: changed (secret)`;
  if (Array.isArray(before) && Array.isArray(after)) return `${field}: ${formatListChange(before, after)}`;
  return `${field}: ${formatValue(before)} -> ${formatValue(after)}`;
}

function formatStep(step: PlanStep): string {
  const details = [
    ...step.changes.map(formatChange),
    ...step.costs,
    ...step.warnings.map((warning) => `Warning: ${warning.replaceAll('\n', '\n      ')}`),
  ];
  return [`${ACTIONS[step.action].sign} ${nameStep(step)}`, ...details].join('\n    ');
}

export function formatPlan({ steps, unlisted }: ConfigPlan): string {
  const kept = unlisted.length > 0 ? [`Not in the file, and kept without --prune: ${unlisted.join(', ')}.`] : [];
  return [...(steps.length > 0 ? steps.map(formatStep) : ['No changes.']), ...kept].join('\n');
}
