import type { Check } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import { quoteLiteral } from '@/lib/postgres/identifiers';
import type { DestinationFacts, Locale, SourceFacts } from './facts';

const AT_DESTINATION = 'Run this at the destination as an administrator.';

type Checker = (source: SourceFacts, destination: DestinationFacts) => (Check | false)[];

const namesOf = (named: { name: string }[]): string => listNames(named.map(({ name }) => name));
const major = ({ version }: { version: number }): number => Math.floor(version / 10_000);

const checkVersion: Checker = (source, destination) => [
  major(destination) < major(source) && {
    code: 'move_destination_older',
    severity: 'blocking',
    message: `The destination runs Postgres ${major(destination)} and the source ${major(source)}. A schema cannot be moved to an older version.`,
    fix: `Choose a destination on Postgres ${major(source)} or later.`,
  },
];

const checkRoles: Checker = (source, { roles, role: mine, isSuperuser }) => {
  const present = new Map(roles.map((role) => [role.name, role]));
  const missing = source.roles.filter(({ name }) => !present.has(name));
  const named = missing.filter(({ isNamed }) => isNamed);
  const memberships = source.roles.flatMap(({ name, memberOf }) =>
    memberOf.filter((group) => !present.has(name) || !present.has(group)).map((group) => `grant ${group} to ${name};`),
  );
  const owners = isSuperuser ? [] : source.roles.filter(({ name, isOwner }) => isOwner && name !== mine);
  const outOfReach = owners.filter(({ name }) => present.get(name)?.isMine === false);
  const foreign = outOfReach.filter(({ name }) => !present.get(name)?.isSuperuser);
  const barred = owners.flatMap(({ name, ownsIn }) =>
    ownsIn.filter((schema) => present.get(name)?.barredFrom.includes(schema)).map((schema) => ({ name, schema })),
  );
  const superusers = outOfReach.filter(({ name }) => present.get(name)?.isSuperuser);
  return [
    missing.length > 0 && {
      code: 'move_roles_missing',
      severity: named.length > 0 ? 'blocking' : 'warning',
      message:
        named.length > 0
          ? `The source's owners, grants or policies name roles that the destination lacks: ${namesOf(named)}.`
          : `The destination lacks roles that have rights in the source through another role: ${namesOf(missing)}.`,
      fix: `${AT_DESTINATION} Then give each role that logs in a password, and any powers or settings of its own.`,
      sql: [...missing.map(({ name, attributes }) => `create role ${name} ${attributes};`), ...memberships].join('\n'),
    },
    superusers.length > 0 && {
      code: 'move_owners_replaced',
      severity: 'warning',
      message: `What ${namesOf(superusers)} owns on the source will belong to the destination's role ${mine}, which may not give objects to a superuser.`,
      fix: `If the application connects as a superuser today, have it connect as ${mine} after the cutover. To keep the owners, connect to the destination as a superuser.`,
    },
    foreign.length + barred.length > 0 && {
      code: 'move_owners_unreachable',
      severity: 'blocking',
      message: `A move keeps each object's owner, and the destination's role ${mine} may not give objects to ${listNames([...new Set([...foreign, ...barred].map(({ name }) => name))])}.`,
      fix: AT_DESTINATION,
      sql: [
        ...foreign.map(({ name }) => `grant ${name} to ${mine};`),
        ...barred.map(({ name, schema }) => `grant create on schema ${schema} to ${name};`),
      ].join('\n'),
    },
  ];
};

const checkExtensions: Checker = (source, { extensions, available, role }) => {
  const installed = new Map(extensions.map(({ name, schema }) => [name, schema]));
  const mayCreate = new Map(available.map((extension) => [extension.name, extension.mayCreate]));
  const absent = source.extensions.filter(({ name }) => !installed.has(name));
  const unavailable = absent.filter(({ name }) => !mayCreate.has(name));
  const denied = absent.filter(({ name }) => mayCreate.get(name) === false);
  const misplaced = source.extensions.filter(({ name, schema }) => (installed.get(name) ?? schema) !== schema);
  const inSchemas = (all: typeof absent, statement: (name: string) => string): string =>
    all
      .flatMap(({ name, schema }) => [
        ...(['public', 'pg_catalog'].includes(schema) ? [] : [`create schema if not exists ${schema};`]),
        `${statement(name)} schema ${schema};`,
      ])
      .join('\n');
  return [
    unavailable.length > 0 && {
      code: 'move_extensions_unavailable',
      severity: 'blocking',
      message: `The source uses extensions that the destination's server does not have: ${namesOf(unavailable)}.`,
      fix: 'Install them on that server, or drop those that are not needed from the source.',
    },
    denied.length > 0 && {
      code: 'move_extensions_denied',
      severity: 'blocking',
      message: `A move creates the source's extensions, and the destination's role ${role} may not create ${namesOf(denied)}.`,
      fix: AT_DESTINATION,
      sql: inSchemas(denied, (name) => `create extension ${name} cascade`),
    },
    misplaced.length > 0 && {
      code: 'move_extensions_misplaced',
      severity: 'blocking',
      message: `The destination has ${namesOf(misplaced)} in another schema than the source, whose definitions would not find it.`,
      fix: `${AT_DESTINATION} Drop an extension that cannot change its schema.`,
      sql: inSchemas(misplaced, (name) => `alter extension ${name} set`),
    },
  ];
};

const checkRights: Checker = ({ objects, forcedTables }, { objectKeys, role, isSuperuser, bypassesRowSecurity }) => {
  const present = new Set(objectKeys);
  const privileged = objects.filter(({ key, needsSuperuser }) => needsSuperuser && !present.has(key));
  return [
    privileged.length > 0 &&
      !isSuperuser && {
        code: 'move_needs_superuser',
        severity: 'blocking',
        message: `Only a superuser may create ${listNames(privileged.map(({ label }) => `the ${label}`))}, and the destination's role ${role} is not one.`,
        fix: 'Create them at the destination yourself, drop them from the source, or run this at the destination as a superuser.',
        sql: `alter role ${role} superuser;`,
      },
    forcedTables.length > 0 &&
      !bypassesRowSecurity && {
        code: 'move_row_security_forced',
        severity: 'blocking',
        message: `Row-level security is forced on ${listNames(forcedTables)}, and would keep the destination's role ${role} from writing every row.`,
        fix: AT_DESTINATION,
        sql: `alter role ${role} bypassrls;`,
      },
  ];
};

/** Systems differ in how they spell one and the same locale. */
const spelt = (locale: string): string =>
  locale
    .toLowerCase()
    .replace('utf-8', 'utf8')
    .replace(/^posix$/, 'c');

function describeLocale({ encoding, collate, ctype, provider }: Locale): string {
  const names = provider ? `${provider.name} ${provider.locale}` : [...new Set([collate, ctype])].join(' and ');
  return `${encoding} with the locale ${names}`;
}

function createDatabaseSql({ encoding, collate, ctype, provider }: Locale, owner: string): string {
  const clauses = [
    `encoding ${quoteLiteral(encoding)} lc_collate ${quoteLiteral(collate)} lc_ctype ${quoteLiteral(ctype)}`,
  ];
  if (provider)
    clauses.push(`locale_provider ${provider.name} ${provider.name}_locale ${quoteLiteral(provider.locale)}`);
  return `create database new_database owner ${owner} template template0 ${clauses.join(' ')};`;
}

const checkLocale: Checker = (source, destination) => {
  const [from, to] = [source.locale, destination.locale];
  const losesCharacters = to.encoding !== from.encoding && to.encoding !== 'UTF8';
  const collations = source.collations.filter((name) => !destination.collations.includes(name));
  return [
    spelt(describeLocale(from)) !== spelt(describeLocale(to)) && {
      code: 'move_locale_differs',
      severity: losesCharacters ? 'blocking' : 'warning',
      message: `The source is ${describeLocale(from)}, and the destination ${describeLocale(to)}. ${losesCharacters ? 'Some text would not fit there, or would be misread.' : 'Text may sort and change case differently there.'}`,
      fix: 'To keep them alike, make a database like this on that server, and choose it as the destination.',
      sql: createDatabaseSql(from, destination.role),
    },
    collations.length > 0 && {
      code: 'move_collations_missing',
      severity: 'blocking',
      message: `The source's columns use collations that the destination lacks: ${listNames(collations)}.`,
      fix: 'Install those locales on that server, and then run this at the destination as a superuser.',
      sql: `select pg_import_system_collations('pg_catalog');`,
    },
    source.hasMoney &&
      spelt(from.monetary) !== spelt(to.monetary) && {
        code: 'move_currency_differs',
        severity: 'warning',
        message: `The source's lc_monetary is ${from.monetary} and the destination's is ${to.monetary}, so money columns may show another currency, or other decimals.`,
        fix: AT_DESTINATION,
        sql: `alter database ${destination.database} set lc_monetary = ${quoteLiteral(from.monetary)};`,
      },
  ];
};

/** Whether the source's schema can be made at the destination, and would mean the same there. */
export function checkDestination(source: SourceFacts, destination: DestinationFacts): Check[] {
  return [checkVersion, checkRoles, checkExtensions, checkRights, checkLocale]
    .flatMap((check) => check(source, destination))
    .filter((check) => check !== false);
}
