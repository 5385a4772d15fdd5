// Sources, pipelines and channels as a file has them. An export prints these, and a plan compares them.
import { CHANNEL_KINDS, fieldNames, type ChannelFields } from '@/lib/model/alerts/channel-kinds';
import type { AlertChannel } from '@/lib/model/alerts/channels';
import { createPipelineSchema, createSourceSchema } from '@/lib/model/api/requests';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import { definitionOf, hasPostgresConnection } from '@/lib/model/pipelines/destinations-api';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { connectionFieldsSchema } from '@/lib/model/sources/connection-request';
import type { VerificationScheduleRequest } from '@/lib/model/verification/api';
import type { ScheduleRow } from '@/lib/store/verification/schedules';

type Fields = Record<string, unknown>;

/** Gives what stands for a secret. */
export type Hide = (value: unknown, field: string) => unknown;

/** Only the named fields are taken, so nothing that the API does not know can slip into a file. */
function pick(from: object, names: string[], secrets: string[] = [], hide?: Hide): Fields {
  return Object.fromEntries(
    names.flatMap((name): [string, unknown][] => {
      const value = (from as Fields)[name];
      if (!secrets.includes(name)) return value === undefined ? [] : [[name, value]];
      return value ? [[name, hide?.(value, name)]] : [];
    }),
  );
}

function describeConnection(connection: ConnectionSettings, hide: Hide): Fields {
  return pick(connection, Object.keys(connectionFieldsSchema.shape), ['password'], hide);
}

export function describeSource(source: object, connection: ConnectionSettings, hide: Hide): Fields {
  const { connectionString, caCertificate, ...fields } = pick(source, Object.keys(createSourceSchema.shape));
  return { ...fields, connection: describeConnection(connection, hide) };
}

function describeDestination(destination: DestinationSettings, hide: Hide): Fields {
  const { fields } = definitionOf(destination);
  const secrets = Object.keys(fields).filter((name) => fields[name]?.secret);
  return {
    type: destination.type,
    ...(hasPostgresConnection(destination) && { connection: describeConnection(destination.connection, hide) }),
    ...pick(destination, Object.keys(fields), secrets, hide),
  };
}

/** A consent holds for the tables that somebody was shown, so it never travels to another installation. */
const PIPELINE_FIELDS = Object.keys(
  createPipelineSchema.omit({ sourceId: true, replaceExistingTables: true, createExtensions: true }).shape,
);

export function describePipeline(pipeline: object, destination: DestinationSettings, hide: Hide): Fields {
  return pick({ ...pipeline, destination: describeDestination(destination, hide) }, PIPELINE_FIELDS);
}

/** Any run's time would do for `alignedTo`. The first since 1970 is used because it stays the same as runs pass. */
export function describeSchedule(schedule?: Pick<ScheduleRow, 'everyHours' | 'nextAt'>): VerificationScheduleRequest {
  if (!schedule) return { everyHours: null };
  const { everyHours, nextAt } = schedule;
  return { everyHours, alignedTo: new Date(nextAt.getTime() % (everyHours * 3_600_000)).toISOString() };
}

/** `pipelines` are those that a file can name. */
export function describeChannel(
  channel: Pick<AlertChannel, 'name' | 'type' | 'severities' | 'pipelineIds'> & Partial<ChannelFields>,
  pipelines: { id: string; name: string }[],
  hide: Hide,
): Fields {
  const { type, pipelineIds } = channel;
  // Some mail services take their API token as the SMTP user.
  const secrets = [CHANNEL_KINDS[type].secret, 'signingSecret', 'user'];
  return {
    ...pick(channel, ['name', 'type', ...fieldNames(type), 'severities'], secrets, hide),
    pipelines: pipelineIds && pipelines.filter(({ id }) => pipelineIds.includes(id)).map(({ name }) => name),
  };
}
