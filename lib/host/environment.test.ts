import { homedir } from 'node:os';
import { expect, test } from 'vitest';
import { parseEnvironment, unknownVariables } from './environment';
import { SetupError } from './setup-error';

test('listens on loopback by default, with a data folder outside the checkout', () => {
  const environment = parseEnvironment({});
  expect(environment).toMatchObject({ host: '127.0.0.1', port: 3000, publicUrl: 'http://127.0.0.1:3000' });
  expect(environment.dataDir.startsWith(process.cwd())).toBe(false);
  expect(parseEnvironment({ NODE_ENV: 'development' }).dataDir).not.toBe(environment.dataDir);
});

test('reads values as people paste them', () => {
  expect(
    parseEnvironment({
      PORT: ' 8080\r',
      TAILRACE_HOST: '"LocalHost"',
      TAILRACE_PUBLIC_URL: "'HTTPS://Tailrace.example.com/' ",
      TAILRACE_DATA_DIR: '~/tailrace data/',
      TAILRACE_DATABASE_URL: ' "postgresql://u:p%23@db:5432/state?application_name=a@b" ',
      TAILRACE_TOKEN: ' 0123456789abcdef\n',
      TAILRACE_SECRET_KEY: '',
    }),
  ).toEqual({
    port: 8080,
    host: 'localhost',
    publicUrl: 'https://tailrace.example.com',
    dataDir: `${homedir()}/tailrace data`,
    databaseUrl: 'postgresql://u:p%23@db:5432/state?application_name=a@b',
    token: '0123456789abcdef',
    secretKey: undefined,
  });
});

test.each([
  ['0.0.0.0', 'http://127.0.0.1:3000'],
  ['::', 'http://127.0.0.1:3000'],
  ['[::1]', 'http://[::1]:3000'],
])('links to a server on %s with %s', (host, publicUrl) => {
  expect(parseEnvironment({ TAILRACE_HOST: host }).publicUrl).toBe(publicUrl);
});

test.each([
  ['PORT', '80a', 'whole number'],
  ['PORT', '70000', 'whole number'],
  ['TAILRACE_HOST', 'http://localhost:3000', 'no scheme or port'],
  ['TAILRACE_PUBLIC_URL', 'tailrace.example.com', 'must look like'],
  ['TAILRACE_PUBLIC_URL', 'https://example.com/tailrace', 'no path'],
  ['TAILRACE_DATABASE_URL', 'host=db password=hunter2', 'must look like'],
  ['TAILRACE_DATABASE_URL', 'postgres://u:hunter2#1@db/state', '%23'],
  ['TAILRACE_DATABASE_URL', 'postgres://u:12/hunter2=@db/state', '%2F'],
  ['TAILRACE_DATABASE_URL', 'postgres://u:hunter2@db:port/state', 'not valid'],
  ['TAILRACE_TOKEN', 'hunter2', '16 to 512 characters'],
  ['TAILRACE_TOKEN', 'hunter2 hunter2 hunter2', 'no spaces'],
  ['TAILRACE_SECRET_KEY', 'hunter2', '16 to 512 characters'],
])('refuses %s=%s, naming the cause and no secret', (name, value, cause) => {
  const parse = () => parseEnvironment({ [name]: value });
  expect(parse).toThrow(SetupError);
  expect(parse).toThrow(new RegExp(`^${name} .*${cause}`));
  expect(parse).not.toThrow('hunter2');
});

test('notices misspelt variables', () => {
  const variables = { TAILRACE_DB_URL: '', tailrace_host: '', TAILRACE_HOST: '', HOME: '' };
  expect(unknownVariables(variables)).toEqual(['TAILRACE_DB_URL', 'tailrace_host']);
});
