import type { ClickHouseSettings } from '@clickhouse/client';

/** A profile may have ClickHouse meet a limit by returning part of the result as if it were all. */
const LIMITS_THROW = Object.fromEntries(
  ['read', 'result', 'timeout', 'set', 'join', 'sort', 'group_by', 'distinct'].map((limit) => [
    `${limit}_overflow_mode`,
    'throw',
  ]),
);

/** What Tailrace relies on, whatever the user's profile says. Every one exists in the oldest version that it supports. */
export const PINNED_SETTINGS: ClickHouseSettings = {
  // An error comes in place of the answer, and never after some of its rows.
  wait_end_of_query: 1,
  http_write_exception_in_output_format: 0,
  // Proxies and load balancers cut a connection that is silent, commonly after 30 or 60 seconds.
  send_progress_in_http_headers: 1,
  http_headers_progress_interval_ms: '10000',

  // A statement has taken effect when it returns, on whichever replica the next one reaches. In ClickHouse Cloud an
  // ALTER by default returns at once.
  async_insert: 0,
  alter_sync: '2',
  mutations_sync: '2',
  select_sequential_consistency: '1',
  use_query_cache: 0,

  // Rows are stored as they are sent.
  insert_deduplicate: 0,
  input_format_skip_unknown_fields: 0,
  input_format_with_names_use_header: 1,
  input_format_with_types_use_header: 1,
  input_format_defaults_for_omitted_fields: 1,
  data_type_default_nullable: 0,

  // Queries mean what they do by default, and their answers are whole.
  ...LIMITS_THROW,
  limit: '0',
  offset: '0',
  max_result_rows: '0',
  max_result_bytes: '0',
  aggregate_functions_null_for_empty: 0,
  empty_result_for_aggregation_by_empty_set: 0,
  prefer_column_name_to_alias: 0,
  do_not_merge_across_partitions_select_final: 0,
  output_format_json_quote_64bit_integers: 1,

  // Keys to look up are sent in the query's text.
  max_query_size: '33554432',
  // Hashing a row takes dozens of elements for each column, and Postgres allows 1,600 columns.
  max_ast_elements: '500000',
  // Replacing a table drops its old rows, which by default is refused above 50 GB.
  max_table_size_to_drop: '0',
};
