import { randomBytes } from 'node:crypto';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { viewName } from './definition';

export const RESERVED_PREFIX = '_tailrace';
export const STATE_TABLE = '_tailrace_state';
/** A dropped table's file is named after its database, itself and its UUID, within the 255 bytes of a file name. */
const MOST_NAME_BYTES = 206;
const OWNER_MARK = 'Written by the Tailrace pipeline ';
const OWNER_PATTERN = new RegExp(`${OWNER_MARK}([\\w-]+)`);

/** The ReplacingMergeTree table behind that view. */
export function versionsName(table: TableName): string {
  return `${viewName(table)}__versions`;
}

export function viewOfVersions(name: string): string {
  return name.replace(/__versions$/, '');
}

export function namesOf(table: TableName): string[] {
  return [viewName(table), versionsName(table)];
}

export function scratchPrefix(pipelineId: string): string {
  return `${RESERVED_PREFIX}_scratch_${pipelineId}_`;
}

export function newScratchName(pipelineId: string): string {
  return scratchPrefix(pipelineId) + randomBytes(8).toString('hex');
}

/**
 * A comment is made together with its table, so no crash can leave a table that nobody owns. What a user has written in
 * the `earlier` one stays.
 */
export function ownerComment(pipelineId: string, earlier = ''): string {
  return `${earlier.replace(OWNER_PATTERN, '').trim()}\n${OWNER_MARK}${pipelineId}`.trim();
}

export function ownerInComment(comment: string): string | null {
  return OWNER_PATTERN.exec(comment)?.[1] ?? null;
}

/** In a file's name, ClickHouse spells each byte but a letter, digit or underscore with three. */
function fileNameBytes(name: string): number {
  const plain = name.replace(/\W/g, '').length;
  return plain + 3 * (Buffer.byteLength(name) - plain);
}

export interface Objection {
  message: string;
  fix: string;
}

export function validateName(database: string, table: TableName): Objection | undefined {
  const fix = "Give it another name in the pipeline's rules, or leave it out of the publication.";
  if (viewName(table).startsWith(RESERVED_PREFIX)) {
    return { message: `${tableLabel(table)} would get a name in ClickHouse that Tailrace keeps for itself.`, fix };
  }
  if (fileNameBytes(database) + fileNameBytes(versionsName(table)) > MOST_NAME_BYTES) {
    return { message: `The name of ${tableLabel(table)} is too long for ClickHouse.`, fix };
  }
  return undefined;
}

export function collision(one: TableName, other: TableName): Objection {
  const name = namesOf(one).find((wanted) => namesOf(other).includes(wanted)) ?? viewName(one);
  return {
    message: `${tableLabel(one)} and ${tableLabel(other)} would both need the name ${name} in ClickHouse.`,
    fix: "Give one of them another name in the pipeline's rules.",
  };
}

export function findCollisions(tables: TableName[]): Objection[] {
  const holders = new Map<string, TableName>();
  return tables.flatMap((table) => {
    const other = namesOf(table)
      .map((name) => holders.get(name))
      .find((holder) => holder !== undefined);
    for (const name of namesOf(table)) holders.set(name, table);
    return other ? [collision(other, table)] : [];
  });
}
