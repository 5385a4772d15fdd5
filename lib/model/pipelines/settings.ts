// Each pipeline setting is declared once, in `SETTINGS`. The API's schema, the defaults, the form, the Configuration tab
// and the wording of an edit in Activity all derive from that declaration.
import { z } from 'zod';
import { formatBytes, formatCountOf, formatDuration } from '../format';
import { tableKey, tableNameSchema, type TableName } from '../tables/table-name';

const GIB = 1024 ** 3;
const HOUR_MS = 3_600_000;
/** One WAL segment. The source frees WAL only in whole segments, so a smaller budget would save nothing. */
export const LEAST_WAL_BUDGET_BYTES = 16 * 1024 ** 2;

/** The sections of Advanced settings, in the form's order. */
export const SETTING_GROUPS = ['Recovery', 'Speed', 'Cost'] as const;

interface AdvancedField {
  group: (typeof SETTING_GROUPS)[number];
  help: string;
}

/** A box for a number. It may be left empty if the setting's schema allows null. */
export interface NumberField extends AdvancedField {
  kind: 'number';
  /** The unit that people type, and how many of the stored unit make one of it. */
  unit?: string;
  scale?: number;
  /** Words the stored value for the Configuration tab, which otherwise shows the bare number. */
  format?: (value: number) => string;
  /** What an empty box means, where "Not set" would not say it. */
  whenEmpty?: string;
  /** The words that the setting takes in place of a number, with their labels. */
  words?: Record<string, string>;
  /** Two settings that make one rule share a label. Each then needs a label of its own for its box in the form. */
  boxLabel?: string;
}

export interface ChoiceField<Value extends string = string> extends AdvancedField {
  kind: 'choice';
  options: Record<Value, string>;
}

/** It applies only to a reporting copy in Postgres, for which the form has a card of its own. */
export interface ReportingField {
  kind: 'switch' | 'name';
  group: 'Reporting copy';
  help: string;
}

interface Setting<Schema extends z.ZodType> {
  label: string;
  schema: Schema;
  /** Also the value for every pipeline that was stored before the setting existed. */
  default: z.output<Schema>;
  /**
   * A process keeps the settings that it was started with, so changing one restarts the pipeline. This marks the
   * exceptions: a setting that the engine never reads, or that it gets as desired state.
   */
  appliesWithoutRestart?: true;
  field: NumberField | ChoiceField<z.output<Schema> & string> | ReportingField | { kind: 'tables' };
}

/** Has the compiler check a setting's default and options against its schema. */
function declareSettings<Schemas extends Record<keyof Schemas, z.ZodType>>(settings: {
  [Key in keyof Schemas]: Setting<Schemas[Key]>;
}): typeof settings {
  return settings;
}

export const initialSyncSchema = z.discriminatedUnion('mode', [
  z.strictObject({ mode: z.enum(['all', 'none']) }),
  z.strictObject({ mode: z.enum(['only', 'except']), tables: z.array(tableNameSchema).max(20_000) }),
]);
export type InitialSync = z.infer<typeof initialSyncSchema>;

const IN_GIGABYTES = { kind: 'number', unit: 'GB', scale: GIB, format: formatBytes } as const;
const WAL_BUDGET_RULE = `Give 'auto', 'unlimited', or a whole number of bytes from ${String(LEAST_WAL_BUDGET_BYTES)} (16 MB).`;
const rateSchema = z.number().min(0).max(1_000_000).nullable();

export const SETTINGS = declareSettings({
  initialSync: {
    label: 'Initial sync',
    schema: initialSyncSchema,
    default: { mode: 'all' },
    field: { kind: 'tables' },
  },
  carryIndexes: {
    label: 'Carry over indexes',
    schema: z.boolean(),
    default: false,
    field: {
      kind: 'switch',
      group: 'Reporting copy',
      help: 'The source’s indexes are built once a table is Live, and kept in step. None is unique, so none refuses a row. They take disk space and slow writes a little.',
    },
  },
  readerRole: {
    label: 'Reader role',
    schema: z
      .string()
      .trim()
      .max(65, 'A role’s name has at most 63 characters.')
      .refine((name) => !/\p{Cc}/u.test(name), 'Give the name of one role, on one line.')
      .nullable()
      .overwrite((name) => (name === '' ? null : name)),
    default: null,
    field: {
      kind: 'name',
      group: 'Reporting copy',
      help: 'A role at the destination that may read and index the tables. Postgres lets only an owner do that, so it will own the tables that Tailrace makes, and can also change them.',
    },
  },
  batchWaitMs: {
    label: 'Batch wait time',
    schema: z.int().min(0).max(60_000),
    default: 0,
    field: {
      kind: 'number',
      group: 'Speed',
      unit: 'ms',
      help: 'How long to gather changes before a write. At 0, they go as soon as the destination is free.',
      format: (ms) => (ms === 0 ? 'As soon as the destination is free' : formatDuration(ms)),
    },
  },
  tableSyncWorkers: {
    label: 'Table sync workers',
    schema: z.int().min(1).max(32),
    default: 4,
    field: {
      kind: 'number',
      group: 'Speed',
      help: 'How many tables are copied at once. A pipeline holds at most this many slots on the source, plus two: its own, and one that paused and failing tables share.',
    },
  },
  copyConnectionsPerTable: {
    label: 'Initial sync connections per table',
    schema: z.int().min(1).max(32),
    default: 4,
    field: {
      kind: 'number',
      group: 'Speed',
      help: 'Used for large tables only. More connections put more load on the source.',
    },
  },
  maxCopyBytesPerSecond: {
    label: 'Copy speed limit',
    schema: z.int().min(1024, 'Give at least 1024 bytes a second, or null for no limit.').nullable(),
    default: null,
    appliesWithoutRestart: true,
    field: {
      kind: 'number',
      group: 'Speed',
      unit: 'MB/s',
      scale: 1024 ** 2,
      help: 'How fast copies, repairs and Verify data may read the source, all together. Leave it empty for no limit.',
      whenEmpty: 'No limit',
      format: (bytes) => `${formatBytes(bytes)}/s`,
    },
  },
  maxWalBytes: {
    label: 'WAL budget',
    schema: z.union(
      [z.int(WAL_BUDGET_RULE).min(LEAST_WAL_BUDGET_BYTES, WAL_BUDGET_RULE), z.enum(['auto', 'unlimited'])],
      WAL_BUDGET_RULE,
    ),
    default: 'auto',
    appliesWithoutRestart: true,
    field: {
      ...IN_GIGABYTES,
      group: 'Recovery',
      help: 'Past this, a slot that is not catching up is dropped, and its tables need a repair. A runner has to be up for that.',
      words: { auto: 'Auto', unlimited: 'Unlimited' },
    },
  },
  invalidatedSlotBehavior: {
    label: 'Invalidated slot behavior',
    schema: z.enum(['block', 'recreate']),
    default: 'block',
    field: {
      kind: 'choice',
      group: 'Recovery',
      help: 'For when the slot is lost, as after the source has removed WAL that it still needs.',
      options: { block: 'Block startup', recreate: 'Recreate slot' },
    },
  },
  onSchemaChange: {
    label: 'On schema change',
    schema: z.enum(['recopy', 'error']),
    default: 'recopy',
    field: {
      kind: 'choice',
      group: 'Recovery',
      help: 'For a change that cannot be applied in place.',
      options: { recopy: 'Copy again when needed', error: 'Stop that table with an error' },
    },
  },
  maxAutomaticCopyBytes: {
    label: 'Largest automatic copy',
    schema: z.int().min(0),
    default: 10 * GIB,
    field: {
      ...IN_GIGABYTES,
      group: 'Recovery',
      help: 'A larger table that needs a repair or a new copy waits in Error for you.',
    },
  },
  maxTableWalBytes: {
    label: 'WAL kept for a failing or paused table',
    schema: z.int().min(0),
    default: 10 * GIB,
    field: {
      ...IN_GIGABYTES,
      group: 'Recovery',
      help: 'Past this, the table’s slot is dropped and it needs a repair.',
    },
  },
  giveUpAfterAttempts: {
    label: 'Give up after',
    schema: z.int().min(1).max(1_000_000),
    default: 10,
    field: {
      kind: 'number',
      group: 'Recovery',
      unit: 'attempts',
      help: 'A failing step is retried at least this many times.',
      format: (count) => formatCountOf(count, 'attempt'),
    },
  },
  giveUpAfterMs: {
    label: 'Give up after',
    schema: z
      .int()
      .min(0)
      .max(365 * 24 * HOUR_MS),
    default: 4 * HOUR_MS,
    field: {
      kind: 'number',
      group: 'Recovery',
      boxLabel: 'Give up no sooner than',
      unit: 'hours',
      scale: HOUR_MS,
      help: 'Retries end only once both limits have been reached.',
      format: formatDuration,
    },
  },
  costPerGbCopied: {
    label: 'Cost per GB copied',
    schema: rateSchema,
    default: null,
    appliesWithoutRestart: true,
    field: {
      kind: 'number',
      group: 'Cost',
      help: 'Your own rate, in your own currency. It is used in estimates only.',
    },
  },
  costPerGbStreamed: {
    label: 'Cost per GB streamed',
    schema: rateSchema,
    default: null,
    appliesWithoutRestart: true,
    field: { kind: 'number', group: 'Cost', help: 'The same, for ongoing changes.' },
  },
});

export type SettingKey = keyof typeof SETTINGS;
export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];

export const isReportingKey = (key: SettingKey): boolean => ['switch', 'name'].includes(SETTINGS[key].field.kind);

/** One part of every declaration, by the setting's key. */
function each<Part extends 'schema' | 'default'>(part: Part): { [Key in SettingKey]: (typeof SETTINGS)[Key][Part] } {
  return Object.fromEntries(SETTING_KEYS.map((key) => [key, SETTINGS[key][part]])) as ReturnType<typeof each<Part>>;
}

export const settingsSchema = z.strictObject(each('schema'));
export type Settings = z.infer<typeof settingsSchema>;
export const DEFAULT_SETTINGS: Settings = each('default');

const storedSettingsSchema = z.object(settingsSchema.shape);

/** Stored JSON is as old as the pipeline's last edit. A setting added since gets its default, and a removed one is dropped. */
export function parseStoredSettings(stored: object): Settings {
  return storedSettingsSchema.parse({ ...DEFAULT_SETTINGS, ...stored });
}

/** The order in which tables were selected means nothing. */
function comparable(value: Settings[SettingKey]): string {
  if (typeof value !== 'object' || value === null) return String(value);
  return JSON.stringify([value.mode, 'tables' in value && [...new Set(value.tables.map(tableKey))].sort()]);
}

/** The settings to which `change` gives another value. */
export function changedSettings(before: Settings, change: Partial<Settings> = {}): SettingKey[] {
  return SETTING_KEYS.filter((key) => change[key] !== undefined && comparable(change[key]) !== comparable(before[key]));
}

/** Thousands of tables are asked about, against a selection of thousands. */
const keysByList = new WeakMap<TableName[], Set<string>>();

export function isInInitialSync(selection: InitialSync, table: TableName): boolean {
  if (!('tables' in selection)) return selection.mode === 'all';
  const keys = keysByList.get(selection.tables) ?? new Set(selection.tables.map(tableKey));
  keysByList.set(selection.tables, keys);
  return keys.has(tableKey(table)) === (selection.mode === 'only');
}
