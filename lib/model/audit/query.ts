import { z } from 'zod';
import { cursorSchema, searchSchema } from '../api/queries';
import { checkRange, RANGE_FIELDS } from '../monitoring/time-range';
import { AUDIT_SUBJECTS, type SubjectKind } from './api';

export const SUBJECT_KINDS = Object.keys(AUDIT_SUBJECTS) as [SubjectKind, ...SubjectKind[]];

export function subjectLabel(action: string): string {
  const kind = SUBJECT_KINDS.find((one) => action.startsWith(`${one}.`));
  return kind ? AUDIT_SUBJECTS[kind] : action;
}

export const auditQuerySchema = z
  .object({
    search: searchSchema.optional().describe('Words in any part of an entry.'),
    kind: z.string().trim().toLowerCase().pipe(z.enum(SUBJECT_KINDS)).meta({ enum: SUBJECT_KINDS }).optional(),
    action: searchSchema.toLowerCase().optional(),
    actor: searchSchema
      .toLowerCase()
      .optional()
      .describe("An actor's ID, whole or as pages show it, or a kind of actor."),
    subject: searchSchema
      .optional()
      .describe("A subject's ID. A source's also finds its slots, publications and replicas."),
    ...RANGE_FIELDS,
    cursor: cursorSchema.optional(),
  })
  .superRefine(checkRange);
export type AuditQuery = z.infer<typeof auditQuerySchema>;
