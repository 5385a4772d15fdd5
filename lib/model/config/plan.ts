import { z } from 'zod';
import { fieldChangeSchema } from '../audit/api';

export const SECTIONS = { source: 'sources', pipeline: 'pipelines', channel: 'channels' } as const;
export type ItemKind = keyof typeof SECTIONS;

const pathSchema = z.array(z.union([z.string(), z.number()])).describe('Keys and indexes, from the top of the file.');
export type ConfigPath = z.infer<typeof pathSchema>;

const problemSchema = z.object({ path: pathSchema, message: z.string() });
export type ConfigProblem = z.infer<typeof problemSchema>;

const requestSchema = z.object({
  method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE']),
  path: z.string().describe('Below /api/v1.'),
  body: z.record(z.string(), z.unknown()).optional(),
  fromFile: z
    .object({ path: pathSchema, fields: z.array(z.string()) })
    .optional()
    .describe('The rest of the body. It may hold secrets, so the caller takes it from its own copy of the file.'),
  creates: z.string().optional().describe("Stands for the `id` of this request's answer in later paths and bodies."),
});
export type StepRequest = z.infer<typeof requestSchema>;

const stepSchema = z.object({
  action: z.enum(['create', 'change', 'start', 'stop', 'delete']),
  subject: z.string().describe('Such as `the pipeline "Orders"`.'),
  changes: z.array(fieldChangeSchema),
  costs: z.array(z.string()).describe('A restart, a copy, or whatever else follows from it.'),
  warnings: z.array(z.string()),
  request: requestSchema.describe('The one call that carries it out.'),
});
export type PlanStep = z.infer<typeof stepSchema>;

export const configPlanSchema = z
  .object({
    problems: z.array(problemSchema).describe('Why the file cannot be applied. With any of these there are no steps.'),
    steps: z.array(stepSchema).describe('In the order in which to take them.'),
    unlisted: z.array(z.string()).describe('What the file does not list, and `prune` would delete.'),
  })
  .meta({ id: 'ConfigPlan' });
export type ConfigPlan = z.infer<typeof configPlanSchema>;

/** The state store takes two names that differ only in letter case for one. */
export function isSameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

export function subjectOf(kind: ItemKind, name: string): string {
  return `the ${kind} "${name}"`;
}
