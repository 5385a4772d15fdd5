import type { z } from 'zod';
import type { TableName } from '../tables/table-name';
import type { Settings } from './settings';

/** Text for a screen. In a list, every second part is shown as code. */
export type Prose = string | string[];

/** A tag for templates, whose values are shown as code. */
export function withCode(parts: TemplateStringsArray, ...values: string[]): Prose {
  return parts.flatMap((part, index) => [part, ...values.slice(index, index + 1)]);
}

/** One of a destination's settings. Its rules are those of the request's property of the same name. */
export interface DestinationField {
  label: string;
  /** It is given the value as the server would tidy it, or undefined while that is not valid. */
  help?: (value: string | undefined) => Prose;
  placeholder?: string;
  inputMode?: 'url';
  /** What a request that leaves the field out gets. Without one, the field is required. */
  default?: string | number;
  /** What the form starts with, for a required field. */
  suggestion?: string;
  /** The API counts bytes, and the form asks for megabytes. */
  isSize?: true;
  /** It is put before each schema's name, so a new value means other tables there and the pipeline starts over. */
  isSchemaPrefix?: true;
  /**
   * A secret is stored encrypted and never shown again. An edit that leaves it out keeps it only while the fields in
   * `keptFor` stay the same, so that nobody can have it sent to a server of their own.
   */
  secret?: {
    keptFor: string[];
    helpOnceChanged?: string;
    /** Otherwise it may be empty, and a stored one can be removed. */
    isRequired?: true;
    /** Makes one where none is given. The form offers it too, so that the user can learn it. */
    generate?: () => string;
  };
}

/**
 * All that Tailrace knows about a kind of destination without connecting to one. The browser loads it too.
 *
 * A destination has three forms. The request is what the API takes, where an omitted field keeps its stored value. The
 * view is what the API shows and the state store keeps in the clear. `WithSecrets` is what the driver is given.
 */
export interface Definition<WithSecrets, ViewSchema extends z.ZodType, RequestSchema = z.ZodObject> {
  type: z.output<ViewSchema> extends { type: infer Type } ? Type : never;
  name: string;
  /** Shown under the name where people choose a kind. */
  summary: string;
  viewSchema: ViewSchema;
  requestSchema: RequestSchema;
  /** Never set. It lets the registry collect the types of all drivers' settings. */
  withSecrets?: WithSecrets;
  /** In the order of the form. */
  fields: Record<string, DestinationField>;
  formLayout: 'rows' | 'grid';
  /** Where its defaults for a pipeline's settings differ from the usual ones. */
  defaults: Partial<Settings>;

  /** It is reached as a source is, so it has a source's connection fields and test besides its own fields. */
  hasPostgresConnection?: true;
  /** It stages changes and merges them later, which people can watch and ask for. */
  hasCascade?: true;
  /** It is sent each change and stores nothing that Tailrace could read, so there is nothing to query, compare or `keep`. */
  keepsNoRows?: true;
  /** It is a file in a runner's data folder, so only that runner can work on it. `nameField` holds the file's name. */
  file?: { nameField: string; pathInDataDir: (name: string) => string; openCommand: string };

  /** What a list calls it, such as a database's name. */
  shortName(destination: z.output<ViewSchema>): string;
  formatAddress(destination: z.output<ViewSchema>): string;
  /** The name under which people find a source table there. */
  placeTable(destination: z.output<ViewSchema> | WithSecrets, table: TableName): TableName;
  /** Labels and values for the pipeline's page. A null is shown as "None". */
  details(destination: z.output<ViewSchema>): Record<string, Prose | null>;
  /** Gives the form a Test connection button, and says what a test that passed has shown. */
  describeTest?(destination: z.output<ViewSchema>, version: string): string;
  /** What a table's restart does to its rows, and to what users have added. */
  restart: { lead: string; detail: string };
  /** What preflight advises when tables are in the way. `room` completes "Give the pipeline ...". */
  advice: { room: string; fedByKnownPipeline: string; fedByUnknownPipeline: string };
}

/** The advice where only another database keeps two pipelines' tables apart. */
export const USE_ANOTHER_DATABASE = {
  room: 'another database',
  fedByKnownPipeline: 'Give this pipeline another database, or delete the other one.',
  fedByUnknownPipeline: 'Give this pipeline another database. If the other one no longer exists, drop those tables.',
};

export function restartByDifference(whatStays: string): { lead: string; detail: string } {
  return {
    lead: 'Destination data is replaced where it differs.',
    detail: `Only the rows that differ are added, changed or deleted, in one step for each table. ${whatStays}`,
  };
}
