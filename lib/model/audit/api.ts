import { z } from 'zod';
import { actorSchema } from '../access/actor';

/** The kinds of thing that can be changed, with their labels. */
export const AUDIT_SUBJECTS = {
  pipeline: 'Pipeline',
  source: 'Source',
  publication: 'Publication',
  slot: 'Slot',
  replica: 'Replica',
  alerts: 'Alert settings',
  channel: 'Channel',
  silence: 'Silence',
  token: 'Token',
  person: 'Person',
  session: 'Session',
  sample: 'Sample',
  installation: 'Installation',
};
export type SubjectKind = keyof typeof AUDIT_SUBJECTS;

/** A kind of subject and a verb, as in `pipeline.stop`. Scripts filter by these, so a released one keeps its name. */
export type AuditAction = `${SubjectKind}.${string}`;

export const fieldChangeSchema = z.object({
  field: z.string().describe('A path, such as `settings.batchWaitMs`.'),
  before: z.unknown().describe('Null where there was none.'),
  after: z.unknown(),
  isSecret: z.boolean().describe('Each value is then only `"(hidden)"` or null.'),
});
export type FieldChange = z.infer<typeof fieldChangeSchema>;

export const auditEntrySchema = z
  .object({
    id: z.number(),
    at: z.iso.datetime(),
    actor: actorSchema,
    action: z.string().describe('The kind of subject and a verb, such as `pipeline.stop`.'),
    subject: z
      .object({ id: z.string().nullable(), name: z.string() })
      .nullable()
      .describe('What was changed, by its name at the time. Null where an installation has only one of the kind.'),
    message: z.string(),
    changes: z.array(fieldChangeSchema),
    isConfirmed: z
      .boolean()
      .describe('False where a source was asked for the change, and its answer was not recorded.'),
  })
  .meta({ id: 'AuditEntry' });
export type AuditEntry = z.infer<typeof auditEntrySchema>;
