// Postgres prints a parsed expression as nested nodes, both in its catalogs and in its debugging output:
//   {OPEXPR :opno 521 :opfuncid 147 :opresulttype 16 :args ({VAR :varattno 1 …} {CONST :consttype 23 …}) :location 9}
// A brace or a space inside a name has a backslash before it.

/** The first OID that Postgres gives to anything that users make. */
export const FIRST_USER_OID = 16384;

/** The nodes that a publication's row filter may hold, by Postgres's `check_simple_rowfilter_expr_walker`. */
const SIMPLE_NODES = new Set(
  `VAR CONST OPEXPR DISTINCTEXPR NULLIFEXPR SCALARARRAYOPEXPR ROWCOMPAREEXPR FUNCEXPR BOOLEXPR RELABELTYPE COLLATEEXPR
   CASEEXPR CASEWHEN CASETESTEXPR ARRAYEXPR ROWEXPR COALESCEEXPR MINMAXEXPR XMLEXPR NULLTEST BOOLEANTEST
   COLLATE CASE WHEN ARRAY ROW COALESCE MINMAX`.split(/\s+/),
);

/** The WHERE clause of a printed query, where no other part of it has one. */
export function whereClauseOf(printed: string): string | undefined {
  const query = printed.replace(/\s+/g, ' ');
  const start = query.indexOf(':quals {');
  if (start < 0) return undefined;
  const rest = query.slice(start + ':quals '.length);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(/\\.|[{}]/g)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return rest.slice(0, index + 1);
  }
  return undefined;
}

/** The numbers in the fields whose names match, where a field holds one number or a list of OIDs. */
export function numbersIn(tree: string, field: RegExp): number[] {
  return [...tree.matchAll(/:(\w+) (-?\d+|\( ?o [\d ]+\))/g)]
    .filter(([, name = '']) => field.test(name))
    .flatMap(([, , value = '']) => value.match(/-?\d+/g)?.map(Number) ?? []);
}

export function hasOnlySimpleNodes(tree: string): boolean {
  return [...tree.matchAll(/(?<!\\)\{(\w+)/g)].every(([, node = '']) => SIMPLE_NODES.has(node));
}

/** The same for two spellings of one expression: without places in the text, and with columns by name. */
export function canonicalForm(tree: string, columnName: (attnum: number) => string | undefined): string {
  return tree
    .replace(/\s+/g, ' ')
    .replace(/ ?:(location|list_start|list_end) -?\d+/g, '')
    .replaceAll(' ', '')
    .replace(/\{VAR:[^}]*?varattno(\d+)[^}]*\}/g, (_, attnum: string) => JSON.stringify([columnName(Number(attnum))]));
}
