/** The steps that attach an outside consumer to a source, as an example to adapt. */
export const ATTACH_SQL = {
  role: `create role my_consumer login replication password 'CHOOSE_ONE';
grant usage on schema public to my_consumer;
grant select on public.orders to my_consumer;`,
  publication: 'create publication my_publication for table public.orders;',
  slot: `select pg_create_logical_replication_slot('my_slot', 'pgoutput');`,
  subscription: `create subscription my_subscription
  connection 'host=HOST dbname=DATABASE user=my_consumer password=CHOOSE_ONE'
  publication my_publication;`,
  limit: `alter system set max_slot_wal_keep_size = '10GB';
select pg_reload_conf();`,
};
