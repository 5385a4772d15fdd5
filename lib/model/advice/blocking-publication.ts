/** A publication under which Postgres refuses the application's updates or deletes of some tables. */
export interface BlockingPublication {
  name: string;
  tableCount: number;
  /** As `schema.name`. */
  firstLabels: string[];
  /** The first table's. */
  cause: 'no_identity' | 'row_filter' | 'column_list' | 'generated_column';
}
