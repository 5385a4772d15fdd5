import nextVitals from 'eslint-config-next/core-web-vitals';
import { defineConfig, globalIgnores } from 'eslint/config';
import tseslint from 'typescript-eslint';

const TESTS = ['**/*.test.{ts,tsx}', 'e2e/**', 'lib/testing/**'];
const SERVER = ['model', 'host', 'postgres', 'engine', 'destinations', 'store', 'control'].map((name) => `lib/${name}`);

/** What each folder may import, besides itself. */
const DIRECTIONS = {
  'lib/model': [],
  'lib/host': ['lib/model'],
  'lib/postgres': ['lib/model', 'lib/host'],
  'lib/engine': ['lib/model', 'lib/host', 'lib/postgres'],
  'lib/destinations': ['lib/model', 'lib/host', 'lib/postgres', 'lib/engine/contract'],
  'lib/store': ['lib/model', 'lib/host', 'lib/engine/contract'],
  'lib/control': ['lib/model', 'lib/host', 'lib/postgres', 'lib/engine/contract', 'lib/destinations', 'lib/store'],
  'lib/sample': SERVER,
  'lib/runner': [...SERVER, 'lib/sample'],
  'lib/cli': [...SERVER, 'lib/sample', 'lib/runner'],
  'lib/client': ['lib/model'],
  components: ['lib/model', 'lib/client'],
  'components/ui': [],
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

export default defineConfig(
  globalIgnores(['.next', 'dist', 'test-results', 'playwright-report', 'next-env.d.ts']),
  nextVitals,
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
      'import/no-restricted-paths': ['error', { basePath: import.meta.dirname, zones }],
    },
  },
  {
    // These carry no type annotations, so the rules that depend on types would only see `any`.
    files: [...TESTS, '**/*.{js,mjs}'],
    extends: [tseslint.configs.disableTypeChecked],
    rules: { '@typescript-eslint/no-non-null-assertion': 'off' },
  },
  {
    // There is no React here, so a function named `use` is no hook.
    files: ['lib/**', 'e2e/**'],
    ignores: ['lib/client/**'],
    rules: { 'react-hooks/rules-of-hooks': 'off' },
  },
  {
    // A forgotten `await` makes a test pass without checking anything.
    files: TESTS.map((pattern) => [pattern, '**/*.{ts,tsx}']),
    languageOptions: { parserOptions: { project: 'tsconfig.eslint.json' } },
    rules: { '@typescript-eslint/no-floating-promises': 'error' },
  },
);
