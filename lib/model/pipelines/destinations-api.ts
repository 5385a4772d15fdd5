// What the rest of Tailrace knows about kinds of destination, all of it derived from their definitions.
import { z } from 'zod';
import { DEFINITIONS } from '@/lib/destinations/definitions';
import type { TableName } from '../tables/table-name';
import type { DestinationSettings } from './destination';
import type { Definition } from './destination-definition';
import { DEFAULT_SETTINGS, type Settings } from './settings';

type Known = (typeof DEFINITIONS)[number];
export type DestinationType = Known['type'];
export const DESTINATION_TYPES = DEFINITIONS.map(({ type }) => type);

/** A destination without its secrets. */
export const destinationViewSchema = z.discriminatedUnion(
  'type',
  DEFINITIONS.map(({ viewSchema }) => viewSchema) as [Known['viewSchema']],
);
export type DestinationView = z.infer<typeof destinationViewSchema>;

/** What it leaves out stands for what the pipeline already has. */
export const destinationSchema = z.discriminatedUnion(
  'type',
  DEFINITIONS.map(({ requestSchema }) => requestSchema) as [Known['requestSchema']],
);
export type DestinationRequest = z.infer<typeof destinationSchema>;

export const destinationTestResultSchema = z
  .object({
    version: z
      .string()
      .nullable()
      .describe('Null for a webhook, and for Postgres, of which a connection test tells more.'),
  })
  .meta({ id: 'DestinationTest' });
export type DestinationTest = z.infer<typeof destinationTestResultSchema>;

export const DESTINATION_NAMES = Object.fromEntries(DEFINITIONS.map(({ type, name }) => [type, name])) as Record<
  DestinationType,
  string
>;

export type AnyDefinition = Definition<DestinationSettings, z.ZodType<DestinationView>>;

export function definitionOf({ type }: { type: string }): AnyDefinition {
  const definition = DEFINITIONS.find((known) => known.type === type);
  if (!definition) throw new Error(`This version of Tailrace has no destination of the type "${type}".`);
  return definition;
}

/** The kinds that are files in a runner's data folder. */
export const FILE_TYPES = DESTINATION_TYPES.filter((type) => definitionOf({ type }).file);

/** As in "Postgres, DuckDB or ClickHouse". */
export function nameKinds(types: DestinationType[]): string {
  return new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(types.map((type) => DESTINATION_NAMES[type]));
}

export function hasPostgresConnection<Destination extends DestinationView | DestinationSettings>(
  destination: Destination,
): destination is Extract<Destination, { sslMode: unknown } | { connection: unknown }> {
  return definitionOf(destination).hasPostgresConnection === true;
}

/** Why Verify data and repairs are not to be had, if they are not. */
export function whyNotComparable(destination: { type: string }): string | null {
  const { keepsNoRows, name } = definitionOf(destination);
  return keepsNoRows ? `A ${name.toLowerCase()} keeps no rows that could be compared with the source.` : null;
}

export function defaultSettings(type: DestinationType): Settings {
  return { ...DEFAULT_SETTINGS, ...definitionOf({ type }).defaults };
}

export function formatDestination(destination: DestinationView): string {
  return definitionOf(destination).formatAddress(destination);
}

export function shortNameOf(destination: DestinationView): string {
  return definitionOf(destination).shortName(destination);
}

export function nameAtDestination(destination: DestinationSettings | DestinationView, table: TableName): TableName {
  return definitionOf(destination).placeTable(destination, table);
}

type AnyForm = DestinationRequest | DestinationView | DestinationSettings;

function textOf(destination: AnyForm, field: string | undefined): string | undefined {
  return field && (destination as Record<string, string | undefined>)[field];
}

/** Empty for none, and for a kind that has no such field. */
export function schemaPrefixOf(destination: AnyForm): string {
  const { fields } = definitionOf(destination);
  const prefixField = Object.keys(fields).find((name) => fields[name]?.isSchemaPrefix);
  return textOf(destination, prefixField) ?? '';
}

/** Undefined for a destination that is no file. `path` is relative to the data folder. */
export function fileOf(destination: DestinationView | DestinationSettings): { name: string; path: string } | undefined {
  const { file } = definitionOf(destination);
  const name = textOf(destination, file?.nameField);
  return file && name ? { name, path: file.pathInDataDir(name) } : undefined;
}

/** Ingests shows names as the destination has them, and people paste those into lists that have the source's. */
export function withoutSchemaPrefix(destination: AnyForm, search: string | undefined): string | undefined {
  const prefix = schemaPrefixOf(destination);
  // A prefix is letters, digits and underscores. What is left of a word still finds a name that begins like the prefix.
  return prefix ? search?.replace(new RegExp(`(?<![^\\s"“])${prefix}(?=[^\\s"”]*\\.)`, 'gi'), '') : search;
}
