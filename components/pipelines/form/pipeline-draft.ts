// What the wizard keeps across a reload. A browser's storage is written to disk and open to every script on the page,
// so the draft is built from a list of harmless fields, and never from the form as a whole.
import { z } from 'zod';
import { purposeSchema } from '@/lib/model/moves/purpose';
import { SESSION_TARGETS, SSL_MODES } from '@/lib/model/sources/connection';
import { definitionOf, DESTINATION_TYPES } from '@/lib/model/pipelines/destinations-api';
import { rulesSchema, type Rules } from '@/lib/model/rules/rules';
import { tableLabel, tableNameSchema } from '@/lib/model/tables/table-name';
import { newPipelineValues, type PipelineValues } from './pipeline-values';
import { tidyRules } from './rules-values';

const draftSchema = z.object({
  name: z.string(),
  purpose: purposeSchema.default('report'),
  sourceId: z.string(),
  destinationType: z.enum(DESTINATION_TYPES),
  connection: z.object({
    mode: z.enum(['string', 'fields']),
    host: z.string(),
    port: z.string(),
    database: z.string(),
    user: z.string(),
    sslMode: z.enum(SSL_MODES),
    targetSessionAttrs: z.enum(SESSION_TARGETS),
  }),
  fields: z.record(z.string(), z.string()),
  publication: z.string(),
  initialSync: z.object({ mode: z.enum(['all', 'except', 'only', 'none']), tables: z.array(tableNameSchema) }),
  rules: rulesSchema.default({}),
  settings: z.record(z.string(), z.string()),
  /** Whether the destination had something that was left out, and so has to be entered again. */
  lacksSecrets: z.boolean(),
});
export type PipelineDraft = z.infer<typeof draftSchema>;

/** A connection string or a URL with a password may be pasted into any field, and has one of these. */
const MAY_HOLD_SECRET = /[@=?#]|:\/\/[^/]*:(?!\d*(\/|\s*$))/;

const harmless = (text: string): string => (MAY_HOLD_SECRET.test(text) ? '' : text);

/** Only the new names are typed. All else in the rules is chosen from what the source has. */
function harmlessRules({ schemas = {}, newColumns, tables }: Rules): Rules {
  return tidyRules({
    schemas: Object.fromEntries(Object.entries(schemas).map(([schema, name]) => [schema, harmless(name)])),
    newColumns,
    tables: tables?.map(({ as, ...rule }) => (as && harmless(tableLabel(as)) ? { ...rule, as } : rule)),
  });
}

export function pipelineDraft(values: PipelineValues): PipelineDraft {
  const { name, sourceId, destinationType: type, connection, publication, initialSync, settings } = values;
  const { fields, hasPostgresConnection } = definitionOf({ type });
  const { mode, host, port, database, user, sslMode, targetSessionAttrs } = connection;
  const typed = Object.entries(values.destinations[type]);
  const kept = typed.map(([key, text]) => [key, fields[key]?.secret ? '' : harmless(text)] as const);
  const secrets = [connection.connectionString, connection.password, connection.caCertificate];
  const lacksConnection = secrets.some(Boolean) || [host, port, database, user].some((text) => harmless(text) !== text);
  return {
    name: harmless(name),
    purpose: values.purpose,
    sourceId,
    destinationType: type,
    connection: {
      mode,
      host: harmless(host),
      port: harmless(port),
      database: harmless(database),
      user: harmless(user),
      sslMode,
      targetSessionAttrs,
    },
    fields: Object.fromEntries(kept),
    publication,
    initialSync: {
      ...initialSync,
      tables: initialSync.tables.map((table) => ({ schema: table.schema, name: table.name })),
    },
    rules: harmlessRules(values.rules),
    settings: Object.fromEntries(Object.entries(settings).map(([key, text]) => [key, harmless(text)])),
    lacksSecrets:
      (Boolean(hasPostgresConnection) && lacksConnection) || kept.some(([, text], at) => text !== typed[at]?.[1]),
  };
}

/** Undefined for anything but a draft, such as what another release has left. */
export function parseDraft(text: string | null): PipelineDraft | undefined {
  try {
    return draftSchema.parse(JSON.parse(text ?? ''));
  } catch {
    return undefined;
  }
}

export function draftValues({ connection, fields, settings, lacksSecrets, ...rest }: PipelineDraft): PipelineValues {
  const blank = newPipelineValues(rest.sourceId);
  const type = rest.destinationType;
  return {
    ...blank,
    ...rest,
    connection: { ...blank.connection, ...connection },
    destinations: { ...blank.destinations, [type]: { ...blank.destinations[type], ...fields } },
    settings: { ...blank.settings, ...settings },
  };
}
