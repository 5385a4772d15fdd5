import { z } from 'zod';
import { causeSchema } from '../failure';
import { findingSchema, slotSchema } from '../pipelines/api';
import { TABLE_STATES } from '../states';
import { tableNameSchema } from '../tables/table-name';
import { historySchema } from './history-api';

export const REPLICA_STATES = ['streaming', 'catchup', 'startup', 'stopping', 'disconnected', 'unknown'] as const;
export type ReplicaState = (typeof REPLICA_STATES)[number];

export const SYNC_MODES = ['async', 'potential', 'sync', 'quorum'] as const;
export type SyncMode = (typeof SYNC_MODES)[number];

export const LAG_STEPS = ['write', 'flush', 'replay'] as const;

export const replicaLagSchema = z
  .object({
    writeLagBytes: z.number().nullable(),
    flushLagBytes: z.number().nullable(),
    replayLagBytes: z.number().nullable(),
    writeLagMs: z.number().nullable(),
    flushLagMs: z.number().nullable(),
    replayLagMs: z.number().nullable(),
  })
  .meta({
    id: 'ReplicaLag',
    description: 'How far a standby is behind at each step that WAL takes there. Null is unknown.',
  });
export type ReplicaLag = z.infer<typeof replicaLagSchema>;

export const replicaSchema = z
  .object({
    ...replicaLagSchema.shape,
    lowerBoundLags: z
      .array(z.enum(LAG_STEPS))
      .describe('The steps whose lag in time began while nothing was sampling, and so is at least the figure given.'),
    id: z.string().describe('Unique within its source, and kept when the standby reconnects.'),
    name: z.string().describe('Its application name, which several standbys may share.'),
    state: z.enum(REPLICA_STATES),
    connected: z.boolean().nullable().describe('Null while the source cannot be read.'),
    syncMode: z.enum(SYNC_MODES).nullable(),
    address: z.string().nullable(),
    slotName: z.string().nullable(),
    lastCheckInMs: z.number().nullable(),
    connectedAt: z.iso.datetime().nullable(),
    lastSeenAt: z.iso.datetime(),
    watchedAs: z.array(z.string()).describe('The IDs of the sources that are on this standby.'),
    lagSparkline: z
      .array(z.number().nullable())
      .describe('Replay lag in bytes over the last 15 minutes, oldest first.'),
    findings: z.array(findingSchema),
  })
  .meta({ id: 'Replica', description: 'A physical standby of a source.' });
export type Replica = z.infer<typeof replicaSchema>;

const slotSubscriberSchema = z
  .object({
    sourceId: z.string(),
    sourceName: z.string(),
    name: z.string(),
    isConfirmed: z
      .boolean()
      .describe("Whether it was seen reading this very slot. Otherwise only the slot's name is known to match."),
  })
  .meta({ id: 'SlotSubscriber', description: 'A subscription, in a watched source, that uses a slot.' });
export type SlotSubscriber = z.infer<typeof slotSubscriberSchema>;

export const foreignSlotSchema = z
  .object({
    ...slotSchema.shape,
    kind: z.enum(['logical', 'physical']).nullable().describe('Null while the source cannot be read.'),
    plugin: z.string().nullable(),
    database: z.string().nullable().describe('Null for a physical slot, which belongs to the whole server.'),
    temporary: z.boolean(),
    consumer: z
      .object({
        pid: z.number(),
        applicationName: z.string().nullable(),
        user: z.string().nullable(),
        address: z.string().nullable(),
      })
      .nullable()
      .describe('Who is reading it now.'),
    replicaId: z.string().nullable().describe('The listed standby that uses it, or last did.'),
    subscribers: z.array(slotSubscriberSchema),
    restartLsn: z.string().nullable(),
    confirmedLsn: z.string().nullable(),
    lagSparkline: z.array(z.number().nullable()),
    findings: z.array(findingSchema),
  })
  .meta({ id: 'ForeignSlot', description: "A slot that is none of this installation's." });
export type ForeignSlot = z.infer<typeof foreignSlotSchema>;

export const consumerTableSchema = z
  .object({
    ...tableNameSchema.shape,
    state: z.enum(TABLE_STATES),
    error: z
      .object({ message: z.string(), hint: z.string().nullable(), nextRetryAt: z.iso.datetime().nullable() })
      .nullable(),
  })
  .meta({ id: 'ConsumerTable', description: 'A table of a subscription or of a supabase/etl pipeline.' });
export type ConsumerTable = z.infer<typeof consumerTableSchema>;

export const subscriptionSchema = z
  .object({
    name: z.string(),
    state: z
      .enum(['running', 'failing', 'disabled', 'disabled_on_error', 'down', 'standby', 'unknown'])
      .describe(
        "`failing`: a table's copy has failed. `disabled_on_error`: disabled, with that option set and an error counted. `down`: enabled, but with no apply worker. `standby`: the source is a standby, and only its primary runs the subscription. `unknown`: it cannot be read now.",
      ),
    lastSeenAt: z.iso.datetime().optional().describe('When it was last read. Only given with the state `unknown`.'),
    publications: z.array(z.string()),
    slotName: z.string().nullable().describe('On the publisher.'),
    lastMessageAt: z.iso.datetime().nullable(),
    applyErrorCount: z.number().nullable().describe('Null before Postgres 15, and on a standby.'),
    syncErrorCount: z.number().nullable(),
    tableCounts: z.partialRecord(z.enum(TABLE_STATES), z.number()),
    tables: z
      .array(consumerTableSchema)
      .optional()
      .describe('Those needing attention first. Only the answer for one source has them.'),
  })
  .meta({
    id: 'Subscription',
    description: "A subscription in the source's database, which is fed by some other server.",
  });
export type Subscription = z.infer<typeof subscriptionSchema>;

export const etlPipelineSchema = z
  .object({
    id: z.string(),
    applySlot: z.string().nullable().describe('Names in `slots`.'),
    tableSyncSlots: z.array(z.string()),
    tableCounts: z.partialRecord(z.enum(TABLE_STATES), z.number()),
    tables: z.array(consumerTableSchema).optional(),
    lastSeenAt: z.iso
      .datetime()
      .optional()
      .describe('Given while the states cannot be read. `tableCounts` is then of this time.'),
  })
  .meta({
    id: 'EtlPipeline',
    description: 'A pipeline of the supabase/etl engine, known by its slots and its `etl` schema.',
  });
export type EtlPipeline = z.infer<typeof etlPipelineSchema>;

export const missingGrantSchema = z
  .object({
    code: z.enum(['pg_monitor', 'etl_state']),
    message: z.string(),
    sql: z.string(),
  })
  .meta({ id: 'MissingGrant', description: "What the source's role may not read, and the SQL that allows it." });
export type MissingGrant = z.infer<typeof missingGrantSchema>;

export const serverSettingSchema = z
  .object({
    name: z.string(),
    value: z.string().describe('As SHOW gives it.'),
    pendingRestart: z.boolean(),
  })
  .meta({ id: 'ServerSetting' });
export type ServerSetting = z.infer<typeof serverSettingSchema>;

export const upstreamSchema = z
  .object({
    connected: z.boolean().nullable().describe('Whether a WAL receiver is running.'),
    address: z.string().nullable().describe('Needs `pg_monitor`.'),
    replayPaused: z.boolean().nullable(),
    replayLagBytes: z.number().nullable().describe('Received, and not yet replayed.'),
    lastReplayedCommitAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Upstream', description: 'Where a source that is itself a standby gets its WAL. Null is unknown.' });
export type Upstream = z.infer<typeof upstreamSchema>;

export const replicationServerSchema = z
  .object({
    version: z.string(),
    currentLsn: z.string().nullable().describe('Null where the server does not say, as on Aurora without logical WAL.'),
    upstream: upstreamSchema.nullable().describe('Null on a primary.'),
    slotsInUse: z.number(),
    maxSlots: z.number(),
    sendersInUse: z.number(),
    maxSenders: z.number(),
    retainedBytes: z
      .number()
      .nullable()
      .describe('Slots share the same WAL, so this is what the one furthest behind retains. Ours count too.'),
    retainedBy: z.string().nullable(),
    settings: z.array(serverSettingSchema),
  })
  .meta({ id: 'ReplicationServer' });
export type ReplicationServer = z.infer<typeof replicationServerSchema>;

export const sourceReplicationSchema = z
  .object({
    sourceId: z.string(),
    sourceName: z.string(),
    database: z.string(),
    reachable: z.boolean().nullable().describe('Null in a list, while its answer is overdue.'),
    error: causeSchema.nullable(),
    readAt: z.iso.datetime().nullable(),
    server: replicationServerSchema.nullable(),
    findings: z.array(findingSchema).describe('About the database and its server. Slots and standbys have their own.'),
    missingGrants: z.array(missingGrantSchema),
    replicas: z.array(replicaSchema),
    slots: z.array(foreignSlotSchema),
    subscriptions: z.array(subscriptionSchema),
    etlPipelines: z.array(etlPipelineSchema),
    consumersError: z
      .string()
      .nullable()
      .describe('Why subscriptions and etl table states could not be read, although slots could.'),
  })
  .meta({
    id: 'SourceReplication',
    description: "All that replicates from or into a source, apart from Tailrace's own pipelines.",
  });
export type SourceReplication = z.infer<typeof sourceReplicationSchema>;

const replicaHistoryPointSchema = z
  .object({
    ...replicaLagSchema.shape,
    atMs: z.number(),
  })
  .meta({ id: 'ReplicaHistoryPoint', description: "One bucket's peaks. Null is a gap." });

export const replicaHistorySchema = z
  .object({
    ...historySchema.omit({ points: true, incidents: true }).shape,
    points: z.array(replicaHistoryPointSchema),
  })
  .meta({ id: 'ReplicaHistory' });
export type ReplicaHistory = z.infer<typeof replicaHistorySchema>;
