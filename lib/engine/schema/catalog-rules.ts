import { applyRules, RuleBook, type RulesContext } from '@/lib/model/rules/apply-rules';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { converterOf, maskingOf } from '@/lib/postgres/published-values';
import type { Assignment } from '../contract/assignment';

/** Writes the pipeline's rules into each shape that is read from the catalog, and remembers where they applied. */
export class CatalogRules {
  private readonly lastSeen: Map<number, TableShape>;
  private readonly context: RulesContext;
  private book: RuleBook;

  /** `stored` are the shapes that the destination has of this very cluster. */
  constructor(
    private readonly assignment: Pick<Assignment, 'rules' | 'maskKey'>,
    systemIdentifier: string,
    stored: TableShape[],
  ) {
    this.lastSeen = new Map(stored.map((shape) => [shape.oid, shape]));
    this.context = {
      rules: {},
      bindings: [],
      ...assignment.rules,
      systemIdentifier,
      earlier: (oid) => this.lastSeen.get(oid),
    };
    this.book = new RuleBook(this.context, []);
  }

  /** For a reading of the whole publication. */
  applyToAll(published: TableShape[]): TableShape[] {
    const shapes = applyRules(published, this.context).map((shape) => this.withMaskedDefaults(shape));
    for (const shape of shapes) this.lastSeen.set(shape.oid, shape);
    this.book = new RuleBook(this.context, published);
    return shapes;
  }

  /** For a table that was read on its own, under a snapshot. */
  applyTo(shape: TableShape): TableShape {
    return this.withMaskedDefaults(this.book.apply(shape));
  }

  /** The value that older rows read as is a value of the column, and the shape is stored at the destination. */
  private withMaskedDefaults(shape: TableShape): TableShape {
    if (!shape.listedAs) return shape;
    const columns = shape.columns.map((column) => {
      const { mask, missingValue } = column;
      if (!mask || missingValue === null) return column;
      return { ...column, missingValue: converterOf(maskingOf(column), this.assignment.maskKey)(missingValue) };
    });
    return { ...shape, columns };
  }
}
