/** The traffic deletes as many old rows as it adds, so the tables stay at these sizes. */
const SIZE = { products: 1500, customers: 20_000, orders: 30_000, reviews: 15_000, pageViews: 100_000 };

export const PUBLICATION = 'shop';

const TABLES = `
  create table categories (id int primary key, name text not null);
  create table products (
    id int primary key, category_id int not null, sku text not null, name text not null,
    price numeric(8, 2) not null, attributes jsonb not null);
  create table inventory (product_id int primary key, on_hand int not null, updated_at timestamptz not null);
  create table customers (
    id int primary key, name text not null, email text not null, city text not null,
    signed_up_at timestamptz not null, last_seen_at timestamptz not null);
  create table orders (
    id bigserial primary key, customer_id int not null, status text not null, total numeric(10, 2) not null,
    placed_at timestamptz not null);
  create table order_items (
    order_id bigint, line int, product_id int not null, quantity int not null, unit_price numeric(8, 2) not null,
    primary key (order_id, line));
  create table payments (
    order_id bigint primary key, reference uuid not null, method text not null, amount numeric(10, 2) not null,
    paid_at timestamptz not null);
  create table reviews (
    id bigserial primary key, product_id int not null, customer_id int not null, stars smallint not null,
    body text not null, written_at timestamptz not null);
  create table page_views (
    id bigserial primary key, customer_id int, path text not null, referrer text, user_agent text not null,
    viewed_at timestamptz not null);`;

/** The shop's application, which both fills the tables and keeps them busy. */
const FUNCTIONS = `
  create function up_to(highest int) returns int language sql
    as $$ select 1 + floor(random() * highest)::int $$;

  create function one_of(variadic choices text[]) returns text language sql
    as $$ select choices[up_to(cardinality(choices))] $$;

  create function browse(views int, period interval default '0') returns void language sql as $$
    insert into page_views (customer_id, path, referrer, user_agent, viewed_at)
    select case when random() < 0.4 then up_to(${SIZE.customers}) end,
           '/products/' || up_to(${SIZE.products}),
           (array['https://search.example/results?q=gifts+for+the+kitchen', 'https://mail.example/newsletter/this-week',
                  'https://shop.example/categories/new-arrivals', null])[up_to(4)],
           (array['Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Safari/537.36',
                  'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148',
                  'Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0'])[up_to(3)],
           now() - period * (1 - n::float / views)
    from generate_series(1, views) n;
    delete from page_views where id <= (select max(id) - ${SIZE.pageViews} from page_views);
  $$;

  create function write_reviews(reviews int, period interval default '0') returns void language sql as $$
    insert into reviews (product_id, customer_id, stars, body, written_at)
    select up_to(${SIZE.products}), up_to(${SIZE.customers}), 2 + up_to(3),
           one_of('Arrived early and well packed.', 'Smaller than it looks.', 'Bought it as a present.') || ' ' ||
           one_of('We use it every day.', 'The colour is as pictured.', 'Good for the price.'),
           now() - period * (1 - n::float / reviews)
    from generate_series(1, reviews) n;
    delete from reviews where id <= (select max(id) - ${SIZE.reviews} from reviews);
  $$;

  create function sell(sales int, method text default null, period interval default '0') returns void language sql as $$
    with sale as (
      select nextval('orders_id_seq') as id, up_to(${SIZE.customers}) as customer_id, up_to(3) as lines,
             now() - period * (1 - n::float / sales) as at
      from generate_series(1, sales) n
    ), basket as materialized (
      select id, line, up_to(${SIZE.products}) as product_id from sale, generate_series(1, lines) line
    ), item as (
      insert into order_items
      select basket.id, line, product_id, up_to(2), price from basket join products on products.id = product_id
      returning *
    ), placed as (
      insert into orders
      select id, customer_id, case when at < now() - interval '1 hour' then 'shipped' else 'paid' end,
             sum(quantity * unit_price), at
      from sale join item on order_id = id group by id, customer_id, at order by id
      returning *
    ), paid as (
      insert into payments
      select id, gen_random_uuid(), coalesce(method, one_of('card', 'card', 'transfer', 'wallet')), total, placed_at
      from placed
    )
    update inventory set on_hand = case when on_hand > sold then on_hand - sold else 200 end, updated_at = now()
    from (select product_id as id, sum(quantity) as sold from item group by 1) totals where product_id = id;
    delete from orders where id <= (select max(id) - ${SIZE.orders} from orders);
  $$;

  create function ship_orders() returns void language sql as $$
    update orders set status = 'shipped' where status = 'paid' and placed_at < now() - interval '1 minute';
  $$;

  create function sign_in() returns void language sql as $$
    update customers set last_seen_at = now() where id = (select up_to(${SIZE.customers}));
  $$;

  create function reprice() returns void language sql as $$
    update products set price = 4.99 + up_to(90) where id = (select up_to(${SIZE.products}));
  $$;`;

const ROWS = `
  insert into categories
  select id, name from unnest(array['Kitchen', 'Dining', 'Garden', 'Lighting', 'Storage', 'Textiles'])
    with ordinality listed (name, id);
  insert into products
  select n, up_to(6), 'SKU-' || lpad(n::text, 5, '0'),
         one_of('Oak', 'Linen', 'Copper', 'Stoneware', 'Glass', 'Wool') || ' ' ||
         one_of('bowl', 'lamp', 'tray', 'basket', 'planter', 'throw', 'jug'),
         4.99 + up_to(90), jsonb_build_object('colour', one_of('sand', 'moss', 'slate'), 'grams', 50 * up_to(40))
  from generate_series(1, ${SIZE.products}) n;
  insert into inventory select id, up_to(200), now() from products;
  insert into customers
  select n, 'Customer ' || n, 'customer' || n || '@example.com',
         one_of('Lisbon', 'Leeds', 'Nairobi', 'Osaka', 'Kraków', 'Montréal', 'Pune', 'São Paulo'),
         now() - (30 + up_to(700)) * interval '1 day', now() - up_to(700) * interval '1 hour'
  from generate_series(1, ${SIZE.customers}) n;
  select sell(${SIZE.orders}, period => '30 days'), write_reviews(${SIZE.reviews}, '365 days'),
         browse(${SIZE.pageViews}, '1 day');`;

// After the rows, which is several times as quick.
const CONSTRAINTS = `
  alter table products add foreign key (category_id) references categories;
  alter table inventory add foreign key (product_id) references products;
  alter table orders add foreign key (customer_id) references customers;
  alter table order_items add foreign key (order_id) references orders on delete cascade;
  alter table payments add foreign key (order_id) references orders on delete cascade;
  create index on orders (placed_at) where status = 'paid';`;

/** One transaction, so the publication exists only if all the rest does. */
export const CREATE_SHOP = `${TABLES} ${FUNCTIONS} ${ROWS} ${CONSTRAINTS}
  analyze categories, products, inventory, customers, orders, order_items, payments, reviews, page_views;
  create publication ${PUBLICATION}
    for table categories, products, inventory, customers, orders, order_items, payments, reviews, page_views;`;
