import { OPERATIONS } from '@/lib/model/api/requests';
import {
  publicationNameSchema,
  type CreatePublicationRequest,
  type PublicationCheck,
  type PublicationDefinition,
  type PublishedTable,
} from '@/lib/model/publications/api';
import type { Publication } from '@/lib/model/sources/api';
import { isSameTable, tableKey, type TableName } from '@/lib/model/tables/table-name';

export interface PublicationDraft {
  name: string;
  operations: Publication['operations'];
  viaPartitionRoot: boolean;
  selected: TableName[];
  /** Kept apart from the selection, so that a slip in the list of tables does not cost a row filter. */
  rules: PublishedTable[];
}

export type DraftErrors = Partial<Record<'name' | 'operations' | 'selected', string>>;

function freeName(taken: string[]): string {
  let name = 'tailrace';
  for (let number = 2; taken.includes(name); number++) name = `tailrace_${number}`;
  return name;
}

export function publicationDraft(
  stored: PublicationDefinition | undefined,
  takenNames: string[],
  suggested: TableName[],
): PublicationDraft {
  return {
    name: stored?.name ?? freeName(takenNames),
    operations: stored?.operations ?? [...OPERATIONS],
    viaPartitionRoot: stored?.viaPartitionRoot ?? true,
    selected: (stored?.tables ?? suggested).map(({ schema, name }) => ({ schema, name })),
    rules: stored?.tables.filter(({ columns, rowFilter }) => columns ?? rowFilter) ?? [],
  };
}

export function publishesRemovals({ operations }: PublicationDraft): boolean {
  return operations.includes('update') || operations.includes('delete');
}

export function publicationRequest({ selected, rules, name, ...rest }: PublicationDraft): CreatePublicationRequest {
  const ruleOf = new Map(rules.map((rule) => [tableKey(rule), rule]));
  return { ...rest, name, tables: selected.map((table) => ruleOf.get(tableKey(table)) ?? table) };
}

export function draftErrors(draft: PublicationDraft, stored: PublicationDefinition | undefined): DraftErrors {
  const needsTables = !stored || (!stored.allTables && stored.schemas.length === 0);
  return {
    name: publicationNameSchema.safeParse(draft.name).error?.issues[0]?.message,
    operations: draft.operations.length === 0 ? 'Choose at least one operation.' : undefined,
    selected: needsTables && draft.selected.length === 0 ? 'Choose at least one table.' : undefined,
  };
}

export function checksAt(checks: PublicationCheck[], table: TableName): PublicationCheck[] {
  return checks.filter(({ at }) => at && isSameTable(at.table, table));
}
