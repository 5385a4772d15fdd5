import { readdirSync } from 'node:fs';
import nextVitals from 'eslint-config-next/core-web-vitals';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

const TESTS = ['**/*.test.{ts,tsx}', 'e2e/**', 'lib/testing/**'];
const REACT = ['app/**/*.tsx', 'components/**', 'lib/client/**'];
const SERVER = ['model', 'host', 'postgres', 'engine', 'destinations', 'store', 'control'].map((name) => `lib/${name}`);
/** The browser loads these, so they may import nothing of the server. */
const DEFINITIONS = readdirSync(`${import.meta.dirname}/lib/destinations`, { recursive: true })
  .filter((file) => /^[^/]+\/definition\.ts$/.test(file))
  .map((file) => `lib/destinations/${file}`);

/** What each folder may import, besides itself. */
const DIRECTIONS = {
  'lib/model': ['lib/destinations/definitions.ts'],
  'lib/destinations/definitions.ts': DEFINITIONS,
  ...Object.fromEntries(DEFINITIONS.map((file) => [file, ['lib/model']])),
  'lib/host': ['lib/model'],
  'lib/postgres': ['lib/model', 'lib/host'],
  'lib/postgres/protocol': ['lib/model'],
  'lib/engine': ['lib/model', 'lib/host', 'lib/postgres'],
  'lib/engine/contract': ['lib/model', 'lib/postgres'],
  'lib/destinations': ['lib/model', 'lib/host', 'lib/postgres', 'lib/engine/contract'],
  'lib/store': ['lib/model', 'lib/host', 'lib/engine/contract'],
  'lib/control': ['lib/model', 'lib/host', 'lib/postgres', 'lib/engine/contract', 'lib/destinations', 'lib/store'],
  'lib/sample': SERVER,
  'lib/runner': [...SERVER, 'lib/sample'],
  'lib/cli': [...SERVER, 'lib/sample', 'lib/runner'],
  'lib/client': ['lib/model'],
  components: ['lib/model', 'lib/client'],
  'components/ui': [],
  'proxy.ts': ['lib/model', 'lib/host', 'lib/client', 'app'],
  app: ['lib/model', 'lib/host', 'lib/client', 'lib/control', 'components'],
};

const zones = Object.entries(DIRECTIONS).flatMap(([folder, allowed]) =>
  ['app', 'components', 'lib', 'e2e'].map((top) => ({
    target: folder,
    from: top,
    except: [folder, ...allowed]
      .filter((path) => path.split('/')[0] === top)
      .map((path) => `.${path.slice(top.length)}`),
    message: `${folder} may import only: ${allowed.join(', ') || 'itself'}.`,
  })),
);

/** Each of the engine's folders may import only those before it. */
const ENGINE = [
  'contract',
  'rules',
  'schema',
  'tables',
  'stream',
  'slots',
  'sync',
  'load',
  'schedule',
  'verify',
  'upkeep',
  'move',
].map((name) => `lib/engine/${name}`);
for (const [index, target] of ENGINE.slice(0, -1).entries()) {
  zones.push({ target, from: ENGINE.slice(index + 1), message: `The engine's order is: ${ENGINE.join(', ')}.` });
}

const [next, ...nextRest] = nextVitals;

export default defineConfig(
  globalIgnores(['.next', 'dist', 'test-results', 'playwright-report', 'next-env.d.ts']),
  // React's rules compile each file that they are given, which is a quarter of the linter's time.
  { plugins: next.plugins, settings: next.settings },
  { ...next, files: REACT },
  nextRest.map((config) => (config.rules ? { ...config, files: REACT } : config)),
  tseslint.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { project: 'tsconfig.eslint.json', tsconfigRootDir: import.meta.dirname } },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      eqeqeq: 'error',
    },
  },
  {
    files: ['**/*.{ts,tsx}'],
    ignores: TESTS,
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    },
  },
  {
    ignores: TESTS,
    rules: { 'import/no-restricted-paths': ['error', { basePath: import.meta.dirname, zones }] },
  },
  {
    files: ['lib/model/**', 'lib/postgres/protocol/**', ...DEFINITIONS, ...REACT.slice(1)],
    ignores: TESTS,
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^(node:|pg$|drizzle-orm)', message: 'This folder reaches no file, socket or database.' },
          ],
        },
      ],
    },
  },
  {
    // These carry no type annotations, so the rules that depend on types would only see `any`.
    files: [...TESTS, '**/*.{js,mjs}'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  {
    // A forgotten `await` makes a test pass without checking anything.
    files: TESTS.map((pattern) => [pattern, '**/*.{ts,tsx}']),
    languageOptions: { parserOptions: { project: 'tsconfig.eslint.json' } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
);
