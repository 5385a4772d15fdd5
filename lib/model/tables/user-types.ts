import type { ColumnShape, NamedType, TableShape } from './table-shape';

/** The texts of enum labels, by their OIDs. */
export type Labels = Map<number, string>;

export function baseTypeOf({ userType }: Pick<ColumnShape, 'userType'>): NamedType | undefined {
  return userType?.involves.find(({ oid }) => oid === userType.oid);
}

export function enumsOf({ userType }: Pick<ColumnShape, 'userType'>): NamedType[] {
  return userType?.involves.filter(({ kind }) => kind === 'enum') ?? [];
}

/** Of all the enums in the column, in no order. */
export function allLabelsOf({ typeParts }: Pick<ColumnShape, 'typeParts'>): Labels {
  const matches = typeParts.flatMap((part) => [...part.matchAll(/^label (\d+) (.*)$/gs)]);
  return new Map(matches.map(([, oid, text = '']) => [Number(oid), text]));
}

/** Of one enum in the column, in its order. */
export function labelsOf(column: Pick<ColumnShape, 'typeParts'>, { labelOids }: NamedType): Labels {
  const texts = allLabelsOf(column);
  return new Map(labelOids.filter((oid) => texts.has(oid)).map((oid) => [oid, texts.get(oid) ?? '']));
}

/** Whether the later shape has an enum that is new, or has other labels or another name. */
export function hasOtherEnums(before: TableShape, after: TableShape): boolean {
  const describe = (column?: ColumnShape): string => JSON.stringify([column?.userType, column?.typeParts]);
  return after.columns.some(
    (is) =>
      enumsOf(is).length > 0 && describe(is) !== describe(before.columns.find(({ attnum }) => attnum === is.attnum)),
  );
}

/** The stored shape, with the labels that its columns' types have in the current one. */
export function withLabelsOf<Shape extends TableShape>(stored: Shape, current: TableShape): Shape {
  const columns = stored.columns.map((column) => {
    const { typeParts, typePartVersions, labelLayout, userType } =
      current.columns.find(({ attnum }) => attnum === column.attnum) ?? column;
    return { ...column, typeParts, typePartVersions, labelLayout, userType };
  });
  return { ...stored, columns };
}

/** For a column that is to be text wherever its type would have to be made. */
export function withoutUserType(column: ColumnShape): ColumnShape {
  const { userType, ...rest } = column;
  return userType ? rest : column;
}
