// Works out what rules would do to a publication's tables, and the bindings to save with them. The tables are first put
// under the rules that are saved, so that whatever those have followed through a rename, or hold back, carries over.
import { bareName, isSameTable, tableKey, type TableName } from '../tables/table-name';
import type { ColumnShape, TableShape } from '../tables/table-shape';
import { applyRules } from './apply-rules';
import { deliveredShape } from './delivered-shape';
import { emptyHistory, planHistory } from './history-shape';
import type { AppliedRules, Binding, BoundColumn, BoundRules, Rules, TableRule } from './rules';

export interface KnownRules extends BoundRules {
  /** The tables that a rule touches, as they were last reported. */
  reported: (TableName & { oid: number; rules: AppliedRules })[];
}

export interface PublishedShapes {
  systemIdentifier: string;
  shapes: TableShape[];
}

/** A table under the saved rules, and under the new ones. Its `problem` is one that rules cause. */
export interface PlannedTable {
  before: TableShape;
  after: TableShape;
}

export interface RulesPlan extends BoundRules {
  tables: PlannedTable[];
}

export interface Acceptance {
  oid: number;
  columns: BoundColumn[];
}

function groupByOid(bindings: Binding[], systemIdentifier: string): Map<number, Binding[]> {
  const groups = new Map<number, Binding[]>();
  for (const binding of bindings.filter((one) => one.systemIdentifier === systemIdentifier))
    groups.set(binding.oid, [...(groups.get(binding.oid) ?? []), binding]);
  return groups;
}

/** The saved bindings, with what the engine has found out since: which tables took a rule's name, and what it holds back. */
function recallBindings({ bindings, reported }: KnownRules, { systemIdentifier, shapes }: PublishedShapes): Binding[] {
  const isSameCluster = bindings.every((binding) => binding.systemIdentifier === systemIdentifier);
  const reports = new Map(reported.map((report) => [report.oid, report]));
  const byName = new Map(bindings.map((binding) => [tableKey(binding), binding]));
  const byOid = groupByOid(bindings, systemIdentifier);
  const recalled = shapes.flatMap((shape) => {
    const [report, own] = [reports.get(shape.oid), byOid.get(shape.oid) ?? []];
    if (!report || !(isSameCluster || isSameTable(report, shape))) return own;
    const { listedAs, heldColumns } = report.rules;
    const names = listedAs.length === 0 && own.length === 0 && heldColumns.length > 0 ? [shape] : listedAs;
    const learnt = names
      .filter((name) => !own.some((binding) => isSameTable(binding, name)))
      .map((name): Binding => {
        const model = byName.get(tableKey(name));
        const known = model?.columns && [...model.columns, ...(model.accepted ?? [])];
        const columns = shape.columns.filter((column) => known?.some((one) => one.name === column.name) ?? true);
        return { ...bareName(name), systemIdentifier, oid: shape.oid, columns };
      });
    const held = shape.columns.filter(({ name }) => heldColumns.includes(name)).map(({ attnum }) => attnum);
    return [...learnt, ...own].map((binding) => ({
      ...binding,
      columns: binding.columns?.filter(({ attnum }) => !held.includes(attnum)),
    }));
  });
  return [...boundElsewhere(bindings, { systemIdentifier, shapes }), ...recalled];
}

function boundElsewhere(bindings: Binding[], { systemIdentifier, shapes }: PublishedShapes): Binding[] {
  const oids = new Set(shapes.map(({ oid }) => oid));
  return bindings.filter((binding) => binding.systemIdentifier !== systemIdentifier || !oids.has(binding.oid));
}

function bindColumns(
  table: TableShape,
  rule: TableRule | undefined,
  earlier: Binding | undefined,
  accepted: Set<number>,
): Pick<Binding, 'columns' | 'accepted'> {
  const isMasked = (name: string): boolean => Object.hasOwn(rule?.masks ?? {}, name);
  const bind = ({ attnum, name, listedAs = name }: ColumnShape): BoundColumn => ({
    attnum,
    name: [listedAs, name].find(isMasked) ?? (rule?.asText?.includes(listedAs) ? listedAs : name),
  });
  // A column that has left the publication's column list may come back under another name.
  const absent = earlier?.columns?.filter(({ attnum }) => !table.columns.some((one) => one.attnum === attnum)) ?? [];
  return {
    columns: [...absent, ...table.columns.filter(({ isHeld, name }) => !isHeld || isMasked(name)).map(bind)],
    accepted: table.columns.filter(({ attnum }) => accepted.has(attnum)).map(bind),
  };
}

/** All that a destination is given of these tables, histories too. One that lost a collision is never written. */
export function deliveredShapes(tables: TableShape[]): TableShape[] {
  return tables
    .filter(({ as }) => as?.schema !== '')
    .flatMap((table) => [
      deliveredShape(table),
      ...(table.keep === 'history' ? [planHistory(emptyHistory(table, -table.oid), table, 'by name').next] : []),
    ]);
}

export function planRules(known: KnownRules, rules: Rules, source: PublishedShapes, accepting?: Acceptance): RulesPlan {
  const { systemIdentifier } = source;
  const shapes = source.shapes.map((shape) => (shape.problem ? { ...shape, problem: null } : shape));
  const recalled = recallBindings(known, source);
  const before = applyRules(shapes, { ...known, bindings: recalled, systemIdentifier, earlier: () => undefined });

  const rulesByName = new Map(rules.tables?.map((rule) => [tableKey(rule), rule]));
  const byOid = groupByOid(recalled, systemIdentifier);
  const present = before.flatMap((table) => {
    const { oid, listedAs = [], columns } = table;
    const own = byOid.get(oid) ?? [];
    const accepted = [
      ...own.flatMap((one) => one.accepted ?? []),
      ...(accepting?.oid === oid ? accepting.columns : []),
    ];
    const attnums = new Set(accepted.map(({ attnum }) => attnum));
    const itsRules = [...new Set([table, ...listedAs].flatMap((name) => rulesByName.get(tableKey(name)) ?? []))];
    const needsOne = itsRules.length === 0 && (attnums.size > 0 || columns.some(({ isHeld }) => isHeld));
    return (needsOne ? [bareName(table)] : itsRules).map((rule): Binding => {
      const earlier = own.find((binding) => isSameTable(binding, rule));
      return { ...bareName(rule), systemIdentifier, oid, ...bindColumns(table, rule, earlier, attnums) };
    });
  });
  const rebound = new Set(present.map(tableKey));
  // A table that has left the publication may come back under another name too.
  const absent = boundElsewhere(known.bindings, source).filter(
    (binding) =>
      rulesByName.has(tableKey(binding)) &&
      (binding.systemIdentifier === systemIdentifier || !rebound.has(tableKey(binding))),
  );
  const bindings = [...absent, ...present];

  const earlier = new Map(before.map((table) => [table.oid, table]));
  const after = applyRules(shapes, { rules, bindings, systemIdentifier, earlier: (oid) => earlier.get(oid) });
  return { rules, bindings, tables: after.map((table) => ({ before: earlier.get(table.oid) ?? table, after: table })) };
}
