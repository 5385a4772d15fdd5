// Writes a pipeline's rules into the shapes that were read from the catalog. From there on, a change of a rule is a
// change of a shape like any other.
//
// A rule must never let go of what it masks. So a table or a column gets it in any of three ways: it has the rule's name
// now, it had that name when the rule was saved (the binding), or the rule applied to it before (its earlier shape). A
// column that none of these accounts for is held back.
import { bareName, isSameTable, tableKey, tableLabel, type TableName } from '../tables/table-name';
import { isKeyPerPartition, keyColumns, type ColumnShape, type TableShape } from '../tables/table-shape';
import { withoutUserType } from '../tables/user-types';
import { historyName, placedName, RESERVED_COLUMNS } from './delivered-shape';
import { MASKS, type AppliedRules, type Binding, type BoundColumn, type BoundRules, type TableRule } from './rules';

type Problem = TableShape['problem'];

export interface RulesContext extends BoundRules {
  /** Of the source as it is now. */
  systemIdentifier: string;
  /** The table with this OID as it last was, with the rules written in. */
  earlier: (oid: number) => TableShape | undefined;
}

interface Match {
  rule: TableRule;
  binding: Binding | undefined;
}

/** A key such as `constructor` is a name like any other. */
const own = <Value>(record: Record<string, Value> | undefined, key: string): Value | undefined =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;

function groupByOid(bindings: Binding[]): Map<number, Binding[]> {
  const groups = new Map<number, Binding[]>();
  for (const binding of bindings) groups.set(binding.oid, [...(groups.get(binding.oid) ?? []), binding]);
  return groups;
}

function findProblem(shape: TableShape): Problem {
  for (const { name, mask, isHeld } of keyColumns(shape)) {
    if (isHeld)
      return {
        message: `Its key includes the new column "${name}", which is held back.`,
        fix: 'Accept or mask that column.',
      };
    if (mask && mask !== 'hash') {
      return {
        message: `Its key includes "${name}", and the mask ${mask} would make different rows' keys alike.`,
        fix: 'Mask that column with hash instead.',
      };
    }
  }
  if (shape.keep && isKeyPerPartition(shape)) {
    return {
      message: 'Only its partitions have the key, so a row that is kept could not be told from a later one.',
      fix: 'Give the table a primary key, or have it keep only its current rows.',
    };
  }
  const reserved =
    shape.keep && shape.columns.find(({ name }) => RESERVED_COLUMNS[shape.keep ?? 'deleted'].includes(name));
  return reserved
    ? {
        message: `It has a column "${reserved.name}", a name that its rule needs.`,
        fix: 'Rename that column, or have the table keep only its current rows.',
      }
    : null;
}

export class RuleBook {
  private readonly rulesByName: Map<string, TableRule>;
  private readonly bindingsByName: Map<string, Binding>;
  private readonly bindingsByOid: Map<number, Binding[]>;
  private readonly publishedNames: Set<string>;

  /** `published` are all of the publication's tables, since a rule's name may have passed from one to another. */
  constructor(
    private readonly context: RulesContext,
    published: TableName[],
  ) {
    this.rulesByName = new Map(context.rules.tables?.map((rule) => [tableKey(rule), rule]));
    this.bindingsByName = new Map(context.bindings.map((binding) => [tableKey(binding), binding]));
    this.bindingsByOid = groupByOid(context.bindings);
    this.publishedNames = new Set(published.map(tableKey));
  }

  /** Returns the same object for a table that no rule touches. */
  apply(shape: TableShape): TableShape {
    const { rules } = this.context;
    const matches = this.matchesOf(shape);
    const schema = own(rules.schemas, shape.schema);
    const movesType = shape.columns.some(({ userType }) =>
      userType?.involves.some((type) => own(rules.schemas, type.schema) !== undefined),
    );
    if (matches.length === 0 && schema === undefined && !movesType && rules.newColumns !== 'hold') return shape;

    // Two tables cannot have one name, so a rule's stays with the table that bears the name under which it is listed.
    const naming = matches.find(({ rule }) => isSameTable(rule, shape) || !this.publishedNames.has(tableKey(rule)));
    const as = naming?.rule.as ?? { schema: schema ?? shape.schema, name: shape.name };
    const keep = matches.map(({ rule }) => rule.keep).find((one) => one === 'deleted' || one === 'history');
    const holds = rules.newColumns === 'hold' || matches.some(({ rule }) => Object.keys(rule.masks ?? {}).length > 0);
    const columns = shape.columns.map((column) => this.placeTypes(this.applyToColumn(shape, column, matches, holds)));
    const converted = columns.filter(({ mask, asText, isHeld }) => mask ?? asText ?? isHeld);
    const ruled: TableShape = {
      ...shape,
      columns,
      ...(matches.length > 0 && { listedAs: matches.map(({ rule }) => bareName(rule)) }),
      ...(!isSameTable(as, shape) && { as }),
      ...(keep && { keep }),
      // Bounds pick a partition's rows out at the destination, which they cannot by values that it does not have.
      leaves:
        shape.leaves?.map((leaf) =>
          converted.some(({ name }) => leaf.bounds?.includes(name.replaceAll('"', '""')))
            ? { ...leaf, bounds: null }
            : leaf,
        ) ?? null,
    };
    return { ...ruled, problem: shape.problem ?? findProblem(ruled) };
  }

  /** A column's types go where the tables of their schemas go. One whose values are converted or withheld needs none. */
  private placeTypes(column: ColumnShape): ColumnShape {
    const { userType, mask, asText, isHeld } = column;
    if (!userType || (mask ?? asText ?? isHeld)) return withoutUserType(column);
    const { schemas } = this.context.rules;
    const involves = userType.involves.map((type) => ({ ...type, schema: own(schemas, type.schema) ?? type.schema }));
    return { ...column, userType: { ...userType, involves } };
  }

  private matchesOf(shape: TableShape): Match[] {
    const { systemIdentifier, earlier } = this.context;
    // An upgrade makes another cluster and may keep the OIDs. They are then trusted only where the name leads nowhere.
    const bound = (this.bindingsByOid.get(shape.oid) ?? []).filter(
      (binding) => binding.systemIdentifier === systemIdentifier || !this.publishedNames.has(tableKey(binding)),
    );
    const keys = new Set([shape, ...bound, ...(earlier(shape.oid)?.listedAs ?? [])].map(tableKey));
    return [...keys].flatMap((key) => {
      const rule = this.rulesByName.get(key);
      const binding = bound.findLast((one) => tableKey(one) === key) ?? this.bindingsByName.get(key);
      return rule ? [{ rule, binding }] : [];
    });
  }

  private applyToColumn(shape: TableShape, column: ColumnShape, matches: Match[], holds: boolean): ColumnShape {
    const { systemIdentifier, earlier } = this.context;
    const before = earlier(shape.oid);
    const was = before?.columns.find(({ attnum }) => attnum === column.attnum);
    const find = (binding: Binding | undefined, list: 'columns' | 'accepted'): BoundColumn | undefined => {
      const isSameTable = binding?.oid === shape.oid && binding.systemIdentifier === systemIdentifier;
      return binding?.[list]?.find(({ name, attnum }) =>
        isSameTable ? attnum === column.attnum : name === column.name,
      );
    };
    const listings = matches.flatMap(({ rule, binding }) =>
      [find(binding, 'columns')?.name, find(binding, 'accepted')?.name, was?.listedAs, column.name].flatMap((name) =>
        name === undefined ? [] : [{ name, mask: own(rule.masks, name), asText: rule.asText?.includes(name) }],
      ),
    );
    const [masking] = MASKS.flatMap((mask) => listings.filter((listing) => listing.mask === mask));
    if (masking) return { ...column, mask: masking.mask, listedAs: masking.name };

    const bindings = [...matches.map(({ binding }) => binding), ...(this.bindingsByOid.get(shape.oid) ?? [])];
    const isKnown = before
      ? was !== undefined && !was.isHeld
      : bindings.every((binding) => !binding?.columns || find(binding, 'columns'));
    if (holds && !isKnown && !bindings.some((binding) => find(binding, 'accepted')))
      return { ...column, isHeld: true, missingValue: null };
    const asText = listings.find((listing) => listing.asText);
    return asText ? { ...column, asText: true, listedAs: asText.name } : column;
  }
}

/** Of tables that would need one name at the destination, the one that had it before keeps it. */
function refuseCollisions(shapes: TableShape[], earlier: RulesContext['earlier']): TableShape[] {
  const namesOf = (shape: TableShape): TableName[] => [
    placedName(shape),
    ...(shape.keep === 'history' ? [historyName(shape)] : []),
  ];
  const isSettled = (shape: TableShape): boolean => {
    const before = earlier(shape.oid);
    return (
      before !== undefined &&
      !before.problem &&
      namesOf(before).map(tableKey).join() === namesOf(shape).map(tableKey).join()
    );
  };
  const holders = new Map<string, TableShape>();
  const refused = new Map<TableShape, TableShape>();
  for (const shape of [...shapes.filter(isSettled), ...shapes.filter((one) => !isSettled(one))]) {
    const taken = namesOf(shape).find((name) => holders.has(tableKey(name)));
    if (!taken) {
      for (const name of namesOf(shape)) holders.set(tableKey(name), shape);
      continue;
    }
    const message = `It would need the name ${tableLabel(taken)} at the destination, as ${tableLabel(holders.get(tableKey(taken)) ?? taken)} does.`;
    const problem = { message, fix: "Give one of them another name in the pipeline's rules." };
    // Tables wait for one another by name, so it needs one that no other has if its error is to be seen. It is never written.
    refused.set(shape, { ...shape, as: { schema: '', name: String(shape.oid) }, problem });
  }
  return shapes.map((shape) => refused.get(shape) ?? shape);
}

/** `shapes` are all of the publication's tables. One that cannot be delivered under the rules gets a `problem`. */
export function applyRules(shapes: TableShape[], context: RulesContext): TableShape[] {
  const book = new RuleBook(context, shapes);
  const ruled = shapes.map((shape) => book.apply(shape));
  return ruled.some(({ as, keep }) => as ?? keep) ? refuseCollisions(ruled, context.earlier) : ruled;
}

/** Undefined for a table that arrives as it is published. */
export function describeRules({ listedAs = [], as, keep, columns }: TableShape): AppliedRules | undefined {
  const named = (test: (column: ColumnShape) => unknown): string[] => columns.filter(test).map(({ name }) => name);
  const heldColumns = named(({ isHeld }) => isHeld);
  if (listedAs.length === 0 && !as && heldColumns.length === 0) return undefined;
  return {
    listedAs,
    as: as?.schema ? as : null,
    keep: keep ?? 'current',
    masks: Object.fromEntries(columns.flatMap(({ name, mask }) => (mask ? [[name, mask]] : []))),
    asText: named(({ asText }) => asText),
    heldColumns,
  };
}
